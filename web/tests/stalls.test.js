// Stalls in the Profiler, and what the page offers for a slow pin.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
  button,
  eventually,
  firmware,
  folder,
  open,
  part,
  percent,
  query,
  ROOT,
  rowsOf,
  run,
  serve,
  shows,
  visit,
} from "./harness.js";

// All five counters, exceptions and a sample every 1024 cycles.
const SETUP = `E000EDFC=0x1000000 E00400F0=2 E0040010=0 E0040304=0x100 E0000E80=0x1000B
  E0001000=0x3F1201`;
const elf = firmware("motor");
const writes = SETUP.split(/\s+/).map((write) => `--write=0x${write}`);
const board = [elf, "--cycles", "8M", "--swo-out", "pin.bin", ...writes];
execFileSync(join(ROOT, "build/swoscope-board"), board, { cwd: folder });
const sources = ["--counters=all", "--exceptions", "--pc-interval=1024"];
run("import", "pin.bin", "-o", "run.swodb", "--elf", elf, "--clock=4M", ...sources);

test("the Profiler shows the stalls that the command does", async () => {
  const { stalls } = query("profile", "run.swodb", "--stalls");
  const page = await open((await serve(["view", "run.swodb"])).url);
  await visit(page, "Profiler");
  await button(page, "Stalls").click();
  for (const [kind, title] of [
    ["function", "Function"],
    ["exception", "Interrupt"],
  ]) {
    const wanted = stalls.filter((row) => row.kind === kind);
    await button(page.getByRole("group", { name: "Group by" }), title).click();
    await eventually(async () => {
      const rows = await rowsOf(page, "Stalls");
      assert.deepEqual(
        rows.map((row) => [row[title], row["95 % interval"] === "too sparse to tell"]),
        wanted.map((row) => [row.name, row.ipc.value == null]),
      );
      const told = wanted.findIndex((row) => row.ipc.value != null);
      assert.equal(rows[told].IPC, wanted[told].ipc.value.toFixed(3));
      assert.equal(rows[told]["CPI stalls"].split(" (")[0], percent(wanted[told].cpi_share.value));
    });
  }
});

test("a lossy recording shows its clean stretches", async () => {
  // A sleep wrap every 1,024 cycles, on both sides of an overflow.
  const stretch = "0504c0ff07".repeat(1000);
  writeFileSync(join(folder, "lossy.bin"), Buffer.from(`${stretch}70d062${stretch}`, "hex"));
  run("import", "lossy.bin", "-o", "lossy.swodb", "--counters=sleep");
  const page = await open((await serve(["view", "lossy.swodb"])).url);
  await visit(page, "Event Counters");
  await shows(part(page, "CPU load in clean stretches"), "75.0 %");
  await shows(part(page, "Clean stretches"), "2 99.9 % of the time");
});

test("the capture panel lets the counters take turns, and varies the interval", async () => {
  const empty = await open((await serve(["view"])).url);
  const field = (label) => empty.getByLabel(label, { exact: true });
  const command = part(empty, "Command line").locator("pre");
  await field("Probe").selectOption("stlink");
  await field("Core clock").fill("48MHz");
  await field("Multiplex, to fit a slow pin").check();
  await shows(command, "--counters all", "--multiplex");
  await shows(empty.locator("main"), "The counters take turns", "The sleep counter would overflow");
  await empty.getByLabel("Vary the interval").check();
  await shows(command, /--vary-interval(?! yes)/);
  await shows(field("Profile line"), "varied");
});
