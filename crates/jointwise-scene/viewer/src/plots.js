import { plotsOf } from "./curves.js";
import { byId, element, formatNumber, scrubOn } from "./dom.js";
import { css } from "./sketch.js";
/** @import { Curve, Plot } from "./curves.js" */
/** @import { Take } from "./take.js" */

const SVG = "http://www.w3.org/2000/svg";
/** A long curve is drawn as the least and the most in each of this many columns. */
const COLUMNS = 800;

/** Curves over the take, with their values at the current frame. A press on one scrubs. */
export class Plots {
  #strip = byId("plots", HTMLElement);
  /** @type {{ values: Float64Array, unit: string, output: HTMLElement }[]} */
  #readouts = [];
  /** @type {Take | undefined} */
  #take;
  #picked = -1;

  /** @param {string[]} names @param {(frame: number) => void} seek */
  constructor(names, seek) {
    this.names = names;
    this.seek = seek;
  }

  /** @param {Take} take @param {number} picked @param {number} frame */
  update(take, picked, frame) {
    if (take !== this.#take || picked !== this.#picked) {
      [this.#take, this.#picked, this.#readouts] = [take, picked, []];
      this.#strip.replaceChildren(
        ...plotsOf(take, this.names, picked).map((plot) => this.#figure(plot, take.frames - 1)),
      );
    }
    this.#strip.style.setProperty("--now", `${(100 * frame) / (take.frames - 1 || 1)}%`);
    for (const { values, unit, output } of this.#readouts)
      output.textContent = `${formatNumber(values[frame])} ${unit}`;
  }

  /** @param {Plot} plot @param {number} lastFrame */
  #figure({ title, curves, ownScales, least = 0 }, lastFrame) {
    const caption = element("figcaption", {}, element("b", {}, title));
    const svg = document.createElementNS(SVG, "svg");
    svg.setAttribute("viewBox", "0 -0.06 1 1.12");
    svg.setAttribute("preserveAspectRatio", "none");
    const scales = element("div", { className: "scales" });
    for (const curve of curves) {
      const [low, high] = rangeOf(ownScales ? [curve] : curves, least);
      svg.append(pathOf(curve, low, high));
      const [output, top] = [element("span"), element("span", {}, formatNumber(high, 3))];
      const entry = element("span", {}, `${curve.name} `, output);
      entry.style.color = top.style.color = css(curve.paint);
      caption.append(entry);
      if (ownScales || curve === curves.at(-1)) scales.append(top);
      this.#readouts.push({ values: curve.values, unit: curve.unit, output });
    }
    const area = element("div", { className: "area" }, svg, scales);
    scrubOn(area, (share) => this.seek(share * lastFrame));
    return element("figure", { ariaLabel: title }, caption, area);
  }
}

/** It takes in zero, so that rounding in a steady value does not look like change. @param {Curve[]} curves @param {number} least */
function rangeOf(curves, least) {
  let [low, high] = [0, least];
  for (const value of curves.flatMap((curve) => [...curve.values]))
    [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

/** @param {Curve} curve @param {number} low @param {number} high */
function pathOf({ values, paint }, low, high) {
  const stride = Math.ceil(values.length / COLUMNS);
  const points = [];
  for (let frame = 0; frame < values.length; frame += stride) {
    const column = values.subarray(frame, frame + stride);
    for (const value of new Set([Math.min(...column), Math.max(...column)])) {
      points.push(
        `${frame / (values.length - 1 || 1)},${(high - value) / (high - low) || Number(high === low)}`,
      );
    }
  }
  const path = document.createElementNS(SVG, "polyline");
  path.setAttribute("points", points.join(" "));
  path.setAttribute("stroke", css(paint));
  return path;
}
