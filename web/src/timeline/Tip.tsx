import type { JSX } from "preact";

import type { Recording } from "../core/session";
import { showSpan } from "../core/time";
import type { Hit } from "./row";
import { Swatch } from "./Track";

const GAP_PIXELS = 14;
/** Nearer than this to the window's edge, it goes on the pointer's other side. */
const ROOM = { x: 340, y: 260 };

interface Props {
  recording: Recording;
  hit: Hit;
  x: number;
  y: number;
}

/** What is under the pointer. */
export function Tip({ recording, hit, x, y }: Props): JSX.Element {
  const style = {
    ...(x < innerWidth - ROOM.x
      ? { left: x + GAP_PIXELS }
      : { right: innerWidth - x + GAP_PIXELS }),
    ...(y < innerHeight - ROOM.y
      ? { top: y + GAP_PIXELS }
      : { bottom: innerHeight - y + GAP_PIXELS }),
  };
  return (
    <div class="tip" role="tooltip" style={style}>
      <div class="row">
        <Swatch colour={hit.colour} />
        <strong>{hit.title}</strong>
        {!hit.single && <span class="muted">in {showSpan(recording, hit.range)}</span>}
      </div>
      <dl>
        {hit.details.flatMap(([label, value, colour]) => [
          <dt class="row">
            <Swatch colour={colour} />
            <span class="clip">{label}</span>
          </dt>,
          <dd>{value}</dd>,
        ])}
      </dl>
    </div>
  );
}
