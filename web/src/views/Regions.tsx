import type { JSX } from "preact";

import { COUNTERS } from "../core/counters";
import type { Figure } from "../core/figure";
import * as format from "../core/format";
import type { Row } from "../core/metrics";
import { useView } from "../core/query";
import { setParams, useRoute } from "../core/route";
import type { ViewProps } from "../shell/registry";
import { CsvLink } from "../ui/Controls";
import { FigureTile, Value } from "../ui/Figure";
import type { Column } from "../ui/Grid";
import { Control } from "../ui/Notes";
import { Card, Empty, Page } from "../ui/Page";
import { PagedList, timeColumn, type Timed } from "../ui/PagedList";
import { countColumn, figureColumn, Table, textColumn } from "../ui/Table";
import { useDurations, type Durations } from "./durations";

const FIVE = COUNTERS.filter((counter) => counter.name !== "cyc");
type Five = (typeof FIVE)[number]["name"];

interface Region extends Row<"regions"> {
  name: string;
}

interface Run extends Timed, Record<Five, number | null> {
  name: string;
  cycles: number | null;
  instructions: number | null;
  instructions_low: number | null;
  instructions_high: number | null;
  quality: Figure["quality"];
}

const regionColumns = (time: Durations): Column<Region>[] => [
  textColumn("Region", (region) => region.name),
  countColumn("Runs", (region) => region.runs),
  countColumn("Exact runs", (region) => region.exact_runs, 92),
  time.column(`Total ${time.name}`, (region) => region.cycles, 130),
  time.column("Min", (region) => region.per_run.cycles.min),
  time.column("Mean", (region) => region.per_run.cycles.mean),
  time.column("Max", (region) => region.per_run.cycles.max),
  figureColumn("Mean instructions", (region) => region.per_run.instructions.mean, "count", 136),
  figureColumn("IPC", (region) => region.ipc, "ratio", 104),
];

function Breakdown({ region }: { region: Region }): JSX.Element {
  return (
    <div class="tiles band" role="group" aria-label={`Counters of ${region.name}`}>
      <FigureTile
        label={`IPC of ${format.printable(region.name)}`}
        figure={region.ipc}
        unit="ratio"
      />
      {FIVE.map(({ name, label, help, unit }) => (
        <FigureTile
          label={label}
          swatch={name}
          help={help}
          figure={region.counters[name].share}
          unit="share"
        >
          {region.counters[name].count.value != null && (
            <>
              <Value figure={region.counters[name].count} /> {unit}
            </>
          )}
        </FigureTile>
      ))}
    </div>
  );
}

const instructionsOf = (run: Run): Figure => ({
  value: run.instructions,
  low: run.instructions_low,
  high: run.instructions_high,
  quality: run.quality,
});

export function Regions({ recording }: ViewProps): JSX.Element {
  const answer = useView<{ regions: Region[] }>("regions");
  const time = useDurations(recording);
  const chosen = useRoute().params.region;
  const runColumns: Column<Run>[] = [
    timeColumn(recording),
    textColumn("Region", (run) => run.name),
    {
      title: format.label(time.name),
      width: 100,
      right: true,
      cell: (run) => time.show(run.cycles),
    },
    figureColumn("Instructions", instructionsOf, "count", 130),
    ...FIVE.map(({ name }) => countColumn<Run>(format.label(name), (run) => run[name])),
    textColumn("Quality", (run) => run.quality.replace("_", " "), 104),
  ];
  return (
    <Page
      title="Regions"
      about="Counts between the firmware's markers, or from stat, less the cost of measuring"
      tools={time.toggle}
      answer={answer}
      quiet={["no_regions", "no_markers"]}
      fills
    >
      {({ regions }) => {
        const region = regions.find(({ name }) => name === chosen) ?? regions[0];
        return !region ? (
          <Empty icon="regions" title="No regions">
            Put the begin and end markers of <code>swoscope_counters.h</code> around the code to
            measure, and record with all five <Control flag="counters" />.
          </Empty>
        ) : (
          <>
            <Card class="short" title="Regions" tools={<CsvLink view="regions" />}>
              <Table
                label="Regions"
                columns={regionColumns(time)}
                rows={regions}
                keyOf={({ name }) => name}
                selected={region.name}
                onSelect={({ name }) => setParams({ region: name })}
              />
            </Card>
            <Breakdown region={region} />
            <PagedList
              title="Runs"
              view="regions"
              list="events"
              params={{ events: true }}
              columns={runColumns}
              nothing="No runs in this range."
            />
          </>
        );
      }}
    </Page>
  );
}
