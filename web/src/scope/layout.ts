/** What the scope shows, and how. It goes by names, so it lasts from one capture to the next. */
import { savedForRun } from "../core/saved";
import { seriesToken } from "../core/theme";

export const PLOTS = [0, 1, 2, 3];
/** So many of a recording's variables are shown until the user says otherwise. */
const SHOWN_AT_FIRST = 8;

export interface Variable {
  kind: "polled" | "watch";
  /** Its lane's id. */
  id: number;
  name: string;
  type: string | null;
  mayTear: boolean;
}

export interface Placement {
  plot: number;
  right: boolean;
}

export interface Trace extends Variable, Placement {
  /** The name of its colour token. */
  colour: string;
}

export interface Trigger {
  /** A variable's key; "" is off. */
  key: string;
  edge: "rising" | "falling";
  level: string;
}

interface Layout {
  /** By key. Null hides a variable. */
  placements: Record<string, Placement | null | undefined>;
  /** The window's length in seconds; 0 chooses it. */
  seconds: number;
  trigger: Trigger;
}

export const layout = savedForRun<Layout>("scope", {
  placements: {},
  seconds: 0,
  trigger: { key: "", edge: "rising", level: "0" },
});

export const keyOf = ({ kind, name }: Variable): string => `${kind} ${name}`;

export const rearrange = (change: Partial<Layout>): void =>
  layout.set({ ...layout.value, ...change });

export const place = (variable: Variable, placement: Placement | null): void =>
  rearrange({ placements: { ...layout.value.placements, [keyOf(variable)]: placement } });

export const tracesOf = (variables: Variable[], { placements }: Layout): Trace[] =>
  variables
    .flatMap((variable, i) => {
      const given = placements[keyOf(variable)];
      const placement =
        given === undefined && i < SHOWN_AT_FIRST ? { plot: 0, right: false } : given;
      return placement ? [{ ...variable, ...placement }] : [];
    })
    .map((trace, i) => ({ ...trace, colour: seriesToken(i) }));
