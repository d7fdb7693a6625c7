// Starts the Chromium on PATH, or the one that $CHROMIUM names.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = process.env.PATH.split(delimiter).flatMap((dir) =>
    names.map((name) => join(dir, name)),
  );
  return process.env.CHROMIUM ?? paths.find(existsSync) ?? assert.fail("chromium is not on PATH");
}

export const launch = () =>
  chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--disable-quic", "--disable-lcd-text"],
  });
