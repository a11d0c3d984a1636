// Joints: ropes, rods and springs, which always show, and the marks of the other kinds.

import {
  add,
  cross,
  length,
  normalize,
  perpendicular,
  scale,
  sub,
  transformPoint,
} from "./math.js";
import { arc, faded, Ink } from "./sketch.js";
/** @import { JointData } from "./format.js" */
/** @import { Vec3 } from "./math.js" */
/** @import { Sketch } from "./sketch.js" */
/** @import { Pose } from "./take.js" */

/** What a joint is doing, as its `state` tells. */
export const JointState = Object.freeze({ absent: 0, holding: 1, broken: 2 });

const MOST_JOINTS = 5000;
const SPRING_TURNS = 10;

/** @param {JointData} joint */
const isCord = ({ kind }) => kind === "rod" || kind === "rope" || kind === "spring";

/**
 * The joints that hold now, each with its two ends in the world.
 * @param {Pose} pose @param {(joint: JointData) => boolean} isWanted
 */
function holding(pose, isWanted) {
  const { take, frame } = pose;
  const found = [];
  for (const [row, joint] of take.data.joints.list.entries()) {
    if (!isWanted(joint) || take.joints.number(row, "state", frame) !== JointState.holding)
      continue;
    const [first, second] = ["first", "second"].map((field, end) => {
      const [point, node] = [take.joints.vector(row, field, frame), joint.nodes[end]];
      return node === null ? point : transformPoint(pose.world(node), point);
    });
    if (found.push({ joint, first, second }) === MOST_JOINTS) break;
  }
  return found;
}

/** @param {Pose} pose */
export function cordEnds(pose) {
  return holding(pose, isCord).flatMap(({ first, second }) => [first, second]);
}

/** @param {Sketch} sketch @param {Pose} pose */
export function drawCords(sketch, pose) {
  for (const { joint, first, second } of holding(pose, isCord)) {
    if (joint.kind === "rod") sketch.cord([first, second], Ink.plain, 3);
    if (joint.kind === "rope") sketch.cord(hanging(first, second, joint.range[1]), Ink.rope, 2);
    if (joint.kind === "spring") sketch.cord(coil(first, second, pose.take.unit), Ink.plain);
  }
}

/** A parabola that is about as long as the rope. @param {Vec3} from @param {Vec3} to @param {number | null} most */
function hanging(from, to, most) {
  const chord = sub(to, from);
  const span = length(chord);
  if (most === null || most < 1.002 * span) return [from, to];
  // Exact for a shallow sag, and for ends that meet.
  const sag = Math.sqrt(((most - span) * (2 * most + span)) / 8);
  return Array.from({ length: 17 }, (_, step) => {
    const share = step / 16;
    return add(add(from, chord, share), [0, -1, 0], 4 * sag * share * (1 - share));
  });
}

/** @param {Vec3} from @param {Vec3} to @param {number} unit */
function coil(from, to, unit) {
  const chord = sub(to, from);
  const side = scale(perpendicular(normalize(chord)), 0.1 * unit);
  const [across, steps] = [cross(normalize(chord), side), 10 * SPRING_TURNS];
  const turns = Array.from({ length: steps + 1 }, (_, step) => {
    const angle = (2 * Math.PI * SPRING_TURNS * step) / steps;
    const center = add(from, chord, 0.1 + (0.8 * step) / steps);
    return add(add(center, side, Math.cos(angle)), across, Math.sin(angle));
  });
  return [from, ...turns, to];
}

/** Anchors, with a line to each body's origin, a hinge's axis and a slider's rail. @param {Sketch} sketch @param {Pose} pose */
export function drawJoints(sketch, pose) {
  const size = 0.4 * pose.take.unit;
  for (const { joint, first, second } of holding(pose, () => true)) {
    const world = pose.world(joint.nodes[0]);
    const axis = normalize(sub(transformPoint(world, joint.axis), pose.position(joint.nodes[0])));
    if (joint.kind === "hinge") {
      const side = scale(perpendicular(axis), size / 3);
      sketch.line(add(first, axis, -size), add(first, axis, size), Ink.joint, 2);
      sketch.path(arc(first, side, cross(axis, side), 0, 2 * Math.PI), Ink.joint);
    } else if (joint.kind === "slider") {
      const stops = joint.range.map((stop, end) =>
        stop === null ? add(first, axis, (end ? 3 : -3) * size) : add(second, axis, stop),
      );
      sketch.line(stops[0], stops[1], Ink.joint, 2);
      stops.forEach((stop, end) => joint.range[end] !== null && sketch.dot(stop, Ink.joint, 4));
    }
    const ends = isCord(joint) ? [first, second] : [first, first];
    joint.nodes.forEach((node, end) => {
      if (node !== null) sketch.line(ends[end], pose.position(node), faded(Ink.joint, 0.45), 1);
      sketch.dot(ends[end], Ink.joint, 6);
    });
  }
}
