import { Characters } from "./characters.js";
import { composeInto, IDENTITY, multiply, multiplyInto, origin } from "./math.js";
import { Series } from "./series.js";
/** @import { ChangesData, Store, TakeData } from "./format.js" */

/** Matrices that few nodes have, each from or at some frame. */
class Changes {
  /** @param {ChangesData} data @param {Store} store @param {number} nodeCount */
  constructor(data, store, nodeCount) {
    this.frames = store.ints(data.frames);
    this.parents = store.ints(data.parents);
    this.matrices = store.floats(data.matrices);
    /** Where each node's entries start. */
    this.starts = new Int32Array(nodeCount + 1);
    for (const node of store.ints(data.nodes)) this.starts[node + 1]++;
    for (let node = 0; node < nodeCount; node++) this.starts[node + 1] += this.starts[node];
  }

  /** The node's last entry up to `frame`, or -1. @param {number} node @param {number} frame */
  latest(node, frame) {
    let [low, high] = [this.starts[node], this.starts[node + 1]];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.frames[middle] <= frame) low = middle + 1;
      else high = middle;
    }
    return low > this.starts[node] ? low - 1 : -1;
  }

  /** @param {number} entry */
  matrix(entry) {
    return this.matrices.subarray(12 * entry, 12 * entry + 12);
  }
}

/** One recorded run: a scene, or a clip of a model. */
export class Take {
  /** @param {TakeData} data @param {Store} store */
  constructor(data, store) {
    this.data = data;
    this.frames = data.frames;
    this.unit = data.unit;
    this.parents = store.ints(data.parents);
    this.nodeCount = this.parents.length;
    this.links = new Changes(data.links, store, this.nodeCount);
    this.worlds = new Changes(data.worlds, store, this.nodeCount);
    this.bases = new Series(data.bases, store, data.frames);
    this.weights = new Series(data.weights, store, data.frames);
    this.hidden = new Series(data.hidden, store, data.frames);
    this.goals = new Series(data.goals.series, store, data.frames);
    this.bodies = new Series(data.bodies.series, store, data.frames);
    this.joints = new Series(data.joints.series, store, data.frames);
    this.contacts = new Series(data.bodies.contacts, store, data.frames);
    this.totals = new Series(data.bodies.totals, store, data.frames);
    this.characters = new Characters(data.characters, store, data.frames);
    this.outlines = data.bodies.outlines.map((outline) => store.floats(outline));
    this.moving = this.#findMoving();
    this.#regroupings = this.#findRegroupings();
  }

  #regroupings;
  /** @type {number[]} */
  #fullWeights = [];

  /** Whether a goal is off, or easing in or out. It is then not meant to be met. @param {number} row @param {number} frame */
  isFading(row, frame) {
    if (this.#fullWeights[row] === undefined) {
      let most = 0;
      for (let at = 0; at < this.frames; at++)
        most = Math.max(most, this.goals.number(row, "weight", at));
      this.#fullWeights[row] = most;
    }
    return this.goals.number(row, "weight", frame) < this.#fullWeights[row];
  }

  /** @param {number} node @param {number} frame */
  parent(node, frame) {
    const link = this.links.latest(node, frame);
    return link < 0 ? this.parents[node] : this.links.parents[link];
  }

  /** A number that two frames share if no parent changes between them. @param {number} frame */
  treeVersion(frame) {
    return this.#regroupings.filter((from) => from <= frame).length;
  }

  #findRegroupings() {
    const frames = new Set();
    for (let node = 0; node < this.nodeCount; node++) {
      for (let link = this.links.starts[node]; link < this.links.starts[node + 1]; link++) {
        const frame = this.links.frames[link];
        if (this.links.parents[link] !== this.parent(node, frame - 1)) frames.add(frame);
      }
    }
    return [...frames];
  }

  /** For each node, whether it or an ancestor ever changes. */
  #findMoving() {
    const moving = new Int8Array(this.nodeCount).fill(-1);
    for (let start = 0; start < this.nodeCount; start++) {
      const chain = [];
      for (let node = start; node >= 0 && moving[node] < 0; node = this.parents[node])
        chain.push(node);
      for (const node of chain.toReversed()) {
        const isRelinked = this.links.latest(node, this.frames) !== this.links.latest(node, 0);
        moving[node] = Number(
          moving[this.parents[node]] === 1 || isRelinked || this.bases.moves(node),
        );
      }
    }
    return moving;
  }
}

const parts = new Float64Array(10);
const scratch = new Float64Array(12);

/**
 * The matrices of a take at one frame, each computed when it is first asked for.
 *
 * A world matrix is stored as its factors, which are far smaller. The recorder made this same
 * product, and wherever that strayed from the library's matrix, it stored the library's.
 */
export class Pose {
  frame = 0;

  /** @param {Take} take */
  constructor(take) {
    this.take = take;
    this.worlds = new Float64Array(12 * take.nodeCount);
    /** The frame that each entry of `worlds` is for. */
    this.computed = new Int32Array(take.nodeCount).fill(-1);
  }

  /** @param {number} node */
  parent(node) {
    return this.take.parent(node, this.frame);
  }

  /** Whether a node, or one above it, is not visible. @param {number} node */
  hides(node) {
    return this.take.hidden.rows > 0 && this.take.hidden.at(node, this.frame) > 0;
  }

  /** @param {number} node @param {import("./math.js").Numbers} out */
  basis(node, out = new Float64Array(12)) {
    for (let i = 0; i < 10; i++) parts[i] = this.take.bases.at(10 * node + i, this.frame);
    return composeInto(out, parts);
  }

  /** @param {number} node */
  parentInverse(node) {
    const link = this.take.links.latest(node, this.frame);
    return link < 0 ? IDENTITY : this.take.links.matrix(link);
  }

  /** @param {number} node */
  local(node) {
    return multiply(this.parentInverse(node), this.basis(node));
  }

  /** The matrix that the basis acts in. @param {number} node */
  above(node) {
    const parent = this.parent(node);
    return multiply(parent < 0 ? IDENTITY : this.world(parent), this.parentInverse(node));
  }

  /** Valid until the frame changes. @param {number} node */
  world(node) {
    const at = this.place(node);
    return this.worlds.subarray(at, at + 12);
  }

  /** @param {number} node */
  position(node) {
    return origin(this.world(node));
  }

  /** Where the node's world matrix is in `worlds`. @param {number} node */
  place(node) {
    if (this.computed[node] !== this.frame) {
      const chain = [];
      for (let up = node; up >= 0 && this.computed[up] !== this.frame; up = this.parent(up))
        chain.push(up);
      for (let i = chain.length - 1; i >= 0; i--) this.#compute(chain[i]);
    }
    return 12 * node;
  }

  /** @param {number} node */
  #compute(node) {
    const { worlds, frame, take } = this;
    const [at, stored, parent] = [12 * node, take.worlds.latest(node, frame), this.parent(node)];
    this.computed[node] = frame;
    if (stored >= 0 && take.worlds.frames[stored] === frame) {
      worlds.set(take.worlds.matrix(stored), at);
      return;
    }
    if (parent < 0) worlds.set(this.parentInverse(node), at);
    else multiplyInto(worlds, at, worlds, 12 * parent, this.parentInverse(node), 0);
    multiplyInto(worlds, at, worlds, at, this.basis(node, scratch), 0);
  }
}
