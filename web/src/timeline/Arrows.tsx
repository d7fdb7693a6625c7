import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Range } from "../core/route";
import { placeOf } from "./Ruler";
import type { Arrow } from "./stateRows";

/** Over the rows: a line from what woke a task to where that task began to run. */
export function Arrows(props: {
  arrows: Arrow[];
  view: Range;
  width: number;
  layout: string;
}): JSX.Element {
  const svg = useRef<SVGSVGElement>(null);
  const [middles, setMiddles] = useState(new Map<string | undefined, number>());
  useLayoutEffect(() => {
    const top = svg.current?.getBoundingClientRect().top ?? 0;
    const rows = svg.current?.closest(".lanes")?.querySelectorAll<HTMLElement>("[data-row]") ?? [];
    const middleOf = ({ y, height }: DOMRect) => y + height / 2 - top;
    setMiddles(
      new Map([...rows].map((row) => [row.dataset.row, middleOf(row.getBoundingClientRect())])),
    );
  }, [props.layout]);

  const x = (cycle: number) => Math.min(Math.max(placeOf(props.view, cycle), -9), 9) * props.width;
  return (
    <svg ref={svg} class="arrows" aria-hidden="true">
      <marker
        id="arrowhead"
        viewBox="0 0 6 6"
        refX="6"
        refY="3"
        markerWidth="6"
        markerHeight="6"
        orient="auto"
      >
        <path d="M0 0 6 3 0 6z" />
      </marker>
      {props.arrows.map(({ from, to, source, target }) => {
        const end = middles.get(target);
        // A handler has no row without exception trace, so its arrow comes from just above.
        const start = middles.get(source) ?? (end ?? 0) - 14;
        return (
          end != null && (
            <line x1={x(from)} y1={start} x2={x(to)} y2={end} marker-end="url(#arrowhead)" />
          )
        );
      })}
    </svg>
  );
}
