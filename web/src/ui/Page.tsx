import type { ComponentChildren, JSX } from "preact";

import type { Answer, Summary } from "../core/query";
import { go, setRange, useRoute } from "../core/route";
import { Icon, type IconName } from "./Icon";
import { Notes, Problem } from "./Notes";

interface PageProps<T> {
  title: string;
  about?: ComponentChildren;
  tools?: ComponentChildren;
  /** As tall as the window, so that its lists scroll and it does not. */
  fills?: boolean;
  answer: Answer<T>;
  /** Codes of notes that the view says in its own way, as it does "empty". */
  quiet?: string[];
  /** Goes ahead of the notes. */
  lead?: ComponentChildren;
  children: (data: T) => ComponentChildren;
}

/** A view's frame: its heading, then its failure, or its notes and what `children` makes. */
export function Page<T extends Summary>(props: PageProps<T>): JSX.Element {
  const { data, failure, stale } = props.answer;
  return (
    <div class={props.fills ? "page fills" : "page"} aria-busy={stale}>
      <header class="row">
        <h1>{props.title}</h1>
        <span class="muted clip spacer">{props.about}</span>
        {props.tools}
      </header>
      <Problem failure={failure} />
      {props.lead}
      <Notes
        notes={data?.notes?.filter(({ code }) => code !== "empty" && !props.quiet?.includes(code))}
      />
      {data && props.children(data)}
    </div>
  );
}

interface CardProps {
  title: string;
  about?: ComponentChildren;
  tools?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, about, tools, children, class: more }: CardProps): JSX.Element {
  return (
    <section class={`card ${more ?? ""}`} aria-label={title}>
      <header class="row">
        <h2>{title}</h2>
        <span class="muted small clip spacer">{about}</span>
        {tools}
      </header>
      {children}
    </section>
  );
}

/** Stands in for a view that has nothing. `children` names the setting that would fill it. */
export function Empty(props: {
  icon: IconName;
  title: string;
  children: ComponentChildren;
}): JSX.Element {
  const { range } = useRoute();
  return (
    <div class="empty stack">
      <Icon name={props.icon} />
      <h2>{props.title + (range ? " in this range" : "")}</h2>
      <p>{props.children}</p>
      <div class="row">
        {range && <button onClick={() => setRange(null)}>Show the whole recording</button>}
        <button onClick={() => go("capture")}>Capture settings</button>
      </div>
    </div>
  );
}

export type Fact = [label: string, value: ComponentChildren];

/** A fact with a null value is left out. */
export function Facts({ facts }: { facts: Fact[] }): JSX.Element {
  const known = facts.filter(([, value]) => value != null);
  return (
    <dl class="facts">{known.flatMap(([label, value]) => [<dt>{label}</dt>, <dd>{value}</dd>])}</dl>
  );
}
