import type { JSX, Ref } from "preact";

import * as format from "../core/format";
import type { Range } from "../core/route";
import type { Recording } from "../core/session";
import { secondsAt, showSpan, ticks, type Tick } from "../core/time";

const TICK_PIXELS = 85;

export const placeOf = (view: Range, cycle: number): number =>
  (cycle - view.from) / (view.to - view.from);

/** Where the part of `range` that is on screen lies, as a style; null if none is. */
export function styleOf(view: Range, range: Range | null): { left: string; width: string } | null {
  if (!range || range.to < view.from || range.from > view.to) return null;
  const left = Math.max(placeOf(view, range.from), 0);
  const right = Math.min(placeOf(view, range.to), 1);
  return { left: `${100 * left}%`, width: `${100 * (right - left)}%` };
}

/** A moment, to the precision that the view can show. */
export function showPrecisely(recording: Recording, view: Range, cycle: number): string {
  const [time, start, end] = [cycle, view.from, view.to].map((at) => secondsAt(recording, at));
  if (time == null || start == null || end == null) return `cycle ${format.count(cycle)}`;
  const digits = Math.min(Math.max(Math.ceil(3 - Math.log10(end - start)), 1), 9);
  return `${time.toFixed(digits)} s`;
}

export const ticksOf = (recording: Recording, view: Range, width: number): Tick[] =>
  ticks(recording, view, width / TICK_PIXELS);

interface Props {
  recording: Recording;
  view: Range;
  marks: Tick[];
  range: Range | null;
  pointer: number | null;
  axis: Ref<HTMLDivElement>;
}

export function Ruler({ recording, view, marks, range, pointer, axis }: Props): JSX.Element {
  const selected = styleOf(view, range);
  const left = (cycle: number) => `${100 * placeOf(view, cycle)}%`;
  return (
    <div class="track ruler">
      <div class="track-label">
        <span class="muted">On screen</span>
        <strong>{showSpan(recording, view)}</strong>
      </div>
      <div ref={axis} class="axis">
        {marks.map(({ cycle, label }) => (
          <span class="tick" style={{ left: left(cycle) }}>
            {placeOf(view, cycle) < 0.95 && label}
          </span>
        ))}
        {range && selected && (
          <div class="measure" style={selected}>
            <span>{showSpan(recording, range)}</span>
          </div>
        )}
        {pointer != null && (
          <span
            class="readout"
            style={{ left: left(pointer), translate: `${-100 * placeOf(view, pointer)}%` }}
          >
            {showPrecisely(recording, view, pointer)}
          </span>
        )}
      </div>
    </div>
  );
}
