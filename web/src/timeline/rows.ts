import type { Row, Scene } from "./row";
import { cycleRows, sampleRows } from "./shareRows";
import { lanesOf, type Kind } from "./sheet";
import { spanRow } from "./spanRows";
import { withStates } from "./stateRows";
import { tickRow, valueRow } from "./valueRows";

/** Every row, from the top down. */
export function rowsOf(scene: Scene): Row[] {
  const lanes = (...kinds: Kind[]) => lanesOf(scene.sheet, ...kinds);
  const spans = (group: string, ...kinds: Kind[]) =>
    lanes(...kinds).map((lane) => spanRow(scene, lane, group));
  const ticks = (group: string, kind: Kind, noun: string) =>
    lanes(kind).map((lane) => tickRow(scene, lane, group, noun));
  const nested = lanes("nesting").length > 1;
  return [
    ...spans("", "loss", "break", "halt"),
    ...spans("Tasks", "running", "task").map((row) => withStates(scene, row)),
    ...spans("Tasks", "inversion", "task_gap", "wait_gap"),
    ...spans("Spans and regions", "span", "region"),
    ...(nested ? spans("Exceptions", "nesting", "exception") : spans("Exceptions", "exception")),
    ...cycleRows(scene),
    ...lanes("watch", "polled", "value", "depth").map((lane) => valueRow(scene, lane)),
    ...ticks("Values", "access", "accesses"),
    ...ticks("Console", "console", "bytes"),
    ...ticks("Console", "message", "messages"),
    ...sampleRows(scene),
  ];
}
