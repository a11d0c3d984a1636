import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, renameSync, rmSync } from "node:fs";
import { after, test } from "node:test";
import { BINARY, FIGURE, launch, scratch, Tab, writeScene } from "./support.js";

const browser = await launch();
after(() => browser.close());

const scene = (/** @type {string} */ more) => `duration = 2\n[[node]]\nname = "first"\n${more}`;

test("the page follows a watch through edits and errors, and keeps its camera and time", async (t) => {
  const [file, html] = [writeScene("live.toml", scene("scael = 2")), scratch("live #1.html")];
  const watch = spawn(BINARY, ["view", file, "-o", html, "--watch"], { stdio: "pipe" });
  t.after(() => watch.kill());
  for (let said = ""; !said.includes("Watching");) said += await once(watch.stderr, "data");
  const tab = await Tab.open(browser, html);
  const problem = tab.page.getByRole("alert");
  const row = (/** @type {string} */ name) => tab.page.getByRole("treeitem", { name }).waitFor();
  const look = () =>
    tab.ask(({ stage, show, picked, page }) => [
      stage.camera.orbit,
      show.clock.time,
      page.names[picked],
    ]);

  await problem.getByText("did you mean `scale`?").waitFor();
  writeScene("live.toml", scene(""));
  await row("first");
  await tab.scrub(75);
  await tab.press("3", "ArrowDown");
  const before = await look();
  assert.deepEqual(before.slice(1), [1.25, "first"]);

  // An editor that saves under another name, and then renames. The model is still to come.
  const withModel = scene(`[[model]]\nname = "hero"\nfile = "<i>late.glb"`);
  renameSync(writeScene("live.tmp", withModel), file);
  await problem.getByText("<i>late.glb").waitFor();
  assert.deepEqual(await look(), before);
  copyFileSync(FIGURE, scratch("<i>late.glb"));
  await row("RightToe");
  assert(await problem.isHidden());
  assert.deepEqual(await look(), before);

  assert.deepEqual(tab.complaints, []);

  // The script is away for a poll, as while a folder is synced.
  const missed = tab.page.waitForEvent("requestfailed");
  rmSync(scratch("live #1.watch.js"));
  await missed;
  writeScene("live.toml", scene(`[[node]]\nname = "second"`));
  await row("second");

  await tab.page.close();
  assert.deepEqual(
    tab.requests.filter((url) => !url.startsWith("file:")),
    [],
  );
});
