/** What the top bar, the keys and the views can all set off. */
import { failureOf, post, type Failure } from "../core/api";
import { go, route } from "../core/route";
import { isCapturing, session, type Session } from "../core/session";
import { Store } from "../core/store";
import { output, settings } from "../capture/form";

export const dialog = new Store<"open" | "keys" | null>(null);
/** Why the last press of Record or Stop did nothing. */
export const refusal = new Store<Failure | null>(null);

export async function toggleRecording(): Promise<void> {
  refusal.set(null);
  try {
    if (isCapturing(session.value)) await post("stop");
    else await post("record", { settings: settings.value, ...output.value });
  } catch (error) {
    refusal.set(failureOf(error));
  }
}

export async function openRecording(path: string, baseline = false): Promise<void> {
  session.set(await post<Session>("open", { path, baseline }));
  if (!baseline && route.value.view === "capture") go("overview");
}

export async function chooseCore(index: number): Promise<void> {
  try {
    session.set(await post<Session>("core", { "core-index": String(index) }));
  } catch (error) {
    refusal.set(failureOf(error));
  }
}
