// The HTML report in Chromium, and the profiles in speedscope.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { ROOT, count, firmware, folder, open, part, query, run, shows } from "./harness.js";

const TEMPLATE = "Fir<float, 8>::step(float)";
const MARKUP = `</td></style><img src=x onerror="document.title='run'">&amp;`;
const RECORDING = "<i>run.swodb";

/** 300 samples in a template and 100 in a function named in markup; a handler, text and loss. */
before(() => {
  const elf = join(folder, "<b>.elf");
  execFileSync("arm-none-eabi-objcopy", [
    "--redefine-sym=fir_filter=_ZN3FirIfLi8EE4stepEf",
    `--redefine-sym=SysTick_Handler=${MARKUP}`,
    firmware("motor"),
    elf,
  ]);
  const symbols = execFileSync("arm-none-eabi-nm", [firmware("motor")], { encoding: "utf8" });
  const sample = (name) => {
    const address = symbols.match(`(\\w+) \\w ${name}\n`)[1];
    return `17${Buffer.from(address, "hex").reverse().toString("hex")}c07f`;
  };
  const lap = `${sample("fir_filter").repeat(3)}0e0f1010${sample("SysTick_Handler")}0e0f200e003010`;
  const line = Buffer.from(`${MARKUP}\n`).toString("hex").replace(/../g, "01$&");
  const hex = `${lap.repeat(50)}${line}1070c0ff1f${lap.repeat(50)}`;
  writeFileSync(join(folder, "run.bin"), Buffer.from(hex, "hex"));
  run("import", "run.bin", "-o", RECORDING, "--elf", elf, "--clock", "1M");
});

function exported(format) {
  run("export", "--recording", RECORDING, "--format", format, "-o", `run.${format}`);
  return join(folder, `run.${format}`);
}

const cellsOf = (scope) =>
  scope
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

test("the report needs nothing else, has query's totals and its gaps, and keeps names as text", async () => {
  const path = exported("html");
  const page = await open(pathToFileURL(path).href);
  const profile = await cellsOf(part(page, "Profile"));
  assert.deepEqual(
    profile.map(([name, share, samples]) => [name, share.slice(0, 4), samples]),
    [
      [TEMPLATE, "75.0", "300"],
      [MARKUP, "25.0", "100"],
    ],
  );
  const systick = query("exceptions", RECORDING).exceptions.find((row) => row.number === 15);
  const [[name, handler, , entries, own], ...others] = await cellsOf(part(page, "Exceptions"));
  assert.deepEqual([name, handler, entries, others], ["SysTick", MARKUP, "100", []]);
  assert.equal(own.split(" ").find(Number.parseInt), count(systick.self_cycles.value));
  assert.equal((await cellsOf(part(page, "Console")))[0].at(-1), MARKUP);
  await shows(page.locator("header"), RECORDING, "<b>.elf", "1 overflow");

  // The gap is 4,096 of the cycles, in the middle of a strip 400 wide.
  const gap = await page.locator("svg.gap path").evaluate((mark) => {
    const { x, width } = mark.getBBox();
    return { middle: x + width / 2, width };
  });
  assert.ok(Math.abs(gap.middle - 200) < 2);
  assert.ok(Math.abs(gap.width - (400 * 4096) / query("overview", RECORDING).cycles) < 2);

  assert.equal(await page.title(), `${RECORDING} · swoscope`);
  assert.equal(await page.locator("script, img, link, [src], [href]").count(), 0);
  assert.ok(!readFileSync(path, "utf8").includes(folder), "it names a folder");
});

/** Opens an export in speedscope, and waits for these rows of its table of totals. */
async function speedscopeShows(format, ...rows) {
  const app = join(ROOT, "web/node_modules/speedscope/dist/release/index.html");
  const page = await open(pathToFileURL(app).href, { viewport: { width: 900, height: 240 } });
  await page.locator("input[type=file]").setInputFiles(exported(format));
  await page.locator("canvas").nth(1).waitFor({ state: "attached" });
  await page.getByText("Sandwich").click();
  await shows(page.locator("body"), ...rows);
  await page.close();
}

for (const format of ["speedscope", "folded"]) {
  test(`speedscope opens the ${format} export`, () =>
    speedscopeShows(
      format,
      `300 (75%) 300 (75%) ${TEMPLATE}`,
      `100 (25%) 100 (25%) ${format === "folded" ? MARKUP.replace(";", ":") : MARKUP}`,
      "100 (25%) 0 (<0.01%) [exception SysTick]",
    ));
}

test("speedscope finds the gap in the perfetto export", () =>
  speedscopeShows("perfetto", "Gaps (pid 1), Packets lost", "4.10ms (100%) overflow"));
