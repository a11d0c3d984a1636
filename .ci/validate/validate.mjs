// Validates each .glb under the given folder. Fails on any error, or if there is no file.

import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { validateBytes } from "gltf-validator";

/**
 * @param {string} folder
 * @returns {string[]}
 */
function filesUnder(folder) {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesUnder(path) : [path];
  });
}

/**
 * @param {string} file
 * @returns {Promise<string[]>}
 */
async function errorsOf(file) {
  try {
    const { issues } = await validateBytes(new Uint8Array(readFileSync(file)), { maxIssues: 0 });
    const errors = issues.messages.filter(({ severity }) => severity === 0);
    return errors.map(({ code, pointer, message }) => `${code} at ${pointer ?? "/"}: ${message}`);
  } catch (reason) {
    return [String(reason)];
  }
}

const folder = process.argv[2];
const files = filesUnder(folder).filter((file) => file.endsWith(".glb"));
let invalid = 0;
for (const file of files) {
  const errors = await errorsOf(file);
  errors.slice(0, 5).forEach((error) => process.stderr.write(`${file}: ${error}\n`));
  invalid += Math.min(errors.length, 1);
}
process.stdout.write(`${files.length} files in ${folder}, ${invalid} with errors\n`);
process.exitCode = files.length > 0 && invalid === 0 ? 0 : 1;
