// The Timeline view, the cycle chart and the watch plots.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { button, eventually, firmware, folder, open, part, percent, query } from "./harness.js";
import { ROOT, run, serve, shows, visit } from "./harness.js";

/** A local timestamp, which counts one cycle short. */
function after(cycles) {
  const bytes = [0xc0];
  let rest = cycles - 1;
  for (; rest > 0x7f; rest >>= 7) bytes.push(0x80 | (rest & 0x7f));
  return [...bytes, rest];
}
const enter = (number) => [0x0e, number, 0x10];
const leave = (number, to) => [0x0e, number, 0x20, 0x0e, to, 0x30];
const write = (value) => [0x8d, value];
const print = (text) => [...Buffer.from(text)].flatMap((byte) => [0x01, byte]);
const SLEEP_WRAP = [0x05, 0x04];
const OVERFLOW = [0x70];

/** 10,000 cycles: SysTick from 1,000 to 3,000, IRQ4 inside it from 1,500 to 2,000, a write of `n`
 * at 4,000, then 20 wraps of sleep. */
const period = (n) => [
  ...[enter(15), after(1000), enter(20), after(500), leave(20, 15), after(500)],
  ...[leave(15, 0), after(1000), write(n), n === 50 ? print("<b>half</b>\n") : [], after(1000)],
  ...Array(20).fill([...SLEEP_WRAP, ...after(300)]),
];
const periods = (first, count) => Array.from({ length: count }, (_, n) => period(first + n));

async function view(name, content, ...flags) {
  writeFileSync(join(folder, name), content);
  run("import", name, "-o", `${name}.swodb`, ...flags);
  const { url } = await serve(["view", `${name}.swodb`]);
  return open(`${url}#/timeline`);
}

/** One second at 1 MHz. */
let steady;
async function steadyAt(search = "") {
  steady ??= view("steady", Buffer.from(periods(0, 100).flat(2)), "--clock", "1M");
  const page = await steady;
  await page.evaluate((hash) => (location.hash = hash), `#/timeline${search}`);
  return page;
}

const lane = (page, name) => page.getByRole("listitem", { name, exact: true });
const ruler = (page) => page.locator(".ruler");
const tip = (page) => page.getByRole("tooltip");

/** The point of a lane that is `share` of the way across. */
async function pointOf(page, name, share) {
  const { x, y, width, height } = await lane(page, name).locator("canvas").boundingBox();
  return [Math.round(x + share * width), y + height / 2];
}
const hover = async (page, name, share) => page.mouse.move(...(await pointOf(page, name, share)));

async function drag(page, from, to) {
  await hover(page, "SysTick", from);
  await page.mouse.down();
  await hover(page, "SysTick", to);
  await page.mouse.up();
}

/** Waits until the URL's numbers pass `check`, and returns them. */
const inUrl = (page, check) =>
  eventually(() => {
    const pairs = [...new URLSearchParams(page.url().split("#")[1].split("?")[1])];
    const numbers = Object.fromEntries(pairs.map(([name, text]) => [name, Number(text)]));
    assert.ok(check(numbers), page.url());
    return numbers;
  });
const near = (value, wanted, slack) => Math.abs(value - wanted) <= slack;

/** Of the pixels of a canvas between two shares of the way across, the share in a theme's colour. */
const inked = (canvas, colour, from, to) =>
  canvas.evaluate(
    (element, [name, left, right]) => {
      const hex = getComputedStyle(element).getPropertyValue(`--${name}`).trim();
      const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      const { width, height } = element;
      const context = element.getContext("2d");
      const { data } = context.getImageData(left * width, 0, (right - left) * width, height);
      let found = 0;
      for (let at = 0; at < data.length; at += 4)
        found += data[at + 3] > 0 && wanted.every((part, k) => Math.abs(data[at + k] - part) < 20);
      return (4 * found) / data.length;
    },
    [colour, from, to],
  );
const laneInk = (page, name, ...where) => inked(lane(page, name).locator("canvas"), ...where);

test("each source has a lane, with its figure for what is on screen", async () => {
  const page = await steadyAt();
  await shows(lane(page, "SysTick"), "20.0 %");
  await shows(lane(page, "IRQ4"), "5.0 %");
  await shows(lane(page, "Depth 2"), "5.0 %");
  await shows(lane(page, "CPU load"), percent(1 - (20 * 256) / 10_000));
  await shows(lane(page, "comparator 0"), "0 to 99");
  await shows(lane(page, "Port 0"), "12 B");
  await shows(ruler(page), "On screen 1 s", "200 ms", "800 ms");
  assert.equal(await lane(page, "Losses").count(), 0);

  await button(page, "Exceptions").click();
  await lane(page, "SysTick").waitFor({ state: "detached" });
  await button(page, "Exceptions").click();
});

