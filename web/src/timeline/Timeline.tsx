import "./timeline.css";

import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";

import { useView } from "../core/query";
import { setParams, useRoute } from "../core/route";
import type { Recording } from "../core/session";
import { wholeRange } from "../core/time";
import type { ViewProps } from "../shell/registry";
import { Incidents, type Incident } from "../ui/Incidents";
import { Control, Notes, Problem } from "../ui/Notes";
import { Empty, Page } from "../ui/Page";
import { useSize } from "../ui/size";
import { Arrows } from "./Arrows";
import { useKeys } from "./keys";
import { usePointer } from "./pointer";
import type { Line, Row } from "./row";
import { rowsOf } from "./rows";
import { placeOf, Ruler, styleOf, ticksOf } from "./Ruler";
import { lanesOf, stretchesOf, useSheet, type Kind, type Sheet } from "./sheet";
import { arrowsOf } from "./stateRows";
import { Tip } from "./Tip";
import { Track, type Backdrop } from "./Track";
import { keptBehind, useViewport, type Viewport } from "./viewport";

/** With more console text than this on screen, no line would have room. */
const LEGIBLE_BYTES = 8000;
const NO_LINES: Line[] = [];

function useLines(sheet: Sheet | undefined): Line[] {
  const bytes = sheet ? lanesOf(sheet, "console").reduce((sum, { count }) => sum + count, 0) : 0;
  const wanted = sheet?.detailed && bytes > 0 && bytes <= LEGIBLE_BYTES;
  const range = wanted ? { from: sheet.from, to: sheet.to } : null;
  const inside = useView<{ lines: Line[] }>("console", range && {}, range).data?.lines;
  // Where nothing was printed, the last line before says what the firmware was doing.
  const silent = sheet?.detailed && sheet.from > 0 && !bytes && lanesOf(sheet, "console").length;
  const before = silent ? { from: 0, to: sheet.from } : null;
  const last = useView<{ lines: Line[] }>("console", before && { tail: true, limit: 1 }, before);
  return inside ?? (last.stale ? undefined : last.data?.lines) ?? NO_LINES;
}

function Group(props: { name: string; rows: Row[]; backdrop: Backdrop }): JSX.Element {
  const closed = useRoute().params.closed?.split(",") ?? [];
  const open = !closed.includes(props.name);
  const toggle = () =>
    setParams({
      closed: (open
        ? [...closed, props.name]
        : closed.filter((name) => name !== props.name)
      ).join(),
    });
  return (
    <div role="list" aria-label={props.name || "Loss"}>
      {props.name && (
        <div class="track heading">
          <button class="track-label" aria-expanded={open} onClick={toggle}>
            {props.name}
          </button>
        </div>
      )}
      {open && props.rows.map((row) => <Track key={row.key} row={row} backdrop={props.backdrop} />)}
    </div>
  );
}

