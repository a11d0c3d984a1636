// What the timeline's marks and a character's rows share.

import { formatNumber } from "./dom.js";

const MOST_LINES = 8;

/** The first frame that shows what happens at `time`, which may be rounded to 32 bits. @param {number} time @param {number} fps */
export function frameAt(time, fps) {
  const exact = time * fps;
  return Math.max(Math.ceil(exact - 1e-6 - 2e-7 * exact), 0);
}

/**
 * Cuts `items` into runs.
 * @template T
 * @param {T[]} items @param {(first: T, item: T) => boolean} belongs
 */
export function grouped(items, belongs) {
  /** @type {T[][]} */
  const groups = [];
  for (const item of items) {
    const group = groups.at(-1);
    if (group && belongs(group[0], item)) group.push(item);
    else groups.push([item]);
  }
  return groups;
}

/**
 * A title, with a line for each of the first few `items`.
 * @template T
 * @param {T[]} items @param {(item: T) => { time: number, text: string }} describe
 */
export function timedLines(items, describe) {
  const lines = items
    .slice(0, MOST_LINES)
    .map(describe)
    .map(({ time, text }) => `${formatNumber(time)} s: ${text}`);
  if (items.length > MOST_LINES) lines.push(`and ${items.length - MOST_LINES} more`);
  return lines.join("\n");
}
