import type { JSX } from "preact";
import type { Recording } from "../core/session";
export interface Watch {
  comparator: number;
  name: string;
  type: string | null;
  address: number | null;
  reads: number;
  writes: number;
}
export function WatchPlots(_: { recording: Recording; watches: Watch[] }): JSX.Element | null {
  return null;
}
