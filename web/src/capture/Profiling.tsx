import type { JSX } from "preact";

import { sentence } from "../core/format";
import { Segments } from "../ui/Controls";
import { Card } from "../ui/Page";
import { Field, Reason, TextSetting } from "./fields";
import { change, text } from "./form";
import { obstacle, type Plan, type PlanProps } from "./plan";
import { chooseLevel } from "./sources";

const LEVELS: [Plan["level"], string][] = [
  ["off", "Off"],
  ["sampling", "Sampling"],
  ["on-chip", "On-chip"],
];
const PATHS = [
  ["auto", "Auto"],
  ["polling", "Polling"],
  ["swo", "SWO"],
] as const;
const MEANINGS = {
  off: "Writes nothing to the trace unit, and receives what the firmware sends by itself.",
  sampling: "A profile with no set-up.",
  "on-chip": "The sources that are switched on below.",
};

export function Profiling({ plan }: PlanProps): JSX.Element {
  const level = plan?.level ?? "sampling";
  const path = text("data-path").toLowerCase() || "auto";
  const noPolling = obstacle(plan, "pc_polling");
  // While polling is chosen, it is itself what rules the pin out.
  const noPin = path === "polling" ? undefined : obstacle(plan, "pc_sampling");
  const about = plan?.sources.chosen ? "As many sources as fit the pin." : MEANINGS[level];
  return (
    <Card title="Profiling" about={about}>
      <div class="body stack">
        <div class="row levels">
          <Field label="Profiling Source">
            <Segments
              label="Profiling Source"
              options={LEVELS}
              value={level}
              onChange={chooseLevel}
            />
          </Field>
          <Field label="Data Path">
            <Segments<string>
              label="Data Path"
              options={PATHS}
              value={path}
              disabled={(value) => !!(value === "polling" ? noPolling : value === "swo" && noPin)}
              onChange={(value) => change({ "data-path": value === "auto" ? "" : value })}
            />
          </Field>
          <TextSetting name="stacks" label="Call stacks" placeholder="Off; 20 halts a second" />
          <div>
            <Reason of="Polling" why={noPolling} />
            <Reason of="SWO" why={noPin} />
          </div>
        </div>
        <p class="profile-line" role="status" aria-label="Profile line">
          {plan && sentence(plan.profile_line)}
        </p>
      </div>
    </Card>
  );
}
