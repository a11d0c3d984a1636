import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Ink } from "../src/sketch.js";
import { difference } from "./checks.js";
import { launch, Tab, writeScene } from "./support.js";

const browser = await launch();
after(() => browser.close());

/** Each key must change the picture. @param {Tab} tab @param {string} keys */
async function assertEachShows(tab, keys) {
  let before = await tab.pixels();
  for (const key of keys) {
    await tab.press(key);
    const now = await tab.pixels();
    assert(difference(before, now) > 1e-4, `${key} changes nothing`);
    before = now;
  }
}

/** The numbers in a plot's caption. @param {Tab} tab @param {string} title */
async function readouts(tab, title) {
  const texts = await tab.page.getByLabel(title).locator("figcaption span span").allTextContents();
  return texts.map((text) => parseFloat(text));
}

test("a miss shows with its distance, in the view and in the plot", async () => {
  const tab = await Tab.view(
    browser,
    writeScene(
      "arm.toml",
      `
    node = [
      { name = "shoulder", location = [0, 1, 0] },
      { name = "elbow", parent = "shoulder", location = [1, 0, 0] },
      { name = "wrist", parent = "elbow", location = [1, 0, 0] },
      { name = "goal" },
    ]
    key = [
      { node = "goal", time = 0, location = [1, 1, 0] },
      { node = "goal", time = 1, location = [2.5, 1, 0] },
    ]
    limit = [{ node = "elbow", hinge = { axis = [0, 0, -1], min = 0, max = 150 } }]
    ik = [{ solver = "two_bone", root = "shoulder", tip = "wrist", target = "goal", pole = [1, 2, 0] }]`,
    ),
  );
  await tab.press("End");
  assert.equal(await tab.page.locator("#labels").textContent(), "50 cm");
  assert.deepEqual(await readouts(tab, "Worst IK error"), [500]);
  await tab.scrub(20);
  assert.equal(await tab.page.locator("#labels").textContent(), "");
  assert((await readouts(tab, "Worst IK error"))[0] < 0.1);
  await assertEachShows(tab, "klta");
  await tab.close();
});

test("a falling ball has its closed forms in the plots, and its overlays", async () => {
  const tab = await Tab.view(
    browser,
    writeScene(
      "ball.toml",
      `
    duration = 2
    gravity = [0, -10, 0]
    node = [
      { name = "ball", location = [0, 2, 0], shape = { sphere = 0.5 } },
      { name = "floor", location = [0, -0.1, 0], shape = { box = [4, 0.2, 4] } },
    ]
    body = [
      { node = "ball", mass = 10, angular_velocity = [0, ${180 / Math.PI}, 0] },
      { node = "floor", kind = "fixed" },
    ]`,
    ),
  );
  const assertReads = async (/** @type {string} */ title, /** @type {number[]} */ expected) => {
    const found = await readouts(tab, title);
    assert.equal(found.length, expected.length);
    found.forEach((value, i) =>
      assert(Math.abs(value / expected[i] - 1) < 0.01, `${title}: ${found}`),
    );
  };
  // After 0.3 s it falls at 3 m/s. Its inertia is 1 kg·m², and it turns a radian a second.
  await tab.scrub(18);
  await assertReads("Energy", [45.5, 200.5]);
  await assertReads("Momentum", [30, 1]);
  await tab.pick("ball");
  await assertReads("Energy of ball", [45.5]);
  await assertReads("Momentum of ball", [30, 1]);
  await tab.press("Escape");
  const inFlight = await tab.pixels();
  await tab.press("c");
  assert.equal(difference(inFlight, await tab.pixels()), 0);
  await tab.scrub(45);
  await assertEachShows(tab, "csi");
  await tab.close();
});

/**
 * The ends of the lines that are drawn in one of the inks.
 * @param {Tab} tab @param {keyof typeof Ink} ink @returns {Promise<number[][]>}
 */
async function endsIn(tab, ink) {
  const lines = await tab.ask(({ stage: { sketch } }) => [
    ...sketch.lines.filled,
    ...sketch.cords.filled,
  ]);
  const ends = [];
  for (let at = 0; at < lines.length; at += 11) {
    if (Ink[ink].slice(0, 3).every((part, i) => Math.abs(Number(part) - lines[at + 7 + i]) < 1e-4))
      ends.push(lines.slice(at, at + 3), lines.slice(at + 3, at + 6));
  }
  return ends;
}

