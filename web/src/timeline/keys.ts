/** The timeline's keys. Those that move go on for as long as they are held. */
import { useLayoutEffect, useRef } from "preact/hooks";

import { route } from "../core/route";
import type { Recording } from "../core/session";
import { wholeRange } from "../core/time";
import type { Viewport } from "./viewport";

export const SHORTCUTS: [keys: string, action: string][] = [
  ["W S", "Zoom in and out; also Ctrl and the wheel"],
  ["A D", "Pan; also Shift and a drag"],
  ["F", "Fit the marked event, the range, or everything"],
  ["Home", "Show everything"],
  ["M", "Make what is on screen the range; also a drag"],
  ["L", "Follow a live capture"],
];

interface Controls {
  recording: Recording;
  viewport: Viewport;
  /** The share of the way across that a zoom keeps in place. */
  anchor: () => number;
}

const DOUBLINGS_A_SECOND = 3.5;
const SCREENS_A_SECOND = 1.2;
/** What the briefest press is worth. */
const TAP_SECONDS = 0.08;

type Move = (controls: Controls, seconds: number) => void;

const zoom =
  (sign: number): Move =>
  ({ viewport, anchor }, seconds) =>
    viewport.zoom(2 ** (sign * DOUBLINGS_A_SECOND * seconds), anchor());
const pan =
  (sign: number): Move =>
  ({ viewport }, seconds) =>
    viewport.pan(sign * SCREENS_A_SECOND * seconds);

/** By place on the keyboard, whatever its layout. */
const MOVES: Record<string, Move | undefined> = {
  KeyW: zoom(-1),
  KeyS: zoom(1),
  KeyA: pan(-1),
  KeyD: pan(1),
  ArrowLeft: pan(-1),
  ArrowRight: pan(1),
};

function fit({ recording, viewport }: Controls): void {
  const { marked } = viewport;
  const range = marked && marked.to > marked.from ? marked : route.value.range;
  viewport.frame(range ?? wholeRange(recording));
}

const ACTIONS: Record<string, ((controls: Controls) => void) | undefined> = {
  f: fit,
  Home: ({ recording, viewport }) => viewport.show(wholeRange(recording)),
  m: ({ viewport }) => viewport.select(viewport.view),
  l: ({ recording, viewport }) => recording.finished || viewport.follow(!viewport.following),
};

export function useKeys(controls: Controls): void {
  const latest = useRef(controls);
  latest.current = controls;
  useLayoutEffect(() => {
    /** When each key that is down last had its effect. */
    const held = new Map<string, number>();
    let frame = 0;
    function step(): void {
      const now = performance.now();
      for (const [code, since] of held) {
        if (now <= since) continue;
        MOVES[code]?.(latest.current, Math.min((now - since) / 1000, TAP_SECONDS));
        held.set(code, now);
      }
      frame = held.size && requestAnimationFrame(step);
    }
    function press(event: KeyboardEvent): void {
      const elsewhere = (event.target as Element).closest("input, select, textarea, dialog");
      if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      const [move, action] = [MOVES[event.code], ACTIONS[event.key]];
      if (elsewhere || !(move ?? action)) return;
      event.preventDefault();
      if (event.repeat) return;
      if (!move) return action?.(latest.current);
      move(latest.current, TAP_SECONDS);
      held.set(event.code, performance.now() + 1000 * TAP_SECONDS);
      frame ||= requestAnimationFrame(step);
    }
    const listening = new AbortController();
    const { signal } = listening;
    document.addEventListener("keydown", press, { signal });
    addEventListener("keyup", ({ code }) => held.delete(code), { signal });
    addEventListener("blur", () => held.clear(), { signal });
    return () => (listening.abort(), cancelAnimationFrame(frame));
  }, []);
}
