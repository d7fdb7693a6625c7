/** A sliding window on a list of any length, fetched a page at a time by `position`. */
import { failureOf, get, type Failure, type Params } from "../core/api";
import { Store } from "../core/store";

const PAGE_ROWS = 200;
const HELD_ROWS = 1000;

export interface Positioned {
  position: number;
}

export interface Held<Row> {
  rows: Row[];
  /** Whether the list goes on before, and after, the rows held. */
  before: boolean;
  after: boolean;
  /** How the last load moved the rows: to an end of the list, or down by so many. */
  moved: "start" | "end" | number;
  loaded: boolean;
  failure?: Failure;
}

export type Direction = "start" | "end" | "before" | "after";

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

  /** `list` is the array's name in the view's JSON. */
  constructor(
    private view: string,
    private list: string,
    private params: Params,
  ) {}

  /** One load runs at a time. A jump to either end waits its turn; a step is dropped, unless it is for new rows. */
  async load(direction: Direction): Promise<void> {
    if (this.busy) {
      if (direction === "start" || direction === "end") this.queued = direction;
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
    const params = { ...this.params, ...options, limit: PAGE_ROWS };
    const answer = await get<Record<string, unknown>>(`view/${this.view}`, params);
    return { rows: answer[this.list] as Row[], more: answer.more === true };
  }

  private async fetch(direction: Direction): Promise<Held<Row>> {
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
