import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { failureOf, post, type Failure } from "../core/api";
import { session } from "../core/session";
import { useStore } from "../core/store";
import { CopyButton } from "../ui/Controls";
import { Notice, Problem } from "../ui/Notes";
import { Card } from "../ui/Page";
import { recordCommand } from "./command";
import { Field, Switch } from "./fields";
import { output, settings } from "./form";

function Save(): JSX.Element {
  const { config } = useStore(session);
  const [outcome, setOutcome] = useState<{ left_out?: string; failure?: Failure }>();
  useEffect(() => settings.subscribe(() => setOutcome(undefined)), []);
  const save = () =>
    post<{ left_out: string }>("save", { settings: settings.value }).then(setOutcome, (error) =>
      setOutcome({ failure: failureOf(error) }),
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
          Left out: {outcome.left_out}. Only a file that is named with <code>--config</code> may
          hold that.
        </Notice>
      )}
    </>
  );
}

export function Output(): JSX.Element {
  const values = useStore(output);
  const { output: path, duration, force } = values;
  const parts = recordCommand({ ...useStore(settings), duration, force: force ? "yes" : "" }, path);
  const input = (name: "output" | "duration", label: string, placeholder: string) => (
    <Field label={label} wide={name === "output"}>
      <input
        aria-label={label}
        placeholder={placeholder}
        spellcheck={false}
        value={values[name]}
        onInput={(event) => output.set({ ...values, [name]: event.currentTarget.value })}
      />
    </Field>
  );
  return (
    <>
      <Card title="Recording">
        <div class="body stack">
          <div class="fields three">
            {input("output", "File", "named after the time")}
            {input("duration", "Duration", "until Stop")}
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
