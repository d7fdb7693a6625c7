import "./capture.css";

import type { JSX } from "preact";

import { savedForRun } from "../core/saved";
import { session } from "../core/session";
import { useStore } from "../core/store";
import { Notes, Problem } from "../ui/Notes";
import { Budget, Load } from "./Budget";
import { diagnose, diagnosis, Doctor } from "./Doctor";
import { change, filled, onFormChange } from "./form";
import { Output } from "./Output";
import { usePlan, type Plan } from "./plan";
import { Profiling } from "./Profiling";
import { SourceGroups } from "./SourceGroups";
import { withoutRuledOut } from "./sources";
import { Target } from "./Target";

/** The id of the last capture whose settings the user has since changed. Its failure is past. */
const outdated = savedForRun("outdated", 0);
onFormChange(() => {
  const { capture } = session.value;
  if (capture?.phase === "ended" && filled.value) outdated.set(capture.id);
});

function Refusals({ plan }: { plan: Plan }): JSX.Element {
  const cure = withoutRuledOut(plan);
  return (
    <>
      {plan.refusals.map((refusal) => (
        <Problem failure={refusal} />
      ))}
      {cure && plan.refusals.length > 0 && (
        <button class="primary" onClick={() => change(cure)}>
          Leave out what cannot run
        </button>
      )}
    </>
  );
}

export function CapturePanel(): JSX.Element {
  const { plan, failure, stale, earlier } = usePlan();
  const { capture } = useStore(session);
  const current = useStore(outdated) === capture?.id ? undefined : capture;
  const running = useStore(diagnosis)?.running;
  const warnings = current?.notes.filter(
    ({ level, code }) => level === "warning" && !plan?.notes.some((note) => note.code === code),
  );
  return (
    <div class="page capture" aria-busy={stale}>
      <header class="row">
        <h1>Capture</h1>
        <span class="muted clip spacer">
          {capture && capture.phase !== "ended"
            ? "Changes apply to the next capture."
            : "Attaches to running firmware, and undoes its own set-up afterwards."}
        </span>
        <button
          disabled={running}
          title="Find out why the pin is silent or garbled"
          onClick={diagnose}
        >
          Run Doctor
        </button>
      </header>
      <div class="capture-columns">
        <div class="stack">
          <Problem failure={current?.error} />
          <Doctor />
          <Target plan={plan} />
          <Profiling plan={plan} />
          <SourceGroups plan={plan} />
        </div>
        <div class="stack">
          <Problem failure={failure} />
          {plan && !failure && <Refusals plan={plan} />}
          {plan && <Load plan={plan} />}
          {plan && <Budget plan={plan} earlier={earlier} />}
          <Notes notes={warnings} />
          <Output />
        </div>
      </div>
    </div>
  );
}
