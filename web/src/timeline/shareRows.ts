/** Rows that divide the time up: by the counters, and by the PC samples. */
import * as format from "../core/format";
import type { Painter } from "./painter";
import { BAR, colourOf, keyOf, nearest, PIXELS_AN_EVENT, ROW_HEIGHT } from "./row";
import type { Detail, Hit, Row, Scene } from "./row";
import {
  COUNTER_BIN_CYCLES,
  countedPart,
  counterLabel,
  counterStack,
  estimatedShare,
  sampleCount,
  samplesIn,
} from "./shares";
import { sampleStack, stallLanes, WRAP, type Stack } from "./shares";
import { binOf, lanesOf, numberAt, stretchesOf, type Lane, type Sheet } from "./sheet";
import { timing } from "./spanRows";

const BIN_PIXELS = 2;
const STACK_HEIGHT = 52;
/** With fewer bins than this on screen, single wraps say more. */
const LEAST_BINS = 12;
/** With fewer samples than this, a percentage would claim too much. */
const SAMPLES_FOR_SHARES = 100;

const binCycles = ({ sheet, width }: Scene) => (BIN_PIXELS * (sheet.to - sheet.from)) / width;

export function drawTicks(
  painter: Painter,
  sheet: Sheet,
  lane: Lane,
  top = BAR.top,
  height = BAR.height,
): void {
  for (let n = 0; n < sheet.columns; n++)
    if (numberAt(lane.columns.count, n) > 0) painter.box(binOf(sheet, n), top, height);
}

function stackHit(stack: Stack, cycle: number, title: string, bounds: boolean): Hit | null {
  const i = nearest(stack.bins, cycle, 0);
  const range = stack.bins[i];
  const details = stack.layers.flatMap(({ label, colour, shares }): Detail[] => {
    const share = shares[i] ?? NaN;
    const text = `${bounds && stack.lossy[i] ? "at least" : "about"} ${Math.round(100 * share)} %`;
    if (isNaN(share)) return bounds ? [[label, "not known", colour]] : [];
    return share > 0 ? [[format.printable(label), text, colour]] : [];
  });
  return range && details.length ? { title, range, details: details.reverse() } : null;
}

export function cycleRows(scene: Scene): Row[] {
  const { sheet } = scene;
  const lanes = stallLanes(sheet);
  if (!lanes.length) return [];
  const { from, to } = countedPart(sheet, sheet);
  const length = to - from;
  const estimated = !!lanes[0]?.estimated;
  const close = !estimated && length < LEAST_BINS * COUNTER_BIN_CYCLES;
  const stack = counterStack(sheet, binCycles(scene));
  const sleep = lanes.find(({ name }) => name === "sleep");
  const asleep = sleep && estimated ? estimatedShare(sleep) : (WRAP * (sleep?.count ?? 0)) / length;
  const load = format.share(Math.max(1 - asleep, 0));
  const band = (STACK_HEIGHT - 5) / lanes.length;

  function drawWraps(painter: Painter): void {
    [...lanes].reverse().forEach((lane, k) => {
      painter.ink(lane.name === "sleep" ? "faint" : lane.name);
      drawTicks(painter, sheet, lane, BAR.top + k * band, band - 1);
    });
  }
  const wrapsOnScreen = (): Hit => ({
    title: `Each tick is a wrap: ${WRAP} more cycles`,
    range: sheet,
    details: [...lanes]
      .reverse()
      .map(({ name, count }) => [counterLabel(name), format.plural(count, "wrap"), name]),
  });
  const bound = estimated ? "~" : stack.lossy.includes(true) ? "≤ " : "";
  return [
    {
      key: "cycles",
      group: "Counters",
      name: close ? "Wraps" : sleep ? "CPU load" : "Cycles",
      figure:
        sleep && !close && !isNaN(asleep)
          ? [bound + load, "Of the time on screen, not asleep"]
          : undefined,
      bands: close ? lanes.map(({ name }) => counterLabel(name)).reverse() : undefined,
      height: STACK_HEIGHT,
      draw: (painter) => (close ? drawWraps(painter) : painter.stack(stack, 2, STACK_HEIGHT - 5)),
      hit: (cycle) => (close ? wrapsOnScreen() : stackHit(stack, cycle, "Cycles", !estimated)),
    },
  ];
}

