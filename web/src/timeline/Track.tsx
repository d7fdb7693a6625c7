import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { printable } from "../core/format";
import type { Range } from "../core/route";
import { useStore } from "../core/store";
import { theme } from "../core/theme";
import { Painter } from "./painter";
import type { Row } from "./row";

/** What every row has behind it or over it. */
export interface Backdrop {
  view: Range;
  width: number;
  ticks: number[];
  losses: Range[];
  breaks: Range[];
  taskGaps: Range[];
}

function paint(canvas: HTMLCanvasElement, row: Row, backdrop: Backdrop): void {
  const { view, width } = backdrop;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(row.height * devicePixelRatio);
  const context = canvas.getContext("2d");
  if (!context) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  const painter = new Painter(context, view, width, row.height);
  painter.ink("line", 0.7);
  for (const cycle of backdrop.ticks) painter.box({ from: cycle, to: cycle });
  for (const gap of row.recorded ? backdrop.taskGaps : backdrop.losses)
    painter.hatch(gap, "amber", 0.3);
  row.draw(painter);
  for (const gap of backdrop.breaks) {
    painter.hatch(gap, "red", 0.3);
    painter.ink("red").box({ from: gap.to, to: gap.to });
  }
}

export function Swatch({ colour }: { colour?: string }): JSX.Element | null {
  return colour ? <i class="swatch" style={{ background: `var(--${colour})` }} /> : null;
}

/** One row: its label, and its canvas, which is drawn only while it is in sight. */
export function Track({ row, backdrop }: { row: Row; backdrop: Backdrop }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [inSight, setInSight] = useState(false);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((seen) => setInSight(!!seen.at(-1)?.isIntersecting));
    if (canvas.current) observer.observe(canvas.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (canvas.current && inSight) paint(canvas.current, row, backdrop);
  }, [row, backdrop, inSight, useStore(theme)]);

  const name = printable(row.name);
  return (
    <div class="track" role="listitem" aria-label={name} style={{ height: row.height }}>
      <div class={row.height > 40 ? "track-label tall" : "track-label"}>
        <span class="row">
          <Swatch colour={row.colour} />
          <span class="clip" title={name}>
            {name}
          </span>
        </span>
        <span class="track-figure" title={row.figure?.[1]}>
          {row.figure?.[0]}
        </span>
        {row.bands && (
          <span class="bands">
            {row.bands.map((band) => (
              <span>{band}</span>
            ))}
          </span>
        )}
      </div>
      <canvas ref={canvas} data-row={row.key} style={{ width: backdrop.width }} />
    </div>
  );
}
