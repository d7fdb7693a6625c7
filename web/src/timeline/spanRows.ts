/** Rows of things that last: tasks, handlers, spans, regions, and stretches of loss. */
import * as format from "../core/format";
import type { Range } from "../core/route";
import { showMoment, showSpan } from "../core/time";
import type { Painter } from "./painter";
import { BAR, colourOf, keyOf, nearest, PIXELS_AN_EVENT, ROW_HEIGHT } from "./row";
import type { Detail, Hit, Row, Scene } from "./row";
import { binOf, columnAt, isActive, lanesOf, numberAt, stretchesOf } from "./sheet";
import type { Kind, Lane } from "./sheet";

const COUNTED: Partial<Record<Kind, string>> = {
  loss: "Losses",
  break: "Breaks",
  halt: "Halts",
  task_gap: "Gaps",
  wait_gap: "Gaps",
  inversion: "Inversions",
  running: "Switches",
  task: "Switches in",
  nesting: "Entries",
  exception: "Entries",
};

const MEMBERS: Partial<Record<Kind, Kind>> = { running: "task", nesting: "exception" };

export function timing({ recording }: Scene, range: Range, approximate: boolean): Detail[] {
  const about = approximate ? "about " : "";
  const cycles = range.to - range.from;
  if (!cycles) return [["At", about + showMoment(recording, range.from)]];
  const length = recording.clock.length ? `${showSpan(recording, range)} · ` : "";
  return [
    ["Start", showMoment(recording, range.from)],
    ["Length", about + length + format.plural(cycles, "cycle")],
  ];
}

/** A row of lanes that take turns shows each in its own name and colour. */
function owners({ sheet }: Scene, lane: Lane): (id: number) => { name: string; colour: string } {
  const describe = (one: Lane) => ({
    name: format.printable(one.name),
    colour: colourOf(sheet, one),
  });
  const kind = MEMBERS[lane.kind];
  const own = describe(lane);
  const members = new Map(kind && lanesOf(sheet, kind).map((one) => [one.id, describe(one)]));
  return (id) => members.get(id) ?? own;
}

/** The task that was running, if the window lists them. */
function taskAt(scene: Scene, cycle: number): { name: string; colour: string } | null {
  const [running] = lanesOf(scene.sheet, "running");
  if (!running?.events) return null;
  const i = nearest(stretchesOf(scene.sheet, running), cycle, 0);
  return i < 0 ? null : owners(scene, running)(numberAt(running.events.id, i));
}

/** Pales the parts of a handler's runs in which a deeper one ran. */
function palePreempted(painter: Painter, { sheet }: Scene, lane: Lane, runs: Range[]): void {
  painter.ink("surface", 0.45);
  for (const deeper of lanesOf(sheet, "nesting").filter(({ id, events }) => id > 1 && events)) {
    let i = 0;
    for (const inner of stretchesOf(sheet, deeper)) {
      while ((runs[i]?.to ?? Infinity) < inner.to) i++;
      const inside = (runs[i]?.from ?? Infinity) <= inner.from;
      if (inside && numberAt(lane.events?.depth, i) === deeper.id - 1)
        painter.box(inner, BAR.top, BAR.height, 0);
    }
  }
}

export function spanRow(scene: Scene, lane: Lane, group: string): Row {
  const { sheet, width } = scene;
  const { columns, events } = lane;
  const ownerOf = owners(scene, lane);
  const turns = lane.kind in MEMBERS;
  const missing = ["loss", "break", "halt", "task_gap", "wait_gap"].includes(lane.kind);
  const few = events && events.begin.length * PIXELS_AN_EVENT <= width;
  const runs = few ? stretchesOf(sheet, lane) : null;
  const nameOf = (i: number) =>
    events?.text ? format.label(events.text[i] ?? "") : ownerOf(numberAt(events?.id, i)).name;
  const share = (n: number) => {
    const { from, to } = binOf(sheet, n);
    return Math.min(numberAt(columns.cycles, n) / (to - from), 1);
  };

  // A column can be under a pixel wide, and one with no neighbour must not vanish.
  const alone = (n: number) => !!runs || !isActive(lane, binOf(sheet, n + 1));

  function drawColumns(painter: Painter): void {
    for (let n = 0; n < sheet.columns; n++) {
      const bin = binOf(sheet, n);
      // Beside slices, only entries that began no timed run are left to show.
      if (!isActive(lane, bin) || (runs && (missing || share(n) > 0))) continue;
      const { colour } = ownerOf(numberAt(columns.id, n));
      const opacity = runs ? 0.5 : turns ? 0.45 + 0.55 * share(n) : missing ? 0.45 : 0.35;
      const solid = lane.kind === "break" || lane.kind === "halt";
      painter.ink(colour, solid ? 1 : opacity).box(bin, BAR.top, BAR.height, +alone(n));
      const height = Math.max(BAR.height * share(n), 1);
      if (!runs && !turns && share(n) > 0)
        painter.ink(colour).box(bin, BAR.top + BAR.height - height, height, 0);
    }
  }

  function draw(painter: Painter): void {
    drawColumns(painter);
    runs?.forEach((run, i) =>
      painter.slice(run, BAR.top, BAR.height, ownerOf(numberAt(events?.id, i)).colour, nameOf(i)),
    );
    if (runs && lane.kind === "exception") palePreempted(painter, scene, lane, runs);
  }

  function hit(cycle: number, reach: number): Hit | null {
    const i = nearest(runs ?? [], cycle, reach);
    const range = runs?.[i];
    if (range) {
      const details = timing(scene, range, numberAt(events?.approximate, i) > 0);
      if (events?.depth) details.push(["Depth", String(events.depth[i])]);
      const task = ["exception", "nesting"].includes(lane.kind) && taskAt(scene, range.from);
      if (task) details.push(["Pre-empted", task.name, task.colour]);
      const { colour } = ownerOf(numberAt(events?.id, i));
      return { title: nameOf(i), colour, range, single: true, details };
    }
    const n = [0, -1, 1]
      .map((side) => columnAt(sheet, cycle + side * reach))
      .find((column) => isActive(lane, binOf(sheet, column)));
    if (n == null) return null;
    const { name, colour } = ownerOf(numberAt(columns.id, n));
    const details: Detail[] = [
      [COUNTED[lane.kind] ?? "Runs", format.count(numberAt(columns.count, n))],
    ];
    if (!missing) details.push(["Time", runs && !share(n) ? "not known" : format.share(share(n))]);
    return {
      title: turns && !runs ? `Mostly ${name}` : name,
      colour,
      range: binOf(sheet, n),
      details,
    };
  }

  const bound = lanesOf(sheet, "loss", "break").some(({ count }) => count) ? "≥ " : "";
  const recorded = ["running", "task", "task_gap", "span", "inversion", "wait_gap"].includes(
    lane.kind,
  );
  const gaps = lanesOf(sheet, "task_gap").some(({ cycles }) => cycles) ? "≥ " : "";
  const time = format.share((lane.cycles ?? 0) / (sheet.to - sheet.from));
  return {
    key: keyOf(lane),
    group,
    name: lane.name,
    colour: turns ? undefined : colourOf(sheet, lane),
    figure: missing
      ? [format.count(lane.count), `${COUNTED[lane.kind]} on screen`]
      : lane.kind === "running"
        ? undefined
        : [(recorded ? gaps : bound) + time, "Of the time on screen, with what interrupted it"],
    height: ROW_HEIGHT,
    recorded,
    draw,
    hit,
  };
}
