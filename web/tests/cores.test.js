// Several cores and several images in the page.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ROOT, button, eventually, open, run, serve, shows, visit } from "./harness.js";

const capture = join(ROOT, "../shared/captures/arm-dual-core.bin");
const skip = !existsSync(capture) && "the public captures are not in ../shared/captures";

test("the switch shows each core's samples, and the form takes two ELFs", { skip }, async () => {
  run("import", capture, "-o", "dual.swodb");
  const page = await open((await serve(["view", "dual.swodb"])).url);
  await visit(page, "Profiler");
  await shows(page.locator("main"), "121");
  await page.locator("header").getByLabel("Core").selectOption("1");
  await shows(page.locator("main"), "129");

  await visit(page, "Capture");
  await page.getByRole("combobox", { name: "ELF", exact: true }).fill("boot.elf");
  await button(page, "Add an ELF").click();
  await page.getByRole("combobox", { name: "ELF 2", exact: true }).fill("app.elf");
  await eventually(async () =>
    assert.match(await page.locator("main").innerText(), /--elf boot\.elf[\s\\]+--elf app\.elf/),
  );
});
