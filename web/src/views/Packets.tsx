import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { getExact } from "../core/api";
import * as format from "../core/format";
import { rangeParams, useAnswer } from "../core/query";
import { setParams, useRoute } from "../core/route";
import type { ViewProps } from "../shell/registry";
import { CsvLink } from "../ui/Controls";
import type { Column } from "../ui/Grid";
import { Problem } from "../ui/Notes";
import { Card, Page } from "../ui/Page";
import { PagedList, timeColumn, type Timed } from "../ui/PagedList";
import { countColumn, Table, textColumn } from "../ui/Table";

interface Packet extends Timed {
  offset: number | null;
  kind: string;
  detail: string | null;
}

type Cell = string | number | bigint | boolean | null;

interface Rows {
  columns: string[];
  rows: Cell[][];
  more: boolean;
}

const ROW_LIMIT = 10000;
const EXAMPLE = "SELECT kind, count(*) AS packets FROM packets GROUP BY kind ORDER BY 2 DESC";

function Result({ columns, rows }: Rows): JSX.Element {
  const column = (title: string, i: number): Column<number> => ({
    title,
    right: rows.some((row) => ["number", "bigint"].includes(typeof row[i])),
    cell: (index) => format.printable(String(rows[index]?.[i] ?? "")),
    sort: (index) => rows[index]?.[i] as Exclude<Cell, boolean>,
  });
  const indices = useMemo(() => [...rows.keys()], [rows]);
  return (
    <Table
      label="Result"
      columns={columns.map(column)}
      rows={indices}
      keyOf={(index) => index}
      nothing="No rows."
    />
  );
}

/** The latest result, so that coming back to it does not run its statement again. */
let latest: { key: string; rows: Rows } | undefined;

/**
 * A statement may read the whole recording, so it runs when asked to, and not live. The URL keeps
 * the one that ran as `sql`, and what was typed since as `typed`.
 */
function Sql({ recording }: ViewProps): JSX.Element {
  const { range, params } = useRoute();
  const sql = params.typed?.slice(1) ?? params.sql ?? EXAMPLE;
  const [runs, setRuns] = useState(0);
  const question = { ...rangeParams(range), sql: params.sql, limit: ROW_LIMIT };
  const key = JSON.stringify([recording.id, question]);
  const { data, failure, stale } = useAnswer(
    params.sql ? `${runs} ${key}` : null,
    0,
    async (signal) => {
      if (latest?.key !== key)
        latest = { key, rows: await getExact<Rows>("view/sql", question, signal) };
      return latest.rows;
    },
  );
  // The mark in front keeps an empty field from being taken for no parameter.
  const type = (text: string) => setParams({ typed: `:${text}` });

  function run(event: Event): void {
    event.preventDefault();
    latest = undefined;
    setParams({ sql, typed: null });
    setRuns(runs + 1);
  }

  const cancel = () => setParams({ sql: null, typed: `:${sql}` });
  const size = data && `${data.more ? "The first " : ""}${format.plural(data.rows.length, "row")}`;
  return (
    <Card
      class={data ? "grow" : ""}
      title="SQL"
      about={
        stale ? "Running…" : size || "Read-only. SELECT name FROM sqlite_schema lists the tables"
      }
      tools={data && <CsvLink view="sql" params={{ sql: params.sql }} />}
    >
      <form class="body stack" onSubmit={run}>
        <div class="row">
          <input
            class="mono spacer"
            type="search"
            aria-label="Statement"
            spellcheck={false}
            value={sql}
            onInput={(event) => type(event.currentTarget.value)}
          />
          {stale && (
            <button type="button" onClick={cancel}>
              Cancel
            </button>
          )}
          <button class="primary">Run</button>
        </div>
        <Problem failure={stale || params.typed ? null : failure} />
      </form>
      {data && <Result {...data} />}
    </Card>
  );
}

export function Packets({ recording }: ViewProps): JSX.Element {
  const columns: Column<Packet>[] = [
    timeColumn(recording),
    countColumn("Offset", (packet) => packet.offset, 110),
    textColumn("Kind", (packet) => packet.kind, 150),
    { ...textColumn<Packet>("Detail", (packet) => packet.detail), mono: true },
  ];
  return (
    <Page
      title="Packets and SQL"
      about="The stream itself"
      answer={{ data: {}, stale: false }}
      fills
    >
      {() => (
        <>
          <Sql recording={recording} />
          <PagedList
            title="Packets"
            view="packets"
            list="packets"
            params={{ events: true }}
            columns={columns}
            nothing="No packets in this range."
          />
        </>
      )}
    </Page>
  );
}
