/** The scope's side panel: what the recording holds, and what the next capture is to poll. */
import type { JSX } from "preact";

import { list, settings } from "../capture/form";
import * as format from "../core/format";
import { isCapturing, session, type Recording } from "../core/session";
import { useStore } from "../core/store";
import { recordAfresh } from "../shell/actions";
import { Card } from "../ui/Page";
import { keyOf, place, type Trace, type Variable } from "./layout";
import { VariableTree } from "./VariableTree";

interface Props {
  recording: Recording;
  variables: Variable[];
  traces: Trace[];
}

export function Variables({ recording, variables, traces }: Props): JSX.Element {
  useStore(settings);
  const capturing = isCapturing(useStore(session));
  const shown = new Set(traces.map(keyOf));
  const recorded = [recording.settings.poll ?? []].flat();
  const differs = list("poll").length > 0 && list("poll").join() !== recorded.join();
  return (
    <div class="stack variables">
      {variables.length > 0 && (
        <Card title="Recorded" class="recorded">
          <ul class="tree tree-box">
            {variables.map((variable) => (
              <li key={keyOf(variable)}>
                <label class="row" title={format.printable(variable.name)}>
                  <input
                    type="checkbox"
                    aria-label={`Show ${format.printable(variable.name)}`}
                    checked={shown.has(keyOf(variable))}
                    onChange={({ currentTarget: { checked } }) =>
                      place(variable, checked ? { plot: 0, right: false } : null)
                    }
                  />
                  <span class="clip">{format.printable(variable.name)}</span>
                  <span class="muted small clip type">
                    {variable.kind === "watch" ? "watch" : format.printable(variable.type ?? "")}
                  </span>
                </label>
              </li>
            ))}
          </ul>
        </Card>
      )}
      <Card
        title="To poll"
        class="to-poll"
        tools={
          differs && (
            <button class="primary" title="Starts a new recording" onClick={recordAfresh}>
              {capturing ? "Restart with these" : "Record these"}
            </button>
          )
        }
      >
        <div class="body stack">
          <VariableTree />
        </div>
      </Card>
    </div>
  );
}
