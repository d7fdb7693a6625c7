// Runs the built programs, and opens their page in Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { launch } from "./browser.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SWOSCOPE = join(ROOT, "build/swoscope");
export const firmware = (name) => join(ROOT, `build/firmware/${name}.elf`);

/** The programs' current folder. It is removed after the tests. */
export const folder = mkdtempSync(join(tmpdir(), "swoscope-web-"));

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
const servers = [];
const faults = [];
let browser;

after(async () => {
  await (await browser)?.close();
  await Promise.all(servers.map((server) => server.stop()));
  rmSync(folder, { recursive: true, force: true });
  assert.deepEqual(faults, [], "the page logged errors");
});

export const run = (...args) =>
  execFileSync(SWOSCOPE, args, {
    cwd: folder,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
    timeout: 2 * PATIENCE_MS,
  });
export const runJson = (...args) => JSON.parse(run(...args, "--json"));
export const query = (view, recording, ...args) =>
  runJson("query", view, "--recording", recording, ...args);

/** Runs firmware on the board alone with these trace registers, and imports what its pin sent. */
export function recordOnBoard(name, elf, cycles, registers, ...settings) {
  const itm = "E000EDFC=0x1000000 E00400F0=2 E0040010=0 E0040304=0x100 E0000E80=0x1000B";
  const writes = `${itm} ${registers}`.split(" ").map((write) => `--write=0x${write}`);
  const board = [
    firmware(elf),
    "--cycles",
    cycles,
    "--fifo=64",
    "--swo-out",
    `${name}.bin`,
    ...writes,
  ];
  execFileSync(join(ROOT, "build/swoscope-board"), board, { cwd: folder });
  run("import", `${name}.bin`, "-o", name, "--elf", firmware(elf), "--clock=4M", ...settings);
}

/** Imports a stream that is spelled in hex. */
export function recordHex(name, hex, ...settings) {
  writeFileSync(join(folder, `${name}.bin`), Buffer.from(hex, "hex"));
  run("import", `${name}.bin`, "-o", name, "--format=raw", ...settings);
}

/** Starts `view` or `demo`. Returns its `url`, its `pid`, and `stop`, which gives the exit status. */
export async function serve(args, options = {}) {
  const child = spawn(SWOSCOPE, [...args, "--port", "0", "--no-open"], { cwd: folder, ...options });
  const exited = once(child, "exit").then(([status]) => status);
  const server = { pid: child.pid, stop: () => (child.kill("SIGINT"), exited) };
  servers.push(server);
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  for await (const url of createInterface(child.stdout)) return { ...server, url };
  throw new Error(`swoscope exited with ${await exited}: ${log}`);
}

/**
 * A page 1280 pixels wide; with `sharing`, another tab beside that page. An exception, or a request
 * that leaves the server, fails the tests.
 */
export async function open(url, { sharing, ...options } = {}) {
  browser ??= launch();
  const permissions = ["clipboard-read", "clipboard-write"];
  const context =
    sharing?.context() ??
    (await (
      await browser
    ).newContext({ viewport: { width: 1280, height: 800 }, permissions, ...options }));
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on(
    "request",
    (request) =>
      new URL(request.url()).origin === new URL(url).origin || faults.push(request.url()),
  );
  await page.goto(url);
  return page;
}

/** Retries `check` until it stops throwing. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}

/** Waits until an element's text holds each of `wanted`: strings or patterns. */
export const shows = (locator, ...wanted) =>
  eventually(async () => {
    const text = (await locator.innerText()).replace(/\s+/g, " ");
    for (const part of wanted)
      assert.ok(part.test?.(text) ?? text.includes(part), `"${part}" is not in "${text}"`);
  });

export const visit = (page, title) =>
  page.getByRole("navigation").getByRole("link", { name: title, exact: true }).click();
/** A tile, card or group, by its title. */
export const part = (page, title) => page.locator(`section[aria-label="${title}"]`);
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/** The rows that a grid has drawn, each as an object by column title. */
export const rowsOf = (page, label) =>
  page.locator(`[role=grid][aria-label="${label}"]`).evaluate((grid) => {
    const texts = (row) => [...row.children].map((cell) => cell.textContent.replace(/[↑↓]$/, ""));
    const [titles, ...rows] = [...grid.querySelectorAll("[role=row]")].map(texts);
    return rows.map((row) => Object.fromEntries(row.map((text, i) => [titles[i], text])));
  });

/** Waits until a grid's first rows have the cells of `wanted`, which need not name every column. */
export const showsRows = (page, label, wanted) =>
  eventually(async () => {
    assert.ok(wanted.length > 0, `${label} is to be compared with nothing`);
    const rows = await rowsOf(page, label);
    const cut = (cells, i) => Object.keys(cells).map((title) => [title, rows[i]?.[title]?.trim()]);
    assert.deepEqual(wanted.map(cut).map(Object.fromEntries), wanted);
  });

/** A card's facts, by label. */
export const factsOf = (page, title) =>
  part(page, title).evaluate((card) =>
    Object.fromEntries(
      [...card.querySelectorAll("dt")].map((term) => [
        term.textContent,
        term.nextSibling.textContent,
      ]),
    ),
  );

/** Opens another recording, as a user would. */
export async function openRecording(page, path) {
  await button(page, "Open").click();
  await page.getByRole("combobox", { name: "Recording" }).fill(path);
  await page.keyboard.press("Enter");
  await shows(page.locator(".file-name"), basename(path));
}

export const count = (number) => Math.round(number).toLocaleString("en-US");
export const percent = (share) => `${(100 * share).toFixed(1)} %`;
