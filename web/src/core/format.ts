/** Numbers as the terminal prints them, whatever the locale. */

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const significant = (number: number, digits: number) => String(+number.toPrecision(digits));

export const count = (number: number): string => grouped.format(number + 0);
export const ratio = (number: number): string => number.toFixed(3);

export function share(fraction: number): string {
  const small = fraction !== 0 && Math.abs(fraction) < 0.001;
  return `${(fraction * 100).toFixed(small ? 2 : 1)} %`;
}

function scaled(number: number, units: [number, string][], digits: number): string {
  const rounded = Math.abs(+number.toPrecision(digits));
  const [size, name] = units.find(([least]) => rounded >= least) ?? units.at(-1) ?? [1, ""];
  return `${significant(number / size, digits)} ${name}`.trimEnd();
}

const prefixed = (unit: string): [number, string][] => [
  [1e9, `G${unit}`],
  [1e6, `M${unit}`],
  [1e3, `k${unit}`],
  [1, unit],
];
const TIME_UNITS: [number, string][] = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];

export const seconds = (time: number, digits = 4): string =>
  time === 0 ? "0 s" : scaled(time, TIME_UNITS, digits);
export const rate = (hertz: number): string => scaled(hertz, prefixed("Hz"), 6);
export const bytes = (size: number): string => scaled(size, prefixed("B"), 3);
/** "12.3 M", for an axis. */
export const compact = (number: number): string => scaled(number, prefixed(""), 4);

export const hex = (number: number, digits = 8): string =>
  `0x${number.toString(16).padStart(digits, "0")}`;

export const plural = (number: number, noun: string): string =>
  `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const baseName = (path: string): string => path.replace(/^.*[/\\]/, "");

/** Makes a clause a sentence. What is one already stays as it is: it may open with a name. */
export const sentence = (text: string): string =>
  text.endsWith(".")
    ? text
    : text.replace(/^(?!swoscope)[a-z](?=[a-z]*,? )/, (first) => first.toUpperCase()) +
      (/[?!]$/.test(text) ? "" : ".");

/** Spells out control characters and direction overrides, which could disguise a text. */
export const printable = (text: string): string =>
  text.replace(/[\0-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0);
    return code > 0xff ? `\\u${code.toString(16)}` : `\\x${code.toString(16).padStart(2, "0")}`;
  });

/** The colour of a pin load: green up to 50 %, amber up to 80 %, red above. */
export const loadTone = (load: number): "green" | "amber" | "red" =>
  load <= 0.5 ? "green" : load <= 0.8 ? "amber" : "red";

/** A name from JSON as a label: "pc_samples" gives "PC samples". */
export const label = (name: string): string =>
  name
    .replaceAll("_", " ")
    .replace(/\b(pc|cpi|cpu|cpuid|exc|lsu|ipc|itm|swo|pmu|dwt)\b|^./g, (part) =>
      part.toUpperCase(),
    );

/** A value of the firmware's: whole numbers in full, others to seven digits. */
export const real = (number: number): string =>
  Number.isInteger(number) ? String(number) : significant(number, 7);
