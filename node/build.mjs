// Builds the addon and puts it where native.js looks. FASTLOAD_PROFILE names a Cargo profile other than release.

import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";

const profile = process.env.FASTLOAD_PROFILE || "release";
const messages = execFileSync(
  "cargo",
  ["build", "--locked", "-p", "fastload-node", "--profile", profile, "--message-format", "json-render-diagnostics"],
  { cwd: new URL(".", import.meta.url), encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit"] },
);
const library = messages
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .findLast((message) => message.target?.name === "fastload_node")
  .filenames.find((name) => /\.(so|dylib|dll)$/.test(name));

const addon = new URL(`fastload.${process.platform}-${process.arch}.node`, import.meta.url);
// Writing over a library that a process has loaded would crash that process.
rmSync(addon, { force: true });
copyFileSync(library, addon);
