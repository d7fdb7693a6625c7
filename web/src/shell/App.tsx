import type { JSX } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";

import { CapturePanel } from "../capture/CapturePanel";
import { diagnose } from "../capture/Doctor";
import { failureOf } from "../core/api";
import { baseName } from "../core/format";
import { go, useRoute } from "../core/route";
import { isCapturing, online, session, type Recording } from "../core/session";
import { useStore } from "../core/store";
import { Dialog } from "../ui/Controls";
import { Icon } from "../ui/Icon";
import { Notice, Problem, Prose } from "../ui/Notes";
import { dialog, refusal } from "./actions";
import { KeysDialog } from "./keys";
import { OpenForm } from "./OpenForm";
import { RangeBar } from "./RangeBar";
import { VIEWS, type ViewEntry } from "./registry";
import { Sidebar } from "./Sidebar";
import { TopBar } from "./TopBar";

function NothingOpen(): JSX.Element {
  const { capture } = session.value;
  if (capture && isCapturing(session.value))
    return (
      <div class="empty stack">
        <h2>{capture.phase === "starting" ? "Connecting to the target…" : "Waiting for trace…"}</h2>
        <p>
          {capture.notes.slice(-1).map(({ text }) => (
            <Prose text={text} />
          ))}
        </p>
      </div>
    );
  return (
    <div class="empty stack">
      <Icon name="open" />
      <h2>No recording is open</h2>
      <p>Set up a capture and press Record, or open a recording that you have.</p>
      <div class="row">
        <button class="primary" onClick={() => go("capture")}>
          Capture settings
        </button>
        <button onClick={() => dialog.set("open")}>Open a recording</button>
      </div>
    </div>
  );
}

/** A fault in one view leaves the others, and the Stop button, working. */
function Guarded({ view, recording }: { view: ViewEntry; recording: Recording }): JSX.Element {
  const [error] = useErrorBoundary((caught) => reportError(caught)) as [unknown, unknown];
  if (!error) return <view.component recording={recording} />;
  const message = `this view failed: ${String(error)}`;
  return (
    <div class="page">
      <Problem failure={{ code: "bug", message, hint: "please report it" }} />
    </div>
  );
}

const SILENT_SECONDS = 3;

function Silence(): JSX.Element | null {
  const { capture } = useStore(session);
  if (capture?.phase !== "running" || capture.listened_seconds < SILENT_SECONDS) return null;
  if (capture.bytes + capture.polled_samples + capture.channel_bytes > 0) return null;
  const investigate = () => (go("capture"), diagnose());
  return (
    <Notice tone="amber" action={<button onClick={investigate}>Stop and find out why</button>}>
      Nothing has arrived in {Math.floor(capture.listened_seconds)} seconds.
    </Notice>
  );
}

function Banners(): JSX.Element {
  const dismiss = (
    <button class="quiet" aria-label="Dismiss" onClick={() => refusal.set(null)}>
      <Icon name="close" />
    </button>
  );
  return (
    <>
      <Problem failure={useStore(online) ? null : failureOf(null)} />
      <Problem failure={useStore(refusal)} action={dismiss} />
      <Silence />
    </>
  );
}

export function App(): JSX.Element {
  const { recording } = useStore(session);
  const { view: id } = useRoute();
  const shown = useStore(dialog);
  const main = useRef<HTMLElement>(null);
  const view = VIEWS.find((entry) => entry.id === id);
  const title = [view?.title ?? "Capture", recording && baseName(recording.path), "swoscope"];
  useLayoutEffect(() => void (document.title = title.filter(Boolean).join(" · ")), title);
  useLayoutEffect(() => {
    main.current?.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [id]);

  return (
    <div class="app">
      <TopBar />
      <Sidebar />
      <div class="workspace">
        <Banners />
        {view && recording && recording.cycles > 0 && (
          <RangeBar key={recording.id} recording={recording} />
        )}
        <main ref={main} tabIndex={-1}>
          {!view ? (
            <CapturePanel />
          ) : recording ? (
            <Guarded key={`${id} ${recording.id}`} view={view} recording={recording} />
          ) : (
            <NothingOpen />
          )}
        </main>
      </div>
      {shown === "keys" && <KeysDialog />}
      {shown === "open" && (
        <Dialog title="Open a recording" onClose={() => dialog.set(null)}>
          <OpenForm />
        </Dialog>
      )}
    </div>
  );
}
