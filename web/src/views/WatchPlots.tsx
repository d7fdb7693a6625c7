/** A plot for each watch. A value holds until the next, and not across a loss. */
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";

import * as format from "../core/format";
import { useRoute, type Range } from "../core/route";
import type { Recording } from "../core/session";
import { seriesToken, token } from "../core/theme";
import { showMoment, wholeRange } from "../core/time";
import { binOf, lanesOf, lossesOf, numberAt, useSheet } from "../timeline/sheet";
import type { Lane, Numbers, Sheet } from "../timeline/sheet";
import { Card } from "../ui/Page";
import { Plot } from "../ui/Plot";
import { useSize } from "../ui/size";

export interface Watch {
  comparator: number;
  name: string;
  type: string | null;
  address: number | null;
  reads: number;
  writes: number;
}

/** Each column's greatest and least value, or else the one that it holds. */
export function envelopeOf(sheet: Sheet, { columns }: Lane): uPlot.AlignedData {
  const places = [...columns.count.keys(), sheet.columns - 1];
  const edge = (numbers?: Numbers) =>
    places.map((n) => {
      const value = numberAt(numberAt(columns.count, n) ? numbers : columns.held, n);
      return isNaN(value) ? null : value;
    });
  const cycles = places.map((n, i) => binOf(sheet, n)[i < sheet.columns ? "from" : "to"]);
  return [cycles, edge(columns.max), edge(columns.min)];
}

/** The values with a gap after them, which may have no line to show them. */
export const unjoined = (values: ArrayLike<number | null | undefined>): number[] =>
  Array.from(values).flatMap((value, i) => (value != null && values[i + 1] === null ? [i] : []));

export const showBetween = (low?: number | null, high?: number | null): string | null =>
  low == null || high == null
    ? null
    : [...new Set([low, high])].map((value) => format.real(value)).join(" to ");

export const showOnAxis = (value: number): string =>
  Math.abs(value) < 1e5 ? format.real(value) : format.compact(value);

interface Props {
  recording: Recording;
  range: Range;
  sheet: Sheet;
  lane: Lane;
  watch?: Watch;
}

function WatchPlot({ recording, range, sheet, lane, watch }: Props): JSX.Element {
  const data = useMemo(() => envelopeOf(sheet, lane), [lane]);
  const [index, setIndex] = useState<number | null>(null);
  const colour = () => token(seriesToken(lane.id));
  const line = () => ({
    stroke: colour(),
    width: 1.25,
    points: {
      show: false,
      filter: (plot: uPlot, k: number) => unjoined(plot.data[k] ?? []),
      size: 4,
      fill: colour(),
    },
    paths: uPlot.paths.stepped?.({ align: 1 }),
  });
  const cycle = data[0][index ?? -1];
  const counts = watch && [
    watch.type && format.printable(watch.type),
    watch.writes && format.plural(watch.writes, "write"),
    watch.reads && format.plural(watch.reads, "read"),
  ];
  const about =
    index == null || cycle == null
      ? [...(counts ?? []), showBetween(lane.min, lane.max)].filter(Boolean).join(" · ")
      : `${showBetween(data[2]?.[index], data[1]?.[index]) ?? "Not known"} at ${showMoment(recording, cycle)}`;
  const name = format.printable(lane.name);
  return (
    <Card title={name} about={about}>
      <Plot
        label={`${name} over time`}
        recording={recording}
        range={range}
        data={data}
        series={() => [line(), line()]}
        bands={[{ series: [1, 2], fill: () => `${colour()}55` }]}
        showValue={showOnAxis}
        losses={lossesOf(sheet)}
        onHover={setIndex}
      />
    </Card>
  );
}

export function WatchPlots(props: { recording: Recording; watches: Watch[] }): JSX.Element {
  const { recording, watches } = props;
  const range = useRoute().range ?? wholeRange(recording);
  const box = useRef<HTMLDivElement>(null);
  const { width } = useSize(box);
  const { data: sheet } = useSheet(recording, range, watches.length > 2 ? width / 2 : width);
  const lanes = sheet ? lanesOf(sheet, "watch") : [];
  const none = sheet && !lanes.length;
  return (
    <div ref={box} class={none ? undefined : lanes.length > 2 ? "plots many" : "plots"}>
      {sheet &&
        lanes.map((lane) => (
          <WatchPlot
            key={lane.id}
            {...{ recording, range, sheet, lane }}
            watch={watches.find(({ comparator }) => comparator === lane.id)}
          />
        ))}
    </div>
  );
}
