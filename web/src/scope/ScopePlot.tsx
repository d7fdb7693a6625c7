/** One plot of the scope, under a legend that reads each of its variables at the cursor. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import uPlot from "uplot";

import * as format from "../core/format";
import { useView } from "../core/query";
import type { Range } from "../core/route";
import type { Recording } from "../core/session";
import { token } from "../core/theme";
import { lanesOf, lossesOf, numberAt, stretchesOf, type Lane, type Sheet } from "../timeline/sheet";
import { Plot } from "../ui/Plot";
import { envelopeOf, showBetween, showOnAxis, unjoined } from "../views/WatchPlots";
import { keyOf, place, PLOTS, type Trace } from "./layout";
import { nearestValue, polledLines, type Line } from "./series";

const PIXELS_A_DOT = 8;

interface Drawn {
  trace: Trace;
  lane: Lane;
  lines: Line[];
}

interface Access {
  access: "read" | "write";
  text: string | null;
  function: string | null;
  file: string | null;
  line: number | null;
}

/** Who made a watch's last access before `end`. */
function Author({ trace, end }: { trace: Trace; end: number }): JSX.Element | null {
  const params = { number: trace.id, tail: true, limit: 1 };
  const { data } = useView<{ samples: Access[] }>("data", params, { from: 0, to: end });
  const row = data?.samples[0];
  if (!row) return null;
  const where = row.file && `, ${format.baseName(row.file)}:${row.line}`;
  const verb = row.access === "read" ? "read" : "written";
  const who = row.function && `${verb} by ${row.function}${where ?? ""}`;
  return (
    <span class="muted clip">{format.printable([row.text, who].filter(Boolean).join(" "))}</span>
  );
}

function Reading(props: { drawn: Drawn; sheet: Sheet; column: number | null }): JSX.Element {
  const { drawn, sheet, column } = props;
  const { trace, lane, lines } = drawn;
  const [most = [], least = []] = lines;
  const n = column == null ? -1 : nearestValue(most, column);
  const last = numberAt(lane.columns.held, sheet.columns - 1);
  const value = column == null ? !isNaN(last) && format.real(last) : showBetween(least[n], most[n]);
  const name = format.printable(trace.name);
  return (
    <div class={`row reading ${trace.kind}`} role="group" aria-label={name}>
      <i style={{ background: `var(--${trace.colour})` }} />
      <span class="clip" title={trace.kind === "watch" ? "Watched" : "Polled"}>
        {name}
      </span>
      <strong title={trace.mayTear ? "It spans two words, so a sample may be torn" : undefined}>
        {value ? (trace.mayTear ? "~" : "") + value : "–"}
      </strong>
      {trace.kind === "watch" && column != null && (
        <Author trace={trace} end={sheet.from + (column + 1) * sheet.column_cycles} />
      )}
      <select
        aria-label={`Where to draw ${name}`}
        value={`${trace.plot} ${trace.right}`}
        onChange={({ currentTarget: { value } }) =>
          place(trace, { plot: parseInt(value), right: value.endsWith("true") })
        }
      >
        {PLOTS.flatMap((plot) =>
          [false, true].map((right) => (
            <option value={`${plot} ${right}`}>
              {plot + 1} {right ? "right" : "left"}
            </option>
          )),
        )}
      </select>
    </div>
  );
}

function seriesOf({ trace }: Drawn): uPlot.Series {
  const colour = token(trace.colour);
  const dots = (plot: uPlot, k: number): number[] => {
    const line = Array.from<number | null | undefined>(plot.data[k] ?? []);
    const known = line.flatMap((value, n) => (value == null ? [] : [n]));
    return trace.kind === "polled" && known.length * PIXELS_A_DOT <= plot.width
      ? known
      : unjoined(line);
  };
  return {
    scale: trace.right ? "right" : "y",
    stroke: colour,
    width: 1.25,
    points: { show: false, filter: dots, size: 4, fill: colour },
    ...(trace.kind === "watch" && { paths: uPlot.paths.stepped?.({ align: 1 }) }),
  };
}

export interface Crossing {
  key: string;
  level: number;
  cycle: number | null;
}

function markTrigger(plot: uPlot, traces: Trace[], { key, level, cycle }: Crossing): void {
  const { ctx, bbox } = plot;
  const trace = traces.find((one) => keyOf(one) === key);
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.beginPath();
  if (cycle != null) {
    ctx.moveTo(plot.valToPos(cycle, "x", true), bbox.top);
    ctx.lineTo(plot.valToPos(cycle, "x", true), bbox.top + bbox.height);
  }
  if (trace) {
    const y = plot.valToPos(level, trace.right ? "right" : "y", true);
    ctx.moveTo(bbox.left, y);
    ctx.lineTo(bbox.left + bbox.width, y);
  }
  ctx.strokeStyle = token("muted");
  ctx.lineWidth = devicePixelRatio;
  ctx.setLineDash([4 * devicePixelRatio, 4 * devicePixelRatio]);
  ctx.stroke();
  ctx.restore();
}

interface Props {
  recording: Recording;
  sheet: Sheet;
  range: Range;
  number: number;
  traces: Trace[];
  /** Some plot has a right axis, so each leaves room for one. */
  twoAxes: boolean;
  crossing: Crossing | null;
  column: number | null;
  onHover: (column: number | null) => void;
}

export function ScopePlot(props: Props): JSX.Element {
  const { sheet, traces, crossing } = props;
  const shape = JSON.stringify([traces, props.twoAxes]);
  const drawn = useMemo(
    () =>
      traces.flatMap((trace): Drawn[] => {
        const lane = lanesOf(sheet, trace.kind).find(({ id }) => id === trace.id);
        if (!lane) return [];
        const lines =
          trace.kind === "polled" ? polledLines(sheet, lane) : envelopeOf(sheet, lane).slice(1);
        return [{ trace, lane, lines: lines as Line[] }];
      }),
    [sheet, shape],
  );
  const data = useMemo((): uPlot.AlignedData => {
    const cycles = Array.from({ length: sheet.columns + 1 }, (_, n) =>
      Math.min(sheet.from + n * sheet.column_cycles, sheet.to),
    );
    return [cycles, ...drawn.flatMap(({ lines }) => lines)];
  }, [drawn, JSON.stringify(crossing)]);
  // What the pin lost is no loss to a polled variable.
  const losses = traces.some(({ kind }) => kind === "watch")
    ? lossesOf(sheet)
    : lanesOf(sheet, "break").flatMap((lane) => stretchesOf(sheet, lane));
  const label = `Plot ${props.number + 1}`;
  return (
    <section class="card" aria-label={label}>
      <div class="readings">
        {drawn.map((one) => (
          <Reading key={keyOf(one.trace)} drawn={one} sheet={sheet} column={props.column} />
        ))}
      </div>
      <Plot
        key={shape}
        label={`${label} over time`}
        recording={props.recording}
        range={props.range}
        data={data}
        series={() => drawn.flatMap((one) => [seriesOf(one), seriesOf(one)])}
        bands={drawn.map(({ trace }, i) => ({
          series: [2 * i + 1, 2 * i + 2],
          fill: () => `${token(trace.colour)}55`,
        }))}
        showValue={showOnAxis}
        losses={losses}
        rightAxis={props.twoAxes}
        cursorGroup="scope"
        annotate={(plot) => crossing && markTrigger(plot, traces, crossing)}
        onHover={props.onHover}
      />
    </section>
  );
}
