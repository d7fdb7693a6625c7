/** What the URL keeps: #/VIEW?from=CYCLE&to=CYCLE&at=CYCLE, and the view's own parameters. */
import { encode, type Params } from "./api";
import { savedForRun } from "./saved";
import { Store, useStore } from "./store";

/** Cycles from `from` up to, and not including, `to`. */
export interface Range {
  from: number;
  to: number;
}

export interface Route {
  view: string;
  /** The selected range, which every view follows. Null is the whole recording. */
  range: Range | null;
  /** A marked moment, in cycles. */
  at: number | null;
  /** The view's own. `revisit` brings them back. */
  params: Record<string, string | undefined>;
}

const cycleOf = (text?: string): number | null => (text && /^\d+$/.test(text) ? +text : null);

function parse(hash: string): Route {
  const [path = "", search] = hash.replace(/^#\/?/, "").split("?");
  const { from, to, at, ...params } = Object.fromEntries(new URLSearchParams(search));
  const [start, end] = [cycleOf(from), cycleOf(to)];
  const range = start != null && end != null && start < end ? { from: start, to: end } : null;
  return { view: path, range, at: cycleOf(at), params };
}

function hashOf({ view, range, at, params }: Route): string {
  const search = encode({ ...range, at, ...params });
  return `#/${view}${search && "?"}${search}`;
}

export const route = new Store(parse(location.hash));
export const useRoute = (): Route => useStore(route);

const URL_REST_MS = 150;
let pending: number | undefined;
let written = location.hash;
let writtenAt = -Infinity;

function writeUrl(): void {
  clearTimeout(pending);
  pending = undefined;
  // If it differs, the user has just gone elsewhere, and "hashchange" is on its way.
  if (location.hash !== written) return;
  history.replaceState(null, "", hashOf(route.value));
  written = location.hash;
  writtenAt = performance.now();
}

addEventListener("hashchange", () => route.set(parse((written = location.hash))));

/** Changes the route without a step in the history. It may be called on every frame. */
export function amend(change: Partial<Route>): void {
  route.set({ ...route.value, ...change });
  // Browsers limit how often the URL may change.
  if (performance.now() - writtenAt > URL_REST_MS) writeUrl();
  else pending ??= setTimeout(writeUrl, URL_REST_MS);
}

function push(next: Route): void {
  writeUrl();
  history.pushState(null, "", hashOf(next));
  written = location.hash;
  route.set(next);
}

const texts = (params: Params) => Object.fromEntries(new URLSearchParams(encode(params)));

/** Each view as it was left. */
const visited = savedForRun<Record<string, Route | undefined>>("visited", {});
let current = route.value;
route.subscribe(() => {
  if (route.value.view !== current.view) visited.set({ ...visited.value, [current.view]: current });
  current = route.value;
});

/** Parameters that say where in time a view stands. A new range or moment overrules them. */
const isPlace = (name: string) => /^(start|end|last|span)$|-(top|row)$/.test(name);

/** The parameters that `view` had when it was left. */
export function paramsOf(view: string): Params {
  const { range, at } = route.value;
  const left = view === route.value.view ? route.value : visited.value[view];
  const moved = left?.at !== at || left.range?.from !== range?.from || left.range?.to !== range?.to;
  const kept = Object.entries(left?.params ?? {}).filter(([name]) => !moved || !isPlace(name));
  return Object.fromEntries(kept);
}

/** For another recording, in which places and rows mean something else. */
export function forgetPlaces(): void {
  amend({ range: null, at: null, params: {} });
  visited.set({});
}

export const linkTo = (view: string, params: Params = {}): string =>
  hashOf({ ...route.value, view, params: texts(params) });

export const go = (view: string, params: Params = {}): void =>
  push({ ...route.value, view, params: texts(params) });

export const revisit = (view: string): void => go(view, paramsOf(view));

/** For a parameter of one table among several: "tasks-sort". */
export const paramName = (label: string, what: string): string =>
  `${label.toLowerCase().replace(/\W+/g, "-")}-${what}`;

/** Null removes a parameter. */
export const setParams = (params: Params): void =>
  amend({ params: texts({ ...route.value.params, ...params }) });

export function setRange(range: Range | null): void {
  const from = Math.max(0, Math.floor(range?.from ?? 0));
  amend({ range: range && { from, to: Math.max(from + 1, Math.ceil(range.to)) } });
}

/** Opens the timeline at a moment: it gets `at`, and the cycles of interest after it as `span`. */
export function jumpTo(cycle: number, span?: number): void {
  const params = texts({ span: span && Math.ceil(span) });
  push({ ...route.value, view: "timeline", at: Math.round(cycle), params });
}
