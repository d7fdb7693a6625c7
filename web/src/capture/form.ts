/** What the capture panel holds. It outlives the panel, since Record works from every view. */
import { savedForRun } from "../core/saved";
import type { Destination, Session, Settings } from "../core/session";

export const settings = savedForRun<Settings>("settings", {});
export const output = savedForRun<Destination>("output", {
  output: "",
  duration: "",
  force: false,
});
export const filled = savedForRun("filled", false);

/** From the command line and the config file, unless the user's edits are here already. */
export function fillForm(state: Session): void {
  if (filled.value) return;
  settings.set(state.settings);
  output.set(state.output);
  filled.set(true);
}

/** Returns the function that unsubscribes. */
export function onFormChange(listener: () => void): () => void {
  const subscriptions = [settings.subscribe(listener), output.subscribe(listener)];
  return () => subscriptions.forEach((unsubscribe) => unsubscribe());
}

/** As it is sent: a bare name gets its suffix, and Replace counts only while it is on screen. */
export function destination(): Destination {
  const { duration, force } = output.value;
  const path = output.value.output.trim();
  return { output: path.replace(/(^|\/)[^./]+$/, "$&.swodb"), duration, force: force && !!path };
}

/** An empty value removes its setting. */
export function change(changes: Settings): void {
  const merged = Object.entries({ ...settings.value, ...changes });
  settings.set(Object.fromEntries(merged.filter(([, value]) => value?.length)));
}

export const text = (name: string): string => String(settings.value[name] ?? "");
export const isOn = (name: string): boolean => /^(yes|on|true|1)$/i.test(text(name));
export const list = (name: string): string[] => [settings.value[name] ?? []].flat();
