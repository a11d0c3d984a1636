import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { FIGURE, jointwise, launch, ROOT, scratch, Tab, writeScene } from "./support.js";

const browser = await launch();
after(() => browser.close());

const HERO = join(ROOT, "examples/hero.character.toml");

/** @param {Tab} tab @param {string} selector */
const titles = (tab, selector) =>
  tab.page.locator(selector).evaluateAll((all) => all.map((one) => one.getAttribute("title")));

/** @param {Tab} tab */
const frameOf = async (tab) => Number(await tab.page.locator("#scrubber").inputValue());

test("the timeline has the states and events of the picked character", async () => {
  const scene = `
    duration = 4
    model = [{ file = ${JSON.stringify(HERO)}, count = 2 }]
    key = [{ node = "hero.0", parameters = { speed = 0.6 } }]
    event = [{ op = "trigger", node = "hero.1", name = "attack", time = 1 }]`;
  const tab = await Tab.view(browser, writeScene("two.toml", scene));
  await tab.scrub(63);
  assert.deepEqual(await tab.page.locator("#layers > div").allTextContents(), [
    "base",
    "arm",
    "events",
  ]);
  assert.deepEqual(await titles(tab, ".span"), ["0 s: move", "0 s: follow"]);
  assert.equal(
    await tab.page.locator("#playing").textContent(),
    "base: move 100% (Idle 50%, WalkAhead 50%) · arm: follow · speed: 0.6",
  );

  await tab.pick("hero.1/Head");
  assert.equal(await tab.page.locator("#character").textContent(), "hero.1");
  assert.equal(
    (await titles(tab, ".span"))[1],
    "1 s: attack, from move when attack, fading over 0.15 s",
  );
  assert.deepEqual(await titles(tab, ".event"), ["1.36 s: hit, weight 1, of Punch"]);
  assert.match(String(await tab.page.locator("#facts").textContent()), /move 74% .*, attack 26%/);
  const [lanes, attack] = await Promise.all(
    [tab.page.locator("#lanes"), tab.page.locator(".span").nth(1)].map((one) => one.boundingBox()),
  );
  assert(lanes && attack && Math.abs((attack.x - lanes.x) / lanes.width - 0.25) < 0.005);
  await tab.page.locator(".event").click();
  await tab.settle();
  assert.equal(await frameOf(tab), 82);
  await tab.press("PageUp");
  assert.equal(await frameOf(tab), 60);
  await tab.close();
});

test("thousands of states and events stay few marks, and names stay text, on a phone", async () => {
  const name = "<img src=x onerror=alert(1)>";
  writeScene(
    "busy.character.toml",
    `model = ${JSON.stringify(FIGURE)}
    clip = [{ name = "Run", events = { "${name}" = 0.1 } }]
    layer = [{ name = "${name.repeat(3)}" }]
    state = [
      { name = "a", clip = "Run", loop = false, speed = 20 },
      { name = "${name}", layer = "${name.repeat(3)}", clip = "Wave" },
    ]
    transition = [{ from = "a", to = "a", when = "end", duration = 0 }]`,
  );
  const scene = writeScene(
    "busy.toml",
    `duration = 70\nfps = 2\nmodel = [{ file = "busy.character.toml" }]`,
  );
  jointwise("view", scene, "-o", scratch("busy.html"));
  assert(statSync(scratch("busy.html")).size < 400_000);
  const tab = await Tab.open(browser, scratch("busy.html"), { width: 390, height: 700 });
  await tab.scrub(3);
  const counts = await Promise.all(
    [".span", ".event"].map((kind) => tab.page.locator(kind).count()),
  );
  assert(
    counts.every((count) => count > 10 && count < 130),
    String(counts),
  );
  assert.match(String((await titles(tab, ".event"))[0]), /^0.005 s: <img .*\nand \d+ more$/s);
  assert.equal(await tab.page.locator(".span").last().textContent(), name);
  assert.equal(await tab.page.locator("img").count(), 0);
  const lanes = await tab.page.locator("#lanes").boundingBox();
  assert(lanes && lanes.width > 270 && lanes.x + lanes.width <= 390);
  await tab.close();
});

test("a name cannot reorder the numbers on its line", async () => {
  const name = String.raw`"a\u202e"`;
  const character = `model = ${JSON.stringify(FIGURE)}
    parameters = { ${name} = 12 }
    triggers = [${name.replace("a", "b")}]
    clip = [{ name = "Run", events = { ${name} = 0.1, "a~" = 0.6 } }]
    state = [{ name = ${name}, clip = "Run" }]`;
  writeScene("turned.character.toml", character);
  const scene = `model = [{ file = "turned.character.toml" }]
    event = [{ op = "trigger", node = "turned", name = ${name.replace("a", "b")} }]`;
  const tab = await Tab.view(browser, writeScene("turned.toml", scene));
  await tab.scrub(3);
  const shown = String.raw`a\u{202e}`;
  assert.equal(
    await tab.page.locator("#playing").textContent(),
    `base: ${shown} 100% · ${shown}: 12`,
  );
  assert.deepEqual(await titles(tab, ".event"), [
    `0.1 s: ${shown}, weight 1, of Run`,
    "0.6 s: a~, weight 1, of Run",
  ]);
  assert(!(await tab.page.locator("footer").innerHTML()).includes("\u202e"));
  await tab.close();
});

test("a scene without characters has no rows", async () => {
  const tab = await Tab.view(browser, FIGURE);
  await tab.settle();
  assert(await tab.page.locator("#states").isHidden());
  await tab.close();
});
