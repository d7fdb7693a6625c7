/** The on-chip sources as switches. Touching one names them all, so that no other changes. */
import { savedForRun } from "../core/saved";
import type { Settings } from "../core/session";
import { change, isOn, list, settings, text } from "./form";
import { obstacle, type Plan } from "./plan";

export interface Sources {
  /** "" is off. */
  interval: string;
  exceptions: boolean;
  tasks: boolean;
  counters: string[];
  watches: string[];
}

export const FIVE = ["cpi", "exc", "sleep", "lsu", "fold"];
const NAMES = [
  "pc-interval",
  "exceptions",
  "counters",
  "multiplex",
  "cycle-interval",
  "watch",
  "tasks",
];

function named(): Sources {
  const counters = (text("counters") || (isOn("multiplex") ? "all" : ""))
    .toLowerCase()
    .split(/[, ]+/);
  return {
    interval: text("pc-interval").replace(/^off$/i, ""),
    exceptions: isOn("exceptions"),
    tasks: isOn("tasks"),
    counters: [...FIVE, "cyc"].filter(
      (name) =>
        counters.includes(name) ||
        (name === "cyc" ? /^\d/.test(text("cycle-interval")) : counters.includes("all")),
    ),
    watches: list("watch"),
  };
}

const anyOn = ({ interval, exceptions, tasks, counters, watches }: Sources) =>
  interval !== "" || exceptions || tasks || counters.length + watches.length > 0;

/** Whether the planner, left to choose, fitted the counters to the pin as --multiplex does. */
export const choseMultiplex = (plan: Plan | undefined): boolean =>
  !!plan?.sources.chosen &&
  (plan.sources.counter_windows || plan.sources.turns.length + plan.sources.left_out.length > 0);

/** What the user named; failing that, what the planner chose. */
export function currentSources(plan: Plan | undefined): Sources {
  const own = named();
  if (anyOn(own) || !plan || text("counters") === "none") return own;
  const { pc_interval, exceptions } = plan.sources;
  const counters = choseMultiplex(plan) ? FIVE : plan.sources.counters;
  return {
    interval: String(pc_interval ?? ""),
    exceptions,
    tasks: !!plan.sources.tasks,
    counters,
    watches: [],
  };
}

function spell(sources: Sources): Settings {
  const five = FIVE.every((name) => sources.counters.includes(name));
  const counters = five
    ? ["all", ...sources.counters.filter((name) => name === "cyc")]
    : sources.counters;
  return {
    "pc-interval": sources.interval,
    exceptions: sources.exceptions ? "yes" : "",
    tasks: sources.tasks ? "yes" : "",
    counters: counters.join(","),
    multiplex: FIVE.some((name) => sources.counters.includes(name)) ? text("multiplex") : "",
    "cycle-interval": counters.includes("cyc") ? text("cycle-interval") : "",
    watch: sources.watches,
  };
}

/** The named sources wait here while another level is chosen, since naming one implies on-chip. */
const setAside = savedForRun<Settings>("set-aside", {});

function takeBack(): Settings {
  const waiting = setAside.value;
  setAside.set({});
  return waiting;
}

/** The watches that are on, or that wait to come back with the next source. */
export const watchesOf = (): string[] => [...list("watch"), ...[setAside.value.watch ?? []].flat()];

/** Sources that were set aside come back, and those that the panel shows as on stay on. */
export function changeSources(plan: Plan | undefined, changes: Partial<Sources>): void {
  const shown = { ...currentSources(plan), ...changes };
  if (choseMultiplex(plan)) change({ multiplex: "yes" });
  const waiting = takeBack();
  change(waiting);
  const back = named();
  const counters = [...new Set([...back.counters, ...shown.counters])];
  const sources = Object.keys(waiting).length
    ? {
        interval:
          changes.interval ?? (back.interval || (counters.includes("cyc") ? "" : shown.interval)),
        exceptions: changes.exceptions ?? back.exceptions,
        tasks: changes.tasks ?? back.tasks,
        counters,
        watches: changes.watches ?? back.watches,
      }
    : shown;
  // With no source named the planner would choose some, so each is switched off by name.
  const none = { "pc-interval": "off", exceptions: "no", counters: "none" };
  change({ profiling: "on-chip", ...spell(sources), ...(!anyOn(sources) && none) });
}

export function chooseLevel(profiling: Plan["level"]): void {
  if (profiling === "on-chip") return change({ ...takeBack(), profiling });
  const present = Object.entries(settings.value).filter(([name]) => NAMES.includes(name));
  if (present.length) setAside.set(Object.fromEntries(present));
  change({ ...Object.fromEntries(NAMES.map((name) => [name, ""])), profiling });
}

/** The settings that would drop each source that the planner rules out; null if none is on. */
export function withoutRuledOut(plan: Plan): Settings | null {
  const before = named();
  const after: Sources = {
    interval: obstacle(plan, "pc_sampling") ? "" : before.interval,
    exceptions: before.exceptions && !obstacle(plan, "exceptions"),
    tasks: before.tasks,
    counters: before.counters.filter(
      (name) => !obstacle(plan, name === "cyc" ? "cycle_event" : "counters"),
    ),
    watches: obstacle(plan, "watches") ? [] : before.watches,
  };
  return JSON.stringify(after) === JSON.stringify(before) ? null : spell(after);
}
