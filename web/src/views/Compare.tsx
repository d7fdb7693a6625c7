import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { apiUrl, get } from "../core/api";
import { showFigure, showRange, type Figure, type Unit } from "../core/figure";
import * as format from "../core/format";
import { labelOf } from "../core/metrics";
import { useAnswer, useRevision, type Summary } from "../core/query";
import { setParams, useRoute } from "../core/route";
import { session } from "../core/session";
import { useStore } from "../core/store";
import { openRecording } from "../shell/actions";
import { OpenForm } from "../shell/OpenForm";
import type { ViewProps } from "../shell/registry";
import { Segments } from "../ui/Controls";
import { Tile, Value } from "../ui/Figure";
import type { Column } from "../ui/Grid";
import { Icon } from "../ui/Icon";
import { Incidents, type Incident } from "../ui/Incidents";
import { Notice } from "../ui/Notes";
import { Card, Page } from "../ui/Page";
import { figureColumn, Table, textColumn } from "../ui/Table";
import { FlameGraph } from "./FlameGraph";
import { treeOf, type Stacks } from "./flames";

interface Change {
  name: string;
  before: Figure;
  after: Figure;
  significant: boolean;
  relative: number | null;
  effect: "better" | "worse" | null;
  unit: Unit;
  notable: boolean;
  explanation: string | null;
}

interface Diff extends Summary {
  before: { incidents: Incident[] };
  after: { incidents: Incident[] };
  changes: Change[];
}

const HEADLINES: Record<string, string | undefined> = Object.fromEntries(
  (["cpu_load", "cpu_load_sampled", "ipc", "ipc_awake", "busy"] as const).map((key) => [
    key,
    labelOf(key),
  ]),
);

const TONES = { better: "green", worse: "red" } as const;

function Verdict({ change }: { change: Change }): JSX.Element {
  const { before, after, significant, relative, effect } = change;
  if (before.value == null || after.value == null)
    return <span class="muted">{before.value == null ? "only after" : "only before"}</span>;
  if (!significant) return <span class="faint">within the ranges</span>;
  const size = relative == null ? "" : (relative > 0 ? "+" : "") + format.share(relative);
  return (
    <span class={effect && change.notable ? `toned ${TONES[effect]}` : "muted"}>
      {`${size} ${effect ?? "changed"}`.trim()}
    </span>
  );
}

const sideColumns = (title: string, side: "before" | "after"): Column<Change>[] => [
  {
    ...figureColumn<Change>(title, (change) => change[side], "count", 116),
    cell: (change) => <Value figure={change[side]} unit={change.unit} terse bare />,
  },
  {
    title: `Range ${side}`,
    width: 164,
    right: true,
    cell: (change) => <span class="muted">{showRange(change[side], change.unit)}</span>,
  },
];

const COLUMNS: Column<Change>[] = [
  { ...textColumn<Change>("Figure", (change) => change.name), whole: true },
  ...sideColumns("Before", "before"),
  ...sideColumns("After", "after"),
  {
    title: "Change",
    width: 136,
    right: true,
    cell: (change) => <Verdict change={change} />,
    sort: (change) => (change.significant ? Math.abs(change.relative ?? Infinity) : null),
  },
];

function Headlines({ changes }: { changes: Change[] }): JSX.Element | null {
  const shown = changes.filter(
    ({ name, before, after }) => HEADLINES[name] && before.value != null && after.value != null,
  );
  if (!shown.length) return null;
  return (
    <div class="tiles">
      {shown.map((change) => (
        <Tile
          label={HEADLINES[change.name] ?? ""}
          value={`${showFigure(change.before, change.unit)} → ${showFigure(change.after, change.unit)}`}
        >
          <Verdict change={change} />
        </Tile>
      ))}
    </div>
  );
}

const MOST_REASONS = 4;

function Reasons({ changes }: { changes: Change[] }): JSX.Element {
  const explained = changes.filter(({ explanation, notable }) => explanation && notable);
  return (
    <>
      {explained.slice(0, MOST_REASONS).map(({ name, explanation }) => (
        <Notice>
          <strong>{HEADLINES[name] ?? format.printable(name)}:</strong> {explanation}
        </Notice>
      ))}
    </>
  );
}

function Changes({ changes }: { changes: Change[] }): JSX.Element {
  const all = useRoute().params.all != null;
  const tools = (
    <>
      <Segments
        label="Figures to show"
        options={[
          [false, "Changed"],
          [true, "All"],
        ]}
        value={all}
        onChange={(wanted) => setParams({ all: wanted ? "yes" : undefined })}
      />
      <a class="button quiet" href={apiUrl("diff", { format: "csv" })} download="diff.csv">
        <Icon name="download" />
        CSV
      </a>
    </>
  );
  const about = all ? "Named as swoscope check spells them" : "By 1 % or more, with ranges apart";
  return (
    <Card class="changes" title="Figures" about={about} tools={tools}>
      <Table
        label="Figures"
        columns={COLUMNS}
        rows={changes.filter(({ notable }) => all || notable)}
        keyOf={({ name }) => name}
        nothing="Nothing changed by 1 % and by more than its range."
      />
    </Card>
  );
}

function StackChanges({ id }: { id: string }): JSX.Element | null {
  const { data } = useAnswer(id, useRevision(), (signal) =>
    Promise.all([
      get<Stacks>("view/stacks", {}, signal),
      get<Stacks>("view/stacks", { baseline: true }, signal),
    ]),
  );
  const root = useMemo(() => data && treeOf(data[0].stacks, data[1].stacks), [data]);
  if (!root || !data?.every(({ stacks }) => stacks.length)) return null;
  return <FlameGraph title="Flame graph of differences" root={root} compared />;
}

function Comparison({ recording }: ViewProps): JSX.Element {
  const { baseline } = useStore(session);
  const key = baseline && `${baseline.id} ${recording.id}`;
  const answer = useAnswer(key, `${useRevision()} ${baseline?.packets}`, (signal) =>
    get<Diff>("diff", {}, signal),
  );
  if (!baseline)
    return (
      <div class="empty stack">
        <Icon name="compare" />
        <h2>Compare with an earlier recording</h2>
        <p>It may be of another build, and of another length. Figures are matched by name.</p>
        <OpenForm baseline />
      </div>
    );
  return (
    <Page
      title="Compare"
      about={`From ${format.baseName(baseline.path)} to ${format.baseName(recording.path)}, each as a whole`}
      tools={<button onClick={() => openRecording("", true)}>Change the baseline</button>}
      answer={answer}
      lead={
        answer.data && (
          <>
            <Incidents
              heading="The later firmware failed."
              incidents={answer.data.after.incidents}
              onTimeline
            />
            <Incidents
              heading="The earlier firmware failed."
              incidents={answer.data.before.incidents}
            />
          </>
        )
      }
    >
      {({ changes }) => (
        <>
          <Headlines changes={changes} />
          <Reasons changes={changes} />
          <Changes changes={changes} />
          <StackChanges id={`${key}`} />
        </>
      )}
    </Page>
  );
}

/** Keyed, so that one baseline's figures never stand under another's name. */
export const Compare = (props: ViewProps): JSX.Element => (
  <Comparison key={useStore(session).baseline?.id} {...props} />
);
