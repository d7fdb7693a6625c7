/** A sliding window on a list of any length, fetched a page at a time by `position`. */
import { failureOf, getExact, type Failure, type Params } from "../core/api";
import { Store } from "../core/store";

const PAGE_ROWS = 200;
const HELD_ROWS = 1000;

export interface Positioned {
  position: number;
  cycle?: number | null;
}

export interface Held<Row> {
  rows: Row[];
  /** Whether the list goes on before, and after, the rows held. */
  before: boolean;
  after: boolean;
  /** How the last load moved the rows: to an end of the list, to a row, or down by so many. */
  moved: "start" | "end" | { top: number; chosen?: number } | number;
  loaded: boolean;
  failure?: Failure;
}

/** A place inside the list: the position of the row to have on top, or a moment to show. */
export type Place = { top: number } | { cycle: number };
export type Direction = "start" | "end" | "before" | "after" | Place;

/** Rows kept in sight above a moment's. */
const LEAD_ROWS = 3;

export class Pager<Row extends Positioned> {
  readonly held = new Store<Held<Row>>({
    rows: [],
    before: false,
    after: false,
    moved: 0,
    loaded: false,
  });
  /** The recording has grown since the rows were asked for, so the list may have too. */
  grown = false;
  private busy = false;
  private queued?: Direction;
  private control = new AbortController();

  /** `list` is the array's name in the view's JSON. */
  constructor(
    private view: string,
    private list: string,
    private params: Params,
  ) {}

  /** Gives up the load in progress. */
  close(): void {
    this.control.abort();
  }

  /** One load runs at a time. A jump to either end waits its turn; a step is dropped, unless it is for new rows. */
  async load(direction: Direction): Promise<void> {
    if (this.busy) {
      if (direction !== "before" && direction !== "after") this.queued = direction;
      else if (direction === "after" && this.grown) this.queued ??= direction;
      return;
    }
    this.busy = true;
    if (direction !== "before") this.grown = false;
    let next: Held<Row>;
    try {
      next = await this.fetch(direction);
    } catch (error) {
      next = {
        ...this.held.value,
        before: false,
        after: false,
        moved: 0,
        failure: failureOf(error),
      };
    }
    const { queued } = this;
    this.busy = false;
    this.queued = undefined;
    this.held.set(next);
    if (queued) await this.load(queued);
  }

  private async page(options: Params): Promise<{ rows: Row[]; more: boolean }> {
    const params = { ...this.params, limit: PAGE_ROWS, ...options };
    const answer = await getExact<Record<string, unknown>>(
      `view/${this.view}`,
      params,
      this.control.signal,
    );
    return { rows: answer[this.list] as Row[], more: answer.more === true };
  }

  /** The position of the last row that began by `cycle`; failing that, of the first. */
  private async positionAt(cycle: number): Promise<number> {
    const { rows } = await this.page({ around: `${cycle + 1}cycles`, limit: 2 });
    return rows[0]?.position ?? 0;
  }

  private async fetchPlace(place: Place): Promise<Held<Row>> {
    const position = "top" in place ? place.top : await this.positionAt(place.cycle);
    const earlier = await this.page({ tail: true, "to-position": position });
    const later = await this.page({ "from-position": position });
    const index = earlier.rows.length;
    return {
      rows: [...earlier.rows, ...later.rows],
      before: earlier.more,
      after: later.more,
      moved: "top" in place ? { top: index } : { top: index - LEAD_ROWS, chosen: position },
      loaded: true,
    };
  }

  private async fetch(direction: Direction): Promise<Held<Row>> {
    if (typeof direction === "object") return this.fetchPlace(direction);
    const { rows: old, before, after } = this.held.value;
    const [first, last] = [old[0], old.at(-1)];
    if (direction === "end") {
      const { rows, more } = await this.page({ tail: true });
      return { rows, before: more, after: false, moved: "end", loaded: true };
    }
    if (direction === "start" || !first || !last) {
      const { rows, more } = await this.page({});
      return { rows, before: false, after: more, moved: "start", loaded: true };
    }
    if (direction === "before") {
      const { rows, more } = await this.page({ tail: true, "to-position": first.position });
      const all = [...rows, ...old];
      const kept = all.slice(0, HELD_ROWS);
      return {
        rows: kept,
        before: more,
        after: after || kept.length < all.length,
        moved: rows.length,
        loaded: true,
      };
    }
    // The last row is asked for again, since a live console's last line may have grown.
    const { rows, more } = await this.page({ "from-position": last.position });
    const all = [...old.slice(0, -1), ...rows];
    const dropped = Math.max(0, all.length - HELD_ROWS);
    return {
      rows: all.slice(dropped),
      before: before || dropped > 0,
      after: more,
      moved: -dropped,
      loaded: true,
    };
  }
}
