import type { JSX } from "preact";

import { COUNTERS } from "../core/counters";
import * as format from "../core/format";
import { Segments } from "../ui/Controls";
import { Swatch } from "../ui/Figure";
import { Card } from "../ui/Page";
import { ChoiceSetting, Group, Reason, Switch, TextSetting, type Options } from "./fields";
import { change, isOn, text } from "./form";
import { obstacle, type Plan, type PlanProps } from "./plan";
import { Polls } from "./Polls";
import { changeSources, choseMultiplex, currentSources, FIVE } from "./sources";
import { Watches } from "./Watches";

function describeInterval({ cycles, rate_hz, share, fits }: Plan["intervals"][number]): string {
  const parts = [`${cycles} cycles`, `${format.count(rate_hz)} a second`];
  if (share != null) parts.push(`${format.share(share)} of the pin${fits ? "" : " · overflows"}`);
  return parts.join(" · ");
}

function Sampling({ plan }: PlanProps): JSX.Element {
  const { interval, counters } = currentSources(plan);
  const why = obstacle(plan, "pc_sampling");
  // The cycle event needs the same timer, so it gives way.
  const choose = (next: string) =>
    changeSources(plan, {
      interval: next,
      counters: counters.filter((name) => !next || name !== "cyc"),
    });
  return (
    <Group
      title="PC sampling"
      note="Where the core is, every so many cycles. Fills the Profiler."
      why={why}
    >
      <select
        aria-label="Sample interval"
        disabled={!!why}
        value={interval}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        <option value="">Off</option>
        {[...(plan?.intervals ?? [])].reverse().map((entry) => (
          <option
            value={entry.cycles}
            class={entry.share != null && !entry.fits ? "red toned" : ""}
          >
            {describeInterval(entry)}
          </option>
        ))}
      </select>
      {interval !== "" && (
        <Switch
          on={isOn("vary-interval")}
          disabled={!!why}
          onChange={(on) => change({ "vary-interval": on ? "yes" : "" })}
        >
          Vary the interval, so that it cannot beat with the firmware
        </Switch>
      )}
    </Group>
  );
}

function Exceptions({ plan }: PlanProps): JSX.Element {
  const why = obstacle(plan, "exceptions");
  return (
    <Group title="Exception trace" note="Each handler's entry and exit." why={why}>
      <Switch
        on={currentSources(plan).exceptions}
        disabled={!!why}
        onChange={(exceptions) => changeSources(plan, { exceptions })}
      >
        Trace exceptions
      </Switch>
    </Group>
  );
}

function Tasks({ plan }: PlanProps): JSX.Element {
  return (
    <Group
      title="Tasks"
      note="Of FreeRTOS, Zephyr, ThreadX or RTX5, with no change to the firmware."
    >
      <Switch on={currentSources(plan).tasks} onChange={(tasks) => changeSources(plan, { tasks })}>
        Follow tasks
      </Switch>
    </Group>
  );
}

function Counters({ plan }: PlanProps): JSX.Element {
  const { counters } = currentSources(plan);
  const [why, whyNoCycles] = [obstacle(plan, "counters"), obstacle(plan, "cycle_event")];
  const toggle = (name: string) => (on: boolean) =>
    changeSources(plan, {
      counters: on ? [...counters, name] : counters.filter((other) => other !== name),
    });
  function multiplex(on: boolean): void {
    const none = counters.every((name) => name === "cyc");
    // What the planner chose to fit is not what turns are for.
    const all = on && (none || plan?.sources.chosen);
    changeSources(plan, { counters: all ? [...FIVE, ...(none ? counters : [])] : counters });
    change({ multiplex: on ? "yes" : "" });
  }
  const intervals = (plan?.intervals ?? []).map(({ cycles }, i, all): Options[number] => [
    i === all.length - 1 ? "" : String(cycles),
    `${cycles} cycles`,
  ]);
  return (
    <Group
      title="Event counters"
      note="A packet for each 256 counts. Sleep gives the CPU load; the first five give IPC."
      why={why}
    >
      <div class="switches">
        {COUNTERS.map(({ name, label, help }) => (
          <div title={help}>
            <Switch
              on={counters.includes(name)}
              disabled={!!(name === "cyc" ? whyNoCycles : why)}
              onChange={toggle(name)}
            >
              <Swatch token={name} />
              {label}
            </Switch>
          </div>
        ))}
      </div>
      <Switch on={isOn("multiplex") || choseMultiplex(plan)} disabled={!!why} onChange={multiplex}>
        Multiplex, to fit a slow pin
      </Switch>
      {counters.includes("cyc") && (
        <ChoiceSetting
          name="cycle-interval"
          label="One cycle event every"
          options={intervals.reverse()}
        />
      )}
      {whyNoCycles !== why && <Reason of="Cycle event" why={whyNoCycles} />}
    </Group>
  );
}

const PRESCALERS: Options = [
  ["", "Every cycle"],
  ["4", "4 cycles"],
  ["16", "16 cycles"],
  ["64", "64 cycles"],
  ["off", "Off"],
];

function Itm({ plan }: PlanProps): JSX.Element {
  const why = obstacle(plan, "console");
  return (
    <Group title="ITM" note="Bit n of a mask is port n. Timestamps date every packet." why={why}>
      <div class="fields three">
        <TextSetting name="itm-ports" label="Ports on" placeholder="0xFFFFFFFF" disabled={!!why} />
        <TextSetting
          name="itm-privilege"
          label="Unprivileged ports"
          placeholder="0xFFFFFFFF"
          disabled={!!why}
        />
        <ChoiceSetting name="timestamps" label="Timestamps" options={PRESCALERS} disabled={!!why} />
      </div>
    </Group>
  );
}

const PROTOCOLS = [
  ["", "NRZ (UART)"],
  ["manchester", "Manchester"],
] as const;

function Protocol({ plan }: PlanProps): JSX.Element {
  const why = obstacle(plan, "manchester");
  return (
    <Group title="Protocol" note="How bits are sent on the pin." why={why}>
      <Segments
        label="Protocol"
        options={PROTOCOLS}
        value={/^manchester$/i.test(text("protocol")) ? "manchester" : ""}
        disabled={(value) => value === "manchester" && !!why}
        onChange={(protocol) => change({ protocol })}
      />
    </Group>
  );
}

export function SourceGroups({ plan }: PlanProps): JSX.Element {
  return (
    <Card title="Sources">
      <Sampling plan={plan} />
      <Exceptions plan={plan} />
      <Tasks plan={plan} />
      <Counters plan={plan} />
      <Watches plan={plan} />
      <Polls />
      <Itm plan={plan} />
      <Protocol plan={plan} />
    </Card>
  );
}
