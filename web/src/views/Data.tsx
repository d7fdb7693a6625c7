import type { JSX } from "preact";

import * as format from "../core/format";
import { useView } from "../core/query";
import { setParams, useRoute } from "../core/route";
import type { Recording } from "../core/session";
import type { Polled } from "../scope/Scope";
import type { ViewProps } from "../shell/registry";
import { Segments } from "../ui/Controls";
import type { Column } from "../ui/Grid";
import { Control } from "../ui/Notes";
import { Empty, Page } from "../ui/Page";
import { lossColumn, PagedList, timeColumn, type Timed } from "../ui/PagedList";
import { textColumn } from "../ui/Table";
import { WatchPlots, type Watch } from "./WatchPlots";

interface Access extends Timed {
  name: string;
  access: "read" | "write" | null;
  size: number | null;
  value: number | string | null;
  text: string | null;
  raw: number | null;
  pc: number | null;
  function: string | null;
  file: string | null;
  line: number | null;
  after_loss: boolean;
  comparator: number | null;
  doubt: "torn" | "word_order" | null;
}

const showValue = ({ value, text }: Access) =>
  text ?? (typeof value === "number" ? format.real(value) : value);

const DOUBTS = {
  torn: "It spans two words, so the firmware may have written between their reads",
  word_order: "Its low word is taken to have come first",
};

const columnsFor = (recording: Recording): Column<Access>[] => [
  timeColumn(recording),
  textColumn("Watch", (row) => row.name, 160),
  textColumn("Access", (row) => (row.comparator == null ? "polled" : row.access), 68),
  {
    title: "Value",
    width: 120,
    right: true,
    cell: (row) =>
      row.doubt ? <span title={DOUBTS[row.doubt]}>~{showValue(row)}</span> : showValue(row),
  },
  {
    title: "Raw",
    width: 104,
    right: true,
    mono: true,
    cell: ({ raw, size }) =>
      raw != null && <span class="muted">{format.hex(raw, 2 * (size ?? 4))}</span>,
  },
  {
    title: "PC",
    width: 104,
    mono: true,
    help: "A watch that ends in :pc says who made each access",
    cell: ({ pc }) => pc != null && <span class="muted">{format.hex(pc)}</span>,
  },
  textColumn("Function", (row) => row.function),
  textColumn("Line", ({ file, line }) => file && `${format.baseName(file)}:${line}`, 150),
  lossColumn((row) => row.after_loss, "after loss"),
];

export function Data({ recording }: ViewProps): JSX.Element {
  const answer = useView<{ watches: Watch[]; polled: Polled[] }>("data", { limit: 0 });
  const chosen = useRoute().params.watch ?? "";
  return (
    <Page
      title="Data Trace"
      about="Each access to a watched variable, and each polled sample"
      answer={answer}
      fills
    >
      {({ watches, polled }) => {
        const choices = watches.map(
          ({ comparator, name }) => [String(comparator), format.printable(name)] as const,
        );
        return !watches.length && !polled.length ? (
          <Empty icon="data" title="No watches">
            Add a variable to <Control flag="watch" />. With its PC box ticked, each value says who
            wrote it.
          </Empty>
        ) : (
          <>
            {recording.cycles > 0 && watches.length > 0 && (
              <WatchPlots recording={recording} watches={watches} />
            )}
            <PagedList
              title="Accesses"
              tools={
                watches.length + Math.min(polled.length, 1) > 1 && (
                  <Segments<string>
                    label="Which watch"
                    options={[["", "All"], ...choices]}
                    value={chosen}
                    onChange={(watch) => setParams({ watch })}
                  />
                )
              }
              view="data"
              list="samples"
              params={{ number: chosen }}
              columns={columnsFor(recording)}
              nothing="No accesses in this range."
            />
          </>
        );
      }}
    </Page>
  );
}
