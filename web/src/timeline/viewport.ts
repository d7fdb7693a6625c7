/** The stretch of time on screen. The URL keeps it as `start` and `end`, or while it follows a
 * capture as `last`, the cycles before the newest. */
import { useLayoutEffect, useRef } from "preact/hooks";

import { amend, route, setParams, setRange, useRoute, type Range, type Route } from "../core/route";
import type { Recording } from "../core/session";
import { cycleAt, wholeRange } from "../core/time";

const LEAST_CYCLES = 16;
const FOLLOW_SECONDS = 2;
const MOMENT_SECONDS = 0.004;
const MOMENT_CYCLES = 200_000;

export interface Viewport {
  view: Range;
  following: boolean;
  /** The marked moment, with the cycles after it that are of interest. */
  marked: Range | null;
  show(range: Range): void;
  /** With a margin. */
  frame(range: Range): void;
  /** A factor under 1 zooms in; the point `anchor` of the way across stays put. */
  zoom(factor: number, anchor: number): void;
  /** By this share of the width. */
  pan(share: number): void;
  follow(on: boolean): void;
  select(range: Range): void;
  mark(range: Range): void;
}

const lengthOf = ({ from, to }: Range): number => to - from;

function within({ from, to }: Range, end: number): Range {
  const length = Math.min(Math.max(to - from, LEAST_CYCLES), end);
  const start = Math.min(Math.max((from + to - length) / 2, 0), end - length);
  return { from: start, to: start + length };
}

const widened = (range: Range, share: number): Range => ({
  from: range.from - share * lengthOf(range),
  to: range.to + share * lengthOf(range),
});

function markedIn({ at, params }: Route): Range | null {
  return at == null ? null : { from: at, to: at + (Number(params.span) || 0) };
}

/** Null while it follows. */
function chosenIn(now: Route, recording: Recording): Range | null {
  const pinned = { from: Number(now.params.start), to: Number(now.params.end) };
  const marked = markedIn(now);
  if (lengthOf(pinned) > 0 && isFinite(lengthOf(pinned))) return pinned;
  if (now.params.last && !recording.finished) return null;
  if (marked && lengthOf(marked) > 0) return widened(marked, 1.5);
  if (marked) {
    const half = (cycleAt(recording, MOMENT_SECONDS) ?? MOMENT_CYCLES) / 2;
    return { from: marked.from - half, to: marked.from + half };
  }
  return now.range ?? (recording.finished ? wholeRange(recording) : null);
}

export function viewIn(now: Route, recording: Recording): Range {
  const end = wholeRange(recording).to;
  const last = Number(now.params.last) || (cycleAt(recording, FOLLOW_SECONDS) ?? end);
  return within(chosenIn(now, recording) ?? { from: end - last, to: end }, end);
}

/** To a hundredth of a cycle, so that a deep zoom moves smoothly and the URL stays short. */
const rounded = (cycle: number): string => String(+cycle.toFixed(2));

export function useViewport(recording: Recording): Viewport {
  const now = useRoute();
  const latest = useRef(recording);
  latest.current = recording;
  // Several events can come between two renders, so each reads the route afresh.
  const current = () => viewIn(route.value, latest.current);
  const following = () => !chosenIn(route.value, latest.current);

  function show(range: Range): void {
    const { from, to } = within(range, wholeRange(latest.current).to);
    setParams({ start: rounded(from), end: rounded(to), last: null });
  }
  function followLast(cycles: number): void {
    const last = Math.min(Math.max(cycles, LEAST_CYCLES), wholeRange(latest.current).to);
    setParams({ start: null, end: null, last: rounded(last) });
  }

  // A range chosen elsewhere, as on the strip above, comes on screen. One chosen here is there,
  // and a step in the history brings its own place.
  const place = `${now.params.start} ${now.params.end}`;
  const knownPlace = useRef(place);
  const known = useRef(now.range);
  const shown = useRef(viewIn(now, recording));
  useLayoutEffect(() => {
    const changed = now.range?.from !== known.current?.from || now.range?.to !== known.current?.to;
    const placed = now.params.start ? place !== knownPlace.current : now.at != null;
    if (changed && !placed) show(now.range ?? shown.current);
    knownPlace.current = place;
    known.current = now.range;
    shown.current = current();
  });

  return {
    view: viewIn(now, recording),
    following: following(),
    marked: markedIn(now),
    show,
    frame: (range) => show(widened(range, 0.1)),
    zoom(factor, anchor) {
      const view = current();
      const length = Math.max(lengthOf(view) * factor, LEAST_CYCLES);
      const from = view.from + anchor * (lengthOf(view) - length);
      if (following()) followLast(length);
      else show({ from, to: from + length });
    },
    pan(share) {
      const { from, to } = current();
      show({ from: from + share * (to - from), to: to + share * (to - from) });
    },
    follow: (on) => (on ? followLast(lengthOf(current())) : show(current())),
    select(range) {
      show(current());
      setRange(range);
      known.current = route.value.range;
    },
    mark(range) {
      show(current());
      amend({ at: Math.round(range.from) });
      setParams({ span: Math.round(lengthOf(range)) || null });
    },
  };
}

/** While it follows a capture, the screen waits at `drawn`, where the lanes' data ends. */
export function keptBehind(viewport: Viewport, drawn: number | undefined): Viewport {
  const { from, to } = viewport.view;
  const lag = viewport.following ? Math.min(to - (drawn ?? to), from) : 0;
  if (lag <= 0) return viewport;
  const view = { from: from - lag, to: to - lag };
  const fromHere =
    <T>(act: (argument: T) => void) =>
    (argument: T) => (viewport.show(view), act(argument));
  return {
    ...viewport,
    view,
    pan: fromHere(viewport.pan),
    follow: fromHere(viewport.follow),
    select: fromHere(viewport.select),
    mark: fromHere(viewport.mark),
  };
}
