import type { ComponentChildren, JSX } from "preact";

import type { Failure, Note } from "../core/api";
import { printable, sentence } from "../core/format";
import { Icon } from "./Icon";

interface Props {
  tone?: "green" | "amber" | "red";
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone, action, children }: Props): JSX.Element {
  return (
    <div class={`note ${tone ?? ""}`} role={tone === "red" ? "alert" : "note"}>
      <Icon name={!tone ? "info" : tone === "green" ? "check" : "warning"} />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Notes({ notes = [] }: { notes?: Note[] }): JSX.Element {
  return (
    <>
      {notes.map(({ level, text }) => (
        <Notice tone={level === "warning" ? "amber" : undefined}>
          {printable(sentence(text))}
        </Notice>
      ))}
    </>
  );
}

export function Problem(props: {
  failure?: Failure | null;
  action?: ComponentChildren;
}): JSX.Element | null {
  const { failure, action } = props;
  if (!failure) return null;
  return (
    <Notice tone="red" action={action}>
      <strong>{sentence(failure.message)}</strong> {failure.hint && sentence(failure.hint)}
    </Notice>
  );
}
