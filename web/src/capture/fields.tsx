import type { ComponentChildren, JSX } from "preact";

import { expandHome } from "../core/session";
import { Prose } from "../ui/Notes";
import { PathPicker } from "../ui/Picker";
import { change, text } from "./form";

export function Field(props: {
  label: string;
  wide?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class={props.wide ? "field wide" : "field"}>
      <span class="muted small">{props.label}</span>
      {props.children}
    </div>
  );
}

interface SettingProps {
  name: string;
  label: string;
  placeholder?: string;
  wide?: boolean;
  disabled?: boolean;
}

/** `instead` names a setting that typing here removes. */
export function TextSetting({
  name,
  label,
  wide,
  instead,
  ...rest
}: SettingProps & { instead?: string }): JSX.Element {
  const displaces = instead ? { [instead]: "" } : {};
  return (
    <Field label={label} wide={wide}>
      <input
        {...rest}
        aria-label={label}
        spellcheck={false}
        value={text(name)}
        onInput={(event) => change({ [name]: expandHome(event.currentTarget.value), ...displaces })}
      />
    </Field>
  );
}

export function PathSetting({
  name,
  wide,
  ...rest
}: SettingProps & { match: RegExp }): JSX.Element {
  return (
    <Field label={rest.label} wide={wide}>
      <PathPicker {...rest} value={text(name)} onInput={(value) => change({ [name]: value })} />
    </Field>
  );
}

export type Options = [value: string, label: string][];

/** The first option is the default, whose value is "". */
export function ChoiceSetting({
  name,
  label,
  options,
  disabled,
}: SettingProps & { options: Options }): JSX.Element {
  const value = options.find(([option]) => option === text(name).toLowerCase())?.[0] ?? "";
  return (
    <Field label={label}>
      <select
        aria-label={label}
        disabled={disabled}
        value={value}
        onChange={(event) => change({ [name]: event.currentTarget.value })}
      >
        {options.map(([option, title]) => (
          <option value={option}>{title}</option>
        ))}
      </select>
    </Field>
  );
}

interface SwitchProps {
  on: boolean;
  disabled?: boolean;
  onChange: (on: boolean) => void;
  children: ComponentChildren;
}

export function Switch({ on, disabled, onChange, children }: SwitchProps): JSX.Element {
  return (
    <label class={disabled ? "row faint" : "row"}>
      <input
        type="checkbox"
        checked={on}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {children}
    </label>
  );
}

/** Why the control beside it cannot run. */
export function Reason({ of, why }: { of?: string; why?: string }): JSX.Element | null {
  return why ? (
    <p class="reason">
      <Prose text={of ? `${of}: ${why}` : why} />
    </p>
  ) : null;
}

export function Group(props: {
  title: string;
  note: string;
  why?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="group" aria-label={props.title}>
      <div>
        <h3>{props.title}</h3>
        <p class="muted small">{props.note}</p>
      </div>
      <div class="stack">
        {props.children}
        <Reason why={props.why} />
      </div>
    </section>
  );
}
