import type { ComponentChildren, JSX } from "preact";

import * as format from "../core/format";
import { useView } from "../core/query";
import { setParams, useRoute } from "../core/route";
import type { ViewProps } from "../shell/registry";
import type { Column } from "../ui/Grid";
import { Control } from "../ui/Notes";
import { Empty, Page } from "../ui/Page";
import { LossPill, PagedList, timeColumn, type Timed } from "../ui/PagedList";

interface Line extends Timed {
  port: number;
  text: string;
  lossy: boolean;
}

interface Result {
  ports: { port: number; bytes: number }[];
}

function highlighted(text: string, search: string): ComponentChildren {
  if (!search) return text;
  const pattern = new RegExp(`(${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  return text.split(pattern).map((part, i) => (i % 2 ? <mark>{part}</mark> : part));
}

export function Console({ recording }: ViewProps): JSX.Element {
  const answer = useView<Result>("console", { limit: 0 });
  const { port = "", search = "" } = useRoute().params;
  const columns: Column<Line>[] = [
    timeColumn(recording),
    {
      title: "Port",
      width: 48,
      right: true,
      cell: (line) => <span class="muted">{line.port}</span>,
    },
    {
      title: "Text",
      mono: true,
      whole: true,
      cell: ({ text, lossy }) => (
        <>
          {lossy && <LossPill label="lossy" />}
          {highlighted(format.printable(text), search)}
        </>
      ),
    },
  ];
  const tools = ({ ports }: Result) => (
    <>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search"
        value={search}
        onInput={(event) => setParams({ search: event.currentTarget.value })}
      />
      <select
        aria-label="Port"
        value={port}
        onChange={(event) => setParams({ port: event.currentTarget.value })}
      >
        <option value="">All ports</option>
        {ports.map((entry) => (
          <option value={entry.port}>
            Port {entry.port} · {format.bytes(entry.bytes)}
          </option>
        ))}
      </select>
    </>
  );
  return (
    <Page
      title="ITM Console"
      about="What the firmware printed. A click shows a line on the timeline"
      answer={answer}
      fills
    >
      {(result) =>
        !result.ports.length ? (
          <Empty icon="console" title="No console output">
            Firmware prints by writing to an ITM port that <Control flag="itm-ports" /> switches on,
            as <code>ITM_SendChar</code> does. For RTT, set <Control flag="trace-source" /> to RTT.
          </Empty>
        ) : (
          <PagedList
            title="Lines"
            tools={tools(result)}
            view="console"
            list="lines"
            params={{ port, search }}
            columns={columns}
            nothing="No line matches."
            follows
          />
        )
      }
    </Page>
  );
}
