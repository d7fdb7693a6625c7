// Bundles the page into the C file that serve/assets.h declares: build.js OUTPUT.c DEPFILE
import { readFileSync, writeFileSync } from "node:fs";
import { basename, extname, resolve } from "node:path";

import { install, root } from "./install.js";

const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};
const VERBATIM = ["src/index.html", "src/icon.svg"];

install(false);
const { build } = await import("esbuild");
const bundle = await build({
  absWorkingDir: root,
  entryPoints: { app: "src/main.tsx" },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".woff2": "dataurl" },
  banner: {
    js: "/* Holds Preact (c) Jason Miller and uPlot (c) Leon Sorokin, both MIT. */",
    css: "/* Holds Inter (c) The Inter Project Authors, SIL Open Font License 1.1. */",
  },
  outdir: "bundle",
  write: false,
  metafile: true,
}).catch(() => process.exit(1));

const assets = [
  ...VERBATIM.map((path) => ({ path, contents: readFileSync(root + path) })),
  ...bundle.outputFiles,
];
const arrays = assets.map(({ contents }, i) => {
  const bytes = [...contents, 0].join(",").replace(/(\d+,){32}/g, "$&\n");
  return `static const unsigned char asset${i}[] = {\n${bytes}};\n`;
});
const rows = assets.map(
  ({ path, contents }, i) =>
    `    {"/${basename(path)}", "${TYPES[extname(path)]}", asset${i}, ${contents.length}},\n`,
);
const [output, depfile] = process.argv.slice(2);
writeFileSync(
  output,
  `#include "serve/assets.h"\n${arrays.join("")}` +
    `const struct swo_asset swo_assets[] = {\n${rows.join("")}    {0},\n};\n`,
);

const inputs = [...VERBATIM, "package-lock.json", ...Object.keys(bundle.metafile.inputs)];
const escaped = inputs.map((path) => resolve(root, path).replace(/[ #]/g, "\\$&"));
writeFileSync(depfile, `${output}: ${escaped.join(" ")}\n`);
