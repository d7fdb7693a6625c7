// `swoscope demo` in the browser, with the firmware that has tasks.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";

import {
  button,
  count,
  open,
  part,
  percent,
  query,
  serve,
  shows,
  showsRows,
  visit,
} from "./harness.js";

const server = await serve(["demo", "--firmware=tasks"]);
const page = await open(server.url);
const value = (tile) => part(page, tile).locator(".value");
let path;

test("the demo opens on a CPU at work, with no click", async () => {
  await shows(value("Measured CPU load"), /\d\d\.\d %/);
  await visit(page, "CPU and Tasks");
  await shows(value("Switches"), /\d{3}/);
  await button(page, "Stop").click();
  await button(page, "Record").waitFor();
  path = await page.locator(".file-name").getAttribute("title");
});

test("CPU and Tasks shows what query gives", async () => {
  const { busy, switches, tasks, spans } = query("tasks", path);
  await shows(value("Tasks busy"), percent(busy.value));
  await shows(value("Switches"), count(switches));
  await showsRows(
    page,
    "Tasks",
    tasks.map((task) => ({
      Task: task.name,
      Share: percent(task.share.value),
      "Own cycles": count(task.cycles.value),
    })),
  );
  await showsRows(page, "Spans", [{ Span: "frame", Runs: count(spans[0].runs) }]);
  await button(page.getByRole("grid", { name: "Tasks" }), "Longest")
    .first()
    .click();
  await page.waitForURL(new RegExp(`#/timeline.*at=${tasks[0].longest_cycle}\\b`));
});

test("the chart's counters are on for the cycles that the tiles cover", () => {
  const { on_from, on_to } = query("timeline", path).lanes.find(({ kind }) => kind === "counter");
  assert.equal(on_to - on_from, query("dwt-counters", path).cycles.value);
});

test("Ctrl-C ends it cleanly, the page says so, and its recording is removed", async () => {
  assert.equal(await server.stop(), 0);
  await shows(page.getByRole("alert").first(), "swoscope does not answer");
  assert.ok(!existsSync(path));
});
