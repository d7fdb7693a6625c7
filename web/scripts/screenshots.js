// Takes the manual's pictures of the built program, from captures of the demo firmware.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

import { install, root } from "./install.js";

const SWOSCOPE = join(root, "../build/swoscope");
const IMAGES = join(root, "../docs/images");
const PICTURES = {
  timeline: ["motor", "timeline?start=4335000&end=4455000"],
  counters: ["motor", "counters"],
  overview: ["crash", "overview"],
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
const run = (...args) => execFileSync(SWOSCOPE, args, { cwd });
run("demo", "-o", "motor.swodb", "--duration=3s", ...SOURCES);
run("demo", "-o", "crash.swodb", "--duration=1.5s", "--firmware=crash");
run("demo", "-o", "tasks.swodb", "--duration=2s", "--firmware=tasks");
run("export", "--recording=tasks.swodb", "--format=html", "-o", "report.html");
const server = spawn(SWOSCOPE, ["view", "--port", "0", "--no-open"], { cwd });
const [url] = await once(createInterface(server.stdout), "line");
const browser = await launch();
try {
  mkdirSync(IMAGES, { recursive: true });
  for (const [name, [recording, route]] of Object.entries(PICTURES)) {
    const body = JSON.stringify({ path: `${recording}.swodb` });
    await fetch(url.replace("/?", "/api/open?"), { method: "POST", body });
    const page = await browser.newPage({ viewport: { width: 1280, height: 716 } });
    await page.goto(`${url}#/${route}`);
    await page.locator("main :is(canvas, .tile)").first().waitFor();
    await page.waitForTimeout(3000); // for the last answers to be drawn
    await page.screenshot({ path: join(IMAGES, `${name}.png`) });
  }
  const page = await browser.newPage({ viewport: { width: 1100, height: 716 } });
  await page.goto(pathToFileURL(join(cwd, "report.html")).href);
  await page.screenshot({ path: join(IMAGES, "report.png") });
} finally {
  await browser.close();
  server.kill("SIGINT");
  await once(server, "exit");
  rmSync(cwd, { recursive: true });
}
