/** Lengths of time in a view, as cycles or as seconds. */
import type { JSX } from "preact";

import type { Figure, Unit } from "../core/figure";
import * as format from "../core/format";
import { preference } from "../core/saved";
import type { Recording } from "../core/session";
import { useStore } from "../core/store";
import { steadyClock } from "../core/time";
import { Segments } from "../ui/Controls";
import type { Column } from "../ui/Grid";
import { figureColumn } from "../ui/Table";

const lengths = preference("lengths");
const CHOICES = [
  [false, "Cycles"],
  [true, "Time"],
] as const;

export interface Durations {
  unit: Unit;
  /** "cycles" or "time", for a heading. */
  name: string;
  figure: (cycles: Figure | undefined) => Figure | undefined;
  show: (cycles: number | null | undefined) => string;
  column: <Row>(title: string, of: (row: Row) => Figure | undefined, width?: number) => Column<Row>;
  toggle: JSX.Element;
}

export function useDurations(recording: Recording): Durations {
  const clock = steadyClock(recording);
  const hz = useStore(lengths) === "time" ? clock : null;
  const unit = hz ? "seconds" : "count";
  const scale = (cycles: number | null) => (cycles == null ? null : cycles / (hz ?? 1));
  const figure = (cycles: Figure | undefined) =>
    cycles && {
      ...cycles,
      value: scale(cycles.value),
      low: scale(cycles.low),
      high: scale(cycles.high),
    };
  return {
    unit,
    name: hz ? "time" : "cycles",
    figure,
    show: (cycles) => (cycles == null ? "" : format[unit](cycles / (hz ?? 1))),
    column: (title, of, width) => figureColumn(title, (row) => figure(of(row)), unit, width),
    toggle: (
      <Segments<boolean>
        label="Show lengths as"
        options={CHOICES}
        value={hz != null}
        disabled={(seconds) => seconds && !clock}
        onChange={(seconds) => lengths.set(seconds ? "time" : "cycles")}
      />
    ),
  };
}
