/** Call stacks as a tree of frames, laid out as a flame graph. */
import type { Figure } from "../core/figure";

export interface StackRow {
  /** Outermost first. */
  frames: string[];
  kinds: ("seen" | "inlined" | "derived" | "unknown")[];
  share: Figure;
}

export interface Stacks {
  samples: number;
  stacks: StackRow[];
  stack_samples?: { count: number; incomplete: number };
}

export interface Flame {
  name: string;
  /** The names from the outermost frame to this one, joined by newlines. */
  path: string;
  kind: StackRow["kinds"][number];
  share: number;
  /** The same in the baseline. */
  before: number;
  children: Map<string, Flame>;
}

const flameOf = (name: string, path: string, kind: Flame["kind"]): Flame => ({
  name,
  path,
  kind,
  share: 0,
  before: 0,
  children: new Map(),
});

function add(root: Flame, rows: StackRow[], side: "share" | "before"): void {
  for (const { frames, kinds, share } of rows) {
    let flame = root;
    flame[side] += share.value ?? 0;
    for (const [depth, name] of frames.entries()) {
      const kind = kinds[depth] ?? "seen";
      const child = flame.children.get(name) ?? flameOf(name, `${flame.path}\n${name}`, kind);
      flame.children.set(name, child);
      if (kind === "seen") child.kind = kind;
      child[side] += share.value ?? 0;
      flame = child;
    }
  }
}

export function treeOf(rows: StackRow[], baseline: StackRow[] = []): Flame {
  const root = flameOf("all", "", "seen");
  add(root, rows, "share");
  add(root, baseline, "before");
  return root;
}

const SLEEP = "(sleep)";

/** The tree of the time awake; null if the core never slept, or never woke. */
export function withoutSleep(root: Flame): Flame | null {
  const sleep = root.children.get(SLEEP);
  if (!sleep || root.children.size === 1) return null;
  return {
    ...root,
    name: "awake",
    share: root.share - sleep.share,
    before: root.before - sleep.before,
    children: new Map([...root.children].filter(([name]) => name !== SLEEP)),
  };
}

export interface Placed {
  flame: Flame;
  depth: number;
  /** As parts of the graph's width. */
  left: number;
  width: number;
}

const NARROWEST = 0.001;

/** The frame at `zoom` fills the width, below its callers. `size` gives each frame's weight. */
export function place(root: Flame, zoom: string, size: (flame: Flame) => number): Placed[] {
  const placed: Placed[] = [];
  let top = root;
  for (const name of zoom.split("\n").slice(1)) {
    const child = top.children.get(name);
    if (!child) break;
    placed.push({ flame: top, depth: placed.length, left: 0, width: 1 });
    top = child;
  }
  const visit = (flame: Flame, depth: number, left: number): void => {
    const width = size(flame) / size(top);
    if (!(width >= NARROWEST)) return;
    placed.push({ flame, depth, left, width });
    for (const child of [...flame.children.values()].sort((a, b) => size(b) - size(a))) {
      visit(child, depth + 1, left);
      left += size(child) / size(top);
    }
  };
  visit(top, placed.length, 0);
  return placed;
}

/** The share of the time under frames that match, each moment counted once. */
export function matchedShare(flame: Flame, matches: (name: string) => boolean): number {
  if (flame.path && matches(flame.name)) return flame.share;
  return [...flame.children.values()].reduce((sum, child) => sum + matchedShare(child, matches), 0);
}
