import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import type { Figure } from "../core/figure";
import * as format from "../core/format";
import { useView } from "../core/query";
import { setParams, useRoute } from "../core/route";
import type { ViewProps } from "../shell/registry";
import { CsvLink, Filter, Segments } from "../ui/Controls";
import { Tile } from "../ui/Figure";
import type { Column } from "../ui/Grid";
import { Control } from "../ui/Notes";
import { Card, Empty, Page } from "../ui/Page";
import {
  barColumn,
  countColumn,
  estimateColumns,
  figureColumn,
  Table,
  textColumn,
} from "../ui/Table";
import { Annotation } from "./Annotation";
import { Stalls, type StallRow } from "./Stalls";

export interface ProfileRow {
  name: string;
  kind: "function" | "sleep" | "unknown" | "prohibited";
  samples: number;
  share: Figure;
  /** With callees, if stacks were sampled. */
  total_share?: Figure;
  address?: number | null;
  in_ram?: boolean;
  /** For a line or an address: the function that holds it. */
  function?: string;
  /** For a line or an address: the inlined function that it is of. */
  inlined?: string | null | unknown[];
  file?: string;
  line?: number;
}

interface Result {
  samples: number;
  asleep: number;
  lost: number | null;
  source: "swo" | "polling" | null;
  rate_hz: number | null;
  interval: number | null;
  profile_line: string | null;
  row_count: number;
  functions?: ProfileRow[];
  lines?: ProfileRow[];
  addresses?: ProfileRow[];
  stalls?: StallRow[];
}

const ROW_LIMIT = 5000;
const GROUPINGS = [
  ["", "Function"],
  ["line", "Line"],
  ["address", "Address"],
] as const;

const TABLES = [
  ["", "Samples"],
  ["stalls", "Stalls"],
] as const;

const keyOf = (row: ProfileRow) => [row.name, row.address, row.function, row.file].join(" ");

/** How `annotate` is to find a row's function. A line may be of one that was inlined. */
function subjectOf({ kind, address, function: name, inlined }: ProfileRow): string | undefined {
  if (kind !== "function") return undefined;
  return address != null ? format.hex(address) : typeof inlined === "string" ? inlined : name;
}

const functionOf = (row: ProfileRow) => row.function ?? row.name;

function Band({ result }: { result: Result }): JSX.Element {
  const { samples, asleep, rate_hz, lost } = result;
  return (
    <div class="tiles band">
      <Tile label="Samples" value={format.count(samples)} />
      <Tile label="Asleep" value={`${format.count(asleep)} · ${format.share(asleep / samples)}`} />
      <Tile label="Data path" value={result.source === "swo" ? "SWO" : "Polling"} />
      <Tile label="Rate" value={rate_hz == null ? "unknown" : `${format.count(rate_hz)} /s`} />
      <Tile label="Interval" value={result.interval == null ? "–" : `${result.interval} cycles`} />
      <Tile label="Lost" value={lost == null ? "unknown" : format.count(lost)} />
    </div>
  );
}

function columnsFor(result: Result, rows: ProfileRow[]): Column<ProfileRow>[] {
  const widest = Math.max(
    ...rows.map(({ kind, share }) => (kind === "sleep" ? 0 : (share.high ?? 0))),
    1e-9,
  );
  const name = (row: ProfileRow) => (
    <span
      class={row.kind === "function" ? "" : "muted"}
      title={[row.name, row.file ?? ""].map(format.printable).join("\n").trim()}
    >
      {format.printable(row.name)} {row.in_ram && <span class="pill">RAM</span>}
    </span>
  );
  const title = result.functions ? "Function" : result.lines ? "Line" : "Address";
  return [
    { ...textColumn<ProfileRow>(title, (row) => row.name), cell: name },
    ...(result.functions ? [] : [textColumn<ProfileRow>("Function", (row) => row.function)]),
    countColumn("Samples", (row) => row.samples),
    ...estimateColumns<ProfileRow>("Share", (row) => row.share, "share"),
    ...(rows[0]?.total_share
      ? [figureColumn<ProfileRow>("With callees", (row) => row.total_share, "share", 108)]
      : []),
    barColumn(
      (row) => (row.kind === "sleep" ? undefined : row.share),
      widest,
      180,
      (row) => (row.kind === "function" ? undefined : "cyc"),
    ),
  ];
}

function Profile({ result, named }: { result: Result; named: boolean }): JSX.Element {
  const { row: chosen, function: name, search = "" } = useRoute().params;
  const by = result.functions ? "" : result.lines ? "line" : "address";
  const all = result.functions ?? result.lines ?? result.addresses ?? [];
  const rows = useMemo(
    () =>
      all.filter((row) =>
        `${row.name} ${row.function ?? ""}`.toLowerCase().includes(search.toLowerCase()),
      ),
    [all, search],
  );
  const selected =
    rows.find((row) => keyOf(row) === chosen) ??
    rows.find((row) => functionOf(row) === name) ??
    rows.find(subjectOf);
  const subject = selected && subjectOf(selected);
  const tools = (
    <>
      <Filter />
      <Segments<string>
        label="Group by"
        options={GROUPINGS}
        value={by}
        disabled={(grouping) => !named && grouping !== "address"}
        onChange={(next) => setParams({ by: next, row: null })}
      />
      <CsvLink view="profile" params={{ by }} />
    </>
  );
  const cut =
    result.row_count > all.length &&
    `The first ${format.count(all.length)} of ${format.count(result.row_count)}`;
  return (
    <>
      <Band result={result} />
      <Card class="grow" title="Samples by place" about={cut} tools={tools}>
        <Table
          label="Profile"
          columns={columnsFor(result, all)}
          rows={rows}
          keyOf={keyOf}
          selected={selected ? keyOf(selected) : null}
          onSelect={(row) => setParams({ row: keyOf(row), function: functionOf(row) })}
          nothing="Nothing matches the filter."
        />
      </Card>
      {subject && <Annotation subject={subject} focus={result.functions ? undefined : selected} />}
    </>
  );
}

export function Profiler({ recording }: ViewProps): JSX.Element {
  const { params } = useRoute();
  // With no ELF, every function would be "(unknown)".
  const named = recording.settings.elf != null;
  const by = named ? params.by : "address";
  const table = params.table === "stalls" ? "stalls" : "";
  const answer = useView<Result>("profile", {
    ...(table ? { stalls: "yes" } : { by }),
    limit: ROW_LIMIT,
  });
  const tools = (
    <Segments<string>
      label="Table"
      options={TABLES}
      value={table}
      onChange={(next) => setParams({ table: next, row: null })}
    />
  );
  const line = answer.data?.profile_line;
  return (
    <Page
      title="Profiler"
      about={line && format.sentence(line)}
      tools={tools}
      answer={answer}
      fills
    >
      {(result) =>
        result.stalls ? (
          <Stalls stalls={result.stalls} />
        ) : result.samples ? (
          <Profile result={result} named={named} />
        ) : (
          <Empty icon="profile" title="No PC samples">
            Set <Control flag="profiling" /> to Sampling, or choose a <Control flag="pc-interval" />{" "}
            beside other on-chip sources.
          </Empty>
        )
      }
    </Page>
  );
}
