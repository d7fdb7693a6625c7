// The Compare view.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { button, eventually, folder, open, part, rowsOf, run, serve, shows } from "./harness.js";

/** 2,560,000 cycles, with so many CPI wraps, 1,500 of LSU, 100 of EXC and 200 of FOLD. */
function record(name, cpi) {
  const wraps = { "01": cpi, "08": 1500, "02": 100, 10: 200, 20: 2500 };
  const hex = Object.entries(wraps).map(([bit, count]) => `05${bit}`.repeat(count));
  writeFileSync(join(folder, "wraps.bin"), Buffer.from(hex.join(""), "hex"));
  const settings = ["--counters", "cpi,exc,sleep,lsu,fold,cyc", "--cycle-interval", "1024"];
  run("import", "wraps.bin", "-o", name, "--timestamps", "off", "--clock", "16M", ...settings);
}

test("Compare takes a baseline, and says what changed and why", async () => {
  record("flash.swodb", 2000);
  record("ram.swodb", 500);
  const page = await open(`${(await serve(["view", "ram.swodb"])).url}#/compare`);
  await page.getByPlaceholder("Path of a .swodb file").fill("flash.swodb");
  await button(page, "Compare").click();
  await shows(part(page, "IPC"), "0.660 → 0.810", "+22.7 % better");
  await shows(page.locator("main"), "CPI stalls went from 20.0 % to 5.0 % of the cycles");
  const names = async () => (await rowsOf(page, "Figures")).map((row) => row.Figure);
  await eventually(async () =>
    assert.deepEqual(await names(), ["ipc", "ipc_awake", "breakdown.cpi"]),
  );

  await button(page, "All").click();
  await eventually(async () => assert.ok((await names()).includes("cpu_load")));
  const link = await page.getByRole("link", { name: "CSV" }).evaluate((anchor) => anchor.href);
  assert.equal(await (await fetch(link)).text(), run("diff", "flash.swodb", "ram.swodb", "--csv"));

  await button(page, "Change the baseline").click();
  await shows(page.locator("main"), "Compare with an earlier recording");
});

test("A fault leads the overview and the comparison", async () => {
  record("good.swodb", 500);
  // HardFault is entered at cycle 40,000.
  writeFileSync(join(folder, "crash.bin"), Buffer.from("0e0310c0bfb802", "hex"));
  run("import", "crash.bin", "--format", "raw", "-o", "crash.swodb", "--clock", "4M");
  const { url } = await serve(["view", "crash.swodb"]);
  const page = await open(`${url}#/overview`);
  await shows(page.getByRole("alert"), "The firmware failed. HardFault at 10 ms");
  await page.goto(`${url}#/compare`);
  await page.getByPlaceholder("Path of a .swodb file").fill("good.swodb");
  await button(page, "Compare").click();
  await shows(page.getByRole("alert"), "The later firmware failed. HardFault at 10 ms");
});
