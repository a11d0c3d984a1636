// Runs a test binary that was built for wasm32-unknown-unknown. That target has no output, so a
// failed test shows as a trap, and its name is in the stack.

import { readFileSync } from "node:fs";
import process from "node:process";

Error.stackTraceLimit = 40;
const started = performance.now();
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const main = /** @type {(argc: number, argv: number) => number} */ (instance.exports.main);
process.exitCode = main(0, 0);
const seconds = ((performance.now() - started) / 1000).toFixed(1);
console.log(`test result: ${process.exitCode === 0 ? "ok" : "FAILED"}; finished in ${seconds}s`);
