import type { JSX } from "preact";

import { CONTROLS } from "../core/controls";
import { printable } from "../core/format";
import { useStore } from "../core/store";
import { Icon } from "../ui/Icon";
import { flagsOf } from "./command";
import { change, settings } from "./form";

/** Settings from the command line or the config file that have no control. None acts unseen. */
export function OtherSettings(): JSX.Element | null {
  const others = Object.entries(useStore(settings)).filter(([name]) => !CONTROLS[name]);
  if (!others.length) return null;
  return (
    <div class="row wrap" role="group" aria-label="Other settings">
      <span class="muted small">Other settings</span>
      {others.map(([name, value]) => (
        <button
          aria-label={`Remove --${name}`}
          title="Remove"
          onClick={() => change({ [name]: "" })}
        >
          <span class="mono">{printable(flagsOf({ [name]: value }).join(" "))}</span>
          <Icon name="close" />
        </button>
      ))}
    </div>
  );
}
