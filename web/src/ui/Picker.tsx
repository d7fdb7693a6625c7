import type { JSX } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";

import { get } from "../core/api";
import * as format from "../core/format";
import { useAnswer } from "../core/query";
import { expandHome } from "../core/session";

export interface Choice {
  value: string;
  label: string;
  detail?: string;
  /** Choosing it only fills the field, as a folder does. */
  partial?: boolean;
}

interface FieldProps {
  label: string;
  value: string;
  placeholder?: string;
  disabled?: boolean;
  autofocus?: boolean;
  onInput: (value: string) => void;
  /** A choice was made, or Enter was pressed on typed text. */
  onPick?: (value: string) => void;
}

const SHOWN_LIMIT = 200;

/** A text field with a list of suggestions. */
export function Picker(props: FieldProps & { choices: Choice[] }): JSX.Element {
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const list = useRef<HTMLUListElement>(null);
  const id = useId();
  const choices = open ? props.choices.slice(0, SHOWN_LIMIT) : [];
  useEffect(() => list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active]);

  function choose({ value, partial }: Omit<Choice, "label">): void {
    setActive(-1);
    setOpen(partial ?? false);
    props.onInput(value);
    if (!partial && value) props.onPick?.(value);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      setOpen(true);
      setActive(
        Math.max(-1, Math.min(choices.length - 1, active + (event.key === "ArrowUp" ? -1 : 1))),
      );
    } else if (event.key === "Enter") choose(choices[active] ?? { value: props.value });
    else if (event.key === "Escape" && choices.length) setOpen(false);
    else return;
    event.preventDefault();
  }

  return (
    <div class="picker">
      <input
        role="combobox"
        aria-label={props.label}
        aria-expanded={choices.length > 0}
        aria-controls={id}
        aria-activedescendant={choices[active] && `${id}-${active}`}
        autocomplete="off"
        autofocus={props.autofocus}
        spellcheck={false}
        value={props.value}
        placeholder={props.placeholder}
        disabled={props.disabled}
        onInput={(event) => choose({ value: event.currentTarget.value, partial: true })}
        onFocus={() => setOpen(true)}
        onClick={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
      />
      {choices.length > 0 && (
        <ul id={id} ref={list} role="listbox" tabIndex={-1} onMouseDown={(e) => e.preventDefault()}>
          {choices.map((choice, i) => (
            <li
              id={`${id}-${i}`}
              class="row"
              role="option"
              aria-selected={i === active}
              onClick={() => choose(choice)}
            >
              <span class="clip">{choice.label}</span>
              <span class="muted small">{choice.detail}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

interface Listing {
  entries: { name: string; folder: boolean; bytes: number }[];
}

/** A path on the computer that swoscope runs on. It suggests folders, and files that `match`. */
export function PathPicker({ match, ...props }: FieldProps & { match: RegExp }): JSX.Element {
  const [visits, setVisits] = useState(props.autofocus ? 1 : 0);
  const folder = props.value.replace(/[^/]*$/, "");
  const typed = props.value.slice(folder.length).toLowerCase();
  const { data, stale } = useAnswer(visits ? folder : null, visits, () =>
    get<Listing>("files", { folder }),
  );
  const choices = (stale ? [] : (data?.entries ?? []))
    .filter(
      ({ name, folder }) => (folder || match.test(name)) && name.toLowerCase().includes(typed),
    )
    .sort((a, b) => +a.folder - +b.folder)
    .map((entry): Choice => {
      const label = entry.name + (entry.folder ? "/" : "");
      const detail = entry.folder ? "" : format.bytes(entry.bytes);
      return { value: folder + label, label, detail, partial: entry.folder };
    });
  return (
    <div class="row spacer" onFocusIn={() => setVisits(visits + 1)}>
      <Picker {...props} choices={choices} onInput={(path) => props.onInput(expandHome(path))} />
    </div>
  );
}
