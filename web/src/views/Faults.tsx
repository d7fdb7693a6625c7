import type { JSX } from "preact";

import * as format from "../core/format";
import { useView } from "../core/query";
import { jumpTo } from "../core/route";
import type { Column } from "../ui/Grid";
import { Icon } from "../ui/Icon";
import { Notice } from "../ui/Notes";
import { Card, Facts, Page } from "../ui/Page";
import { Table, textColumn } from "../ui/Table";

interface Frame {
  function: string | null;
  file: string | null;
  line: number | null;
  address: number | null;
  kind: string;
}

interface PastEvent {
  cycle: number | null;
  seconds: number | null;
  description: string;
}

interface Fault {
  name: string;
  cycle: number | null;
  seconds: number | null;
  approximate?: boolean;
  explanation: string;
  causes: string[];
  imprecise?: boolean;
  pc: number | null;
  instruction: string | null;
  task: string | null;
  stack: Frame[];
  before: PastEvent[];
}

const unsorted = <Row,>(columns: Column<Row>[]) =>
  columns.map((column) => ({ ...column, sort: undefined }));

const FRAME_COLUMNS = unsorted<Frame>([
  textColumn("Function", (frame) => frame.function ?? "(unknown)"),
  textColumn("Line", ({ file, line }) => file && `${format.baseName(file)}:${line ?? ""}`),
  textColumn("Address", ({ address }) => (address == null ? "" : format.hex(address)), 110),
  textColumn("How", ({ kind }) => (kind === "unknown" ? "" : kind), 100),
]);

const EVENT_COLUMNS = unsorted<PastEvent>([
  textColumn("Time", ({ seconds }) => (seconds == null ? "" : format.seconds(seconds)), 110),
  textColumn("Event", ({ description }) => description),
]);

/** Rows that may be equal, told apart by their places. */
function Listing<Row>(props: { title: string; columns: Column<Row>[]; rows: Row[] }) {
  return (
    props.rows.length > 0 && (
      <Card title={props.title}>
        <Table
          label={props.title}
          columns={props.columns}
          rows={props.rows}
          keyOf={(row) => `${props.rows.indexOf(row)}`}
        />
      </Card>
    )
  );
}

function Report({ fault }: { fault: Fault }): JSX.Element {
  const { name, cycle, seconds, causes, pc, instruction, task } = fault;
  const when =
    seconds != null && `${fault.approximate ? "Noticed at" : "At"} ${format.seconds(seconds)}`;
  const jump = cycle != null && <button onClick={() => jumpTo(cycle)}>Show on the timeline</button>;
  return (
    <>
      <Notice tone="red" action={jump}>
        <strong>{name}:</strong> {format.printable(fault.explanation)}.
      </Notice>
      <Card title={name} about={when}>
        <Facts
          facts={[
            ["Status bits", causes.length ? causes.join(", ") : null],
            [
              fault.imprecise ? "Near" : "Instruction",
              pc == null ? null : <code>{`${format.hex(pc)}  ${instruction ?? ""}`}</code>,
            ],
            ["Task", task && format.printable(task)],
          ]}
        />
      </Card>
      <Listing title="Backtrace" columns={FRAME_COLUMNS} rows={fault.stack} />
      <Listing title="Last events before it" columns={EVENT_COLUMNS} rows={fault.before} />
    </>
  );
}

export function Faults(): JSX.Element {
  return (
    <Page title="Faults" answer={useView<{ faults: Fault[] }>("faults")}>
      {({ faults }) =>
        faults.length ? (
          faults.map((fault) => <Report fault={fault} />)
        ) : (
          <div class="empty stack">
            <Icon name="check" />
            <h2>No fault was seen</h2>
            <p>A capture through a probe notices a core that crashes, and reads why.</p>
          </div>
        )
      }
    </Page>
  );
}
