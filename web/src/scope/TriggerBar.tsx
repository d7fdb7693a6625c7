import type { ComponentChildren, JSX } from "preact";

import * as format from "../core/format";
import { Segments } from "../ui/Controls";
import { keyOf, type Trigger, type Variable } from "./layout";

interface Props {
  trigger: Trigger;
  variables: Variable[];
  onChange: (trigger: Trigger) => void;
  /** Shown while the trigger is on. */
  children: ComponentChildren;
}

export function TriggerBar({ trigger, variables, onChange, children }: Props): JSX.Element {
  const on = variables.some((variable) => keyOf(variable) === trigger.key);
  return (
    <>
      <select
        aria-label="Trigger"
        value={on ? trigger.key : ""}
        onChange={(event) => onChange({ ...trigger, key: event.currentTarget.value })}
      >
        <option value="">No trigger</option>
        {variables.map((variable) => (
          <option value={keyOf(variable)}>Trigger on {format.printable(variable.name)}</option>
        ))}
      </select>
      {on && (
        <>
          <Segments<Trigger["edge"]>
            label="Edge"
            options={[
              ["rising", "Rising"],
              ["falling", "Falling"],
            ]}
            value={trigger.edge}
            onChange={(edge) => onChange({ ...trigger, edge })}
          />
          <input
            class="level"
            aria-label="Level"
            inputMode="decimal"
            aria-invalid={!trigger.level.trim() || !isFinite(+trigger.level)}
            value={trigger.level}
            onInput={(event) => onChange({ ...trigger, level: event.currentTarget.value })}
          />
          {children}
        </>
      )}
    </>
  );
}
