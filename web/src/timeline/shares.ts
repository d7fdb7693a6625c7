/** Where the cycles went, bin by bin: from the counters' wraps, or from the PC samples. */
import { COUNTERS } from "../core/counters";
import type { Range } from "../core/route";
import { binsOf, isActive, lanesOf, sumOver, type Bin, type Lane, type Sheet } from "./sheet";

export interface Layer {
  name: string;
  label: string;
  /** A token. */
  colour: string;
  /** By bin; NaN where it is unknown. */
  shares: number[];
}

export interface Stack {
  bins: Bin[];
  /** From the bottom up. */
  layers: Layer[];
  lossy: boolean[];
}

export const WRAP = 256;
/** A wrap is then at most 3 % of a bin. */
export const COUNTER_BIN_CYCLES = 32 * WRAP;
const SAMPLES_A_BIN = 16;
const READINGS_A_BIN = 3;
const STALLS = ["cpi", "lsu", "exc", "sleep"];

function lossyBins(sheet: Sheet, bins: Bin[]): boolean[] {
  const losses = lanesOf(sheet, "loss", "break");
  return bins.map((bin) => losses.some((lane) => isActive(lane, bin)));
}

export const stallLanes = (sheet: Sheet): Lane[] =>
  STALLS.flatMap((name) => lanesOf(sheet, "counter").filter((lane) => lane.name === name));

export const counterLabel = (name: string): string =>
  COUNTERS.find((counter) => counter.name === name)?.label ?? name;

/** The part of `range` in which the counters were on. Outside it, no wraps does not mean no sleep. */
export function countedPart(sheet: Sheet, range: Range): Range {
  const [lane] = stallLanes(sheet);
  const from = Math.max(range.from, lane?.on_from ?? 0);
  return { from, to: Math.max(from, Math.min(range.to, lane?.on_to ?? Infinity)) };
}

function countedBins(sheet: Sheet, cycles: number): Bin[] {
  return binsOf(sheet, cycles).flatMap((bin) => {
    const { from, to } = countedPart(sheet, bin);
    const enough = Math.min(bin.to - bin.from, COUNTER_BIN_CYCLES / 2);
    return to - from >= enough ? [{ ...bin, from, to }] : [];
  });
}

/** The share of the cycles that a counter counted, of those in which it ran. */
export const estimatedShare = ({ count, cycles }: Lane): number => (WRAP * count) / (cycles ?? NaN);

/** Long enough to hold several turns or readings of each counter, and enough counted cycles. */
function estimatedBinCycles(sheet: Sheet, lanes: Lane[]): number {
  const parts = lanes.map(({ columns, cycles }) => {
    const filled = Array.from(columns.cycles ?? []).filter((counted) => counted > 0).length;
    return Math.max(READINGS_A_BIN / filled, COUNTER_BIN_CYCLES / (cycles ?? 0));
  });
  return (sheet.to - sheet.from) * Math.min(Math.max(...parts), 1);
}

/** For counters that ran in turns or windows. Samples tell the sleep if its counter was left out. */
function estimatedStack(sheet: Sheet, binCycles: number, lanes: Lane[]): Stack {
  const bins = binsOf(sheet, Math.max(binCycles, estimatedBinCycles(sheet, lanes)));
  const sleep = lanes.find(({ name }) => name === "sleep");
  const counted = ({ columns }: Lane, bin: Bin) =>
    (WRAP * sumOver(columns.count, bin)) / sumOver(columns.cycles, bin);
  const layerOf = (name: string, shareOf: (bin: Bin) => number): Layer => ({
    name,
    label: counterLabel(name),
    colour: name,
    shares: bins.map(shareOf),
  });
  const layers = lanes.map((lane) =>
    layerOf(lane.name, (bin) =>
      Math.max(counted(lane, bin) - (lane.includes_sleep && sleep ? counted(sleep, bin) : 0), 0),
    ),
  );
  const [asleep] = lanesOf(sheet, "asleep");
  if (!sleep && asleep)
    layers.push(
      layerOf("sleep", (bin) => sumOver(asleep.columns.count, bin) / samplesIn(sheet, bin)),
    );
  // Estimates can add up to more than the whole.
  const totals = bins.map((_, i) => layers.reduce((sum, { shares }) => sum + (shares[i] ?? 0), 0));
  for (const layer of layers)
    layer.shares = layer.shares.map((share, i) => share / Math.max(totals[i] ?? 0, 1));
  const rest: Layer = {
    name: "executing",
    label: lanes.length - Number(!!sleep) === STALLS.length - 1 ? "Executing" : "The rest",
    colour: "instructions",
    shares: totals.map((total) => Math.max(1 - total, 0)),
  };
  return { bins, layers: [rest, ...layers], lossy: lossyBins(sheet, bins) };
}

