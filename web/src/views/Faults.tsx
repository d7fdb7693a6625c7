import type { JSX } from "preact";

import * as format from "../core/format";
import { useView } from "../core/query";
import { jumpTo, useRoute } from "../core/route";
import type { Recording } from "../core/session";
import { showMoment } from "../core/time";
import type { ViewProps } from "../shell/registry";
import type { Column } from "../ui/Grid";
import { Icon } from "../ui/Icon";
import { Notice } from "../ui/Notes";
import { Card, Facts, Page } from "../ui/Page";
import { timeColumn, type Timed } from "../ui/PagedList";
import { Table, textColumn } from "../ui/Table";

interface Frame {
  function: string | null;
  file: string | null;
  line: number | null;
  address: number | null;
  kind: string;
}

interface PastEvent extends Timed {
  description: string;
}

interface Fault {
  name: string;
  cycle: number | null;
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
  {
    ...textColumn<Frame>(
      "Address",
      ({ address }) => (address == null ? "" : format.hex(address)),
      96,
    ),
    mono: true,
  },
  textColumn("How", ({ kind }) => (kind === "unknown" ? "" : kind), 100),
]);

const eventColumns = (recording: Recording) =>
  unsorted<PastEvent>([timeColumn(recording), textColumn("Event", (event) => event.description)]);

/** Rows that may be equal, told apart by their places. */
function Listing<Row>(props: {
  title: string;
  columns: Column<Row>[];
  rows: Row[];
  onOpen?: (row: Row) => void;
}) {
  return (
    props.rows.length > 0 && (
      <Card title={props.title}>
        <Table
          label={props.title}
          columns={props.columns}
          rows={props.rows}
          keyOf={(row) => props.rows.indexOf(row)}
          onOpen={props.onOpen}
        />
      </Card>
    )
  );
}

function Report({ recording, fault }: ViewProps & { fault: Fault }): JSX.Element {
  const { name, cycle, causes, pc, instruction, task } = fault;
  const when =
    cycle != null && `${fault.approximate ? ", noticed" : ""} at ${showMoment(recording, cycle)}`;
  const jump = cycle != null && <button onClick={() => jumpTo(cycle)}>Show on the timeline</button>;
  return (
    <>
      <Notice tone="red" action={jump}>
        <strong>
          {format.printable(name)}
          {when}:
        </strong>{" "}
        {format.printable(fault.explanation)}.
      </Notice>
      {(causes.length > 0 || pc != null || task) && (
        <Card title={name} class="prose">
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
      )}
      <div class="fault-lists">
        <Listing title="Backtrace" columns={FRAME_COLUMNS} rows={fault.stack} />
        <Listing
          title="Last events before it"
          columns={eventColumns(recording)}
          rows={fault.before}
          onOpen={(event) => event.cycle != null && jumpTo(event.cycle)}
        />
      </div>
    </>
  );
}

export function Faults({ recording }: ViewProps): JSX.Element {
  const { range } = useRoute();
  return (
    <Page
      title="Faults"
      about="Why the core crashed, and what led up to it"
      quiet={["fault"]}
      answer={useView<{ faults: Fault[] }>("faults")}
    >
      {({ faults }) =>
        faults.length ? (
          faults.map((fault) => <Report recording={recording} fault={fault} />)
        ) : (
          <div class="empty stack">
            <Icon name="check" />
            <h2>No fault was seen{range && " in this range"}</h2>
            <p>A capture through a probe notices a core that crashes, and reads why.</p>
          </div>
        )
      }
    </Page>
  );
}
