// The room that things take: for framing the view, placing the ground, and picking.

import { Role } from "./format.js";
import { cordEnds } from "./joints.js";
import { add, Box, origin, solve, sub, transformPoint } from "./math.js";
import { Pose } from "./take.js";
/** @import { Camera } from "./camera.js" */
/** @import { DrawData, Page, Store } from "./format.js" */
/** @import { Vec3 } from "./math.js" */
/** @import { Take } from "./take.js" */

/** The view opens on the motion until it has spread to this many times its size at the start. */
const SPREAD = 5;
/** Still things this many times larger than the motion, such as a floor, may leave the view. */
const BACKDROP = 1.6;
/** At most about this many boxes are placed in order to frame a take. */
const BUDGET = 30_000;
const PICK_PIXELS = 9;

/** @typedef {{ node: number, box: Box }} Part A box in a node's frame. */

export class Extents {
  /** @param {Page} page @param {Store} store */
  constructor(page, store) {
    this.roles = store.bytes(page.roles);
    this.parts = page.draws.flatMap((draw) => partsOf(draw, page, store));
    this.parts = this.parts.concat(unseenParts(page, store));
    const point = Box.around([[0, 0, 0]]);
    this.roles.forEach((role, node) => {
      if (role === Role.bare) this.parts.push({ node, box: point });
    });
  }

  /**
   * Points around what is worth seeing in a take, the box around everything at its start, and the
   * height for the ground.
   * @param {Take} take
   */
  survey(take) {
    const pose = new Pose(take);
    const start = this.parts.map((part) => cornersOf(part, pose));
    const whole = Box.around(start.flat());
    const path = cordEnds(pose).concat(this.#path(pose, start));
    const motion = Box.around(path);
    const isNear = (/** @type {Vec3[]} */ corners) =>
      motion.isEmpty ||
      Box.around([...motion.corners(), ...corners]).diagonal <=
        BACKDROP * Math.max(motion.diagonal, 2 * take.unit);
    const still = start.filter((corners, i) => !take.moving[this.parts[i].node] && isNear(corners));
    const ground = /** @type {Vec3} */ (
      whole.low.map((lowest) => {
        // A box around a tilted foot dips a little below the ground that the foot stands on.
        const isOnZero =
          lowest > -0.02 * motion.diagonal && lowest < 4 * Math.max(whole.diagonal, take.unit);
        return isOnZero || whole.isEmpty ? 0 : lowest;
      })
    );
    return { points: path.concat(still.flat()), whole, ground };
  }

  /** The corners of the moving parts, through time. @param {Pose} pose @param {Vec3[][]} start */
  #path(pose, start) {
    const { take } = pose;
    const moving = this.parts.filter((part) => take.moving[part.node]);
    const path = [start.filter((_, i) => take.moving[this.parts[i].node]).flat()];
    const box = Box.around(path[0]);
    const widest = SPREAD * Math.max(box.diagonal, 2 * take.unit);
    const samples = Math.min(take.frames - 1, 40, Math.floor(BUDGET / moving.length));
    for (let sample = 1; sample <= samples; sample++) {
      pose.frame = Math.round((sample * (take.frames - 1)) / samples);
      const corners = moving.flatMap((part) => cornersOf(part, pose));
      for (const corner of corners) box.include(corner);
      if (box.diagonal > widest) break;
      path.push(corners);
    }
    return path.flat();
  }

  /** Points around a node and all under it. @param {Pose} pose @param {number} top */
  around(pose, top) {
    const inside = new Map([
      [-1, false],
      [top, true],
    ]);
    const isInside = (/** @type {number} */ start) => {
      const chain = [start];
      while (!inside.has(chain[chain.length - 1])) chain.push(pose.parent(chain[chain.length - 1]));
      const answer = inside.get(chain[chain.length - 1]) ?? false;
      for (const node of chain) inside.set(node, answer);
      return answer;
    };
    const corners = this.parts
      .filter((part) => isInside(part.node))
      .flatMap((part) => cornersOf(part, pose));
    const [at, margin] = [pose.position(top), pose.take.unit / 2];
    return [...corners, add(at, [1, 1, 1], margin), add(at, [1, 1, 1], -margin)];
  }

