/** Where the cycles went over time, stacked. */
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";

import type { Figure } from "../core/figure";
import { useRoute } from "../core/route";
import type { Recording } from "../core/session";
import { token } from "../core/theme";
import { showMoment, showSpan, wholeRange } from "../core/time";
import { counterStack, sampleCount, sampleStack, stallLanes, type Stack } from "../timeline/shares";
import { lanesOf, lossesOf, useSheet, type Sheet } from "../timeline/sheet";
import { Swatch } from "../timeline/Track";
import { Value } from "../ui/Figure";
import { Control, Notice, Problem } from "../ui/Notes";
import { Card } from "../ui/Page";
import { Plot } from "../ui/Plot";
import { useSize } from "../ui/size";

export type Breakdown = Record<"executing" | "cpi" | "exc" | "sleep" | "lsu", Figure>;

const BIN_PIXELS = 3;

function stackOf(sheet: Sheet): Stack {
  if (stallLanes(sheet).length) return counterStack(sheet, 0);
  const lanes = lanesOf(sheet, "samples", "asleep");
  return sampleStack(sheet, 0, lanes, ({ kind }) => (kind === "asleep" ? "sleep" : "instructions"));
}

/** Each layer's upper edge, from the top down, so that each is painted over the one above it. */
function edgesOf({ bins, layers, lossy }: Stack): uPlot.AlignedData {
  const last = bins.at(-1);
  const places = [...bins.keys(), ...(last ? [bins.length - 1] : [])];
  const edges = layers.map((_, k) =>
    places.map((i) => {
      const above = layers.slice(k + 1).reduce((sum, { shares }) => sum + (shares[i] ?? 0), 0);
      return isNaN(layers[k]?.shares[i] ?? NaN) ? null : 1 - above;
    }),
  );
  const floor = places.map((i) =>
    lossy[i] && isNaN(layers[0]?.shares[i] ?? 0) ? unknownShare(layers, i) : 0,
  );
  return [[...bins.map(({ from }) => from), ...(last ? [last.to] : [])], ...edges.reverse(), floor];
}

const unknownShare = (layers: Stack["layers"], i: number): number =>
  1 - layers.reduce((sum, { shares }) => sum + (shares[i] || 0), 0);

/** The fill for cycles that no counter accounts for, after a loss. */
function hatching(): CanvasPattern | string {
  const size = Math.round(8 * devicePixelRatio);
  const tile = Object.assign(document.createElement("canvas"), { width: size, height: size });
  const context = tile.getContext("2d");
  if (!context) return token("surface");
  context.fillStyle = token("surface");
  context.fillRect(0, 0, size, size);
  context.strokeStyle = `${token("amber")}66`;
  context.stroke(new Path2D(`M0 ${size}L${size} 0`));
  return context.createPattern(tile, "repeat") ?? token("surface");
}

export function CycleChart(props: { recording: Recording; breakdown: Breakdown }): JSX.Element {
  const { recording, breakdown } = props;
  const range = useRoute().range ?? wholeRange(recording);
  const box = useRef<HTMLDivElement>(null);
  const { data: sheet, failure } = useSheet(recording, range, useSize(box).width / BIN_PIXELS);
  const stack = useMemo(() => sheet && stackOf(sheet), [sheet]);
  const data = useMemo(() => stack && edgesOf(stack), [stack]);
  const [index, setIndex] = useState<number | null>(null);
  const bin = stack?.bins[index ?? -1];
  const counted = !sheet || stallLanes(sheet).length > 0;
  const estimated = !!sheet && stallLanes(sheet)[0]?.estimated;

  function shareOf({ name, shares }: Stack["layers"][number]): JSX.Element | string {
    const figure = breakdown[name as keyof Breakdown] as Figure | undefined;
    if (!bin) return figure?.value == null ? "" : <Value figure={figure} unit="share" />;
    const share = shares[index ?? -1] ?? NaN;
    const bound = estimated ? "~" : counted && stack?.lossy[index ?? -1] ? "≥ " : "";
    return isNaN(share) ? "not known" : `${bound}${Math.round(100 * share)} %`;
  }
  const series = () =>
    [...(stack?.layers.map(({ colour }) => token(colour)).reverse() ?? []), hatching()].map(
      (fill) => ({
        fill,
        width: 0,
        points: { show: false },
        paths: uPlot.paths.stepped?.({ align: 1 }),
      }),
    );

  const hatched = stack?.lossy.includes(true)
    ? "; hatched cycles ran instructions or lost their wraps"
    : "";
  const source = estimated
    ? "Estimated, from counters that ran for part of the time"
    : counted
      ? `From the counters' wraps${hatched}`
      : "From the PC samples";
  if (sheet && !counted && !sampleCount(sheet))
    return (
      <div ref={box} class="stack">
        <Notice>
          To see where the cycles went over time, record with <Control flag="counters" /> or a{" "}
          <Control flag="pc-interval" />.
        </Notice>
      </div>
    );
  return (
    <div ref={box} class="stack grow chart">
      <Card
        title="Where the cycles went"
        class="grow"
        about={bin ? `${showSpan(recording, bin)} from ${showMoment(recording, bin.from)}` : source}
      >
        <Problem failure={failure} />
        <div class="legend row">
          {stack?.layers.map((layer) => (
            <span class="row">
              <Swatch colour={layer.colour} />
              {layer.label} <strong>{shareOf(layer)}</strong>
            </span>
          ))}
        </div>
        {sheet && data && (
          <Plot
            label="Shares of the cycles over time"
            recording={recording}
            range={range}
            data={data}
            series={series}
            limits={[0, 1]}
            showValue={(share) => `${Math.round(100 * share)} %`}
            losses={lossesOf(sheet)}
            onHover={setIndex}
          />
        )}
      </Card>
    </div>
  );
}
