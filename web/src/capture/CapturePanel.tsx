import type { JSX } from "preact";

export function CapturePanel(): JSX.Element {
  return <div class="page" />;
}
