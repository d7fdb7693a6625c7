import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { showFigure, showRange, type Figure } from "../core/figure";
import * as format from "../core/format";
import { useView } from "../core/query";
import { setParams, useRoute } from "../core/route";
import { CsvLink } from "../ui/Controls";
import type { Column } from "../ui/Grid";
import { Control } from "../ui/Notes";
import { Card, Empty, Page } from "../ui/Page";
import { estimateColumns, Table, textColumn } from "../ui/Table";
import { FlameGraph } from "./FlameGraph";
import { treeOf, type Stacks } from "./flames";

interface Neighbour {
  name: string;
  share: Figure;
  derived: boolean;
  unknown: boolean;
}

interface Neighbours {
  function: string;
  total_share: Figure;
  callers: Neighbour[];
  callees: Neighbour[];
}

const columnsOf = (title: string): Column<Neighbour>[] => [
  textColumn(title, ({ name, derived }) => name + (derived ? " (derived)" : "")),
  ...estimateColumns<Neighbour>("Of its time", ({ share }) => share, "share"),
];

function NeighbourPanes({ name }: { name: string }): JSX.Element | null {
  const { data } = useView<Neighbours>("profile", { callers: name, limit: 0 });
  if (!data) return null;
  const total = data.total_share;
  const pane = (title: string, heading: string, rows: Neighbour[], about?: string) => (
    <Card title={`${title} of ${format.printable(data.function)}`} about={about}>
      <Table
        label={title}
        columns={columnsOf(heading)}
        rows={rows}
        keyOf={(row) => row.name}
        onSelect={(row) => row.name.startsWith("(") || setParams({ function: row.name })}
        nothing="It was not sampled."
      />
    </Card>
  );
  const about = `${showFigure(total, "share")} with callees (${showRange(total, "share")})`;
  return (
    <div class="neighbours">
      {pane("Callers", "Caller", data.callers, about)}
      {pane("Callees", "Callee", data.callees)}
    </div>
  );
}

function Graph({ result }: { result: Stacks }): JSX.Element {
  const { zoom, function: chosen } = useRoute().params;
  const root = useMemo(() => treeOf(result.stacks), [result]);
  const hottest = result.stacks.map(({ frames }) => frames.at(-1));
  const name = [chosen, zoom?.split("\n").at(-1), ...hottest].find((one) => one && one[0] !== "(");
  return (
    <>
      <FlameGraph title="Flame graph" root={root} />
      {name && <NeighbourPanes key={name} name={name} />}
    </>
  );
}

export function CallStacks(): JSX.Element {
  const answer = useView<Stacks>("stacks");
  const taken = answer.data?.stack_samples?.count ?? 0;
  const about =
    answer.data &&
    `From ${format.plural(answer.data.samples, "PC sample")} and ${format.plural(taken, "stack")}`;
  return (
    <Page title="Call Stacks" about={about} tools={<CsvLink view="stacks" />} answer={answer}>
      {(result) =>
        result.stacks.length ? (
          <Graph result={result} />
        ) : (
          <Empty icon="stacks" title="No samples">
            Set <Control flag="profiling" /> to Sampling, and give <Control flag="stacks" /> a rate,
            such as 20 a second.
          </Empty>
        )
      }
    </Page>
  );
}
