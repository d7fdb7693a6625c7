/** A number that says how far to trust it, in the words that the terminal uses. */
import { CONTROLS, forThePage } from "./controls";
import * as format from "./format";

export interface Figure {
  value: number | null;
  low: number | null;
  high: number | null;
  quality: "exact" | "bounded" | "lower_bound" | "upper_bound" | "estimate" | "unavailable";
  reason?: string | null;
}

export type Unit = "count" | "share" | "ratio" | "seconds";

export const showNumber = (number: number, unit: Unit): string => format[unit](number);

/** A limit is rounded outwards, so that what is shown still holds the truth. */
function showLimit(limit: number, unit: Unit, outwards: (number: number) => number): string {
  const steps = { count: 1, seconds: 0, ratio: 1e3, share: limit < 0.001 ? 1e4 : 1e3 }[unit];
  const between = Math.abs(limit * steps - Math.round(limit * steps)) > 1e-6;
  return showNumber(between ? outwards(limit * steps) / steps : limit, unit);
}

/** `bound` is "at least", "at most" or "". */
export function figureParts(figure: Figure, unit: Unit): { bound: string; number: string } {
  const { value, low, high, quality } = figure;
  if (value == null) return { bound: "", number: "unavailable" };
  if (quality === "lower_bound" && low != null)
    return { bound: "at least", number: showLimit(low, unit, Math.floor) };
  if (quality === "upper_bound" && high != null)
    return { bound: "at most", number: showLimit(high, unit, Math.ceil) };
  return { bound: "", number: showNumber(value, unit) };
}

export function showFigure(figure: Figure, unit: Unit): string {
  const { bound, number } = figureParts(figure, unit);
  return `${bound} ${number}`.trim();
}

/** "exact", "±255", "0.655 to 0.664"; "" if unavailable. */
export function showRange({ value, low, high, quality }: Figure, unit: Unit): string {
  if (value == null) return "";
  if (quality === "exact") return "exact";
  if (quality === "estimate" && low != null && low === high) return "on an assumption";
  if (high == null)
    return low == null ? "no known limits" : `${showLimit(low, unit, Math.floor)} or more`;
  if (low == null) return `${showLimit(high, unit, Math.ceil)} or less`;
  if (quality === "bounded" && unit === "count" && Math.abs(high + low - 2 * value) < 1e-3)
    return `±${showLimit(high - value, unit, Math.ceil)}`;
  return `${showLimit(low, unit, Math.floor)} to ${showLimit(high, unit, Math.ceil)}`;
}

/** Whether the value alone would mislead: its range is over a quarter of it, and for a share over
 * five points. A bound already reads as one. */
export function isWide(figure: Figure, unit: Unit): boolean {
  const { value, low, high } = figure;
  if (value == null || figureParts(figure, unit).bound) return false;
  const width = (high ?? Infinity) - (low ?? -Infinity);
  return width > Math.max(Math.abs(value) / 4, unit === "share" ? 0.05 : 0);
}

const MEANINGS: Record<Figure["quality"], string> = {
  exact: "Exact, as the core counted it.",
  bounded: "Nothing was lost, and the truth lies in this range:",
  lower_bound: "Loss pulls this down. The truth lies in this range:",
  upper_bound: "Loss pushes this up. The truth lies in this range:",
  estimate: "Sampled. The 95 % interval:",
  unavailable: "Unavailable.",
};

/** For a tooltip. */
export function explain(figure: Figure, unit: Unit): string {
  const range = figure.quality === "exact" ? "" : showRange(figure, unit);
  const why = forThePage(figure.reason ?? "").replace(/--([a-z-]+)/g, (flag, name: string) =>
    CONTROLS[name] ? `“${CONTROLS[name]}”` : flag,
  );
  const reason = why && `\n${format.sentence(why)}`;
  return `${MEANINGS[figure.quality]} ${range}`.trim() + reason;
}
