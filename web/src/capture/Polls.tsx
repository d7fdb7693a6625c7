import type { JSX } from "preact";

import { VariableTree } from "../scope/VariableTree";
import { Group, TextSetting } from "./fields";

export function Polls(): JSX.Element {
  return (
    <Group
      title="Polled variables"
      note="Sampled through the probe while the core runs. Any number, on any core."
    >
      <VariableTree />
      <div class="fields three">
        <TextSetting name="poll-rate" label="Samples a second" placeholder="as many as it can" />
      </div>
    </Group>
  );
}