test("events are drawn where they happened, and the pointer names them", async () => {
  const page = await steadyAt("?start=500000&end=510000");
  await shows(ruler(page), "On screen 10 ms", "502 ms");
  await eventually(async () => {
    assert.ok((await laneInk(page, "IRQ4", "series-3", 0.152, 0.198)) > 0.5);
    assert.equal(await laneInk(page, "IRQ4", "series-3", 0, 0.148), 0);
    assert.equal(await laneInk(page, "IRQ4", "series-3", 0.202, 1), 0);
  });
  await hover(page, "SysTick", 0.25);
  await shows(tip(page), "SysTick", "Start 0.501000 s", "2 ms · 2,000 cycles", "Depth 1");
  await shows(page.locator(".readout"), /^0\.502[45]\d s/);
  await hover(page, "Depth 2", 0.17);
  await shows(tip(page), "IRQ4", "500 cycles");
  await hover(page, "comparator 0", 0.4);
  await shows(tip(page), "Value 50", "0.504000 s");
  await hover(page, "comparator 0", 0.2);
  await shows(tip(page), "Last value 49");
  await hover(page, "Port 0", 0.42);
  await shows(tip(page), "<b>half</b>");
});

test("the wheel zooms about the pointer, a drag measures, and with Shift pans", async () => {
  const page = await steadyAt("?start=200000&end=600000");
  await shows(ruler(page), "On screen 400 ms");
  const pixel = 400_000 / 800;
  await hover(page, "SysTick", 0.25);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -240);
  await page.keyboard.up("Control");
  await inUrl(page, ({ start, end }) => near(start, 250_000, pixel) && near(end, 450_000, pixel));
  await shows(ruler(page), "On screen 200 ms");

  await page.keyboard.down("Shift");
  await drag(page, 0.75, 0.25);
  await page.keyboard.up("Shift");
  await inUrl(page, ({ start, from }) => near(start, 350_000, 2 * pixel) && from == null);

  await drag(page, 0.25, 0.5);
  await inUrl(page, ({ from, to }) => near(from, 4e5, 2 * pixel) && near(to - from, 5e4, pixel));
  await shows(page.locator(".measure"), /^(49\.[5-9]\d*|50(\.[0-4]\d*)?) ms/);
  await button(page, "All").click();
  await shows(ruler(page), "On screen 1 s");
  await page.locator(".strip .on-screen").waitFor({ state: "detached" });
});

test("the keys zoom, pan, fit a marked event and select", async () => {
  const page = await steadyAt("?start=500000&end=510000");
  await shows(ruler(page), "On screen 10 ms");
  await page.mouse.click(...(await pointOf(page, "SysTick", 0.25)));
  await inUrl(page, ({ at, span }) => at === 501_000 && span === 2000);
  await page.mouse.move(0, 0);
  await page.keyboard.press("f");
  let was = await inUrl(page, ({ start, end }) => start === 500_800 && end === 503_200);

  const length = ({ start, end }) => end - start;
  const moves = {
    w: (now) => length(now) < length(was) && now.start < 502_000 && now.end > 502_000,
    s: (now) => length(now) > length(was),
    d: (now) => now.start > was.start && near(length(now), length(was), 1),
    ArrowLeft: (now) => now.start < was.start && near(length(now), length(was), 1),
  };
  for (const [key, check] of Object.entries(moves)) {
    await page.keyboard.press(key);
    // A key acts for as long as it is down; M then tells when it has stopped.
    await page.keyboard.press("m");
    was = await inUrl(
      page,
      (now) => check(now) && near(now.from, now.start, 1) && near(now.to, now.end, 1),
    );
  }
  await page.keyboard.press("Home");
  await shows(ruler(page), "On screen 1 s");
});

/** A logic analyser's CSV of the pin, with each part at its own rate. */
function logicCapture(parts) {
  const rows = ["Time [s],SWO", "0,1"];
  let [time, level] = [0, 1];
  for (const [baud, bytes] of parts) {
    time += 1e-3;
    for (const byte of bytes)
      for (let n = 0; n < 10; n++, time += 1 / baud) {
        const bit = ((0x200 | (byte << 1)) >> n) & 1;
        if (bit !== level) rows.push(`${time.toFixed(9)},${(level = bit)}`);
      }
  }
  return `${rows.join("\n")}\n${(time + 1e-3).toFixed(9)},1\n`;
}

