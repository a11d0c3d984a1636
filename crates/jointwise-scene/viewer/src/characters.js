import { formatNumber } from "./dom.js";
import { Series } from "./series.js";
/** @import { CharacterKind, CharactersData, Store } from "./format.js" */
/** @import { Pose } from "./take.js" */

/**
 * @typedef {object} Span A stay in one state. Times are seconds.
 * @property {number} state
 * @property {number} start
 * @property {number} end
 * @property {number} before The state that it left, or -1.
 * @property {number} fade
 * @property {string} reason
 */

/** @typedef {{ time: number, name: string, weight: number, clip: string }} ClipEvent */

/** What the characters of a take did. They are counted over all copies. */
export class Characters {
  /** @param {CharactersData} data @param {Store} store @param {number} frames */
  constructor(data, store, frames) {
    this.data = data;
    this.store = store;
    this.series = new Series(data.series, store, frames);
    this.byNode = new Map(data.list.map(({ node }, index) => [node, index]));
  }

  /** The character that `node` is or hangs from, or -1. @param {Pose} pose @param {number} node */
  above(pose, node) {
    for (let up = node; up >= 0 && this.byNode.size > 0; up = pose.parent(up)) {
      const character = this.byNode.get(up);
      if (character !== undefined) return character;
    }
    return -1;
  }

  /** @param {number} character @returns {CharacterKind} */
  kind(character) {
    return this.data.kinds[this.data.list[character].kind];
  }

  /** By layer. The last of each never ends. @param {number} character */
  spans(character) {
    const { layers, states, transitions } = this.kind(character);
    const changes = this.store.floats(this.data.list[character].changes);
    /** @type {Span[][]} */
    const rows = layers.map(() => []);
    for (let at = 0; at < changes.length; at += 3) {
      const [start, state, transition] = changes.subarray(at, at + 3);
      const row = rows[states[state].layer];
      const last = row.at(-1);
      if (last) last.end = start;
      const { fade, reason } = transitions[transition] ?? { fade: 0, reason: "" };
      row.push({ state, start, end: Infinity, before: last?.state ?? -1, fade, reason });
    }
    return rows;
  }

  /** By time. @param {number} character @returns {ClipEvent[]} */
  events(character) {
    const { events, clips } = this.kind(character);
    const numbers = this.store.floats(this.data.list[character].events);
    return Array.from({ length: numbers.length / 4 }, (_, index) => {
      const [time, name, weight, clip] = numbers.subarray(4 * index, 4 * index + 4);
      return { time, name: events[name], weight, clip: clips[clip] };
    });
  }

  /**
   * A term and a text for each layer, with its states and their weights, and for each parameter.
   * @param {number} character @param {number} frame
   */
  facts(character, frame) {
    const { layers, states, clips, parameters } = this.kind(character);
    let row = this.data.list[character].first_row;
    const next = () => this.series.at(row++, frame);
    const current = layers.map(next);
    /** @type {string[][]} */
    const texts = layers.map(() => []);
    states.forEach((state, index) => {
      const shares = state.clips.map((clip) => ({ name: clips[clip], weight: next() }));
      const playing = shares.filter(({ weight }) => weight > 0);
      if (playing.length === 0 && current[state.layer] !== index) return;
      const total = playing.reduce((sum, { weight }) => sum + weight, 0);
      const parts = playing.map(({ name, weight }) => `${name} ${percent(weight)}`);
      const weight = shares.length > 0 ? ` ${percent(total)}` : "";
      const blend = shares.length > 1 && total > 0 ? ` (${parts.join(", ")})` : "";
      texts[state.layer].push(`${state.name}${weight}${blend}`);
    });
    return [
      ...layers.flatMap((name, layer) =>
        current[layer] < 0 ? [] : [[name, texts[layer].join(", ")]],
      ),
      ...parameters.map((name) => [name, formatNumber(next(), 3)]),
    ];
  }
}

/** @param {number} weight */
const percent = (weight) => `${Math.round(100 * weight)}%`;
