// The scope, on a live capture of the motor's speed loop.
import assert from "node:assert/strict";
import { test } from "node:test";

import { button, eventually, open, part, serve, shows, visit } from "./harness.js";

// The set point steps through these, a second each (firmware/demo/motor.c).
const SETPOINTS = /^(1500|3000|2200|800)$/;

const reading = (page, name) => page.getByRole("group", { name, exact: true });

async function point(page, plot, share) {
  const box = await part(page, plot).locator(".u-over").boundingBox();
  await page.mouse.move(box.x + share * box.width, box.y + box.height / 2);
}

test("the scope overlays, reads, triggers and records other variables", async () => {
  const page = await open((await serve(["demo", "--firmware", "control-loop"])).url);
  await visit(page, "Scope");
  const setpoint = reading(page, "speed_setpoint").locator("strong");
  await shows(setpoint, SETPOINTS);
  await page.getByLabel("Where to draw current_setpoint").selectOption("1 true");
  await shows(part(page, "Plot 2"), "current_setpoint");

  await page.getByLabel("Trigger").selectOption("polled speed_setpoint");
  await page.getByLabel("Level").fill("2500");
  await page.getByLabel("Window", { exact: true }).selectOption("0.5");
  await shows(page.locator(".display"), /Crossed at \d/);
  await button(page, "Hold").click();
  // The crossing stands a fifth of the way in, and a cursor on one plot reads the other too.
  for (const [share, value] of [
    [0.1, "1500"],
    [0.9, "3000"],
  ])
    await eventually(async () => {
      await point(page, "Plot 2", share);
      assert.equal(await setpoint.innerText(), value);
    });
  await shows(reading(page, "motor_speed"), "written by SysTick_Handler, motor.c:");

  await page.getByLabel(/^Parts of speed_loop/).click();
  await page.getByLabel(/^Poll speed_loop.*\.limit$/).check();
  await button(page, "Follow").click();
  await page.getByLabel("Trigger").selectOption("");
  await button(page, "Restart with these").click();
  await shows(page.getByRole("group", { name: /^speed_loop.*limit$/ }), "4000");
  await shows(part(page, "Plot 2"), "current_setpoint");
});
