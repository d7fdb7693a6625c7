/** A function's source beside its disassembly, with samples on each line. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Note } from "../core/api";
import * as format from "../core/format";
import { useView } from "../core/query";
import { savedForRun } from "../core/saved";
import { useStore } from "../core/store";
import { Grid, type Column } from "../ui/Grid";
import { Notes, Problem } from "../ui/Notes";
import { Card } from "../ui/Page";
import { PathPicker } from "../ui/Picker";

interface Line {
  line: number;
  samples: number;
  instructions: number;
  text: string;
}

interface Instruction {
  address: number;
  samples: number;
  text: string;
  callee: string | null;
  inlined: string | null;
  line: number | null;
}

interface Listing {
  name: string;
  address: number;
  size: number;
  samples: number;
  file: string | null;
  lines: Line[];
  instructions: Instruction[];
  notes: Note[];
}

/** Kept out of the URL, so that only the user's own click allows a folder. */
const sourceDir = savedForRun("source-dir", "");

const most = (rows: { samples: number }[]) =>
  rows.reduce((top, { samples }) => Math.max(top, samples), 0);

function heatColumn<Row extends { samples: number }>(rows: Row[], total: number): Column<Row> {
  const top = most(rows);
  const cell = ({ samples }: Row) =>
    samples > 0 && (
      <span
        class="heat"
        style={{ "--heat": `${8 + (47 * samples) / top}%` }}
        title={`${format.share(samples / total)} of this function's samples`}
      >
        {format.count(samples)}
      </span>
    );
  return { title: "Samples", width: 72, right: true, cell };
}

function describe({ text, callee, inlined }: Instruction): JSX.Element {
  const [mnemonic = "", ...operands] = text.split(" ");
  const remark = callee ?? (inlined && `in ${inlined}`);
  return (
    <span title={format.printable(remark ? `${text}  ${remark}` : text)}>
      <span class="mnemonic">{mnemonic.padEnd(8)}</span> {operands.join(" ")}
      {remark && <span class="faint">{`  ${format.printable(remark)}`}</span>}
    </span>
  );
}

function SourceFolder({ file }: { file: string }): JSX.Element {
  const [folder, setFolder] = useState(file.replace(/[^/]*$/, ""));
  return (
    <div class="row">
      <span class="muted small">Source folder</span>
      <PathPicker
        label="Source folder"
        match={/^$/}
        value={folder}
        onInput={setFolder}
        onPick={(path) => sourceDir.set(path)}
      />
      <button onClick={() => sourceDir.set(folder)}>Read source from here</button>
    </div>
  );
}

/** A line or an address to open at. */
interface Focus {
  line?: number;
  address?: number | null;
}

function hottestLine({ lines, instructions }: Listing): number | null {
  const rows = lines.length ? lines : instructions;
  const top = most(rows);
  return rows.find((row) => row.samples === top)?.line ?? null;
}

function Panes({ listing, focus }: { listing: Listing; focus?: Focus }): JSX.Element {
  const { lines, instructions, samples, file } = listing;
  // The page around it has the notes on the whole recording.
  const notes = listing.notes.filter(({ code }) => /^(source_|no_lines|inlined_only)/.test(code));
  // Chosen once, so that it stays put while the capture goes on.
  const [chosen, choose] = useState(() => {
    const start = instructions.find(({ address, line, inlined }) =>
      focus?.address == null ? !inlined && line === focus?.line : address === focus.address,
    );
    const named = lines.find(({ line }) => focus?.address == null && line === focus?.line);
    return {
      line: (start ?? named)?.line ?? hottestLine(listing),
      address: focus?.address ?? null,
    };
  });
  const lineColumns: Column<Line>[] = [
    heatColumn(lines, samples),
    {
      title: "Line",
      width: 48,
      right: true,
      mono: true,
      cell: ({ line }) => <span class="faint">{line}</span>,
    },
    { title: "", mono: true, whole: true, cell: ({ text }) => format.printable(text) },
  ];
  const instructionColumns: Column<Instruction>[] = [
    heatColumn(instructions, samples),
    {
      title: "Address",
      width: 92,
      mono: true,
      cell: ({ address }) => <span class="faint">{format.hex(address)}</span>,
    },
    { title: "", mono: true, whole: true, cell: describe },
  ];
  const ofLine = ({ line }: Instruction) => line != null && line === chosen.line;
  return (
    <div class="columns grow listing">
      <Card
        title="Source"
        about={<span title={file ?? ""}>{format.printable(format.baseName(file ?? ""))}</span>}
      >
        {notes.length > 0 && (
          <div class="body stack">
            <Notes notes={notes} />
            {file && !lines.length && <SourceFolder file={file} />}
          </div>
        )}
        {lines.length > 0 && (
          <Grid
            label="Source"
            columns={lineColumns}
            rows={lines}
            keyOf={({ line }) => line}
            rowClass={(line) => (line.instructions ? "" : "muted")}
            selected={chosen.line}
            reveal={lines.findIndex(({ line }) => line === chosen.line)}
            onSelect={({ line }) => choose({ line, address: null })}
          />
        )}
      </Card>
      <Card
        title="Disassembly"
        about={`${format.printable(listing.name)}, ${format.plural(listing.size, "byte")}`}
      >
        <Grid
          label="Disassembly"
          columns={instructionColumns}
          rows={instructions}
          keyOf={({ address }) => address}
          rowClass={(instruction) => (ofLine(instruction) ? "related" : "")}
          selected={chosen.address}
          reveal={instructions.findIndex((row) =>
            chosen.address == null ? ofLine(row) : row.address === chosen.address,
          )}
          onSelect={({ line, address }) => choose({ line, address })}
        />
      </Card>
    </div>
  );
}

interface Props {
  subject: string;
  focus?: Focus;
}

function Loaded({ subject, focus }: Props): JSX.Element {
  const folder = useStore(sourceDir);
  const { data, failure } = useView<Listing>("annotate", {
    function: subject,
    "source-dir": folder,
  });
  return data ? (
    <Panes
      key={`${data.address} ${data.lines.length} ${focus?.line} ${focus?.address}`}
      focus={focus}
      listing={data}
    />
  ) : (
    <div class="grow">
      <Problem failure={failure} />
    </div>
  );
}

/** Keyed, so that one function's source never stands in for the next one's. */
export const Annotation = (props: Props): JSX.Element => <Loaded key={props.subject} {...props} />;
