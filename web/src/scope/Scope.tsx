/** Variables over time, as an oscilloscope shows them. A selected range holds the window still. */
import "./scope.css";

import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";

import * as format from "../core/format";
import { useView } from "../core/query";
import { setRange, useRoute, type Range } from "../core/route";
import type { Recording } from "../core/session";
import { useStore } from "../core/store";
import { cycleAt, secondsAt, showMoment, wholeRange } from "../core/time";
import type { ViewProps } from "../shell/registry";
import { useSheet, type Sheet } from "../timeline/sheet";
import { CsvLink } from "../ui/Controls";
import { Control } from "../ui/Notes";
import { Empty, Page } from "../ui/Page";
import { useSize } from "../ui/size";
import type { Watch } from "../views/WatchPlots";
import { layout, PLOTS, rearrange, tracesOf, type Trace, type Variable } from "./layout";
import { ScopePlot, type Crossing } from "./ScopePlot";
import { findCrossing, triggerParams, useCrossing } from "./trigger";
import { TriggerBar } from "./TriggerBar";
import { Variables } from "./Variables";

export interface Polled {
  variable: number;
  name: string;
  type: string | null;
  may_tear: boolean;
  rate_hz: number | null;
}

interface Data {
  watches: Watch[];
  polled: Polled[];
}

const WINDOW_SECONDS = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 600];
const FOLLOWING_SECONDS = 5;
const TRIGGERED_SECONDS = 1;
const BEFORE_TRIGGER = 0.2; // of the window

const variablesOf = ({ watches, polled }: Data): Variable[] => [
  ...polled.map(({ variable: id, name, type, may_tear: mayTear }): Variable => {
    return { kind: "polled", id, name, type, mayTear };
  }),
  ...watches
    .filter(({ reads, writes }) => reads + writes > 0)
    .map(({ comparator: id, name, type }): Variable => {
      return { kind: "watch", id, name, type, mayTear: false };
    }),
];

/** The cycles in `seconds` at the recording's end; null if its clock is unknown. */
function lengthOf(recording: Recording, seconds: number): number | null {
  const end = secondsAt(recording, recording.cycles);
  const later = end == null ? null : cycleAt(recording, end + seconds);
  // Rounded, so that it does not change as the recording grows.
  return later == null ? null : Math.ceil(+(later - recording.cycles).toPrecision(4));
}

function around(cycle: number, length: number): Range {
  const from = Math.max(0, Math.round(cycle - BEFORE_TRIGGER * length));
  return { from, to: from + length };
}

interface PlotsProps {
  recording: Recording;
  range: Range;
  traces: Trace[];
  crossing: Crossing | null;
}

function Plots({ recording, range, traces, crossing }: PlotsProps): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [column, setColumn] = useState<number | null>(null);
  const { data: sheet, stale } = useSheet(recording, range, 1.5 * useSize(box).width);
  // The axis moves when the answer for it comes, so a following window never shows a blank end.
  const shown = useRef<{ sheet?: Sheet; range: Range }>({ range });
  if (!stale || sheet !== shown.current.sheet) shown.current = { sheet, range };
  const cursor = sheet && column != null ? sheet.from + column * sheet.column_cycles : null;
  return (
    <div ref={box} class="stack scope-plots">
      {!traces.length && <p class="muted">Tick a recorded variable to draw it.</p>}
      {sheet &&
        sheet.columns > 0 &&
        PLOTS.filter((number) => traces.some(({ plot }) => plot === number)).map((number) => (
          <ScopePlot
            key={number}
            {...{ recording, sheet, number, crossing, column }}
            range={shown.current.range}
            traces={traces.filter(({ plot }) => plot === number)}
            twoAxes={traces.some(({ right }) => right)}
            onHover={setColumn}
          />
        ))}
      <p class="muted small" role="status">
        {cursor == null
          ? "Point to read every variable, drag to zoom, or click for the timeline."
          : `At ${showMoment(recording, cursor)}`}
      </p>
    </div>
  );
}

