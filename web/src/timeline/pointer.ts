/** The pointer on the timeline: a drag selects, or with Shift pans; a click marks; the wheel zooms. */
import type { JSX, RefObject } from "preact";
import { useState } from "preact/hooks";

import type { Hit, Row } from "./row";
import type { Viewport } from "./viewport";

const REACH_PIXELS = 3;
const DRAG_PIXELS = 3;
const WHEEL_PIXELS_A_DOUBLING = 240;
const WHEEL_LINE_PIXELS = 16;

export interface Hover {
  x: number;
  y: number;
  /** Of the way across the axis. */
  share: number;
  row?: string;
}

interface Pointer {
  hover: Hover | null;
  hit: Hit | null;
  handlers: JSX.HTMLAttributes<HTMLDivElement>;
}

export function usePointer(axis: RefObject<HTMLElement>, viewport: Viewport, rows: Row[]): Pointer {
  const [hover, setHover] = useState<Hover | null>(null);
  const { view } = viewport;
  const width = () => axis.current?.clientWidth ?? 1;
  const cycleAt = (share: number) =>
    view.from + Math.min(Math.max(share, 0), 1) * (view.to - view.from);

  function hoverOf({ clientX: x, clientY: y, target }: MouseEvent): Hover {
    const share = (x - (axis.current?.getBoundingClientRect().left ?? 0)) / width();
    return { x, y, share, row: (target as HTMLElement).dataset.row };
  }
  function hitOf({ share, row }: Hover): Hit | null {
    const reach = (REACH_PIXELS * (view.to - view.from)) / width();
    return rows.find(({ key }) => key === row)?.hit(cycleAt(share), reach) ?? null;
  }
  const isOnAxis = ({ share }: Hover) => share >= 0 && share <= 1;

  function onPointerDown(down: PointerEvent): void {
    const start = hoverOf(down);
    const target = down.target as HTMLElement;
    if (!isOnAxis(start) || down.button > 1 || target.closest("button")) return;
    const pans = down.shiftKey || down.button === 1 || down.pointerType === "touch";
    const origin = cycleAt(start.share);
    let dragged = false;
    const dragging = new AbortController();
    const { signal } = dragging;
    function move(event: PointerEvent): void {
      dragged ||= Math.abs(event.clientX - down.clientX) > DRAG_PIXELS;
      if (!dragged) return;
      const { share } = hoverOf(event);
      const by = (start.share - share) * (view.to - view.from);
      const other = cycleAt(share);
      if (pans) viewport.show({ from: view.from + by, to: view.to + by });
      else viewport.select({ from: Math.min(origin, other), to: Math.max(origin, other) });
    }
    function release(): void {
      dragging.abort();
      const hit = hitOf(start);
      if (!dragged) viewport.mark(hit?.single ? hit.range : { from: origin, to: origin });
    }
    addEventListener("pointermove", move, { signal });
    addEventListener("pointerup", release, { signal });
    addEventListener("pointercancel", () => dragging.abort(), { signal });
  }

  function onWheel(event: WheelEvent): void {
    const at = hoverOf(event);
    const scale = event.deltaMode ? WHEEL_LINE_PIXELS : 1;
    const across = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    const zooms = event.ctrlKey || event.metaKey || axis.current?.contains(event.target as Node);
    if (event.shiftKey || Math.abs(across) > Math.abs(event.deltaY))
      viewport.pan((across * scale) / width());
    else if (zooms && isOnAxis(at))
      viewport.zoom(2 ** ((event.deltaY * scale) / WHEEL_PIXELS_A_DOUBLING), at.share);
    else return;
    event.preventDefault();
  }

  function onDblClick(event: MouseEvent): void {
    const at = hoverOf(event);
    const hit = hitOf(at);
    if (hit?.single && hit.range.to > hit.range.from) viewport.frame(hit.range);
    else if (at.row) viewport.zoom(1 / 4, at.share);
  }

  function onPointerMove(event: PointerEvent): void {
    const at = hoverOf(event);
    setHover(isOnAxis(at) ? { ...at, row: event.buttons ? undefined : at.row } : null);
  }

  const onPointerLeave = () => setHover(null);
  return {
    hover,
    hit: hover && hitOf(hover),
    handlers: { onPointerDown, onPointerMove, onPointerLeave, onWheel, onDblClick },
  };
}
