// Installs the locked packages, unless they are there. With "dev", those for lint and tests too.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

const read = (path) => JSON.parse(readFileSync(root + path, "utf8"));

function present([name, version]) {
  const path = `node_modules/${name}/package.json`;
  return existsSync(root + path) && read(path).version === version;
}

export function install(dev) {
  const { dependencies, devDependencies } = read("package.json");
  if (Object.entries({ ...dependencies, ...(dev && devDependencies) }).every(present)) return;
  const flags = [
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    dev ? "--include=dev" : "--omit=dev",
  ];
  execFileSync("npm", ["ci", ...flags], { cwd: root, stdio: "inherit" });
}

if (process.argv[2] === "dev") install(true);