function Display(props: ViewProps & { variables: Variable[]; traces: Trace[] }): JSX.Element {
  const { recording, variables, traces } = props;
  const { seconds, trigger } = useStore(layout);
  const selected = useRoute().range;
  /** Set by Single: the first crossing from this cycle on stays. */
  const [since, setSince] = useState<number | null>(null);
  const params = triggerParams(trigger, variables);
  const whole = wholeRange(recording);
  const chosen =
    seconds || (params ? TRIGGERED_SECONDS : recording.finished ? 0 : FOLLOWING_SECONDS);
  const length = (chosen && lengthOf(recording, chosen)) || whole.to;
  const end = recording.finished ? whole.to : Math.ceil(whole.to - (1 - BEFORE_TRIGGER) * length);
  const overlap = length + (lengthOf(recording, 1) ?? 0);
  const latest = useCrossing(recording, params, { since, end, overlap });
  const [stepped, setStepped] = useState<number | null>(null);
  const cycle = selected && stepped != null ? stepped : latest;
  const from = Math.max(0, whole.to - length);
  const range = selected ?? (cycle == null ? { from, to: from + length } : around(cycle, length));

  async function step(back: boolean): Promise<void> {
    const here = cycle ?? range.from;
    const within = back ? { from: 0, to: here } : { from: here + 1, to: whole.to };
    const found = params && (await findCrossing(params, within, back).catch(() => null));
    if (found == null) return;
    setStepped(found);
    setRange(around(found, length));
  }

  function release(): void {
    setSince(null);
    setStepped(null);
    setRange(null);
  }

  const held = selected != null || since != null;
  return (
    <div class="stack display">
      <div class="row wrap">
        <select
          aria-label="Window"
          value={seconds}
          onChange={(event) => (rearrange({ seconds: +event.currentTarget.value }), release())}
        >
          <option value={0}>Automatic window</option>
          {WINDOW_SECONDS.map((option) => (
            <option value={option}>Window of {format.seconds(option)}</option>
          ))}
        </select>
        {(held || !recording.finished) && (
          <button onClick={() => (held ? release() : setRange(range))}>
            {!held ? "Hold" : recording.finished ? "Zoom out" : "Follow"}
          </button>
        )}
        <TriggerBar
          {...{ trigger, variables }}
          onChange={(changed) => (rearrange({ trigger: changed }), release())}
        >
          <button aria-label="Previous crossing" onClick={() => step(true)}>
            ‹
          </button>
          <button aria-label="Next crossing" onClick={() => step(false)}>
            ›
          </button>
          {!recording.finished && (
            <button
              title="Stop at the next crossing"
              aria-pressed={since != null}
              onClick={() => (release(), setSince(recording.cycles))}
            >
              Single
            </button>
          )}
          <span class="muted small" role="status">
            {cycle == null ? "No crossing yet" : `Crossed at ${showMoment(recording, cycle)}`}
          </span>
        </TriggerBar>
      </div>
      <Plots
        {...{ recording, range, traces }}
        crossing={params && { key: trigger.key, level: +trigger.level, cycle }}
      />
    </div>
  );
}

export function Scope({ recording }: ViewProps): JSX.Element {
  const answer = useView<Data>("data", { limit: 0 }, null);
  const arranged = useStore(layout);
  const rate = answer.data?.polled[0]?.rate_hz;
  return (
    <Page
      title="Scope"
      about={rate ? `Polled ${+rate.toPrecision(3)} times a second` : "Variables over time"}
      tools={<CsvLink view="data" />}
      answer={answer}
      quiet={["torn"]}
      fills
    >
      {(data) => {
        const variables = variablesOf(data);
        const traces = tracesOf(variables, arranged);
        return (
          <div class="scope">
            <Variables {...{ recording, variables, traces }} />
            {variables.length && recording.cycles ? (
              <Display {...{ recording, variables, traces }} />
            ) : variables.length ? (
              <Empty icon="scope" title="Nothing tells the time">
                Give the <Control flag="clock" />, and record again.
              </Empty>
            ) : (
              <Empty icon="scope" title="No variables">
                Tick the ones to poll, and record.
              </Empty>
            )}
          </div>
        );
      }}
    </Page>
  );
}
