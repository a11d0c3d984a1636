// Overlays for rigid bodies.

import {
  add,
  column,
  determinant,
  length,
  multiply,
  origin,
  scale,
  transformPoint,
} from "./math.js";
import { arc, faded, Ink } from "./sketch.js";
/** @import { Sketch } from "./sketch.js" */
/** @import { Pose, Take } from "./take.js" */

/** What a body is doing, as its `state` tells. */
export const State = Object.freeze({ absent: 0, driven: 1, asleep: 2, moving: 3 });

const MOST_SEGMENTS = 200_000;
const MOST_ELLIPSOIDS = 500;

/** The bodies that exist now, each with the world matrix of its frame. @param {Pose} pose */
function present(pose) {
  const { take, frame } = pose;
  return take.data.bodies.list.flatMap((body, row) => {
    const state = take.bodies.number(row, "state", frame);
    if (state === State.absent) return [];
    return [
      {
        body,
        row,
        state,
        world: multiply(pose.world(body.node), take.bodies.matrix(row, "place", frame)),
      },
    ];
  });
}

/** @param {Sketch} sketch @param {Pose} pose */
export function drawShapes(sketch, pose) {
  let budget = MOST_SEGMENTS;
  for (const { body, state, world } of present(pose)) {
    if (body.outline === null) continue;
    const ends = pose.take.outlines[body.outline];
    const place = body.outline_place ? multiply(world, body.outline_place) : pose.world(body.node);
    const end = (/** @type {number} */ at) =>
      transformPoint(place, [ends[at], ends[at + 1], ends[at + 2]]);
    const solid = state === State.moving ? Ink.shape : faded(Ink.asleep, 0.7);
    const paint = body.is_sensor ? Ink.sensor : solid;
    for (let at = 0; at < ends.length && budget-- > 0; at += 6)
      sketch.line(end(at), end(at + 3), paint, 1.1);
  }
}

/** A dot at each contact, and its normal. @param {Sketch} sketch @param {Pose} pose */
export function drawContacts(sketch, { take, frame }) {
  for (let row = 0; row < take.contacts.rows; row++) {
    const [point, normal] = [
      take.contacts.vector(row, "point", frame),
      take.contacts.vector(row, "normal", frame),
    ];
    if (length(normal) === 0) break;
    sketch.line(point, add(point, normal, 0.3 * take.unit), Ink.contact);
    sketch.dot(point, Ink.contact, 4);
  }
}

/** Inertia ellipsoids, with arrows for angular velocity and momentum. */
export class Spins {
  /** @param {Take} take */
  constructor(take) {
    this.take = take;
    /** @type {Map<number, { velocity: number, momentum: number }>} */
    this.peaks = new Map();
  }

  /** @param {Sketch} sketch @param {Pose} pose */
  draw(sketch, pose) {
    const shown = present(pose).filter(({ state }) => state >= State.asleep);
    for (const { body, row, world } of shown.slice(0, MOST_ELLIPSOIDS)) {
      if (!body.ellipsoid) continue;
      const solid = multiply(world, body.ellipsoid);
      const [center, axes] = [origin(solid), [0, 1, 2].map((axis) => column(solid, axis))];
      if (determinant(solid) > 0) sketch.solid("ellipsoid", solid, faded(Ink.ellipsoid, 0.22));
      axes.forEach((axis, i) =>
        sketch.path(
          arc(center, axis, axes[(i + 1) % 3], 0, 2 * Math.PI),
          faded(Ink.ellipsoid, 0.8),
          1,
        ),
      );
      const [reach, peaks] = [Math.max(...axes.map(length)), this.#peaksOf(row)];
      const arrow = (/** @type {string} */ field, /** @type {number} */ factor) =>
        scale(this.take.bodies.vector(row, field, pose.frame), factor * reach);
      sketch.arrow(center, arrow("angular_momentum", 2 / peaks.momentum), Ink.momentum);
      sketch.arrow(center, arrow("angular_velocity", 1.6 / peaks.velocity), Ink.velocity);
    }
  }

  /** An arrow is longest when its body's vector is, unless that body hardly turns at all. @param {number} row */
  #peaksOf(row) {
    let peaks = this.peaks.get(row);
    if (peaks) return peaks;
    peaks = { velocity: 0, momentum: 0 };
    for (let frame = 0; frame < this.take.frames; frame++) {
      peaks.velocity = Math.max(
        peaks.velocity,
        length(this.take.bodies.vector(row, "angular_velocity", frame)),
      );
      peaks.momentum = Math.max(
        peaks.momentum,
        length(this.take.bodies.vector(row, "angular_momentum", frame)),
      );
    }
    if (peaks.velocity < 0.05 || peaks.momentum === 0)
      peaks = { velocity: Infinity, momentum: Infinity };
    this.peaks.set(row, peaks);
    return peaks;
  }
}
