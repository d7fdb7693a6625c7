/** Keys that work everywhere. A view takes one for itself by calling preventDefault. */
import type { JSX } from "preact";

import { amend, revisit, useRoute } from "../core/route";
import { toggleTheme } from "../core/theme";
import { Dialog } from "../ui/Controls";
import { dialog, offerToOpen, toggleRecording } from "./actions";
import { VIEWS } from "./registry";
import { CAPTURE } from "./Sidebar";

const ACTIONS: Record<string, (() => unknown) | undefined> = {
  R: toggleRecording,
  o: offerToOpen,
  t: toggleTheme,
  "/": () => document.querySelector<HTMLElement>("main [type=search]")?.focus(),
  "?": () => dialog.set("keys"),
  Escape: () => amend({ range: null, at: null }),
};

const SHORTCUTS: [string, string][] = [
  ["0 … 9", "Switch view"],
  ["Shift R", "Record or stop"],
  ["O", "Open a recording"],
  ["/", "Search in this view"],
  ["↑ ↓ Enter", "In a table: move, and open the row"],
  ["← → ↑ ↓", "On the time strip: move, narrow and widen the range"],
  ["Esc", "Clear the range"],
  ["T", "Light or dark"],
  ["?", "These keys"],
];

export function onKeyDown(event: KeyboardEvent): void {
  const typing = (event.target as Element).matches("input:not([type=checkbox]), select, textarea");
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (typing || dialog.value) return;
  const place = [CAPTURE, ...VIEWS].find(({ key }) => key === event.key);
  const action = place ? () => revisit(place.id) : ACTIONS[event.key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
}

export function KeysDialog(): JSX.Element {
  const { view } = useRoute();
  const own = VIEWS.find(({ id }) => id === view)?.shortcuts ?? [];
  return (
    <Dialog title="Keys" onClose={() => dialog.set(null)}>
      <dl class="keys">
        {[...own, ...SHORTCUTS].flatMap(([keys, action]) => [
          <dt>{keys.split(" ").map((key) => (key === "…" ? " to " : <kbd>{key}</kbd>))}</dt>,
          <dd>{action}</dd>,
        ])}
      </dl>
    </Dialog>
  );
}
