/** A uPlot chart over the recording's time. A drag selects a range; a click opens the timeline. */
import "uplot/dist/uPlot.min.css";

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

import { jumpTo, setRange, type Range } from "../core/route";
import type { Recording } from "../core/session";
import { useStore } from "../core/store";
import { theme, token } from "../core/theme";
import { ticks } from "../core/time";
import { useSize } from "./size";

const TICK_PIXELS = 90;

interface Props {
  label: string;
  recording: Recording;
  range: Range;
  /** The first array holds cycles. */
  data: uPlot.AlignedData;
  /** Called again when the theme or the number of series changes. */
  series: () => uPlot.Series[];
  bands?: uPlot.Band[];
  limits?: [number, number];
  showValue: (value: number) => string;
  /** Stretches in which packets were lost. */
  losses: Range[];
  /** Adds an axis for the series whose scale is "right". */
  rightAxis?: boolean;
  /** Plots in one group share a cursor. */
  cursorGroup?: string;
  /** Draws over the series. */
  annotate?: (plot: uPlot) => void;
  onHover?: (index: number | null) => void;
}

function markLosses(plot: uPlot, losses: Range[]): void {
  const { ctx, bbox } = plot;
  const amber = token("amber");
  for (const { from, to } of losses) {
    const left = Math.max(bbox.left, plot.valToPos(from, "x", true));
    const width = Math.max(
      1,
      Math.min(bbox.left + bbox.width, plot.valToPos(to, "x", true)) - left,
    );
    ctx.fillStyle = `${amber}22`;
    ctx.fillRect(left, bbox.top, width, bbox.height);
    ctx.fillStyle = amber;
    ctx.fillRect(left, bbox.top - 5 * devicePixelRatio, width, 3 * devicePixelRatio);
  }
}

function optionsFor(latest: () => Props): Omit<uPlot.Options, "width" | "height"> {
  const line = { stroke: token("line"), width: 1 };
  const axis = {
    stroke: token("muted"),
    font: `11px ${token("font")}`,
    grid: line,
    ticks: { ...line, size: 4 },
  };
  const marks = (plot: uPlot) =>
    ticks(latest().recording, latest().range, plot.width / TICK_PIXELS);
  const { series, bands, limits, rightAxis, cursorGroup } = latest();
  const values: uPlot.Axis = {
    ...axis,
    size: 60,
    space: 28,
    values: (_, splits) => splits.map(latest().showValue),
  };
  const sync = cursorGroup
    ? { key: cursorGroup, filters: { pub: (type: string) => /move|leave/.test(type) } }
    : undefined;
  return {
    // An axis with no series takes no room, and plots that share a cursor must line up.
    padding: [
      10,
      (_, __, sides) => (sides[1] ? 0 : rightAxis ? 60 : 20),
      0,
      (_, __, sides) => (sides[3] ? 0 : 60),
    ],
    legend: { show: false },
    cursor: {
      y: false,
      points: { show: false },
      drag: { x: true, dist: 3, setScale: false },
      ...(sync && { sync }),
    },
    scales: {
      x: { time: false, range: () => [latest().range.from, latest().range.to] },
      y: limits ? { range: limits } : {},
      right: {},
    },
    axes: [
      {
        ...axis,
        size: 26,
        splits: (plot) => marks(plot).map(({ cycle }) => cycle),
        values: (plot) => marks(plot).map(({ label }) => label),
      },
      values,
      ...(rightAxis ? [{ ...values, scale: "right", side: 1, grid: { show: false } }] : []),
    ],
    series: [{}, ...series()],
    bands,
    hooks: {
      drawAxes: [(plot) => markLosses(plot, latest().losses)],
      draw: [(plot) => latest().annotate?.(plot)],
      setCursor: [(plot) => latest().onHover?.(plot.cursor.idx ?? null)],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width > 0)
            setRange({ from: plot.posToVal(left, "x"), to: plot.posToVal(left + width, "x") });
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
        },
      ],
      ready: [
        (plot) =>
          plot.over.addEventListener("click", (event) => jumpTo(plot.posToVal(event.offsetX, "x"))),
      ],
    },
  };
}

export function Plot(props: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const size = useSize(box);
  const visible = size.width > 0;

  useLayoutEffect(() => {
    if (!box.current || !visible) return;
    const made = new uPlot(
      { ...optionsFor(() => latest.current), ...size },
      props.data,
      box.current,
    );
    plot.current = made;
    return () => made.destroy();
  }, [useStore(theme), props.data.length, visible]);
  useLayoutEffect(() => plot.current?.setSize(size), [size.width, size.height]);
  useLayoutEffect(() => plot.current?.setData(props.data), [props.data]);

  return <div ref={box} class="plot" role="img" aria-label={props.label} />;
}
