import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/shell.css";
import "./styles/views.css";

import { render } from "preact";

import { diagnose, diagnosis } from "./capture/Doctor";
import { fillForm } from "./capture/form";
import { failureOf } from "./core/api";
import { amend, forgetPlaces, go, route } from "./core/route";
import { connect, isCapturing, session, type Session } from "./core/session";
import { App } from "./shell/App";
import { onKeyDown } from "./shell/keys";
import { Problem } from "./ui/Notes";
// Last, so that it overrules the views' own styles.
import "./styles/narrow.css";

/** Of the recording that was open when the latest capture began. */
let earlierId: number | undefined;

/** Takes the user to where the news is: the figures once a capture runs, the panel if it fails. */
function follow(before: Session, now: Session): void {
  const replaced = now.recording?.id !== before.recording?.id;
  if (replaced && before.recording) forgetPlaces();
  const { capture } = now;
  const holdsTrace = ({ recording }: Session) =>
    recording?.path === capture?.path && !!recording?.packets && recording.id !== earlierId;
  const fresh = capture?.id !== before.capture?.id;
  if (fresh) {
    diagnosis.set(null);
    earlierId = before.recording?.id;
  }
  // A capture that was stopped early may bring back an earlier recording of its name.
  const own = isCapturing(now) || !!capture?.bytes || !!capture?.polled_samples;
  const arrived = own && (fresh || isCapturing(before)) && holdsTrace(now) && !holdsTrace(before);
  if (capture?.error && (fresh || isCapturing(before))) {
    go("capture");
    if (capture.error.code === "no_data") void diagnose();
  } else if (arrived && route.value.view === "capture") go("overview");
}

function start(): void {
  let before = session.value;
  fillForm(before);
  if (!route.value.view)
    amend({ view: isCapturing(before) ? "counters" : before.recording ? "overview" : "capture" });
  session.subscribe(() => {
    follow(before, session.value);
    before = session.value;
  });
  addEventListener("keydown", onKeyDown);
  render(<App />, document.body);
}

// A canvas does not draw again when a font arrives.
Promise.all([connect(), document.fonts.load("1em Inter")]).then(start, (error) =>
  render(<Problem failure={failureOf(error)} />, document.body),
);
