import { FloatList } from "./gl.js";
import { add, cross, length, normalize, perpendicular, scale, sub } from "./math.js";
/** @import { Affine, Vec3 } from "./math.js" */

/** @typedef {[number, number, number, number]} Color sRGB and opacity. */
/** @typedef {"bone" | "joint" | "boneOnTop" | "jointOnTop" | "ellipsoid"} Solid */

/** More labels than this would hide each other. */
const MOST_LABELS = 12;

/** @param {number} hex @param {number} opacity @returns {Color} */
export const color = (hex, opacity = 1) => [
  (hex >> 16) / 255,
  ((hex >> 8) & 255) / 255,
  (hex & 255) / 255,
  opacity,
];
/** @param {Color} paint @param {number} share @returns {Color} */
export const faded = ([r, g, b, a], share) => [r, g, b, a * share];
/** @param {Color} paint */
export const linear = ([r, g, b, a]) => [r ** 2.2, g ** 2.2, b ** 2.2, a];
/** @param {Color} paint */
export const css = ([r, g, b]) => `rgb(${255 * r} ${255 * g} ${255 * b})`;

export const Ink = Object.freeze({
  axes: [color(0xd93636), color(0x2c9c3a), color(0x2f62e0)],
  picked: color(0xffb300),
  bone: color(0x7f9cc9),
  reached: color(0x0c9650),
  missed: color(0xe01b3c),
  pole: color(0x8b3fd6),
  limit: color(0x0d8fb3),
  shape: color(0x0a7d6c),
  sensor: color(0xd98a00),
  joint: color(0x8b3fd6),
  rope: color(0x7a5226),
  asleep: color(0x6b7480),
  contact: color(0xe01b3c),
  ellipsoid: color(0x7a8cf0),
  velocity: color(0xd96a00),
  momentum: color(0x1c55d6),
  trail: color(0xc2279a),
  plain: color(0x39414d),
  white: color(0xffffff),
});

/** What the overlays draw in one frame. Widths are pixels; all else is in the world. */
export class Sketch {
  lines = new FloatList();
  /** Lines that meshes hide. */
  cords = new FloatList();
  fans = new FloatList();
  /** A record for each copy: a tint and a matrix. @type {Record<Solid, FloatList>} */
  solids = {
    bone: new FloatList(),
    joint: new FloatList(),
    boneOnTop: new FloatList(),
    jointOnTop: new FloatList(),
    ellipsoid: new FloatList(),
  };
  /** @type {{ at: Vec3, text: string, paint: Color }[]} */
  labels = [];

  clear() {
    for (const list of [this.lines, this.cords, this.fans, ...Object.values(this.solids)])
      list.length = 0;
    this.labels = [];
  }

  /** @param {Vec3} from @param {Vec3} to @param {Color} paint */
  line(from, to, paint, width = 1.5, list = this.lines) {
    const at = list.grow(11);
    const { data } = list;
    for (let i = 0; i < 3; i++) data[at + i] = from[i];
    for (let i = 0; i < 3; i++) data[at + 3 + i] = to[i];
    data[at + 6] = width;
    for (let i = 0; i < 4; i++) data[at + 7 + i] = paint[i];
  }

  /** @param {Vec3[]} points @param {Color} paint */
  path(points, paint, width = 1.5) {
    for (let i = 1; i < points.length; i++) this.line(points[i - 1], points[i], paint, width);
  }

  /** A path that meshes hide. @param {Vec3[]} points @param {Color} paint */
  cord(points, paint, width = 1.5) {
    for (let i = 1; i < points.length; i++)
      this.line(points[i - 1], points[i], paint, width, this.cords);
  }

  /** @param {Vec3} from @param {Vec3} to @param {Color} paint */
  dashes(from, to, paint) {
    const dash = scale(sub(to, from), 1 / 15);
    for (let i = 0; i < 15; i += 2)
      this.line(add(from, dash, i), add(from, dash, i + 1), paint, 1.2);
  }

  /** A dot with a white rim. @param {Vec3} at @param {Color} paint */
  dot(at, paint, width = 7) {
    this.line(at, at, faded(Ink.white, paint[3]), width + 2);
    this.line(at, at, paint, width);
  }

  /** @param {Vec3} from @param {Vec3} vector @param {Color} paint */
  arrow(from, vector, paint, width = 2.5) {
    const [tip, along, size] = [add(from, vector), normalize(vector), length(vector)];
    const [side, neck] = [scale(perpendicular(along), 0.04 * size), add(from, vector, 0.86)];
    this.line(from, neck, paint, width);
    this.fan(tip, arc(neck, side, cross(along, side), 0, 2 * Math.PI), paint);
  }

  /** Triangles from `center` to each stretch of `rim`. @param {Vec3} center @param {Vec3[]} rim @param {Color} paint */
  fan(center, rim, paint) {
    for (let i = 1; i < rim.length; i++) {
      for (const corner of [center, rim[i - 1], rim[i]]) {
        this.fans.append(corner);
        this.fans.append(paint);
      }
    }
  }

  /** @param {Solid} kind @param {Affine} matrix @param {Color} paint */
  solid(kind, matrix, paint) {
    this.solids[kind].append(linear(paint));
    this.solids[kind].append(matrix);
  }

  /** @param {Vec3} at @param {string} text @param {Color} paint */
  label(at, text, paint) {
    if (this.labels.length < MOST_LABELS) this.labels.push({ at, text, paint });
  }
}

/**
 * Points on an ellipse, whose angle runs from `x` towards `y`.
 * @param {Vec3} center @param {Vec3} x @param {Vec3} y @param {number} from @param {number} to
 */
export function arc(center, x, y, from, to) {
  const span = Math.min(to - from, 2 * Math.PI);
  const steps = Math.ceil(span / 0.25) || 1;
  return Array.from({ length: steps + 1 }, (_, step) => {
    const angle = from + (span * step) / steps;
    return add(add(center, x, Math.cos(angle)), y, Math.sin(angle));
  });
}
