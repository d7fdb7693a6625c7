// Takes the manual's pictures of the built program, from a capture of the demo firmware.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { install, root } from "./install.js";

const SWOSCOPE = join(root, "../build/swoscope");
const IMAGES = join(root, "../docs/images");
const PICTURES = {
  timeline: "timeline?start=4335000&end=4455000",
  counters: "counters",
};
const SOURCES = [
  "--exceptions",
  "--counters=all",
  "--pc-interval=512",
  "--watch=motor_speed:data-w:pc",
];

install(true);
const { launch } = await import("../tests/browser.js");
const cwd = mkdtempSync(join(tmpdir(), "swoscope-images-"));
execFileSync(SWOSCOPE, ["demo", "-o", "motor.swodb", "--duration=3s", ...SOURCES], { cwd });
const server = spawn(SWOSCOPE, ["view", "motor.swodb", "--port", "0", "--no-open"], { cwd });
const [url] = await once(createInterface(server.stdout), "line");
const browser = await launch();
try {
  mkdirSync(IMAGES, { recursive: true });
  for (const [name, route] of Object.entries(PICTURES)) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 716 } });
    await page.goto(`${url}#/${route}`);
    await page.locator("main canvas").first().waitFor();
    await page.waitForTimeout(3000); // for the last answers to be drawn
    await page.screenshot({ path: join(IMAGES, `${name}.png`) });
  }
} finally {
  await browser.close();
  server.kill("SIGINT");
  await once(server, "exit");
  rmSync(cwd, { recursive: true });
}
