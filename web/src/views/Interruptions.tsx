/** The overview's cards for gaps, breaks and halts, each with a link to its moment. */
import type { JSX } from "preact";

import * as format from "../core/format";
import { jumpTo } from "../core/route";
import type { Recording } from "../core/session";
import { showMoment } from "../core/time";
import { Card, Facts, type Fact } from "../ui/Page";

interface Moment {
  cycle: number | null;
}

export interface Interrupted {
  gaps: { from: Moment; to: Moment; blame: string }[];
  breaks: (Moment & { began: Moment; cause: string; clock_hz: number | null })[];
  halts: (Moment & { halted_seconds: number })[];
}

const BLAMES: Record<string, string | undefined> = {
  host: "Lost on the host",
  probe: "Lost in the probe",
  pin: "Lost on the pin",
  target: "Lost in an overflow",
};

export function Interruptions({
  recording,
  result,
}: {
  recording: Recording;
  result: Interrupted;
}): JSX.Element {
  const link = ({ cycle }: Moment) =>
    cycle == null ? (
      "time unknown"
    ) : (
      <button class="link" onClick={() => jumpTo(cycle)}>
        {showMoment(recording, cycle)}
      </button>
    );
  const span = (from: Moment, to: Moment) =>
    from.cycle === to.cycle ? (
      link(from)
    ) : (
      <>
        {link(from)} to {link(to)}
      </>
    );
  const card = (title: string, about: string, facts: Fact[]) =>
    facts.length > 0 && (
      <Card title={title} about={about} class="prose">
        <Facts facts={facts} />
      </Card>
    );
  return (
    <>
      {card(
        "Gaps",
        "Trace went missing somewhere in each",
        result.gaps.map(({ from, to, blame }) => [
          BLAMES[blame] ?? "Lost on the way",
          span(from, to),
        ]),
      )}
      {card(
        "Breaks",
        "Nothing is timed across one",
        result.breaks.map(({ cause, began, cycle, clock_hz }) => [
          format.label(cause) + (clock_hz == null ? "" : ` to ${format.rate(clock_hz)}`),
          span(began, { cycle }),
        ]),
      )}
      {card(
        "Halts",
        "The time and the figures leave them out",
        result.halts.map((halt) => [`For ${format.seconds(halt.halted_seconds)}`, link(halt)]),
      )}
    </>
  );
}
