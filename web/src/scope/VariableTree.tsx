/** The ELF's variables as a tree. A tick adds one to the next capture's polled variables. */
import "./scope.css";

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { change, list, settings, text } from "../capture/form";
import { get } from "../core/api";
import * as format from "../core/format";
import { useAnswer, type Answer } from "../core/query";
import { useStore } from "../core/store";
import { Icon } from "../ui/Icon";
import { Problem } from "../ui/Notes";

interface Node {
  name: string;
  type: string | null;
  size: number;
  has_parts: boolean;
}

interface Listing {
  variables: Node[];
}

const SHOWN_LIMIT = 300;

function useListing(parent?: string): Answer<Listing> {
  const params = { elf: list("elf").filter(Boolean), "core-index": text("core-index"), parent };
  return useAnswer(params.elf.length ? JSON.stringify(params) : null, 0, (signal) =>
    get<Listing>("variables", params, signal),
  );
}

/** A number after a dot is no member: compilers add it to the names of static variables. */
const isInside = (name: string, outer: string) =>
  name.startsWith(outer) && /^(\.\d+)?(\.\D|\[)/.test(name.slice(outer.length));

function togglePoll(name: string, on: boolean): void {
  const others = list("poll").filter((spec) => spec !== name && !isInside(spec, name));
  change({ poll: on ? [...others, name] : others });
}

function Branch({ node, parent }: { node: Node; parent: string }): JSX.Element {
  const [open, setOpen] = useState(false);
  const polls = list("poll");
  const covered = polls.some((spec) => isInside(node.name, spec));
  const name = format.printable(node.name);
  return (
    <li>
      <div class="row">
        <button
          class="quiet twist"
          aria-label={`Parts of ${name}`}
          aria-expanded={open}
          disabled={!node.has_parts}
          onClick={() => setOpen(!open)}
        >
          <Icon name="expand" />
        </button>
        <label class="row spacer" title={name}>
          <input
            type="checkbox"
            aria-label={`Poll ${name}`}
            checked={covered || polls.includes(node.name)}
            indeterminate={polls.some((spec) => isInside(spec, node.name))}
            disabled={covered}
            onChange={(event) => togglePoll(node.name, event.currentTarget.checked)}
          />
          <span class="clip">{name.slice(parent.length).replace(/^\./, "")}</span>
          <span class="muted small clip type">
            {format.printable(node.type ?? format.plural(node.size, "byte"))}
          </span>
        </label>
      </div>
      {open && <Parts parent={node.name} />}
    </li>
  );
}

function Branches({ nodes, parent }: { nodes: Node[]; parent: string }): JSX.Element {
  return (
    <ul class="tree">
      {nodes.slice(0, SHOWN_LIMIT).map((node) => (
        <Branch key={node.name} node={node} parent={parent} />
      ))}
      {nodes.length > SHOWN_LIMIT && (
        <li class="muted small">There are more. Search, or type a name in full.</li>
      )}
    </ul>
  );
}

function Parts({ parent }: { parent: string }): JSX.Element {
  const { data, failure } = useListing(parent);
  return failure ? (
    <Problem failure={failure} />
  ) : (
    <Branches nodes={data?.variables ?? []} parent={parent} />
  );
}

/** The listing has the members of structures too, for searches. */
function rootsOf(nodes: Node[]): Node[] {
  const names = new Set(nodes.map(({ name }) => name));
  const isMember = (name: string) =>
    [...name.matchAll(/\.\D/g)].some(({ index }) => names.has(name.slice(0, index)));
  return nodes.filter(({ name }) => !isMember(name));
}

export function VariableTree(): JSX.Element {
  useStore(settings);
  const [typed, setTyped] = useState("");
  const { data, failure } = useListing();
  const wanted = typed.trim();
  const nodes = useMemo(() => {
    const all = data?.variables ?? [];
    const fits = ({ name }: Node) => name.toLowerCase().includes(wanted.toLowerCase());
    return rootsOf(all.filter(fits));
  }, [data, wanted]);

  function add(event: Event): void {
    event.preventDefault();
    if (wanted) togglePoll(wanted, true);
    setTyped("");
  }

  return (
    <>
      <form class="row" onSubmit={add}>
        <input
          class="spacer"
          aria-label="Find or name a variable"
          placeholder={data ? "Search, or TIM2.CNT" : "name@0xADDR:size"}
          title="Enter polls what is typed: an element, a register of the SVD file, or name@0xADDR:size"
          spellcheck={false}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <button disabled={!wanted}>Poll</button>
      </form>
      {list("poll").length > 0 && (
        <ul class="row wrap chips" aria-label="Variables to poll">
          {list("poll").map((spec) => (
            <li class="row">
              <span class="clip">{format.printable(spec)}</span>
              <button
                class="quiet"
                aria-label={`Do not poll ${spec}`}
                onClick={() => togglePoll(spec, false)}
              >
                <Icon name="close" />
              </button>
            </li>
          ))}
        </ul>
      )}
      <Problem failure={failure} />
      {data && (
        <div class="tree-box">
          <Branches nodes={nodes} parent="" />
        </div>
      )}
    </>
  );
}
