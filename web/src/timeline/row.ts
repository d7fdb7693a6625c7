/** A row of the timeline: what its label says, how it is drawn, and what lies under the pointer. */
import type { Range } from "../core/route";
import type { Recording } from "../core/session";
import { seriesToken } from "../core/theme";
import type { Painter } from "./painter";
import { lanesOf, type Lane, type Sheet } from "./sheet";

export interface Line {
  port: number;
  cycle: number | null;
  text: string;
}

export interface Scene {
  recording: Recording;
  sheet: Sheet;
  /** The console's lines, when the window has few. */
  lines: Line[];
  /** Of the canvas, in pixels. */
  width: number;
}

export type Detail = [label: string, value: string, colour?: string];

export interface Hit {
  title: string;
  colour?: string;
  range: Range;
  /** One event, which a click marks; otherwise a summary of `range`. */
  single?: boolean;
  details: Detail[];
}

export interface Row {
  key: string;
  group: string;
  name: string;
  colour?: string;
  /** A figure for the window, and what it is. */
  figure?: [text: string, help: string];
  /** The names of the bands that it is drawn in, from the top down. */
  bands?: string[];
  height: number;
  /** The recorder numbers its words, so its rows have gaps of their own, not the pin's. */
  recorded?: boolean;
  draw(painter: Painter): void;
  /** `reach` is how many cycles away something may be and still count. */
  hit(cycle: number, reach: number): Hit | null;
}

export const ROW_HEIGHT = 20;
export const BAR = { top: 2, height: ROW_HEIGHT - 5 };

/** Past one event in this many pixels, sums say more than the events do. */
export const PIXELS_AN_EVENT = 3;

export const keyOf = ({ kind, id }: Lane): string => `${kind} ${id}`;

const PALETTE_STARTS: Partial<Record<Lane["kind"], number>> = {
  exception: 2,
  span: 5,
  region: 1,
  value: 3,
};

export function colourOf(sheet: Sheet, lane: Lane): string {
  if (lane.idle || lane.kind === "asleep") return "sleep";
  if (["loss", "task_gap", "wait_gap"].includes(lane.kind)) return "amber";
  if (["break", "halt", "inversion"].includes(lane.kind)) return "red";
  if (lane.kind === "function" && lane.address == null) return "faint";
  if (["watch", "polled", "access"].includes(lane.kind)) return seriesToken(lane.id);
  if (lane.kind === "console" || lane.kind === "message") return "cyc";
  const peers = lanesOf(sheet, lane.kind).filter(({ idle }) => !idle);
  return seriesToken((PALETTE_STARTS[lane.kind] ?? 0) + peers.indexOf(lane));
}

/** The index of the event nearest to `cycle`, within `reach`; or -1. */
export function nearest(ranges: Range[], cycle: number, reach: number): number {
  let [best, least] = [-1, reach];
  ranges.forEach(({ from, to }, i) => {
    const distance = Math.max(from - cycle, cycle - to, 0);
    if (distance <= least) [best, least] = [i, distance];
  });
  return best;
}