/** The sample nearest to a cycle, of those in `lane`'s function or of all. */
function sampleHit(scene: Scene, cycle: number, reach: number, only?: Lane): Hit | null {
  const { sheet } = scene;
  const [awake] = lanesOf(sheet, "samples");
  const events = awake?.events;
  if (!awake || !events) return null;
  const functions = lanesOf(sheet, "function");
  const laneOf = (i: number) =>
    functions.find(({ name }) => name === events.text?.[i]) ?? functions.at(-1) ?? awake;
  const far = { from: Infinity, to: Infinity };
  const moments = stretchesOf(sheet, awake).map((at, i) =>
    !only || laneOf(i) === only ? at : far,
  );
  const i = nearest(moments, cycle, reach);
  const range = moments[i];
  if (!range) return null;
  return {
    title: format.printable(events.text?.[i] ?? "PC sample"),
    colour: colourOf(sheet, laneOf(i)),
    range,
    single: true,
    details: [
      ["PC", format.hex(numberAt(events.address, i))],
      ...timing(scene, range, numberAt(events.approximate, i) > 0),
    ],
  };
}

export function sampleRows(scene: Scene): Row[] {
  const { sheet, width } = scene;
  const functions = lanesOf(sheet, "function");
  const awake = functions.length ? functions : lanesOf(sheet, "samples");
  if (!awake.length) return [];
  const lanes = [...awake, ...lanesOf(sheet, "asleep")];
  const total = sampleCount(sheet);
  const few = awake.reduce((sum, { count }) => sum + count, 0) * PIXELS_AN_EVENT <= width;
  const stack = sampleStack(sheet, binCycles(scene), lanes, (lane) => colourOf(sheet, lane));
  const height = 2 * ROW_HEIGHT;
  // The functions' rows share a scale, which the busiest fills.
  const peak = Math.max(
    ...stack.layers.slice(0, awake.length).flatMap(({ shares }) => shares.filter(isFinite)),
  );

  function hit(cycle: number, reach: number, only?: Lane): Hit | null {
    if (few) return sampleHit(scene, cycle, reach, only);
    const layers = stack.layers.filter((_, k) => !only || lanes[k] === only);
    const bin = stack.bins[nearest(stack.bins, cycle, 0)];
    const title = format.plural(bin ? samplesIn(sheet, bin) : 0, "sample");
    return stackHit({ ...stack, layers }, cycle, title, false);
  }
  function drawAll(painter: Painter): void {
    if (!few) return painter.stack(stack, BAR.top, height - 5);
    for (const lane of [...lanes].reverse()) {
      const short = lane.kind === "asleep" ? height / 2 : 0;
      drawTicks(
        painter.ink(colourOf(sheet, lane)),
        sheet,
        lane,
        BAR.top + short,
        height - 5 - short,
      );
    }
  }
  function drawOne(painter: Painter, lane: Lane, k: number): void {
    painter.ink(colourOf(sheet, lane));
    if (few) return drawTicks(painter, sheet, lane);
    stack.bins.forEach((bin, i) => {
      const share = stack.layers[k]?.shares[i] || 0;
      const tall = share && Math.max(Math.round((BAR.height * share) / peak), 1);
      painter.box(bin, BAR.top + BAR.height - tall, tall, 0);
    });
  }

  const lossy = stack.lossy.includes(true);
  function figureOf({ count, estimated }: Lane): Row["figure"] {
    return total < SAMPLES_FOR_SHARES
      ? [(estimated ? "~" : "") + format.count(count), "Samples on screen"]
      : [(estimated || lossy ? "~" : "") + format.share(count / total), "Of the samples on screen"];
  }

  const group = "PC samples";
  const all: Row = {
    key: "samples",
    group,
    name: "All samples",
    figure: [format.count(total), "Samples on screen"],
    height,
    draw: drawAll,
    hit,
  };
  const each = functions.map((lane, k): Row => ({
    key: keyOf(lane),
    group,
    name: lane.name,
    colour: colourOf(sheet, lane),
    figure: figureOf(lane),
    height: ROW_HEIGHT,
    draw: (painter) => drawOne(painter, lane, k),
    hit: (cycle, reach) => hit(cycle, reach, lane),
  }));
  return [all, ...each];
}