  /**
   * The node at a pixel, or -1: a joint that shows there, or else the nearest part.
   * @param {Pose} pose @param {Camera} camera @param {number} x @param {number} y @param {boolean} allJoints
   */
  pick(pose, camera, x, y, allJoints) {
    const project = camera.projector();
    let [picked, nearest] = [-1, PICK_PIXELS];
    this.roles.forEach((role, node) => {
      const shows = role === Role.bare || (allJoints && role === Role.underMesh);
      const pixel = shows ? project(pose.position(node)) : undefined;
      const distance = pixel ? Math.hypot(pixel.x - x, pixel.y - y) : Infinity;
      if (distance < nearest) [picked, nearest] = [node, distance];
    });
    if (picked >= 0) return picked;
    const [eye, ray] = [camera.eye, camera.ray(x, y)];
    nearest = Infinity;
    for (const { node, box } of this.parts.filter((part) => !pose.hides(part.node))) {
      const world = pose.world(node);
      const distance = box.hit(solve(world, sub(eye, origin(world))), solve(world, ray));
      if (distance < nearest) [picked, nearest] = [node, distance];
    }
    return picked;
  }
}

/** Whether what is in a box seems to stand on z = 0, rather than on y = 0. @param {Box} box */
export function standsOnZ({ low, high }) {
  const [deep, tall] = [high[1] - low[1], high[2] - low[2]];
  return tall > 1.2 * deep && Math.abs(low[2]) < 0.1 * tall && Math.abs(low[2]) < Math.abs(low[1]);
}

/** @param {Part} part @param {Pose} pose */
function cornersOf({ node, box }, pose) {
  const world = pose.world(node);
  return box.diagonal === 0
    ? [transformPoint(world, box.low)]
    : box.corners().map((corner) => transformPoint(world, corner));
}

/**
 * For each joint of each copy, a box around the vertices that follow it most.
 * @param {DrawData} draw @param {Page} page @param {Store} store @returns {Part[]}
 */
function partsOf(draw, page, store) {
  const mesh = page.meshes[draw.mesh];
  const [positions, influences] = [store.floats(mesh.positions), store.shorts(mesh.joints)];
  const [weights, binds] = [store.floats(mesh.weights), store.floats(draw.inverse_binds)];
  const joints = Array.from(store.ints(draw.joints), (offset, i) => {
    return { offset, bind: binds.subarray(12 * i, 12 * i + 12), box: new Box() };
  });
  for (let vertex = 0; 3 * vertex < positions.length; vertex++) {
    let strongest = 4 * vertex;
    for (let i = strongest + 1; i < 4 * vertex + 4; i++)
      if (weights[i] > weights[strongest]) strongest = i;
    const { bind, box } = joints[influences[strongest]] ?? joints[0];
    box.include(
      transformPoint(bind, [
        positions[3 * vertex],
        positions[3 * vertex + 1],
        positions[3 * vertex + 2],
      ]),
    );
  }
  const used = joints.filter(({ box }) => !box.isEmpty);
  return [...store.ints(draw.holders)].flatMap((holder) =>
    used.map(({ offset, box }) => ({ node: holder + offset, box })),
  );
}

/**
 * A box around each body that only its outline shows.
 * @param {Page} page @param {Store} store @returns {Part[]}
 */
function unseenParts(page, store) {
  const { list, outlines } = page.takes[0].bodies;
  /** @type {Box[]} */
  const boxes = [];
  return list.flatMap(({ node, outline, is_unseen, is_sensor }) => {
    if (!is_unseen || is_sensor || outline === null) return [];
    if (!boxes[outline]) {
      const ends = store.floats(outlines[outline]);
      boxes[outline] = new Box();
      for (let at = 0; at < ends.length; at += 3)
        boxes[outline].include([ends[at], ends[at + 1], ends[at + 2]]);
    }
    return [{ node, box: boxes[outline] }];
  });
}
