/** The codes by which firmware colours its text (ECMA-48, SGR). Every other sequence stays text. */

export interface Run {
  text: string;
  style: Record<string, string>;
}

/** The eight usual colours, in shades that can be read in either theme. */
const INKS = ["muted", "red", "green", "amber", "accent", "series-3", "series-5", "text"];

function paletteColour(index: number): string {
  if (index < 16) return `var(--${INKS[index % 8]})`;
  if (index >= 232) return rgb(Array<number>(3).fill(8 + 10 * (index - 232)));
  const steps = [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6);
  return rgb(steps.map((step) => step && 55 + 40 * step));
}

const rgb = (parts: number[]): string => `rgb(${parts.join(" ")})`;

/** Takes what follows a 38 or a 48. */
function takeColour(rest: number[]): string {
  const kind = rest.shift();
  if (kind === 5 && rest.length) return paletteColour(rest.splice(0, 1)[0] ?? 0);
  if (kind === 2 && rest.length >= 3) return rgb(rest.splice(0, 3));
  rest.length = 0;
  return "";
}

const TRAITS: Record<number, Run["style"] | undefined> = {
  1: { fontWeight: "700" },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  22: { fontWeight: "" },
  23: { fontStyle: "" },
  24: { textDecoration: "" },
};

function apply(before: Run["style"], parameters: string): Run["style"] {
  let style = before;
  const rest = parameters.split(";").map((part) => Math.min(Number(part), 255));
  for (let code = rest.shift(); code !== undefined; code = rest.shift()) {
    style = code ? { ...style, ...TRAITS[code] } : {};
    const [tens, unit] = [Math.floor(code / 10), code % 10];
    const bright = (tens === 9 || tens === 10) && unit < 8;
    if (tens !== 3 && tens !== 4 && !bright) continue;
    const colour = unit === 9 ? "" : unit === 8 ? takeColour(rest) : paletteColour(unit);
    // A background is only a tint, so that no text can hide on it.
    if (tens % 3) style.background = colour && `color-mix(in srgb, ${colour} 25%, transparent)`;
    else style.color = colour;
  }
  return style;
}

/** `opening` holds the parameters that are in force as the text begins. */
export function colouredRuns(text: string, opening: string | null): Run[] {
  let style = apply({}, opening ?? "");
  return text.split(/\x1b\[([0-9;]*)m/).flatMap((part, i) => {
    if (i % 2) style = apply(style, part);
    return i % 2 || !part ? [] : [{ text: part, style }];
  });
}
