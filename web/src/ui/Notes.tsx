import type { ComponentChildren, JSX } from "preact";

import type { Failure, Note } from "../core/api";
import { printable, sentence } from "../core/format";
import { Icon } from "./Icon";

interface Props {
  tone?: "green" | "amber" | "red";
  action?: ComponentChildren;
  children: ComponentChildren;
}

/** A message of the server's as a sentence, with each flag that it names kept on one line. */
export function Prose({ text }: { text: string }): JSX.Element {
  const parts = sentence(text)
    .split("\n")
    .map(printable)
    .join("\n")
    .split(
      /(?<![\w-])(--counters (?:all|cyc|cpi|exc|sleep|lsu|fold)\b(?:,[a-z]+)*|--[a-z][a-z-]*)/,
    );
  return <>{parts.map((part, i) => (i % 2 ? <span class="flag">{part}</span> : part))}</>;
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
          <Prose text={text} />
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
      <strong>
        {/* The message may open with the name of a file or a symbol, which must keep its case. */}
        <Prose text={`Error: ${failure.message}`} />
      </strong>{" "}
      {failure.hint && <Prose text={failure.hint} />}
    </Notice>
  );
}
