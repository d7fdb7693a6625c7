import type { JSX } from "preact";
import type { Figure } from "../core/figure";
import type { Recording } from "../core/session";
export type Breakdown = Record<"executing" | "cpi" | "exc" | "sleep" | "lsu", Figure>;
export function CycleChart(_: { recording: Recording; breakdown: Breakdown }): JSX.Element | null {
  return null;
}
