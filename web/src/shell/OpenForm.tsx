import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { failureOf, type Failure } from "../core/api";
import { Problem } from "../ui/Notes";
import { PathPicker } from "../ui/Picker";
import { dialog, openRecording } from "./actions";

/** Opens a recording, or with `baseline` the one to compare it with. */
export function OpenForm({ baseline }: { baseline?: boolean }): JSX.Element {
  const [path, setPath] = useState("");
  const [failure, setFailure] = useState<Failure>();
  const open = (chosen: string) =>
    openRecording(chosen, baseline).then(
      () => dialog.set(null),
      (error: unknown) => setFailure(failureOf(error)),
    );
  return (
    <div class="stack open-form">
      <div class="row">
        <PathPicker
          label={baseline ? "Baseline" : "Recording"}
          placeholder="Path of a .swodb file"
          match={/\.swodb$/}
          autofocus={!baseline}
          value={path}
          onInput={(typed) => (setPath(typed), setFailure(undefined))}
          onPick={open}
        />
        <button class="primary" disabled={!path} onClick={() => open(path)}>
          {baseline ? "Compare" : "Open"}
        </button>
      </div>
      <Problem failure={failure} />
    </div>
  );
}