/** What the counters leave over is unknown where wraps may have been lost. */
export function counterStack(sheet: Sheet, binCycles: number): Stack {
  const lanes = stallLanes(sheet);
  if (lanes[0]?.estimated) return estimatedStack(sheet, binCycles, lanes);
  const sleep = lanes.find(({ name }) => name === "sleep");
  const bins = countedBins(sheet, Math.max(binCycles, COUNTER_BIN_CYCLES));
  const lossy = lossyBins(sheet, bins);
  const cyclesOf = (lane: Lane, bin: Bin) =>
    WRAP *
    Math.max(
      sumOver(lane.columns.count, bin) -
        (lane.includes_sleep ? sumOver(sleep?.columns.count, bin) : 0),
      0,
    );
  // Whole wraps can add up to a little more than the bin.
  const stalled = bins.map((bin) => lanes.reduce((sum, lane) => sum + cyclesOf(lane, bin), 0));
  const lengths = bins.map(({ from, to }, i) => Math.max(to - from, stalled[i] ?? 0));
  const shareOf = (cycles: number, i: number) => cycles / (lengths[i] ?? 1);
  const rest: Layer = {
    name: "executing",
    label: lanes.length === STALLS.length ? "Executing" : sleep ? "Otherwise awake" : "The rest",
    colour: "instructions",
    shares: stalled.map((cycles, i) => (lossy[i] ? NaN : 1 - shareOf(cycles, i))),
  };
  if (sleep && lanes.length === 1) rest.label = "Awake";
  const layers = lanes.map((lane) => ({
    name: lane.name,
    label: counterLabel(lane.name),
    colour: lane.name,
    shares: bins.map((bin, i) => shareOf(cyclesOf(lane, bin), i)),
  }));
  return { bins, layers: [rest, ...layers], lossy };
}

export const samplesIn = (sheet: Sheet, bin: Bin): number =>
  lanesOf(sheet, "samples", "asleep").reduce(
    (sum, { columns }) => sum + sumOver(columns.count, bin),
    0,
  );

export const sampleCount = (sheet: Sheet): number =>
  lanesOf(sheet, "samples", "asleep").reduce((sum, { count }) => sum + count, 0);

/** The shares of all samples that `lanes` have. */
export function sampleStack(
  sheet: Sheet,
  binCycles: number,
  lanes: Lane[],
  colourOf: (lane: Lane) => string,
): Stack {
  const spacing = (sheet.to - sheet.from) / Math.max(sampleCount(sheet), 1);
  const bins = binsOf(sheet, Math.max(binCycles, SAMPLES_A_BIN * spacing));
  const totals = bins.map((bin) => samplesIn(sheet, bin));
  const layers = lanes.map((lane) => ({
    name: lane.kind,
    label: lane.name,
    colour: colourOf(lane),
    shares: bins.map((bin, i) => sumOver(lane.columns.count, bin) / (totals[i] ?? 0)),
  }));
  return { bins, layers, lossy: lossyBins(sheet, bins) };
}
