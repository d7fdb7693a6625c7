/** Rows of values and of text. */
import * as format from "../core/format";
import { showMoment } from "../core/time";
import type { Painter } from "./painter";
import { BAR, colourOf, keyOf, nearest, ROW_HEIGHT } from "./row";
import type { Detail, Hit, Row, Scene } from "./row";
import { drawTicks } from "./shareRows";
import { binOf, columnAt, numberAt, stretchesOf, sumOver, type Lane } from "./sheet";
import { timing } from "./spanRows";

const PLOT_HEIGHT = 52;
const PLOT_MARGIN = 6;
const PIXELS_A_DOT = 8;

export function valueRow(scene: Scene, lane: Lane): Row {
  const { sheet, width } = scene;
  const { columns, events } = lane;
  const colour = colourOf(sheet, lane);
  const known = [lane.min, lane.max, lane.before].filter((value) => value != null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const y = (value: number) =>
    PLOT_MARGIN +
    (PLOT_HEIGHT - 2 * PLOT_MARGIN) * (high > low ? (high - value) / (high - low) : 0.5);
  const dots =
    events && events.begin.length * PIXELS_A_DOT <= width ? stretchesOf(sheet, lane) : [];
  const heldBefore = (n: number) => (n ? numberAt(columns.held, n - 1) : (lane.before ?? NaN));

  function draw(painter: Painter): void {
    const { context } = painter;
    for (let n = 0; n < sheet.columns; n++) {
      const bin = binOf(sheet, n);
      const held = numberAt(columns.held, n);
      if (!isNaN(held)) painter.ink(colour, 0.12).box(bin, y(held), PLOT_HEIGHT, 0);
      const [least, most] = [numberAt(columns.min, n), numberAt(columns.max, n)];
      painter.ink(colour);
      if (!isNaN(held)) painter.box(bin, y(held) - 0.75, 1.5, 0);
      if (isNaN(least)) continue;
      if (most > least) painter.box(bin, y(most), y(least) - y(most));
      const from = isNaN(heldBefore(n)) ? least : heldBefore(n);
      const [top, bottom] = [y(Math.max(most, from)), y(Math.min(least, from))];
      painter.box({ from: bin.from, to: bin.from }, top - 0.75, bottom - top + 1.5);
    }
    context.beginPath();
    dots.forEach(({ from }, i) => {
      const [x, middle] = [painter.x(from), y(numberAt(events?.value, i))];
      context.moveTo(x, middle);
      context.arc(x, middle, 2.5, 0, 2 * Math.PI);
    });
    context.fill();
  }

  function hit(cycle: number, reach: number): Hit | null {
    const title = format.printable(lane.name);
    const i = nearest(dots, cycle, reach);
    const range = dots[i];
    if (range) {
      const when = timing(scene, range, numberAt(events?.approximate, i) > 0);
      const value = format.real(numberAt(events?.value, i));
      return { title, colour, range, single: true, details: [["Value", value], ...when] };
    }
    const n = columnAt(sheet, cycle);
    if (n < 0 || n >= sheet.columns) return null;
    const [least, most, held] = [columns.min, columns.max, columns.held].map((all) =>
      numberAt(all, n),
    ) as [number, number, number];
    const details: Detail[] = [["Last value", isNaN(held) ? "not known" : format.real(held)]];
    if (most > least) details.push(["Values", `${format.real(least)} to ${format.real(most)}`]);
    details.push([
      lane.kind === "polled" ? "Samples" : "Updates",
      format.count(numberAt(columns.count, n)),
    ]);
    return { title, colour, range: binOf(sheet, n), details };
  }

  const span = high > low ? `${format.real(low)} to ${format.real(high)}` : format.real(low);
  return {
    key: keyOf(lane),
    group: "Values",
    name: lane.name,
    colour,
    figure: known.length ? [span, "The least and the greatest on screen"] : undefined,
    height: PLOT_HEIGHT,
    draw,
    hit,
  };
}

function textsOf(
  { sheet, lines }: Scene,
  lane: Lane,
): { from: number; to: number; text: string }[] {
  if (lane.kind === "console")
    return lines.flatMap(({ port, cycle, text }) =>
      port === lane.id && cycle != null ? [{ from: cycle, to: cycle, text }] : [],
    );
  const texts = lane.events?.text;
  return texts ? stretchesOf(sheet, lane).map((at, i) => ({ ...at, text: texts[i] ?? "" })) : [];
}

/** Console bytes, messages, or the accesses of a watch that sends no values. */
export function tickRow(scene: Scene, lane: Lane, group: string, noun: string): Row {
  const { sheet } = scene;
  const colour = colourOf(sheet, lane);
  const texts = textsOf(scene, lane);

  function draw(painter: Painter): void {
    // With text to read, the bytes only underline it.
    if (texts.length) drawTicks(painter.ink(colour), sheet, lane, BAR.top + BAR.height, 2);
    else drawTicks(painter.ink(colour), sheet, lane);
    texts.forEach((line, i) => {
      const room = { from: line.from, to: texts[i + 1]?.from ?? Infinity };
      painter.ink(colour).box(line, BAR.top, BAR.height, 1.5);
      const earlier = line.from < sheet.from;
      const text =
        (earlier ? `Last, at ${showMoment(scene.recording, line.from)}: ` : "") + line.text;
      painter
        .ink(earlier ? "muted" : "text")
        .label(format.printable(text), room, BAR.top + BAR.height / 2);
    });
  }

  function hit(cycle: number, reach: number): Hit | null {
    const line = texts.findLast(({ from }) => from <= cycle + reach);
    if (line) {
      const title = format.printable(line.text);
      return { title, range: line, single: true, details: timing(scene, line, false) };
    }
    const first = Math.max(columnAt(sheet, cycle - reach), 0);
    const range = binOf(sheet, first, columnAt(sheet, cycle + reach) + 1);
    const count = sumOver(lane.columns.count, range);
    const details: Detail[] = [[format.label(noun), format.count(count)]];
    return count ? { title: format.printable(lane.name), range, details } : null;
  }

  return {
    key: keyOf(lane),
    group,
    name: lane.name,
    figure: [
      lane.kind === "console" ? format.bytes(lane.count) : format.count(lane.count),
      `${format.label(noun)} on screen`,
    ],
    height: ROW_HEIGHT,
    recorded: lane.kind === "message",
    draw,
    hit,
  };
}
