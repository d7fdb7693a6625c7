// Live demos that go wrong: firmware that crashes, a wire that comes off, a core with no counters.
import assert from "node:assert/strict";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";

import {
  button,
  eventually,
  factsOf,
  firmware,
  folder,
  open,
  part,
  percent,
  query,
  recordHex,
  rowsOf,
  serve,
  shows,
  showsRows,
  visit,
} from "./harness.js";

const control = join(folder, "control");
const env = { ...process.env, SWOSCOPE_BOARD_FLAGS: `--control ${control}` };
const page = await open(`${(await serve(["demo", "--firmware=crash"], { env })).url}#/overview`);
const field = (label) => page.getByLabel(label, { exact: true });
const frame = (name) => page.locator(".flames").getByRole("button", { name, exact: true });
let path;

test("the crash, and then a cut wire, reach the Overview while it records", async () => {
  await shows(part(page, "Findings"), /^The firmware failed\. HardFault at .* in calibrate/);
  connect(control).end("unwire\n").resume();
  await shows(page.locator("main"), "check its wire");
  await button(page, "Stop").click();
  await button(page, "Record").waitFor();
  path = await page.locator(".file-name").getAttribute("title");
});

test("Faults says why, where and after what", async () => {
  await button(page, "Show the fault").click();
  // crash.c overruns a buffer with 0xCC bytes, and calibrate follows the pointer behind it.
  await shows(page.getByRole("alert"), "read of 0xCCCCCCCC");
  assert.match((await factsOf(page, "HardFault"))["Status bits"], /PRECISERR/);
  const callers = ["calibrate", "handle_frame", "poll_radio", "main"];
  await showsRows(
    page,
    "Backtrace",
    callers.map((Function) => ({ Function })),
  );
  const [{ before }] = query("faults", path).faults;
  await page.getByRole("grid", { name: "Last events before it" }).getByRole("row").nth(1).click();
  await page.waitForURL(new RegExp(`#/timeline\\?at=${before[0].cycle}$`));
});

test("Call Stacks zooms to a frame, shows its callers, and keeps both", async () => {
  await visit(page, "Call Stacks");
  await frame("memcpy").first().click();
  await page.waitForURL(/zoom=/);
  await page.reload();
  const { callers } = query("profile", path, "--callers", "memcpy");
  await showsRows(page, "Callers", [{ Caller: "shift_history" }]);
  assert.equal((await rowsOf(page, "Callers"))[0]["Of its time"], percent(callers[0].share.value));
  assert.equal(
    (await frame("memcpy").boundingBox()).width,
    (await frame("all").boundingBox()).width,
  );
  await button(page, "Zoom out").click();
  await field("Find a function").fill("memcpy");
  await shows(part(page, "Flame graph"), "of the time is under a match");
  await eventually(async () =>
    assert.match(await frame("main").getAttribute("class"), /unmatched/),
  );
});

test("Compare's flame graph has what grew in red, and what shrank in blue", async () => {
  // The baseline is in memcpy throughout.
  const { address } = query("profile", path).functions.find(({ name }) => name === "memcpy");
  const pc = Buffer.alloc(4);
  pc.writeUInt32LE(address);
  recordHex("before.swodb", `17${pc.toString("hex")}`.repeat(200), "--elf", firmware("crash"));
  await visit(page, "Compare");
  await field("Baseline").fill("before.swodb");
  await button(page, "Compare").click();
  const redness = (locator) =>
    locator.evaluate((element) => {
      const [red, , blue] = getComputedStyle(element).backgroundColor.match(/[\d.]+/g);
      return red - blue;
    });
  await shows(frame("Default_Handler"), /0\.0 % → [1-9]/);
  assert.ok((await redness(frame("Default_Handler"))) > 0);
  assert.ok((await redness(frame("memcpy").filter({ hasText: "100.0 % →" }))) < 0);
});

test("naming an M0+ part replaces the demo's core, and its counters are not missed", async () => {
  await visit(page, "Capture");
  await shows(field("Other settings"), "--core Cortex-M4");
  await field("Device").fill("STM32G071RB");
  await field("Call stacks").fill("");
  await button(page, "Leave out what cannot run").click();
  await field("ELF").fill(firmware("motor-m0plus"));
  await shows(field("Profile line"), "Polled");
  await field("Duration").fill("500ms");
  await button(page, "Record").click();
  await page.getByRole("heading", { name: "Overview" }).waitFor();
  await button(page, "Record").waitFor();
  await visit(page, "Event Counters");
  await shows(part(page, "CPI"), "This core has no event counters");
  assert.doesNotMatch(await page.locator("main").innerText(), /record with/);

  // Loss is hatched in amber, and nothing else in the chart has more red than blue.
  await shows(part(page, "Covered"), "Nothing lost");
  await shows(part(page, "Where the cycles went"), "From the PC samples");
  const amber = await page.locator(".plot canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, i) => i % 4 === 0 && data[i + 3] > 200 && red > data[i + 2] + 20);
  });
  assert.equal(amber, false);
});

test("the flame graph of firmware that sleeps is of its time awake, until asked", async () => {
  await visit(page, "Call Stacks");
  await frame("awake").waitFor();
  assert.equal(await frame("(sleep)").count(), 0);
  await button(page, "Show sleep").click();
  await frame("(sleep)").waitFor();
});
