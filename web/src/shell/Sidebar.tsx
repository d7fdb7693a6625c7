import type { JSX } from "preact";

import { linkTo, paramsOf, revisit, useRoute } from "../core/route";
import { session } from "../core/session";
import { useStore } from "../core/store";
import { Icon } from "../ui/Icon";
import { VIEWS, type ViewEntry } from "./registry";

type Place = Pick<ViewEntry, "id" | "title" | "icon" | "key">;

export const CAPTURE: Place = { id: "capture", title: "Capture", icon: "capture", key: "0" };

function Item({ place, idle }: { place: Place; idle?: boolean }): JSX.Element {
  const current = useRoute().view === place.id;
  function onClick(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    revisit(place.id);
  }
  return (
    <a
      class={idle ? "row idle" : "row"}
      href={linkTo(place.id, paramsOf(place.id))}
      aria-label={place.title}
      title={place.title}
      aria-current={current ? "page" : undefined}
      onClick={onClick}
    >
      <Icon name={place.icon} />
      <span>{place.title}</span>
      <kbd aria-hidden="true">{place.key}</kbd>
    </a>
  );
}

export function Sidebar(): JSX.Element {
  const { recording, version } = useStore(session);
  return (
    <nav class="sidebar" aria-label="Views">
      <Item place={CAPTURE} />
      {VIEWS.map((view, i) => (
        <>
          {view.group !== VIEWS[i - 1]?.group && <h2>{view.group}</h2>}
          <Item place={view} idle={!recording} />
        </>
      ))}
      <footer class="faint small">Version {version}</footer>
    </nav>
  );
}
