import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { encode, type Params } from "../core/api";
import * as format from "../core/format";
import { rangeParams, useAnswer, useRevision } from "../core/query";
import { jumpTo, paramName, route, setParams, useRoute } from "../core/route";
import { useRecording, type Recording } from "../core/session";
import { useStore } from "../core/store";
import { CsvLink } from "./Controls";
import { Grid, ROW_HEIGHT, type Column } from "./Grid";
import { Icon } from "./Icon";
import { Problem } from "./Notes";
import { Card } from "./Page";
import { Pager, type Direction, type Positioned } from "./pager";

const NEAR_PIXELS = 40 * ROW_HEIGHT;

export interface Timed extends Positioned {
  cycle: number | null;
  seconds?: number | null;
  approximate?: boolean;
}

interface Props<Row> {
  title: string;
  about?: ComponentChildren;
  tools?: ComponentChildren;
  view: string;
  list: string;
  params?: Params;
  columns: Column<Row>[];
  nothing: string;
  /** Start at the newest row, and stay there as the list grows. */
  follows?: boolean;
}

export function timeColumn<Row extends Timed>({ clock }: Recording): Column<Row> {
  function cell({ cycle, seconds, approximate }: Row): JSX.Element {
    if (cycle == null) return <span class="faint">–</span>;
    const help = `Cycle ${format.count(cycle)}${approximate ? ", approximately" : ""}`;
    return (
      <span class="muted" title={help}>
        {approximate && "~"}
        {seconds == null ? format.count(cycle) : seconds.toFixed(6)}
      </span>
    );
  }
  return {
    title: clock.length ? "Time (s)" : "Cycle",
    width: clock.length ? 104 : 128,
    right: true,
    cell,
  };
}

export function LossPill({ label }: { label: string }): JSX.Element {
  return (
    <span class="pill amber" title="Packets were lost here">
      {label}
    </span>
  );
}

export function lossColumn<Row>(lossy: (row: Row) => boolean, label: string): Column<Row> {
  const cell = (row: Row) => lossy(row) && <LossPill label={label} />;
  return { title: "", width: 92, cell };
}

/** Where the URL says that the list stood; failing that, at the marked moment. */
function placeIn(topName: string): Direction | undefined {
  const { params, at } = route.value;
  if (/^\d+$/.test(params[topName] ?? "")) return { top: Number(params[topName]) };
  return at == null ? undefined : { cycle: at };
}

/** A view's list over the selected range, in a card. A click on a row shows it on the timeline. */
export function PagedList<Row extends Timed>(props: Props<Row>): JSX.Element {
  const { view, list } = props;
  const live = !useRecording()?.finished;
  const [topName, rowName] = [paramName(props.title, "top"), paramName(props.title, "row")];
  const [follow, setFollow] = useState(live && props.follows === true && !placeIn(topName));
  const now = useRoute();
  const params = { ...rangeParams(now.range), ...props.params };
  const pager = useMemo(() => new Pager<Row>(view, list, params), [view, encode(params)]);
  const held = useStore(pager.held);
  const shown = useRef(held.rows); // kept until a new question's first page is in
  if (held.loaded) shown.current = held.rows;
  const scroller = useRef<HTMLDivElement>(null);
  const revision = useRevision();
  const loadedAt = useRef(revision);

  const below = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement) =>
    scrollHeight - scrollTop - clientHeight;

  /** After a moment's list has loaded, the row of that moment. */
  const [found, setFound] = useState<number>();
  const noting = useRef<number>();

  function notePlace(): void {
    const index = Math.round((scroller.current?.scrollTop ?? 0) / ROW_HEIGHT);
    const { rows, before, loaded } = pager.held.value;
    const atStart = !index && !before && route.value.at == null;
    if (loaded) setParams({ [topName]: follow || atStart ? null : rows[index]?.position });
  }

  function show({ cycle, position }: Row): void {
    if (cycle == null) return;
    notePlace();
    setParams({ [rowName]: position });
    jumpTo(cycle);
  }

  function onScroll(): void {
    const element = scroller.current;
    if (!element) return;
    clearTimeout(noting.current);
    noting.current = setTimeout(notePlace, 200);
    if (follow && below(element) > ROW_HEIGHT) setFollow(false);
    if (held.before && element.scrollTop < NEAR_PIXELS) void pager.load("before");
    else if ((held.after || (pager.grown && !follow)) && below(element) < NEAR_PIXELS)
      void pager.load("after");
  }

  // After a pause, so that dragging the range or typing a search asks once.
  const first = useRef(pager).current === pager;
  useEffect(() => {
    if (!first) setParams({ [topName]: null, [rowName]: null });
    const place = first ? placeIn(topName) : undefined;
    const timer = setTimeout(
      () => pager.load(place ?? (follow ? "end" : "start")),
      shown.current.length ? 120 : 0,
    );
    return () => {
      clearTimeout(timer);
      pager.close();
    };
  }, [pager]);
  useLayoutEffect(() => () => clearTimeout(noting.current), [pager]);

  useEffect(() => void (follow && held.loaded && pager.load("end")), [follow]);

  // As the recording grows. A search may read all of it, so this rests between loads as a view does.
  useAnswer(held.loaded ? "growth" : null, revision, async () => {
    if (revision === loadedAt.current) return;
    loadedAt.current = revision;
    pager.grown = true;
    if (follow) await pager.load("end");
    else if (!held.after && scroller.current && below(scroller.current) < NEAR_PIXELS)
      await pager.load("after");
  });

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    if (typeof held.moved === "number") element.scrollTop += held.moved * ROW_HEIGHT;
    else if (typeof held.moved === "object") {
      element.scrollTop = held.moved.top * ROW_HEIGHT;
      setFound(held.moved.chosen);
    } else element.scrollTop = held.moved === "start" ? 0 : element.scrollHeight;
  }, [held]);

  function toStart(): void {
    setFollow(false);
    void pager.load("start");
  }

  const tools = (
    <>
      {props.tools}
      {live && (
        <button
          aria-pressed={follow}
          title="Stay at the newest row"
          onClick={() => setFollow(!follow)}
        >
          Follow
        </button>
      )}
      <button class="quiet" aria-label="First row" title="First row" onClick={toStart}>
        <Icon name="first" />
      </button>
      <button
        class="quiet"
        aria-label="Last row"
        title="Last row"
        onClick={() => pager.load("end")}
      >
        <Icon name="last" />
      </button>
      <CsvLink view={view} params={props.params} />
    </>
  );
  return (
    <Card class="grow" title={props.title} about={props.about} tools={tools}>
      <Problem failure={held.failure} />
      <Grid
        label={props.title}
        columns={props.columns}
        rows={shown.current}
        keyOf={(row) => row.position}
        nothing={held.loaded ? props.nothing : undefined}
        preselected={now.params[rowName] ? Number(now.params[rowName]) : found}
        onOpen={show}
        scroller={scroller}
        onScroll={onScroll}
        onEnd={(end) => (end === "start" ? toStart() : pager.load("end"))}
      />
    </Card>
  );
}
