/** Settings as a command line, and back. */
import type { Settings } from "../core/session";

const SWITCHES = [
  "exceptions",
  "tasks",
  "reset",
  "flash",
  "multiplex",
  "counter-windows",
  "vary-interval",
  "force",
];

const quoted = (word: string) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function flag(name: string, value: string): string {
  if (!SWITCHES.includes(name)) return `--${name} ${quoted(value)}`;
  return value === "yes" ? `--${name}` : `--${name}=${quoted(value)}`;
}

/** Each flag with its value. */
export const flagsOf = (settings: Settings): string[] =>
  Object.entries(settings).flatMap(([name, values]) =>
    [values ?? []]
      .flat()
      .filter(Boolean)
      .map((value) => flag(name, value)),
  );

export const recordCommand = (settings: Settings, output: string): string[] => [
  "swoscope record",
  ...flagsOf(settings),
  `-o ${quoted(output || "run.swodb")}`,
];

/** Reads a planner's proposal, such as "--pc-interval 8192 --exceptions=no". */
export function parseFlags(flags: string): Settings {
  const found = [...flags.matchAll(/--([\w-]+)(?:[= ](?!--)(\S+))?/g)];
  return Object.fromEntries(found.map(([, name = "", value = "yes"]) => [name, value]));
}
