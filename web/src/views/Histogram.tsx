import type { JSX } from "preact";

import * as format from "../core/format";

export interface Bucket {
  min: number;
  max: number;
  count: number;
}

const BAR_LIMIT = 48;
const LABELS = 4;

/** Equal bars from the shortest to the longest. A bucket goes whole into the bar of its middle. */
function barsOf(buckets: Bucket[]): { least: number; step: number; bars: (Bucket | undefined)[] } {
  const [least, most] = [buckets[0]?.min ?? 0, buckets.at(-1)?.max ?? 0];
  const widest = Math.max(...buckets.map(({ min, max }) => max - min + 1));
  const step = Math.max(Math.ceil((most - least + 1) / BAR_LIMIT), widest);
  const bars = Array.from<Bucket | undefined>({ length: Math.floor((most - least) / step) + 1 });
  for (const { min, max, count } of buckets) {
    const index = Math.floor(((min + max) / 2 - least) / step);
    const bar = bars[index];
    bars[index] = { min: bar?.min ?? min, max, count: count + (bar?.count ?? 0) };
  }
  return { least, step, bars };
}

/** Heights are logarithmic, so that one bad run in a million shows. */
export function Histogram({
  buckets,
  show,
}: {
  buckets: Bucket[];
  show: (cycles: number) => string;
}): JSX.Element {
  const { least, step, bars } = barsOf(buckets);
  const tallest = Math.max(...bars.map((bar) => bar?.count ?? 0));
  const height = (count: number) =>
    `${(100 * (Math.log10(count) + 0.3)) / (Math.log10(tallest) + 0.3)}%`;
  const decades = Array.from({ length: Math.floor(Math.log10(tallest)) + 1 }, (_, n) => 10 ** n);
  const every = Math.ceil(bars.length / LABELS);
  return (
    <div class="histogram" role="img" aria-label="Histogram of durations">
      {decades.map((count) => (
        <span class="level" style={{ bottom: height(count) }}>
          <span>{format.compact(count)}</span>
        </span>
      ))}
      {bars.map((bar, i) => (
        <div
          class="bar"
          title={
            bar &&
            `${format.plural(bar.count, "run")} of ${show(bar.min)}${bar.max > bar.min ? ` to ${show(bar.max)}` : ""}`
          }
        >
          {bar && <div style={{ height: height(bar.count) }} />}
          {i % every === 0 && <span>{show(least + i * step)}</span>}
        </div>
      ))}
    </div>
  );
}
