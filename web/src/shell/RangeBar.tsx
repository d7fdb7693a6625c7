/** The whole recording at a glance, where the range that every view follows is chosen. */
import type { JSX } from "preact";
import { useRef } from "preact/hooks";

import { setRange, useRoute, type Range } from "../core/route";
import type { Recording } from "../core/session";
import { showMoment, showSpan, ticks, wholeRange } from "../core/time";
import { Minimap } from "../timeline/Minimap";
import { Icon } from "../ui/Icon";
import { useSize } from "../ui/size";

const GRIP_PIXELS = 5;
const TICK_PIXELS = 80;

function shifted({ from, to }: Range, by: number, end: number): Range {
  const step = Math.round(Math.min(Math.max(by, -from), end - to));
  return { from: from + step, to: to + step };
}

function scaled({ from, to }: Range, factor: number, end: number): Range | null {
  const growth = ((to - from) * (factor - 1)) / 2;
  const range = { from: Math.max(0, from - growth), to: Math.min(end, to + growth) };
  return range.to - range.from < end ? range : null;
}

/** What a drag from `start` makes of the range: it moves an edge or the whole, or draws anew. */
function dragger(range: Range | null, start: number, grip: number, end: number) {
  const between = (anchor: number) => (cycle: number) => ({
    from: Math.min(anchor, cycle),
    to: Math.max(anchor, cycle),
  });
  if (!range) return between(start);
  if (Math.abs(start - range.to) < grip) return between(range.from);
  if (Math.abs(start - range.from) < grip) return between(range.to);
  if (start < range.from || start > range.to) return between(start);
  return (cycle: number) => shifted(range, cycle - start, end);
}

export function RangeBar({ recording }: { recording: Recording }): JSX.Element {
  const { range, at } = useRoute();
  const strip = useRef<HTMLDivElement>(null);
  const { width } = useSize(strip);
  const whole = wholeRange(recording);
  const place = (cycle: number) => `${(100 * cycle) / whole.to}%`;

  function onPointerDown(down: PointerEvent): void {
    const element = strip.current;
    if (!element || down.button !== 0) return;
    const { left } = element.getBoundingClientRect();
    const cycleOf = (x: number) => Math.min(Math.max((x - left) / width, 0), 1) * whole.to;
    const drag = dragger(range, cycleOf(down.clientX), (GRIP_PIXELS * whole.to) / width, whole.to);
    element.setPointerCapture(down.pointerId);
    element.onpointermove = ({ clientX }) => {
      if (Math.abs(clientX - down.clientX) > 2) setRange(drag(cycleOf(clientX)));
    };
    element.onlostpointercapture = () => (element.onpointermove = null);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const now = range ?? whole;
    const step = (now.to - now.from) / 4;
    if (event.key === "ArrowLeft") setRange(range && shifted(now, -step, whole.to));
    else if (event.key === "ArrowRight") setRange(range && shifted(now, step, whole.to));
    else if (event.key === "ArrowUp") setRange(scaled(now, 0.5, whole.to));
    else if (event.key === "ArrowDown") setRange(scaled(now, 2, whole.to));
    else return;
    event.preventDefault();
  }

  return (
    <div class="rangebar row">
      <div
        ref={strip}
        class="strip"
        role="group"
        aria-label="Time range"
        title="Drag to choose the range that every view follows"
        tabIndex={0}
        onPointerDown={onPointerDown}
        onDblClick={() => setRange(null)}
        onKeyDown={onKeyDown}
      >
        <Minimap recording={recording} width={width} />
        {ticks(recording, whole, width / TICK_PIXELS).map(({ cycle, label }) => (
          <span class="tick" style={{ left: place(cycle) }}>
            {cycle < whole.to * (1 - 40 / width) && label}
          </span>
        ))}
        {range && (
          <>
            <div class="shade" style={{ left: 0, width: place(range.from) }} />
            <div class="shade" style={{ left: place(range.to), right: 0 }} />
            <div
              class="selection"
              style={{ left: place(range.from), width: place(range.to - range.from) }}
            />
          </>
        )}
        {at != null && <div class="moment" style={{ left: place(at) }} />}
      </div>
      <div class="range-label row">
        <div>
          <strong>{showSpan(recording, range ?? whole)}</strong>
          <div class="muted">
            {range ? `from ${showMoment(recording, range.from)}` : "whole recording"}
          </div>
        </div>
        <button
          class="quiet"
          aria-label="Clear the range"
          title="Clear the range (Esc)"
          disabled={!range}
          onClick={() => setRange(null)}
        >
          <Icon name="close" />
        </button>
      </div>
    </div>
  );
}
