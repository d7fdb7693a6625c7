import type { JSX } from "preact";

const PATHS = {
  capture:
    "M2 4h6m4 0h2M2 12h2m4 0h6M10 2a2 2 0 1 0 0 4 2 2 0 0 0 0-4M6 10a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  overview: "M2.5 2.5h4.5v5h-4.5zM9.5 2.5h4v2.5h-4zM2.5 10h4.5v3.5h-4.5zM9.5 7.5h4v6h-4z",
  counters: "M2.6 12.5a6.2 6.2 0 1 1 10.8 0M8 9.5l3-3.5",
  timeline: "M2 3.5h6M5 8h9M3 12.5h3m3 0h3",
  profile: "M2.5 2v12M5 4h9M5 8h6M5 12h3",
  stacks: "M2 3.5h12M2 8h5.5m2 0H13M2 12.5h3m4.5 0H11",
  exceptions: "M9 1.5 3.5 9H8l-1 5.5L12.5 7H8z",
  data: "M1.5 11h3V5h3.5v4h3V3.5h3.5",
  scope: "M1.5 8c1.5-6.5 3.5-6.5 5.5-1.5s3.5 9 7.5 1",
  expand: "m6 4 4 4-4 4",
  console: "M2.5 4.5 6 8l-3.5 3.5M8 12h5.5",
  tasks: "M4 4h8v8H4zM6.5 1.5V4m3-2.5V4m-3 8v2.5m3-2.5v2.5M1.5 6.5H4m-2.5 3H4m8-3h2.5m-2.5 3h2.5",
  waits: "M4 2h8M4 14h8M5 2v2.5l6 7V14M11 2v2.5l-6 7V14",
  regions: "M5 2.5H2.5v11H5m6-11h2.5v11H11M6 8h4",
  compare: "M2.5 5h10l-2.5-2.5M13.5 11h-10l2.5 2.5",
  table: "M2 3h12v10H2zM2 6.5h12M6 6.5V13",
  open: "M2 12.5v-9h4l1.5 2H14v7z",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  download: "M8 2v8M5 7l3 3 3-3M2.5 13.5h11",
  check: "m3 8.5 3.5 3.5L13 4.5",
  close: "m4 4 8 8m0-8-8 8",
  first: "m4 8 4-4 4 4M4 12.5l4-4 4 4",
  last: "m4 8 4 4 4-4M4 3.5l4 4 4-4",
  theme: "M13.5 9.5a5.8 5.8 0 1 1-7-7 4.8 4.8 0 0 0 7 7",
  keys: "M1.5 4h13v8h-13zM4.5 6.7h.01M8 6.7h.01m3.5 0h.01M5.5 9.5h5",
  info: "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8M8 7.5V11m0-5.8v.01",
  warning: "M8 2 1.5 13.5h13zM8 6.5v3m0 2v.01",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
