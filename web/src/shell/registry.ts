/** The views, in the sidebar's order. To add one, write its component and give it a row. */
import type { ComponentType } from "preact";

import type { Recording } from "../core/session";
import type { IconName } from "../ui/Icon";

/** A view is mounted afresh for each recording. */
export interface ViewProps {
  recording: Recording;
}

export interface ViewEntry {
  id: string;
  title: string;
  group: string;
  icon: IconName;
  key?: string;
  component: ComponentType<ViewProps>;
  /** For the help dialog: keys, separated by spaces, and what they do. */
  shortcuts?: [keys: string, action: string][];
}

export const VIEWS: ViewEntry[] = [];
