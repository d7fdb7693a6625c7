/** Light or dark: the system's, until the user chooses. The colours are in styles/tokens.css. */
import { preference } from "./saved";
import { Store } from "./store";

export type Theme = "light" | "dark";

const system = matchMedia("(prefers-color-scheme: dark)");
const chosen = preference("theme");

function current(): Theme {
  const dark = chosen.value ? chosen.value === "dark" : system.matches;
  return (document.documentElement.dataset.theme = dark ? "dark" : "light");
}

/** Whatever draws on a canvas draws again when this changes. */
export const theme = new Store(current());
system.addEventListener("change", () => theme.set(current()));

export function toggleTheme(): void {
  chosen.set(theme.value === "dark" ? "light" : "dark");
  theme.set(current());
}

/** A token's value, for a canvas: token("accent"). */
export const token = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The name of the nth token of the palette for things that only need telling apart. */
export const seriesToken = (n: number): string => `series-${n % 8}`;
