/** The views, in the sidebar's order. To add one, write its component and give it a row. */
import type { ComponentType } from "preact";

import type { Recording } from "../core/session";
import { Scope } from "../scope/Scope";
import { SHORTCUTS } from "../timeline/keys";
import { Timeline } from "../timeline/Timeline";
import type { IconName } from "../ui/Icon";
import { CallStacks } from "../views/CallStacks";
import { Compare } from "../views/Compare";
import { Console } from "../views/Console";
import { Counters } from "../views/Counters";
import { Data } from "../views/Data";
import { Exceptions } from "../views/Exceptions";
import { Faults } from "../views/Faults";
import { Overview } from "../views/Overview";
import { Packets } from "../views/Packets";
import { Profiler } from "../views/Profiler";
import { Regions } from "../views/Regions";
import { Tasks } from "../views/Tasks";
import { Waits } from "../views/Waits";

/** A view is mounted afresh for each recording. */
export interface ViewProps {
  recording: Recording;
}

export interface ViewEntry {
  id: string;
  title: string;
  group: string;
  icon: IconName;
  key?: string;
  component: ComponentType<ViewProps>;
  /** For the help dialog: keys, separated by spaces, and what they do. */
  shortcuts?: [keys: string, action: string][];
}

// prettier-ignore
export const VIEWS: ViewEntry[] = [
  { group: "Explore", id: "overview", title: "Overview", icon: "overview", key: "1", component: Overview },
  { group: "Explore", id: "counters", title: "Event Counters", icon: "counters", key: "2", component: Counters },
  { group: "Explore", id: "timeline", title: "Timeline", icon: "timeline", key: "3", component: Timeline, shortcuts: SHORTCUTS },
  { group: "Explore", id: "profile", title: "Profiler", icon: "profile", key: "4", component: Profiler },
  { group: "Explore", id: "stacks", title: "Call Stacks", icon: "stacks", component: CallStacks },
  { group: "Explore", id: "exceptions", title: "Exception Trace", icon: "exceptions", key: "5", component: Exceptions },
  { group: "Explore", id: "data", title: "Data Trace", icon: "data", key: "6", component: Data },
  { group: "Explore", id: "scope", title: "Scope", icon: "scope", component: Scope },
  { group: "Explore", id: "console", title: "ITM Console", icon: "console", key: "7", component: Console },
  { group: "Firmware", id: "tasks", title: "CPU and Tasks", icon: "tasks", key: "8", component: Tasks },
  { group: "Firmware", id: "waits", title: "Waits", icon: "waits", component: Waits },
  { group: "Firmware", id: "regions", title: "Regions", icon: "regions", key: "9", component: Regions },
  { group: "Firmware", id: "faults", title: "Faults", icon: "warning", component: Faults },
  { group: "Tools", id: "compare", title: "Compare", icon: "compare", component: Compare },
  { group: "Tools", id: "packets", title: "Packets and SQL", icon: "table", component: Packets },
];