function Lanes({ recording, wanted }: { recording: Recording; wanted: Viewport }): JSX.Element {
  const { range, params } = useRoute();
  const axis = useRef<HTMLDivElement>(null);
  const { width } = useSize(axis);
  const { data: sheet, failure } = useSheet(recording, wanted.view, 2 * width, true);
  const viewport = keptBehind(wanted, sheet?.to);
  const { view, marked } = viewport;
  const lines = useLines(sheet);
  const rows = useMemo(
    () => (sheet ? rowsOf({ recording, sheet, lines, width }) : []),
    [sheet, lines, width],
  );
  const arrows = useMemo(() => (sheet ? arrowsOf({ recording, sheet, lines, width }) : []), [rows]);
  const marks = ticksOf(recording, view, width);
  const backdrop = useMemo((): Backdrop => {
    const all = (kind: Kind) =>
      sheet ? lanesOf(sheet, kind).flatMap((lane) => stretchesOf(sheet, lane)) : [];
    const ticks = marks.map(({ cycle }) => cycle);
    return {
      view,
      width,
      ticks,
      losses: all("loss"),
      breaks: all("break"),
      taskGaps: all("task_gap"),
    };
  }, [sheet, view.from, view.to, width]);

  const { hover, hit, handlers } = usePointer(axis, viewport, rows);
  const markedShare = marked && placeOf(view, (marked.from + marked.to) / 2);
  const inSight = markedShare != null && markedShare >= 0 && markedShare <= 1;
  useKeys({ recording, viewport, anchor: () => hover?.share ?? (inSight ? markedShare : 0.5) });

  const pointer = hover && view.from + hover.share * (view.to - view.from);
  const overlays = {
    selected: styleOf(view, range),
    marked: styleOf(view, marked),
    cursor: styleOf(view, pointer == null ? null : { from: pointer, to: pointer }),
  };
  const incidents =
    useView<{ incidents: Incident[] }>("overview", { limit: 0 }, null).data?.incidents ?? [];
  const groups = [...new Set(rows.map(({ group }) => group))];
  return (
    <>
      <Problem failure={failure} />
      <Incidents heading="The firmware failed." incidents={incidents} onTimeline />
      <Notes notes={sheet?.notes?.filter(({ code }) => code !== "empty")} />
      <section class="card timeline" aria-label="Lanes">
        <div class="lanes" {...handlers}>
          <Ruler {...{ recording, view, marks, range, pointer, axis }} />
          {groups.map((name) => (
            <Group
              key={name}
              {...{ name, backdrop }}
              rows={rows.filter(({ group }) => group === name)}
            />
          ))}
          {sheet && !rows.length && <Nothing />}
          <div class="overlays">
            <Arrows
              {...{ arrows, view, width }}
              layout={`${params.closed} ${rows.map(({ key, height }) => key + height).join()}`}
            />
            {Object.entries(overlays).map(
              ([name, style]) => style && <div class={name} style={style} />,
            )}
            {incidents.map(({ cycle }) => {
              const style = cycle != null && styleOf(view, { from: cycle, to: cycle });
              return style && <div class="incident" style={style} />;
            })}
          </div>
        </div>
      </section>
      {hover && hit && <Tip recording={recording} hit={hit} x={hover.x} y={hover.y} />}
    </>
  );
}

function Nothing(): JSX.Element {
  return (
    <Empty icon="timeline" title="Nothing to place in time">
      Keep <Control flag="timestamps" /> on, and switch on any source. A stream without timestamps
      can be timed by its samples: import it with <code>--pc-interval</code>.
    </Empty>
  );
}

function Tools({ recording, viewport }: { recording: Recording; viewport: Viewport }): JSX.Element {
  const { range } = useRoute();
  return (
    <>
      {!recording.finished && (
        <div class="segments">
          <button
            aria-pressed={viewport.following}
            title="Keep the newest events on screen (L)"
            onClick={() => viewport.follow(!viewport.following)}
          >
            Follow
          </button>
        </div>
      )}
      <div class="segments" role="group" aria-label="Zoom">
        <button aria-label="Zoom out" title="Zoom out (S)" onClick={() => viewport.zoom(2, 0.5)}>
          −
        </button>
        <button aria-label="Zoom in" title="Zoom in (W)" onClick={() => viewport.zoom(0.5, 0.5)}>
          +
        </button>
        <button
          disabled={!range}
          title="Fit the range"
          onClick={() => range && viewport.frame(range)}
        >
          Range
        </button>
        <button title="Show everything (Home)" onClick={() => viewport.show(wholeRange(recording))}>
          All
        </button>
      </div>
    </>
  );
}

export function Timeline({ recording }: ViewProps): JSX.Element {
  const viewport = useViewport(recording);
  const timed = recording.cycles > 0;
  return (
    <Page
      title="Timeline"
      about="W and S zoom, A and D pan, a drag selects a range"
      tools={timed && <Tools recording={recording} viewport={viewport} />}
      answer={{ data: {}, stale: false }}
      fills
    >
      {() => (timed ? <Lanes recording={recording} wanted={viewport} /> : <Nothing />)}
    </Page>
  );
}
