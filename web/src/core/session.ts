/** The server's live state: what is open, and how the capture is going. */
import { apiUrl, get, type Failure, type Note } from "./api";
import { Store, useStore } from "./store";

/** Capture settings, spelled as on the command line. */
export type Settings = Record<string, string | string[] | undefined>;

export interface Recording {
  /** Changes when another file is opened. */
  id: number;
  path: string;
  finished: boolean;
  /** Rises as the recording grows. */
  packets: number;
  cycles: number;
  /** Time is linear between these. Empty when the clock is unknown. */
  clock: { cycle: number; seconds: number }[];
  /** The cores in its stream, and the one that every view shows. */
  cores: { index: number; trace_id: number | null }[];
  core_index: number;
  settings: Settings;
  facts: Record<string, string | undefined>;
}

export interface Capture {
  id: number;
  phase: "starting" | "running" | "ended";
  path: string;
  seconds: number;
  listened_seconds: number;
  load: number | null;
  mean_load: number | null;
  bytes: number;
  lost_bytes: number;
  polled_samples: number;
  channel_bytes: number;
  overflows: number;
  source: string;
  profile_line: string;
  notes: Note[];
  error: Failure | null;
}

/** Where a capture goes, and for how long. */
export interface Destination {
  output: string;
  duration: string;
  force: boolean;
}

export interface Session {
  version: string;
  config: string;
  home: string | null;
  settings: Settings;
  output: Destination;
  recording: Recording | null;
  baseline: Recording | null;
  capture: Capture | null;
}

export const session = new Store<Session>({
  version: "",
  config: "",
  home: null,
  settings: {},
  output: { output: "", duration: "", force: false },
  recording: null,
  baseline: null,
  capture: null,
});
export const online = new Store(true);

export const useRecording = (): Recording | null => useStore(session).recording;

export const isCapturing = (state: Session): boolean =>
  state.capture != null && state.capture.phase !== "ended";

/** A shell would do this, and the page has none. An ELF may have its core in front: 1=~/app.elf. */
export function expandHome(path: string): string {
  const { home } = session.value;
  return home ? path.replace(/^(\d+=)?~(?=\/)/, (_, core = "") => `${core}${home}`) : path;
}

function follow(): void {
  const events = new EventSource(apiUrl("events"));
  events.onerror = () => online.set(false);
  events.onmessage = (event: MessageEvent<string>) => {
    online.set(true);
    session.set(JSON.parse(event.data) as Session);
  };
  // A browser allows six connections to a server, so a hidden tab gives its own up.
  const pause = () => {
    if (!document.hidden) return;
    events.close();
    document.removeEventListener("visibilitychange", pause);
    document.addEventListener("visibilitychange", follow, { once: true });
  };
  document.addEventListener("visibilitychange", pause);
}

export async function connect(): Promise<void> {
  session.set(await get<Session>("state"));
  follow();
}