test("a loss and a break are drawn as such, and no value holds across them", async () => {
  // 100,000 cycles. From 20,000 to 40,000 is lost, and the rate changes at 70,000.
  const lost = [OVERFLOW, write(200), after(20_000), OVERFLOW];
  const slow = [periods(1, 2), lost, periods(3, 3)].flat(3);
  const capture = logicCapture([
    [250e3, slow],
    [2e6, periods(6, 3).flat(2)],
  ]);
  const page = await view("lossy", capture, "--clock", "1M");
  await shows(page.locator("main"), "2 overflows and 1 break");
  await shows(lane(page, "SysTick"), "≥ 16.0 %");
  await shows(lane(page, "CPU load"), "≤");
  await eventually(async () => {
    assert.ok((await laneInk(page, "SysTick", "amber", 0.21, 0.39)) > 0.9);
    assert.equal(await laneInk(page, "SysTick", "amber", 0.42, 0.68), 0);
    assert.ok((await laneInk(page, "SysTick", "red", 0.69, 0.71)) > 0);
    assert.equal(await laneInk(page, "SysTick", "red", 0.21, 0.68), 0);
  });
  await hover(page, "Losses", 0.3);
  await shows(tip(page), "Overflow", "20,000 cycles");
  await hover(page, "Breaks", 0.7);
  await shows(tip(page), /Rate.change/);
  await hover(page, "comparator 0", 0.17);
  await shows(tip(page), "Last value 2");
  await hover(page, "comparator 0", 0.3);
  await shows(tip(page), "Last value not known");

  // The write between the two losses has no line, so it needs a dot.
  await visit(page, "Data Trace");
  const plot = part(page, "comparator 0");
  await shows(plot, "1 to 200");
  const { width } = await plot.locator("canvas").boundingBox();
  const area = await plot
    .locator(".u-over")
    .evaluate((over) => [over.offsetLeft, over.offsetWidth]);
  const ink = (from, to) =>
    inked(
      plot.locator("canvas"),
      "series-0",
      ...[from, to].map((at) => (area[0] + at * area[1]) / width),
    );
  await eventually(async () => assert.ok((await ink(0.39, 0.41)) > 0));
  assert.equal(await ink(0.22, 0.38), 0);
  await page.close();
});

test("the cycle chart gives the shares under the pointer, and a click opens the timeline", async () => {
  const page = await steadyAt();
  await visit(page, "Event Counters");
  const chart = part(page, "Where the cycles went");
  await chart.locator(".u-over").hover();
  // A bin is 8,192 cycles, so it holds 14 to 20 of a period's wraps.
  await shows(chart, "8.192 ms from", /Sleep (44|47|50|53|56|59|63) %/);
  await chart.locator(".u-over").click();
  await inUrl(page, ({ at }) => near(at, 500_000, 2000));
  await lane(page, "SysTick").waitFor();
});

test("tasks share the axis, and an exception names the task that it pre-empted", async () => {
  const setup = ["E000EDFC=0x1000000", "E00400F0=2", "E0040010=1", "E0040304=0x100"];
  setup.push("E0000E80=0x1000B", "E0000E00=1", "E0001000=0x10000");
  const flags = ["--cycles", "1M", "--swo-out", "tasks.bin"];
  execFileSync(
    join(ROOT, "build/swoscope-board"),
    [firmware("tasks"), ...flags, ...setup.map((word) => `--write=0x${word}`)],
    { cwd: folder, stdio: "pipe" },
  );
  run("import", "tasks.bin", "-o", "tasks.swodb", "--elf", firmware("tasks"), "--clock", "4M");
  const [from, to] = [3 << 17, 5 << 17];
  const window = ["--from", `${from}cycles`, "--to", `${to}cycles`, "--events"];
  const slices = query("tasks", "tasks.swodb", ...window).events.filter(
    ({ kind, cycle, cycles }) => kind === "slice" && cycle > from && cycle + cycles < to,
  );
  const { url } = await serve(["view", "tasks.swodb"]);
  const page = await open(`${url}#/timeline?start=${from}&end=${to}`, { colorScheme: "dark" });
  const shareOf = (cycle) => (cycle - from) / (to - from);

  for (const name of ["control", "sensor", "display", "idle"]) {
    const { cycle, cycles } = slices.find((slice) => slice.name === name && slice.cycles > 2500);
    for (const row of ["Running", name]) {
      await hover(page, row, shareOf(cycle + cycles / 2));
      await shows(tip(page), name, `Start ${(cycle / 4e6).toFixed(6)} s`);
    }
  }
  const ticks = query("timeline", "tasks.swodb", ...window).lanes.find(
    ({ name }) => name === "SysTick",
  ).events.begin;
  const seen = new Set();
  for (const tick of ticks) {
    const task = slices.find(({ cycle, cycles }) => cycle <= tick && tick < cycle + cycles)?.name;
    if (!task || seen.has(task)) continue;
    seen.add(task);
    await hover(page, "SysTick", shareOf(tick));
    await shows(tip(page), "SysTick", `Pre-empted ${task}`);
  }
  assert.ok(seen.size > 1);
});
