/** Hooks that keep a server's answer up to date. */
import { useEffect, useRef, useState } from "preact/hooks";

import { encode, failureOf, get, type Failure, type Note, type Params } from "./api";
import { useRoute, type Range } from "./route";
import { useRecording } from "./session";

export interface Summary {
  notes?: Note[];
}

export interface Answer<T> {
  /** The latest answer. It stays while the next is on its way. */
  data?: T;
  failure?: Failure;
  /** `data` answers an earlier question, not merely an earlier moment of a capture. */
  stale: boolean;
}

const LEAST_REST_MS = 400;
/** A call that is this young may finish, so that a drag which asks on every frame gets answers. */
const GRACE_MS = 500;
const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Calls `load` when `key` or `revision` changes, one call at a time. For a new revision alone it
 * first rests for twice what the last call took, so that a live page cannot starve its capture.
 * A null key asks nothing. A call whose answer is no longer wanted is aborted.
 */
export function useAnswer<T>(
  key: string | null,
  revision: unknown,
  load: (signal: AbortSignal) => Promise<T>,
): Answer<T> {
  const [held, setHeld] = useState<{ key?: string; data?: T; failure?: Failure }>({});
  const wanted = useRef({ key, revision, load });
  const busy = useRef(false);
  const wake = useRef<(() => void) | undefined>(undefined);
  const call = useRef<{ key: string; began: number; control: AbortController }>();
  wanted.current = { key, revision, load };

  async function catchUp(): Promise<void> {
    busy.current = true;
    for (let asked = wanted.current; asked.key != null; asked = wanted.current) {
      const began = performance.now();
      const control = new AbortController();
      call.current = { key: asked.key, began, control };
      const result = await asked.load(control.signal).then(
        (data) => ({ data }),
        (error: unknown) => ({ failure: failureOf(error) }),
      );
      call.current = undefined;
      if (wanted.current.key == null) break;
      if (control.signal.aborted) continue;
      setHeld({ key: asked.key, ...result });
      if (wanted.current.key === asked.key) {
        const rest = sleep(Math.max(LEAST_REST_MS, 2 * (performance.now() - began)));
        await Promise.race([rest, new Promise<void>((resolve) => (wake.current = resolve))]);
      }
      if (wanted.current.key === asked.key && wanted.current.revision === asked.revision) break;
    }
    busy.current = false;
  }

  useEffect(() => {
    wake.current?.();
    const outdated = call.current;
    if (!outdated || outdated.key === key) return;
    const left = key == null ? 0 : outdated.began + GRACE_MS - performance.now();
    const timer = setTimeout(() => outdated.control.abort(), left);
    return () => clearTimeout(timer);
  }, [key]);
  useEffect(() => void (busy.current || catchUp()), [key, revision]);
  useEffect(
    () => () => {
      wanted.current = { ...wanted.current, key: null };
      call.current?.control.abort();
    },
    [],
  );
  if (key == null) return { stale: false };
  return { data: held.data, failure: held.failure, stale: held.key !== key };
}

export const rangeParams = (range: Range | null): Params =>
  range ? { from: `${range.from}cycles`, to: `${range.to}cycles` } : {};

/** Changes whenever the open recording has more to tell. */
export function useRevision(): string {
  const recording = useRecording();
  const facts = Object.values(recording?.facts ?? {}); // a capture's warnings are among them
  return [recording?.packets, recording?.cycles, recording?.finished, ...facts].join();
}

/**
 * What `swoscope query NAME --json` gives, live, over the selected range unless `range` says
 * otherwise. `params` are the command's options; null asks nothing.
 */
export function useView<T>(
  name: string,
  params: Params | null = {},
  range?: Range | null,
): Answer<T & Summary> {
  const recording = useRecording();
  const selected = useRoute().range;
  const all = { ...rangeParams(range === undefined ? selected : range), ...params };
  const key = recording && params && `${recording.id} ${name}?${encode(all)}`;
  return useAnswer(key, useRevision(), (signal) => get<T & Summary>(`view/${name}`, all, signal));
}
