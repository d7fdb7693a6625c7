import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { failureOf, post, type Failure } from "../core/api";
import { session } from "../core/session";
import { useStore } from "../core/store";
import { CopyButton } from "../ui/Controls";
import { Control, Notice, Problem } from "../ui/Notes";
import { Card } from "../ui/Page";
import { PathPicker } from "../ui/Picker";
import { recordCommand } from "./command";
import { Field, Switch } from "./fields";
import { destination, onFormChange, output, settings } from "./form";

function Save(): JSX.Element {
  const { config } = useStore(session);
  const [outcome, setOutcome] = useState<{ left_out?: string; failure?: Failure }>();
  useEffect(() => onFormChange(() => setOutcome(undefined)), []);
  const save = () =>
    post<{ left_out: string }>("save", { settings: settings.value, ...destination() }).then(
      setOutcome,
      (error) => setOutcome({ failure: failureOf(error) }),
    );
  return (
    <>
      <div class="row">
        <button onClick={save}>Save settings</button>
        <span class="muted small clip" role="status" title={config}>
          {outcome && !outcome.failure ? "Saved in" : "in"} {config}
        </span>
      </div>
      <Problem failure={outcome?.failure} />
      {outcome?.left_out && (
        <Notice tone="amber">
          Not saved:{" "}
          {outcome.left_out.split(", ").map((flag, i) => [i > 0 && ", ", <Control flag={flag} />])}.
          Only a file that is named with <code>--config</code> may hold that.
        </Notice>
      )}
    </>
  );
}

export function Output(): JSX.Element {
  const values = useStore(output);
  const { output: path, duration, force } = destination();
  const parts = recordCommand({ ...useStore(settings), duration, force: force ? "yes" : "" }, path);
  return (
    <>
      <Card title="Recording">
        <div class="body stack">
          <div class="fields three">
            <Field label="File" wide>
              <PathPicker
                label="File"
                placeholder="named after the time"
                match={/\.swodb$/}
                value={values.output}
                onInput={(typed) =>
                  output.set({ ...values, output: typed, force: force && !!typed })
                }
              />
            </Field>
            <Field label="Duration">
              <input
                aria-label="Duration"
                placeholder="until Stop"
                value={duration}
                onInput={(event) => output.set({ ...values, duration: event.currentTarget.value })}
              />
            </Field>
          </div>
          {path && (
            <Switch on={force} onChange={(on) => output.set({ ...values, force: on })}>
              Replace it if it exists
            </Switch>
          )}
        </div>
      </Card>
      <Card title="Command line" tools={<CopyButton text={() => parts.join(" ")} />}>
        <div class="body stack">
          <pre class="command">
            {parts.flatMap((part, i) => [i > 0 && " ", <span>{part}</span>])}
          </pre>
          <Save />
        </div>
      </Card>
    </>
  );
}
