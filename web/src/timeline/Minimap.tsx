/** Behind the strip of the whole recording: how busy it was, its losses, and the timeline's place. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { useRoute, type Range } from "../core/route";
import type { Recording } from "../core/session";
import { wholeRange } from "../core/time";
import { styleOf } from "./Ruler";
import { counterStack, sampleStack } from "./shares";
import { binsOf, lanesOf, lossesOf, sumOver, useSheet, type Bin, type Sheet } from "./sheet";
import { viewIn } from "./viewport";

const BIN_PIXELS = 3;
const LOSS_HEIGHT = 0.1;

/** From 0 to 1: the share of time awake where that is known, or else how many events there were. */
function activityOf(sheet: Sheet): { bins: Bin[]; heights: number[] } {
  const sleeps = lanesOf(sheet, "counter").some(({ name }) => name === "sleep");
  const asleep = lanesOf(sheet, "asleep");
  if (sleeps || asleep.length) {
    const { bins, layers } = sleeps
      ? counterStack(sheet, 0)
      : sampleStack(sheet, 0, asleep, () => "sleep");
    return { bins, heights: layers.at(-1)?.shares.map((share) => 1 - share || 0) ?? [] };
  }
  const bins = binsOf(sheet, 0);
  const rates = bins.map(
    (bin) =>
      sheet.lanes.reduce((sum, { columns }) => sum + sumOver(columns.count, bin), 0) /
      (bin.end - bin.first),
  );
  const most = Math.max(...rates);
  return { bins, heights: rates.map((rate) => rate / most || 0) };
}

export function Minimap(props: { recording: Recording; width: number }): JSX.Element {
  const { recording, width } = props;
  const route = useRoute();
  const whole = wholeRange(recording);
  const { data: sheet } = useSheet(recording, whole, width / BIN_PIXELS);
  const paths = useMemo(() => {
    if (!sheet?.columns) return null;
    const x = (cycle: number) => (cycle / sheet.to).toFixed(5);
    const bar = ({ from, to }: Range, height: number) =>
      `M${x(from)} 1V${(1 - height).toFixed(3)}H${x(to)}V1Z`;
    const { bins, heights } = activityOf(sheet);
    return {
      activity: bins.map((bin, i) => bar(bin, heights[i] ?? 0)).join(""),
      loss: lossesOf(sheet)
        .map((loss) => bar(loss, LOSS_HEIGHT))
        .join(""),
    };
  }, [sheet]);
  const view = route.view === "timeline" ? viewIn(route, recording) : whole;
  const shown = view.to - view.from < whole.to && styleOf(whole, view);
  return (
    <>
      {sheet && paths && (
        <svg viewBox={`0 0 ${whole.to / sheet.to} 1`} preserveAspectRatio="none" aria-hidden="true">
          <path class="activity" d={paths.activity} />
          <path class="loss" d={paths.loss} />
        </svg>
      )}
      {shown && <div class="on-screen" style={shown} />}
    </>
  );
}
