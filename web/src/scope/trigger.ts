/** Finds where a variable crosses a level. The server searches, so the page holds no samples. */
import { useRef } from "preact/hooks";

import { get, type Params } from "../core/api";
import { rangeParams, useAnswer, useRevision } from "../core/query";
import type { Range } from "../core/route";
import type { Recording } from "../core/session";
import { keyOf, type Trigger, type Variable } from "./layout";

/** The data view's options that pick the crossings; null if the trigger is off or unfinished. */
export function triggerParams({ key, edge, level }: Trigger, variables: Variable[]): Params | null {
  const source = variables.find((variable) => keyOf(variable) === key);
  if (!source || !level.trim() || !isFinite(+level)) return null;
  const which = source.kind === "watch" ? { number: source.id } : { variable: source.name };
  return { ...which, [edge]: String(+level) };
}

/** The cycle of the first crossing in `range`, or of the last. */
export async function findCrossing(
  params: Params,
  range: Range,
  last: boolean,
  signal?: AbortSignal,
): Promise<number | null> {
  if (range.from >= range.to) return null;
  const all = { ...params, ...rangeParams(range), limit: 1, tail: last };
  const { samples } = await get<{ samples: { cycle: number | null }[] }>("view/data", all, signal);
  return samples[0]?.cycle ?? null;
}

/**
 * The last crossing before `end`; or with `since`, the first from there on. While a capture grows,
 * only the part from `overlap` cycles before the last search's end is searched again.
 */
export function useCrossing(
  recording: Recording,
  params: Params | null,
  { since, end, overlap }: { since: number | null; end: number; overlap: number },
): number | null {
  const key = params && JSON.stringify([recording.id, params, since, overlap]);
  const known = useRef<{ key?: string | null; end: number; cycle: number | null }>();
  const { data, stale } = useAnswer(key, useRevision(), async (signal) => {
    const before = known.current?.key === key ? known.current : undefined;
    if (!params || (since != null && before?.cycle != null)) return before?.cycle ?? null;
    const from = Math.max(since ?? 0, (before?.end ?? 0) - overlap);
    const found = await findCrossing(params, { from, to: end }, since == null, signal);
    known.current = { key, end, cycle: found ?? before?.cycle ?? null };
    return known.current.cycle;
  });
  return stale ? null : (data ?? null);
}
