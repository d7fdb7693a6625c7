/** The Profiler's second table: IPC and stalls by function, interrupt and task. */
import type { JSX } from "preact";

import { showRange, type Figure } from "../core/figure";
import * as format from "../core/format";
import { setParams, useRoute } from "../core/route";
import { CsvLink, Segments } from "../ui/Controls";
import type { Column } from "../ui/Grid";
import { Card, Empty } from "../ui/Page";
import { barColumn, figureColumn, Table, textColumn } from "../ui/Table";
import { Annotation } from "./Annotation";

export interface StallRow {
  kind: "function" | "exception" | "task";
  name: string;
  address?: number;
  sparse: boolean;
  share: Figure;
  ipc: Figure;
  cpi_share: Figure;
  lsu_share: Figure;
}

const KINDS = [
  ["function", "Function"],
  ["exception", "Interrupt"],
  ["task", "Task"],
] as const;

const keyOf = (row: StallRow) => `${row.name} ${row.address ?? ""}`;

function ipcInterval({ ipc, sparse }: StallRow): JSX.Element {
  const missing = sparse ? "too sparse to tell" : "";
  return (
    <span class="muted" title={ipc.reason ?? undefined}>
      {ipc.value == null ? missing : showRange(ipc, "ratio")}
    </span>
  );
}

function stallColumns(title: string, counter: "cpi" | "lsu"): Column<StallRow>[] {
  const share = (row: StallRow) => row[`${counter}_share`];
  return [
    { ...figureColumn(title, share, "share", 90), help: "Its share of all stalls of this kind" },
    barColumn(share, 1, 130, () => counter),
  ];
}

export function Stalls({ stalls }: { stalls: StallRow[] }): JSX.Element {
  const { params } = useRoute();
  const present = KINDS.filter(([kind]) => stalls.some((row) => row.kind === kind));
  const shown = present.find(([kind]) => kind === params.kind) ?? present[0];
  if (!shown)
    return (
      <Empty icon="profile" title="No stalls to place">
        They need the event counters, beside PC samples or exception trace:{" "}
        <code>--counters all --pc-interval 1024 --exceptions</code>.
      </Empty>
    );
  const [kind, title] = shown;
  const rows = stalls.filter((row) => row.kind === kind);
  const selected = rows.find((row) => keyOf(row) === params.row) ?? rows[0];
  const columns: Column<StallRow>[] = [
    textColumn(title, (row) => row.name),
    { ...figureColumn("Time", (row) => row.share, "share", 72), help: "Without sleep" },
    figureColumn("IPC", (row) => row.ipc, "ratio", 72),
    { title: "95 % interval", width: 132, right: true, cell: ipcInterval },
    ...stallColumns("CPI stalls", "cpi"),
    ...stallColumns("Load/store", "lsu"),
  ];
  const tools = (
    <>
      <Segments<string>
        label="Group by"
        options={KINDS}
        value={kind}
        disabled={(other) => !present.some(([one]) => one === other)}
        onChange={(next) => setParams({ kind: next, row: null })}
      />
      <CsvLink view="profile" params={{ stalls: "yes" }} />
    </>
  );
  return (
    <>
      <Card
        class="grow"
        title="Where the stalls are"
        about="Estimated from where the counters wrapped"
        tools={tools}
      >
        <Table
          label="Stalls"
          columns={columns}
          rows={rows}
          keyOf={keyOf}
          selected={selected ? keyOf(selected) : null}
          onSelect={(row) => setParams({ row: keyOf(row) })}
        />
      </Card>
      {selected?.address != null && <Annotation subject={format.hex(selected.address)} />}
    </>
  );
}
