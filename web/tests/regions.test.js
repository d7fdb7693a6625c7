// The regions view, against `query regions` on the demo.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
  count,
  eventually,
  firmware,
  open,
  openRecording,
  query,
  rowsOf,
  run,
  runJson,
  serve,
  shows,
  visit,
} from "./harness.js";

run("demo", "--firmware", "regions", "-o", "regions.swodb", "--duration", "300ms");
const { regions, events } = query("regions", "regions.swodb", "--events");
const page = await open((await serve(["view", "regions.swodb"])).url);
await visit(page, "Regions");

test("each region and each run has the counts that the terminal gives", async () => {
  assert.deepEqual(regions.map(({ name }) => name).sort(), ["fir", "median"]);
  await eventually(async () => {
    const rows = await rowsOf(page, "Regions");
    assert.deepEqual(
      rows.map((row) => [row.Region, row.Runs, row["Mean instructions"]]),
      regions.map(({ name, runs, per_run }) => [
        name,
        count(runs),
        count(per_run.instructions.mean.value),
      ]),
    );
    const runs = await rowsOf(page, "Runs");
    assert.deepEqual(
      runs.slice(0, 2).map((row) => [row.Region, row.Instructions, row.LSU]),
      events.slice(0, 2).map((each) => [each.name, count(each.instructions), count(each.lsu)]),
    );
  });
});

test("choosing a region shows its counters", async () => {
  const { name, counters } = regions[1];
  await page.locator('[role=grid][aria-label="Regions"]').getByText(name).click();
  await shows(page.getByLabel(`Counters of ${name}`), count(counters.cpi.count.value));
});

test("a recording by stat shows its functions, labelled as a model's", async () => {
  const flags = ["--probe", "virtual", "--elf", firmware("regions"), "--function", "fir,median"];
  const measured = runJson("stat", ...flags, "-o", "stat.swodb").regions;
  await openRecording(page, "stat.swodb");
  await visit(page, "Regions");
  await eventually(async () =>
    assert.deepEqual(
      (await rowsOf(page, "Runs")).map((row) => [row.Region, row.Instructions]),
      measured.map(({ name, instructions }) => [name, count(instructions.value)]),
    ),
  );
  await shows(page.locator("main"), "virtual board's");
});
