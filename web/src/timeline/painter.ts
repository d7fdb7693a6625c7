/** Draws on one row's canvas, in cycles across and CSS pixels down. Colours are tokens. */
import type { Range } from "../core/route";
import { theme, token } from "../core/theme";
import type { Stack } from "./shares";

const colours = new Map<string, string>();

function colourOf(name: string): string {
  const key = `${theme.value} ${name}`;
  const value = colours.get(key) ?? token(name);
  colours.set(key, value);
  return value;
}

/** Dark text on a light or bright colour, and white on a deep one. */
function textOn(colour: string): string {
  const [red = 0, green = 0, blue = 0] = [1, 3, 5].map(
    (at) => (parseInt(colourOf(colour).slice(at, at + 2), 16) / 255) ** 2.2,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.24 ? "#0d1526" : "#ffffff";
}

const LABEL_PADDING = 4;
const HATCH_PIXELS = 6;

export class Painter {
  readonly cyclesPerPixel: number;

  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly view: Range,
    readonly width: number,
    readonly height: number,
  ) {
    this.cyclesPerPixel = (view.to - view.from) / width;
    context.font = `500 11px ${colourOf("font")}`;
    context.textBaseline = "middle";
  }

  /** On a device pixel, and never far off the canvas. */
  x(cycle: number): number {
    const x = Math.min(
      Math.max((cycle - this.view.from) / this.cyclesPerPixel, -9),
      this.width + 9,
    );
    return Math.round(x * devicePixelRatio) / devicePixelRatio;
  }

  ink(colour: string, opacity = 1): this {
    this.context.fillStyle = this.context.strokeStyle = colourOf(colour);
    this.context.globalAlpha = opacity;
    return this;
  }

  /** At least `least` pixels wide. */
  box({ from, to }: Range, top = 0, height = this.height, least = 1): void {
    const left = this.x(from);
    this.context.fillRect(left, top, Math.max(this.x(to) - left, least), height);
  }

  /** A box with its name in it, where that fits. */
  slice(range: Range, top: number, height: number, colour: string, name: string): void {
    const left = this.x(range.from);
    const width = this.x(range.to) - left;
    this.ink(colour).context.beginPath();
    if (width < 5) return this.box(range, top, height);
    this.context.roundRect(left, top, width - 0.5, height, 2);
    this.context.fill();
    this.context.fillStyle = textOn(colour);
    this.label(name, range, top + height / 2);
  }

  /** As much of `text` as fits in the visible part of `range`. */
  label(text: string, range: Range, middle: number): void {
    const left = Math.max(this.x(range.from), 0) + LABEL_PADDING;
    const room = Math.min(this.x(range.to), this.width) - LABEL_PADDING - left;
    if (room < 18 || !text) return;
    const whole = this.context.measureText(text).width;
    const kept = Math.floor((text.length * room) / whole) - 2;
    if (whole > room && kept < 2) return;
    this.context.fillText(
      whole <= room ? text : `${text.slice(0, kept)}…`,
      left,
      middle + 0.5,
      room,
    );
  }

  /** Marks a stretch of which nothing is known. */
  hatch(range: Range, colour: string, opacity: number): void {
    const [left, right] = [this.x(range.from), this.x(range.to)];
    this.ink(colour, opacity * 0.4).box(range, 0, this.height, 0);
    if (right - left < HATCH_PIXELS) return;
    const { context, height } = this.ink(colour, opacity);
    context.save();
    context.beginPath();
    context.rect(left, 0, right - left, height);
    context.clip();
    context.beginPath();
    for (let x = left - (left % HATCH_PIXELS) - 10 * HATCH_PIXELS; x < right; x += HATCH_PIXELS) {
      context.moveTo(x, height);
      context.lineTo(x + height, 0);
    }
    context.lineWidth = 1;
    context.stroke();
    context.restore();
  }

  /** A layer that is unknown leaves its room empty. */
  stack({ bins, layers }: Stack, top: number, height: number): void {
    const tops = bins.map((_, i) =>
      layers.some(({ shares }) => isNaN(shares[i] ?? NaN))
        ? 1 - layers.reduce((sum, { shares }) => sum + (shares[i] || 0), 0)
        : 0,
    );
    const y = (share: number) => Math.round(top + height * (1 - share));
    for (const { colour, shares } of layers) {
      this.ink(colour, colour === "sleep" ? 0.55 : 1);
      bins.forEach((bin, i) => {
        const below = tops[i] ?? 0;
        const above = (tops[i] = below + (shares[i] || 0));
        this.box(bin, y(above), y(below) - y(above), 0);
      });
    }
  }
}
