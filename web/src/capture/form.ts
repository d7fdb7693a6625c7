/** What the capture panel holds. It outlives the panel, since Record works from every view. */
import type { Settings } from "../core/session";
import { Store } from "../core/store";

export const settings = new Store<Settings>({});
export const output = new Store({ output: "", duration: "", force: false });

/** An empty value removes its setting. */
export function change(changes: Settings): void {
  const merged = Object.entries({ ...settings.value, ...changes });
  settings.set(Object.fromEntries(merged.filter(([, value]) => value?.length)));
}

export const text = (name: string): string => String(settings.value[name] ?? "");
export const isOn = (name: string): boolean => /^(yes|on|true|1)$/i.test(text(name));
export const list = (name: string): string[] => [settings.value[name] ?? []].flat();
