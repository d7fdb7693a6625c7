/** A task's row with its states: when it was ready or blocked, and an arrow from what woke it. */
import * as format from "../core/format";
import type { Range } from "../core/route";
import type { Painter } from "./painter";
import { BAR, colourOf, keyOf, nearest, PIXELS_AN_EVENT, ROW_HEIGHT } from "./row";
import type { Detail, Hit, Row, Scene } from "./row";
import { binOf, lanesOf, numberAt, stretchesOf, type Kind, type Lane } from "./sheet";
import { timing } from "./spanRows";

/** Past one arrow in this many pixels, they would hide the slices. */
const PIXELS_AN_ARROW = 12;
const MIDDLE = BAR.top + BAR.height / 2;
const NO_OBJECT = ["sleep", "suspended", "ended", "blocked"];

/** From the moment of waking in one row to the start of the run in another. */
export interface Arrow extends Range {
  source: string;
  target: string;
}

const laneOf = ({ sheet }: Scene, kind: Kind, id: number): Lane | undefined =>
  lanesOf(sheet, kind).find((lane) => lane.id === id);

const listed = ({ sheet, width }: Scene, lane: Lane | undefined): Range[] | null =>
  lane?.events && lane.events.begin.length * PIXELS_AN_EVENT <= width
    ? stretchesOf(sheet, lane)
    : null;

export function arrowsOf(scene: Scene): Arrow[] {
  const arrows = lanesOf(scene.sheet, "wake").flatMap((lane) =>
    (listed(scene, lane) ?? []).map((range, i) => {
      const exception = numberAt(lane.events?.exception, i);
      const source = exception
        ? `exception ${exception}`
        : `task ${numberAt(lane.events?.task, i)}`;
      return { ...range, source, target: `task ${lane.id}` };
    }),
  );
  return arrows.length * PIXELS_AN_ARROW <= scene.width ? arrows : [];
}

export function withStates(scene: Scene, row: Row): Row {
  const { sheet } = scene;
  const task = lanesOf(sheet, "task").find((lane) => keyOf(lane) === row.key);
  const [ready, blocked, wakes] = (["ready", "blocked", "wake"] as const).map(
    (kind) => task && laneOf(scene, kind, task.id),
  );
  if (!task || !ready || !blocked) return row;
  const colour = colourOf(sheet, task);
  const [readies, blocks] = [listed(scene, ready), listed(scene, blocked)];
  const causeOf = (i: number) => format.printable(blocked.events?.text?.[i] ?? "");

  /** Zoomed out, a task's time ready stands on top of its time running. */
  function drawReadyColumns(painter: Painter): void {
    painter.ink("amber", 0.7);
    for (let n = 0; n < sheet.columns; n++) {
      const bin = binOf(sheet, n);
      const heightOf = (lane?: Lane) =>
        (BAR.height * numberAt(lane?.columns.cycles, n)) / (bin.to - bin.from);
      const height = Math.min(heightOf(ready), BAR.height - heightOf(task));
      if (height > 0) painter.box(bin, BAR.top + BAR.height - heightOf(task) - height, height, 0);
    }
  }

  function draw(painter: Painter): void {
    blocks?.forEach((range, i) => {
      if (NO_OBJECT.includes(causeOf(i))) return;
      painter.ink("red", 0.16).box(range, BAR.top, BAR.height);
      painter.ink("red").box(range, ROW_HEIGHT - 4, 1);
      painter.ink("text", 0.8).label(`waits for ${causeOf(i)}`, range, MIDDLE);
    });
    for (const range of readies ?? []) {
      painter.ink("amber", 0.3).box(range, BAR.top, BAR.height);
      painter.ink("text", 0.8).label("ready", range, MIDDLE);
    }
    row.draw(painter);
    if (!readies) drawReadyColumns(painter);
  }

  function hit(cycle: number, reach: number): Hit | null {
    const [r, b] = [nearest(readies ?? [], cycle, 0), nearest(blocks ?? [], cycle, 0)];
    const running = row.hit(cycle, r >= 0 ? 0 : reach);
    const range = readies?.[r] ?? blocks?.[b];
    if (running?.single || !range) return running;
    const approximate = numberAt((r >= 0 ? ready : blocked)?.events?.approximate, r >= 0 ? r : b);
    const details: Detail[] = timing(scene, range, approximate > 0);
    const woken = wakes?.events?.text?.[wakes.events.begin.indexOf(r >= 0 ? range.from : range.to)];
    if (r < 0) details.unshift(["For", causeOf(b)]);
    if (woken) details.push(["Woken by", format.printable(woken)]);
    const title = `${format.printable(row.name)} is ${r >= 0 ? "ready" : "blocked"}`;
    return { title, colour, range, single: true, details };
  }

  return { ...row, draw, hit };
}
