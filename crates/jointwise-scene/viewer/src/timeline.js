import { byId, element } from "./dom.js";
import { frameAt, grouped, timedLines } from "./marks.js";
import { clamp } from "./math.js";
/** @import { Clock } from "./clock.js" */
/** @import { Viewer } from "./viewer.js" */

/** Events nearer than this share of the timeline have one mark. */
const MARK_SHARE = 1 / 400;

/** Play, pause, step, speed, the scrubber, and the marks of events. */
export class Timeline {
  #play = byId("play", HTMLButtonElement);
  #speed = byId("speed", HTMLSelectElement);
  #scrubber = byId("scrubber", HTMLInputElement);
  #time = byId("time", HTMLElement);
  /** The first frames that show what events did. @type {number[]} */
  #stops = [];

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.#play.addEventListener("click", () => viewer.togglePlay());
    byId("back", HTMLElement).addEventListener("click", () => viewer.step(-1));
    byId("forward", HTMLElement).addEventListener("click", () => viewer.step(1));
    this.#scrubber.addEventListener("input", () => viewer.seek(this.#scrubber.valueAsNumber));
    this.#speed.addEventListener("change", () => this.changeSpeed(0));
  }

  /** @param {import("./format.js").TakeData} take */
  setTake({ fps, frames, marks }) {
    const last = frames - 1;
    this.#scrubber.max = String(last);
    const stops = marks
      .map((mark) => ({ ...mark, frame: frameAt(mark.time, fps) }))
      .filter(({ frame }) => frame <= last);
    this.#stops = stops.map(({ frame }) => frame);
    const groups = grouped(stops, (first, stop) => stop.frame - first.frame <= MARK_SHARE * last);
    const buttons = groups.map((group) => {
      const button = element("button", { title: timedLines(group, (stop) => stop) });
      button.style.left = `${(100 * group[0].frame) / (last || 1)}%`;
      button.addEventListener("click", () => this.viewer.seek(group[0].frame));
      return button;
    });
    byId("marks", HTMLElement).replaceChildren(...buttons);
  }

  /** Goes to the next event, or the one before. @param {1 | -1} direction */
  jump(direction) {
    const { frame } = this.viewer.show.clock;
    const stops = [...this.#stops, ...this.viewer.states.stops].toSorted((a, b) => a - b);
    const stop =
      direction > 0 ? stops.find((at) => at > frame) : stops.findLast((at) => at < frame);
    if (stop !== undefined) this.viewer.seek(stop);
  }

  /** Moves so many places along the list of speeds. @param {number} places */
  changeSpeed(places) {
    this.#speed.selectedIndex = clamp(
      this.#speed.selectedIndex + places,
      0,
      this.#speed.length - 1,
    );
    this.viewer.show.clock.speed = Number(this.#speed.value);
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.#speed.value = String(speed);
    this.changeSpeed(0);
  }

  /** @param {Clock} clock */
  update(clock) {
    this.#play.ariaLabel = clock.playing ? "Pause" : "Play";
    this.#scrubber.valueAsNumber = clock.frame;
    const width = String(clock.lastFrame).length;
    this.#time.textContent = `${clock.time.toFixed(3).padStart(6)} s  ${String(clock.frame).padStart(width)}/${clock.lastFrame}`;
  }
}
