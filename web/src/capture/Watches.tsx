import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { get } from "../core/api";
import * as format from "../core/format";
import { useAnswer } from "../core/query";
import { Icon } from "../ui/Icon";
import { Picker } from "../ui/Picker";
import { Group, Switch } from "./fields";
import { list, text } from "./form";
import { obstacle, type PlanProps } from "./plan";
import { changeSources, watchesOf } from "./sources";

interface Variables {
  variables: { name: string; type: string | null; address: number; size: number }[];
}

const MODES = [
  ["", "Values written"],
  [":data-r", "Values read"],
  [":data-rw", "Values read or written"],
  [":pc", "PC only"],
  [":address", "Address only"],
];

function Watch(props: {
  spec: string;
  disabled: boolean;
  onChange: (spec: string | null) => void;
}): JSX.Element {
  const { spec, disabled, onChange } = props;
  const [, subject = spec, given = "", pc = ""] =
    /^(.*?)(:data-rw|:data-r|:data-w|:pc|:address)?(:pc)?$/.exec(spec) ?? [];
  const mode = given === ":data-w" ? "" : given;
  const respell = (next: string, withPc: boolean) =>
    onChange(subject + (withPc && next !== ":pc" ? `${next || ":data-w"}:pc` : next));
  return (
    <div class="row" role="group" aria-label={subject}>
      <span class="mono clip spacer" title={subject}>
        {format.printable(subject)}
      </span>
      <select
        aria-label="What to trace"
        disabled={disabled}
        value={mode}
        onChange={(event) => respell(event.currentTarget.value, !!pc)}
      >
        {MODES.map(([value, label]) => (
          <option value={value}>{label}</option>
        ))}
      </select>
      <Switch
        on={!!pc || mode === ":pc"}
        disabled={disabled || mode === ":pc"}
        onChange={(on) => respell(mode, on)}
      >
        PC
      </Switch>
      <button class="quiet" aria-label="Remove" title="Remove" onClick={() => onChange(null)}>
        <Icon name="close" />
      </button>
    </div>
  );
}

export function Watches({ plan }: PlanProps): JSX.Element {
  const [typed, setTyped] = useState("");
  const images = { elf: list("elf").filter(Boolean), "core-index": text("core-index") };
  const elf = images.elf.length > 0;
  const { data } = useAnswer(elf ? JSON.stringify(images) : null, 0, () =>
    get<Variables>("variables", images),
  );
  const watches = watchesOf();
  const waiting = watches.length > list("watch").length;
  const why = obstacle(plan, "watches");
  const choices = (data?.variables ?? [])
    .filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()))
    .map(({ name, type, size }) => ({
      value: name,
      label: format.printable(name),
      detail: type ?? format.plural(size, "byte"),
    }));

  function add(spec: string): void {
    changeSources(plan, { watches: [...watches, spec.trim()] });
    setTyped("");
  }

  const replace = (index: number) => (spec: string | null) =>
    changeSources(plan, {
      watches: watches.flatMap((old, i) => (i === index ? (spec ?? []) : old)),
    });

  return (
    <Group
      title="Watches"
      note="Each access to a variable, with no code. Each takes a comparator."
      why={why}
    >
      {watches.map((spec, i) => (
        <Watch spec={spec} disabled={!!why} onChange={replace(i)} />
      ))}
      {waiting && <p class="muted small">These wait until Profiling Source is On-chip.</p>}
      <div class="row">
        <Picker
          label="Add a watch"
          placeholder={
            elf
              ? "Search the ELF's variables, or type name@0xADDR:size"
              : "Type name@0xADDR:size, or choose an ELF to search"
          }
          disabled={!!why}
          value={typed}
          choices={choices}
          onInput={setTyped}
          onPick={add}
        />
        <button disabled={!!why || !typed.trim()} onClick={() => add(typed)}>
          Add
        </button>
      </div>
    </Group>
  );
}
