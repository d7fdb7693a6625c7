import type { JSX } from "preact";

import * as format from "../core/format";
import { setParams, useRoute } from "../core/route";
import { Card } from "../ui/Page";
import "./flames.css";
import { matchedShare, place, withoutSleep, type Flame } from "./flames";

const ROW_PIXELS = 21;
const SERIES = 8;

const KIND_WORDS: Record<Flame["kind"], string> = {
  seen: "",
  inlined: "Inlined into its caller.",
  derived: "Derived from the ELF, which has only this call.",
  unknown: "",
};

function ownColour({ name, kind, path }: Flame): string {
  if (kind === "unknown" || !path || name.startsWith("(")) return "var(--hover)";
  const series = [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 0);
  return `color-mix(in srgb, var(--series-${series % SERIES}) 38%, var(--surface))`;
}

/** Red for a frame that grew, blue for one that shrank. */
function changeColour({ share, before }: Flame): string {
  const change = (share - before) / Math.max(share, before);
  const tone = change > 0 ? "exc" : "instructions";
  return `color-mix(in srgb, var(--${tone}) ${Math.round(70 * Math.abs(change))}%, var(--hover))`;
}

interface Props {
  title: string;
  root: Flame;
  /** Colours show the change from the baseline, and widths the mean of the two. */
  compared?: boolean;
}

export function FlameGraph({ title, root: whole, compared }: Props): JSX.Element {
  const { zoom = "", find = "", sleep } = useRoute().params;
  // Most firmware mostly sleeps, which would leave its code a sliver.
  const awake = withoutSleep(whole);
  const root = (!sleep && awake) || whole;
  const matches = (name: string) => name.toLowerCase().includes(find.toLowerCase());
  const placed = place(root, zoom, ({ share, before }) => (compared ? share + before : share));
  const depth = placed.reduce((deepest, frame) => Math.max(deepest, frame.depth), 0);
  const about = find
    ? `About ${format.share(matchedShare(root, matches))} of the time is under a match`
    : compared
      ? "Sampled shares: red grew, blue shrank. Click a frame to zoom."
      : "Callers above callees. Click a frame to zoom, and to see its intervals.";
  const tools = (
    <>
      {zoom && <button onClick={() => setParams({ zoom: null })}>Zoom out</button>}
      {awake && (
        <button aria-pressed={!!sleep} onClick={() => setParams({ sleep: !sleep })}>
          Show sleep
        </button>
      )}
      <input
        type="search"
        aria-label="Find a function"
        placeholder="Find a function"
        value={find}
        onInput={(event) => setParams({ find: event.currentTarget.value || null })}
      />
    </>
  );
  return (
    <Card title={title} about={about} tools={tools}>
      <div class="flames" style={{ height: (depth + 1) * ROW_PIXELS }}>
        {placed.map(({ flame, depth: row, left, width }) => {
          const name = format.printable(flame.name);
          const before = compared ? `${format.share(flame.before)} → ` : "";
          const share = before + format.share(flame.share);
          return (
            <button
              key={flame.path}
              class={`${flame.kind} ${matches(flame.name) ? "" : "unmatched"}`}
              style={{
                top: row * ROW_PIXELS,
                left: `${100 * left}%`,
                width: `${100 * width}%`,
                background: (compared ? changeColour : ownColour)(flame),
              }}
              aria-label={name}
              title={`${name}: about ${share}\n${KIND_WORDS[flame.kind]}`.trim()}
              onClick={() => setParams({ zoom: flame.path || null, function: null })}
            >
              <span>
                {name} <span class="muted">{share}</span>
              </span>
            </button>
          );
        })}
      </div>
    </Card>
  );
}
