import { State } from "./bodies.js";
import { byId, element, formatAngle, formatLength, formatNumber } from "./dom.js";
import { JointState } from "./joints.js";
import { column, determinant, dot, length, normalize, scale } from "./math.js";
/** @import { Affine, Vec3 } from "./math.js" */
/** @import { Pose } from "./take.js" */

/** @type {[string, (pose: Pose, node: number) => Affine][]} */
const MATRICES = [
  ["basis", (pose, node) => pose.basis(node)],
  ["parent inverse", (pose, node) => pose.parentInverse(node)],
  ["local", (pose, node) => pose.local(node)],
  ["world", (pose, node) => pose.world(node)],
];

/** A body may have any number of joints. */
const LISTED_JOINTS = 8;

/** The picked node's matrices, and what its character, its goals, its body and its joints are doing. */
export class Inspector {
  #panel = byId("inspector", HTMLElement);
  #name = byId("picked", HTMLElement);
  #facts = byId("facts", HTMLElement);

  /** @param {string[]} names */
  constructor(names) {
    this.names = names;
    this.tables = MATRICES.map(([title, read]) => {
      const [cells, note] = [Array.from({ length: 12 }, () => element("td")), element("em")];
      const rows = [0, 4, 8].map((first) => element("tr", {}, ...cells.slice(first, first + 4)));
      this.#facts.before(
        element("table", { ariaLabel: title }, element("caption", {}, title, note), ...rows),
      );
      return { read, cells, note };
    });
  }

  /** @param {Pose} pose @param {number} node */
  update(pose, node) {
    this.#panel.hidden = node < 0;
    if (node < 0) return;
    this.#name.textContent = this.names[node];
    for (const { read, cells, note } of this.tables) {
      const matrix = read(pose, node);
      const sizes = [
        Math.max(...[0, 1, 2].map((axis) => length(column(matrix, axis)))),
        Math.max(length(column(matrix, 3)), pose.take.unit),
      ];
      cells.forEach(
        (cell, i) => (cell.textContent = rounded(matrix[i], sizes[Number(i % 4 === 3)])),
      );
      note.textContent = remarks(matrix);
    }
    const facts = [
      ["parent", this.names[pose.parent(node)] ?? "none"],
      ...characterFacts(pose, node),
      ...goalFacts(pose, node),
      ...bodyFacts(pose, node),
      ...jointFacts(pose, node, this.names),
    ];
    this.#facts.replaceChildren(
      ...facts.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]),
    );
  }
}

/** To four decimals, or more where the whole matrix is small. @param {number} value @param {number} size */
function rounded(value, size) {
  const decimals = Math.max(4, Math.min(Math.ceil(3 - Math.log10(size)), 40));
  return formatNumber(Number(value.toFixed(decimals)), 7);
}

/** @param {Affine} matrix */
function remarks(matrix) {
  const axes = [0, 1, 2].map((axis) => normalize(column(matrix, axis)));
  const isSheared = axes.some((axis, i) => Math.abs(dot(axis, axes[(i + 1) % 3])) > 5e-4);
  return [isSheared && "sheared", determinant(matrix) < 0 && "mirrored"].filter(Boolean).join(", ");
}

/** @param {Pose} pose @param {number} node */
function characterFacts(pose, node) {
  const character = pose.take.characters.above(pose, node);
  return character < 0 ? [] : pose.take.characters.facts(character, pose.frame);
}

/** @param {Pose} pose @param {number} node */
function goalFacts({ take, frame }, node) {
  return take.data.goals.list.flatMap(({ tip, aim }, row) => {
    if (tip !== node) return [];
    const [weight, error, reached] = ["weight", "error", "reached"].map((field) =>
      take.goals.number(row, field, frame),
    );
    const outcome = reached ? "reached" : `misses by ${(aim ? formatAngle : formatLength)(error)}`;
    return [["IK", weight > 0 ? `${outcome}, weight ${formatNumber(weight, 2)}` : "off"]];
  });
}

/** @param {Pose} pose @param {number} node */
function bodyFacts({ take, frame }, node) {
  const row = take.data.bodies.list.findIndex((body) => body.node === node);
  const state = row < 0 ? State.absent : take.bodies.number(row, "state", frame);
  if (state === State.absent) return [];
  if (take.data.bodies.list[row].is_sensor) return [["body", "sensor"]];
  if (state === State.driven) return [["body", "fixed or kinematic"]];
  const vector = (/** @type {Vec3} */ parts) =>
    parts
      .map((part) => formatNumber(Math.abs(part) < 1e-4 * length(parts) ? 0 : part, 3))
      .join(", ");
  return [
    [
      "body",
      `${formatNumber(take.data.bodies.list[row].mass)} kg${state === State.asleep ? ", asleep" : ""}`,
    ],
    ["speed", `${formatNumber(take.bodies.number(row, "speed", frame), 3)} m/s`],
    [
      "spin",
      `${vector(scale(take.bodies.vector(row, "angular_velocity", frame), 180 / Math.PI))} °/s`,
    ],
    ["ang. mom.", `${vector(take.bodies.vector(row, "angular_momentum", frame))} kg·m²/s`],
    ["kinetic", `${formatNumber(take.bodies.number(row, "energy", frame))} J`],
  ];
}

/** @param {Pose} pose @param {number} node @param {string[]} names */
function jointFacts({ take, frame }, node, names) {
  const facts = take.data.joints.list.flatMap(({ kind, nodes }, row) => {
    const state = take.joints.number(row, "state", frame);
    if (!nodes.includes(node) || state === JointState.absent) return [];
    const other = nodes[Number(nodes[0] === node)];
    const loads = [
      ["force", "N"],
      ["torque", "N·m"],
    ].flatMap(([field, unit]) => {
      const load = 2 ** take.joints.number(row, field, frame);
      return load < 1e-5 ? [] : [`${formatNumber(load, 3)} ${unit}`];
    });
    const holds = state === JointState.broken ? "broken" : loads.join(", ") || "no load";
    return [[kind, `to ${other === null ? "the world" : names[other]}: ${holds}`]];
  });
  return facts.slice(0, LISTED_JOINTS);
}
