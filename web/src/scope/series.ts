/** A lane's columns as lines to draw, and what they hold under the cursor. */
import { numberAt, type Lane, type Sheet } from "../timeline/sheet";

/** Null breaks a line, and undefined lets it pass. */
export type Line = (number | null | undefined)[];

/** A line is not drawn across a pause of this many times the usual one. */
const PAUSE_LIMIT = 10;

/** A polled variable's greatest and least sample in each column, and one more for the end. */
export function polledLines(sheet: Sheet, { columns }: Lane): [most: Line, least: Line] {
  const filled = [...columns.count.keys()].filter((n) => numberAt(columns.count, n) > 0);
  const steps = filled.slice(1).map((n, i) => n - (filled[i] ?? n));
  const usual = steps.toSorted((a, b) => a - b)[steps.length >> 1] ?? 1;
  const line = (numbers = columns.held): Line => {
    const values: Line = Array.from({ length: sheet.columns + 1 }, (_, n) =>
      n < sheet.columns && isNaN(numberAt(columns.held, n)) ? null : undefined,
    );
    filled.forEach((n, i) => {
      const value = numberAt(numbers, n);
      values[n] = isNaN(value) ? null : value;
      if ((steps[i] ?? 0) > PAUSE_LIMIT * usual) values.fill(null, n + 1, filled[i + 1]);
    });
    return values;
  };
  return [line(columns.max), line(columns.min)];
}

/** The place of the value nearest to `index` that no break parts from it; or -1. */
export function nearestValue(line: Line, index: number): number {
  const seek = (step: number) => {
    let n = index;
    while (n >= 0 && n < line.length && line[n] === undefined) n += step;
    return line[n] == null ? Infinity : n;
  };
  const [before, after] = [seek(-1), seek(1)];
  const best = Math.abs(before - index) <= Math.abs(after - index) ? before : after;
  return isFinite(best) ? best : -1;
}
