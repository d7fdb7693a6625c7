import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { get } from "../core/api";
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

type Cell = string | number | boolean | null;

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
    right: rows.some((row) => typeof row[i] === "number"),
    cell: (index) => format.printable(String(rows[index]?.[i] ?? "")),
    sort: (index) => rows[index]?.[i] as string | number | null,
  });
  return (
    <Table
      label="Result"
      columns={columns.map(column)}
      rows={[...rows.keys()]}
      keyOf={(index) => index}
      nothing="No rows."
    />
  );
}

/** A statement may read the whole recording, so it runs when asked to, and not live. */
function Sql(): JSX.Element {
  const { range, params } = useRoute();
  const [sql, setSql] = useState(params.sql ?? EXAMPLE);
  const [asked, ask] = useState<{ sql: string; run: number }>();
  const question = { ...rangeParams(range), sql: asked?.sql, limit: ROW_LIMIT };
  const { data, failure, stale } = useAnswer(
    asked ? JSON.stringify([question, asked.run]) : null,
    0,
    () => get<Rows>("view/sql", question),
  );

  function run(event: Event): void {
    event.preventDefault();
    setParams({ sql });
    ask({ sql, run: (asked?.run ?? 0) + 1 });
  }

  const size = data && `${data.more ? "The first " : ""}${format.plural(data.rows.length, "row")}`;
  return (
    <Card
      class={data ? "grow" : ""}
      title="SQL"
      about={
        stale ? "Running…" : size || "Read-only. SELECT name FROM sqlite_schema lists the tables"
      }
      tools={data && <CsvLink view="sql" params={{ sql: asked?.sql }} />}
    >
      <form class="body stack" onSubmit={run}>
        <div class="row">
          <input
            class="mono spacer"
            type="search"
            aria-label="Statement"
            spellcheck={false}
            value={sql}
            onInput={(event) => setSql(event.currentTarget.value)}
          />
          <button class="primary" disabled={stale}>
            Run
          </button>
        </div>
        <Problem failure={failure} />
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
          <Sql />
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