/** @param {number[][]} ends @param {number} axis @param {[number, number]} expected */
function assertSpans(ends, axis, expected) {
  const along = ends.map((end) => end[axis]);
  const found = [Math.min(...along), Math.max(...along)];
  assert(
    found.every((value, i) => Math.abs(value - expected[i]) < 0.01),
    `${found}, not ${expected}`,
  );
}

test("a rope shows with its load until it breaks", async () => {
  const tab = await Tab.view(
    browser,
    writeScene(
      "lamp.toml",
      `
    duration = 1
    node = [{ name = "lamp", location = [0, 1, 0], scale = 2, shape = { sphere = 0.1 } }]
    body = [{ node = "lamp", mass = 10 }]
    event = [{ time = 0.5, op = "impulse", node = "lamp", impulse = [0, -20, 0] }]
    [[joint]]
    bodies = ["lamp"]
    kind = "distance"
    anchor = [0, 1.2, 0]
    other_anchor = [0, 3, 0]
    max = 1.8
    break_force = 500`,
    ),
  );
  await tab.pick("lamp");
  await tab.scrub(20);
  assertSpans(await endsIn(tab, "rope"), 1, [1.2, 3]);
  assert.match((await tab.page.locator("#facts").textContent()) ?? "", /to the world: 98\.1 N/);
  assert.deepEqual(await endsIn(tab, "joint"), []);
  await tab.press("s");
  assertSpans(await endsIn(tab, "joint"), 1, [1, 3]);
  await tab.scrub(40);
  assert.deepEqual([await endsIn(tab, "rope"), await endsIn(tab, "joint")], [[], []]);
  assert.match((await tab.page.locator("#facts").textContent()) ?? "", /to the world: broken/);
  await tab.close();
});

test("the shapes are those that collide, at their present size, with sensors apart", async () => {
  const corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 0.2 0.2 0.2\n";
  writeScene("dent.obj", `${corners}f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 5\nf 3 4 5\nf 4 2 5\n`);
  const tab = await Tab.view(
    browser,
    writeScene(
      "shapes.toml",
      `
    duration = 0.4
    gravity = [0, 0, 0]
    node = [
      { name = "dent", location = [10, 0, 0], shape = { mesh = "dent.obj" } },
      { name = "zone" },
      { name = "hill", shape = { height_field = { size = [4, 2], heights = [[-5, -4], [-5, -3]] } } },
    ]
    key = [{ node = "zone", scale = 1 }, { node = "zone", time = 0.4, scale = [1, 2, 1] }]
    body = [
      { node = "dent", hull = true },
      { node = "hill", kind = "fixed" },
      { node = "zone", kind = "kinematic", sensor = true, shapes = [
        { sphere = 0.5, location = [0, 1, 0] },
        { box = [1, 3, 1], rotation = { euler = [0, 0, 90] } },
      ] },
    ]`,
    ),
  );
  await tab.press("End");
  assertSpans(await endsIn(tab, "sensor"), 0, [-1.5, 1.5]);
  assertSpans(await endsIn(tab, "sensor"), 1, [-1, 3]);
  assertSpans(await endsIn(tab, "asleep"), 1, [-5, -3]);
  assert.equal((await endsIn(tab, "shape")).length, 2 * 6, "the edges of a tetrahedron");
  await tab.close();
});

test("a mesh is drawn only once it has left its hidden parent", async () => {
  const corners = Buffer.from(new Float32Array([0, 0, 0, 1, 0, 0, 0, 1, 0]).buffer);
  const model = {
    asset: { version: "2.0" },
    nodes: [
      { children: [1], extensions: { KHR_node_visibility: { visible: false } } },
      { name: "gem", mesh: 0 },
    ],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 } }] }],
    accessors: [{ bufferView: 0, componentType: 5126, count: 3, type: "VEC3" }],
    bufferViews: [{ buffer: 0, byteLength: 36 }],
    buffers: [{ byteLength: 36, uri: `data:;base64,${corners.toString("base64")}` }],
  };
  writeScene("bag.gltf", JSON.stringify(model));
  const scene = `duration = 2
    model = [{ file = "bag.gltf" }]
    event = [{ time = 1, op = "unparent", node = "gem" }]`;
  const tab = await Tab.view(browser, writeScene("bag.toml", scene));
  const look = async (/** @type {number} */ frame) => {
    await tab.scrub(frame);
    return tab.pixels();
  };
  const [first, hidden, shown] = [await look(0), await look(59), await look(60)];
  assert(difference(first, hidden) < 1e-6);
  assert(difference(hidden, shown) > 1e-3);
  assert.deepEqual(tab.complaints, []);
});
