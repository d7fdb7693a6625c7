/** The page counts time in cycles, and shows it in seconds where the clock is known. */
import * as format from "./format";
import type { Range } from "./route";
import type { Recording } from "./session";

type Axis = "cycle" | "seconds";

function convert({ clock }: Recording, value: number, from: Axis, to: Axis): number | null {
  const next = clock.findIndex((knot, i) => i > 0 && knot[from] >= value);
  const [a, b] = next < 0 ? clock.slice(-2) : clock.slice(next - 1, next + 1);
  return a && b ? a[to] + ((value - a[from]) * (b[to] - a[to])) / (b[from] - a[from]) : null;
}

/** Each is null when the clock is unknown. */
export const secondsAt = (recording: Recording, cycle: number): number | null =>
  convert(recording, cycle, "cycle", "seconds");
export const cycleAt = (recording: Recording, seconds: number): number | null =>
  convert(recording, seconds, "seconds", "cycle");

export const wholeRange = (recording: Recording): Range => ({ from: 0, to: recording.cycles + 1 });

/** A moment: "1.234567 s", or "cycle 1,234". */
export function showMoment(recording: Recording, cycle: number): string {
  const time = secondsAt(recording, cycle);
  return time == null ? `cycle ${format.count(cycle)}` : `${time.toFixed(6)} s`;
}

/** A length of time: "12.3 µs", or "1,234 cycles". */
export function showSpan(recording: Recording, { from, to }: Range): string {
  const [start, end] = [secondsAt(recording, from), secondsAt(recording, to)];
  if (start == null || end == null) return format.plural(to - from, "cycle");
  return format.seconds(end - start);
}

export interface Tick {
  cycle: number;
  label: string;
}

/** The least of 1, 2 or 5 times a power of ten that is at least `rough`. */
export function roundStep(rough: number): number {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
}

/** At most about `most` round moments in a range, for an axis. */
export function ticks(recording: Recording, range: Range, most: number): Tick[] {
  const timed = recording.clock.length > 0;
  const start = secondsAt(recording, range.from) ?? range.from;
  const end = secondsAt(recording, range.to) ?? range.to;
  if (!(end > start)) return [];
  const step = Math.max(roundStep((end - start) / Math.max(most, 1)), timed ? 1e-9 : 1);
  const found: Tick[] = [];
  for (let n = Math.ceil(start / step); n * step <= end; n++) {
    const value = n * step + 0;
    const label = timed ? format.seconds(value, 12) : format.count(value);
    found.push({ cycle: cycleAt(recording, value) ?? value, label });
  }
  return found;
}

/** The core clock in hertz; null if it is unknown, or changed during the capture. */
export function steadyClock({ clock }: Recording): number | null {
  const end = clock.length === 2 ? clock[1] : undefined;
  return end ? end.cycle / end.seconds : null;
}
