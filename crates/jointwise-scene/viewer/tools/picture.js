// Makes the manual's pictures from the viewer's pages.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { FIGURE, jointwise, launch, ROOT, scratch, Tab, writeScene } from "../test/support.js";

const TILE = { width: 300, height: 240 };
const COLUMNS = 3;

/** @typedef {{ name: string, time: number, keys: string, node?: string, zoom: number, caption: string }} Shot */

/** `keys` turn overlays on or off. The view closes in on `node`, from `zoom` times the distance that fits. */
const EXAMPLES = [
  {
    name: "slope",
    time: 3,
    keys: "",
    node: "walker",
    zoom: 1.35,
    caption: "Feet on a slope, and a look-at",
  },
  { name: "robot-arm", time: 5.5, keys: "lt", zoom: 1, caption: "A robot arm within its limits" },
  { name: "handover", time: 1.9, keys: "k", zoom: 1, caption: "A cup changes parents" },
  { name: "tumble", time: 3, keys: "", zoom: 1.05, caption: "Spin, with full inertia" },
  {
    name: "stairs",
    time: 2.1,
    keys: "",
    node: "walker",
    zoom: 1.6,
    caption: "From a walk to a ragdoll",
  },
  { name: "stack", time: 2.7, keys: "c", zoom: 0.85, caption: "Contacts" },
];

/** The example's capture, beside the figure that takes it. */
function retargeted() {
  const capture = join(ROOT, "examples/models/dance.bvh");
  jointwise("retarget", FIGURE, capture, "-o", scratch("dancer.glb"));
  const play = `clip = "dance"`;
  return writeScene(
    "retarget.toml",
    `model = [
      { file = ${JSON.stringify(capture)}, ${play}, scale = 0.01, location = [-0.8, 0, 0] },
      { file = "dancer.glb", ${play}, location = [0.8, 0, 0] },
    ]`,
  );
}

const browser = await launch();

/** @param {string} scene @param {Shot} shot */
async function tile(scene, shot) {
  jointwise("view", scene, "-o", scratch("page.html"));
  const tab = await Tab.open(browser, scratch("page.html"), TILE);
  await tab.press("Home", ...shot.keys);
  await tab.page.addStyleTag({ content: "nav, footer, #notes { display: none }" });
  await tab.ask(
    ({ show }, time) => (show.pose.frame = show.clock.frame = Math.round(time * show.clock.fps)),
    shot.time,
  );
  await tab.ask((viewer, { node, zoom }) => {
    viewer.pick(viewer.page.names.indexOf(node ?? ""));
    viewer.frameView();
    viewer.pick(-1);
    viewer.stage.camera.zoom(zoom);
  }, shot);
  await tab.settle();
  const image = (await tab.page.screenshot()).toString("base64");
  await tab.close();
  return `<div style="background: url(data:image/png;base64,${image})"><p>${shot.caption}</p></div>`;
}

/** @param {string} name @param {Shot[]} shots @param {(shot: Shot) => string} sceneOf */
async function draw(name, shots, sceneOf) {
  const tiles = [];
  for (const shot of shots) tiles.push(await tile(sceneOf(shot), shot));
  const sheet = await browser.newPage();
  await sheet.setContent(`<style>
  main { display: grid; grid-template-columns: repeat(${COLUMNS}, auto); gap: 2px; width: max-content }
  div { position: relative; width: ${TILE.width}px; height: ${TILE.height}px }
  p { position: absolute; bottom: 0; margin: 0; padding: 3px 8px; background: white; font: 12px sans-serif }
</style><main>${tiles.join("")}</main>`);
  mkdirSync(join(ROOT, "docs/images"), { recursive: true });
  await sheet.locator("main").screenshot({ path: join(ROOT, `docs/images/${name}.png`) });
}

await draw("examples", EXAMPLES, ({ name }) => join(ROOT, "examples", `${name}.toml`));
const moments = [0.5, 1, 1.5].map((time) => ({
  name: "retarget",
  time,
  keys: "",
  zoom: 0.98,
  caption: `${time} s`,
}));
await draw("retarget", moments, retargeted);
await browser.close();
