import type { JSX } from "preact";

import { printable } from "../core/format";
import { jumpTo } from "../core/route";
import { Notice } from "./Notes";

export interface Incident {
  cycle: number | null;
  certain: boolean;
  text: string;
}

interface Props {
  heading: string;
  incidents: Incident[];
  /** They are of the recording that the timeline shows. */
  onTimeline?: boolean;
}

export function Incidents({ heading, incidents, onTimeline }: Props): JSX.Element {
  return (
    <>
      {incidents.map(({ cycle, certain, text }) => (
        <Notice
          tone={certain ? "red" : "amber"}
          action={
            onTimeline &&
            cycle != null && <button onClick={() => jumpTo(cycle)}>Show on the timeline</button>
          }
        >
          <strong>{heading}</strong> {printable(text)}.
        </Notice>
      ))}
    </>
  );
}
