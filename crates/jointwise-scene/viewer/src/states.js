import { byId, element, formatNumber, scrubOn } from "./dom.js";
import { frameAt, grouped, timedLines } from "./marks.js";
/** @import { ClipEvent, Span } from "./characters.js" */
/** @import { CharacterKind } from "./format.js" */
/** @import { Pose, Take } from "./take.js" */

/** Spans narrower than this many pixels are drawn as one, and so are events nearer than that. */
const LEAST_SPAN = 3;
const LEAST_GAP = 8;

/** One character's states over the take, in a row for each layer, and its events. A press scrubs. */
export class States {
  #figure = byId("states", HTMLElement);
  #name = byId("character", HTMLElement);
  #now = byId("playing", HTMLElement);
  #labels = byId("layers", HTMLElement);
  #lanes = byId("lanes", HTMLElement);
  /** @type {{ take: Take, character: number } | undefined} */
  #shown;
  /** The first frames that show each change of state and each event. @type {number[]} */
  stops = [];

  /** @param {string[]} names @param {(frame: number) => void} seek */
  constructor(names, seek) {
    this.names = names;
    this.seek = seek;
    scrubOn(this.#lanes, (share) => seek(share * ((this.#shown?.take.frames ?? 1) - 1)));
    let width = 0;
    new ResizeObserver(() => {
      if (width !== this.#lanes.clientWidth) this.#draw();
      width = this.#lanes.clientWidth;
    }).observe(this.#figure);
  }

  /** Shows the character that `picked` belongs to, or else the first. @param {Pose} pose @param {number} picked */
  update(pose, picked) {
    const { take, frame } = pose;
    this.#figure.hidden = take.data.characters.list.length === 0;
    if (this.#figure.hidden) return;
    const character = Math.max(take.characters.above(pose, picked), 0);
    if (take !== this.#shown?.take || character !== this.#shown.character) {
      this.#shown = { take, character };
      this.#draw();
    }
    this.#lanes.style.setProperty("--now", `${(100 * frame) / (take.frames - 1 || 1)}%`);
    const facts = take.characters.facts(character, frame).map((fact) => fact.join(": "));
    this.#now.textContent = this.#now.title = facts.join(" · ");
  }

  #draw() {
    if (!this.#shown) return;
    const { take, character } = this.#shown;
    const { characters, data } = take;
    const [kind, events] = [characters.kind(character), characters.events(character)];
    const layers = characters
      .spans(character)
      .map((spans, at) => ({ name: kind.layers[at], spans }));
    const used = layers.filter(({ spans }) => spans.length > 0);
    const names = [...used.map(({ name }) => name), ...(events.length > 0 ? ["events"] : [])];
    this.#name.textContent = this.names[data.characters.list[character].node];
    this.#labels.replaceChildren(...names.map((name) => element("div", { title: name }, name)));
    const seconds = (take.frames - 1 || 1) / data.fps;
    const scale = { seconds, pixel: seconds / Math.max(this.#lanes.clientWidth, 1) };
    const rows = used.map(({ spans }) => spanRow(spans, kind, scale));
    if (events.length > 0)
      rows.push(eventRow(events, scale, (time) => this.seek(frameAt(time, data.fps))));
    this.#lanes.replaceChildren(...rows);
    const changes = used.flatMap(({ spans }) => spans.slice(1).map(({ start }) => start));
    this.stops = [...changes, ...events.map(({ time }) => time)].map((time) =>
      frameAt(time, data.fps),
    );
  }
}

/** @typedef {{ seconds: number, pixel: number }} Scale The seconds in the whole row, and in a pixel. */

/** @param {Span[]} spans @param {CharacterKind} kind @param {Scale} scale */
function spanRow(spans, { states }, scale) {
  const least = LEAST_SPAN * scale.pixel;
  const groups = grouped(
    spans,
    (first, span) => span.end - first.start < 2 * least && span.end - span.start < least,
  );
  /** Neighbours in the file are a golden angle apart. @param {number} state */
  const colour = (state) =>
    states[state].clips.length > 0 ? `hsl(${210 + 137.5 * state} 70% 82%)` : "#eef0f4";
  const describe = (/** @type {Span} */ { state, start, before, fade, reason }) => {
    const cause = before < 0 ? "" : `, from ${states[before].name}${reason && ` when ${reason}`}`;
    const fading = fade > 0 ? `, fading over ${formatNumber(fade)} s` : "";
    return { time: start, text: `${states[state].name}${cause}${fading}` };
  };
  const boxes = groups.map((group) => {
    const [{ state, start, before, fade }, { end }] = [group[0], group[group.length - 1]];
    const box = element("div", { className: "span", title: timedLines(group, describe) });
    const length = Math.min(end, scale.seconds) - start;
    place(box, start, length, scale);
    if (group.length > 1) box.classList.add("dense");
    else {
      // The old state's colour tapers off over the fade.
      const taper = `linear-gradient(to top right, ${colour(Math.max(before, 0))} 50%, transparent 50%)`;
      box.style.background = `${taper} 0 0 / ${(100 * fade) / (length || 1)}% 100% no-repeat, ${colour(state)}`;
      box.append(element("span", {}, states[state].name));
    }
    return box;
  });
  return element("div", {}, ...boxes);
}

/** @param {ClipEvent[]} events @param {Scale} scale @param {(time: number) => void} seek */
function eventRow(events, scale, seek) {
  const groups = grouped(events, (first, { time }) => time - first.time < LEAST_GAP * scale.pixel);
  const describe = (/** @type {ClipEvent} */ { time, name, weight, clip }) => ({
    time,
    text: `${name}, weight ${formatNumber(weight, 2)}, of ${clip}`,
  });
  const marks = groups.map((group, index) => {
    const [{ time }, strongest] = [group[0], group.reduce((a, b) => (b.weight > a.weight ? b : a))];
    const length = (groups[index + 1]?.[0].time ?? scale.seconds) - time;
    const mark = element("div", { className: "event", title: timedLines(group, describe) });
    // A stub of a name says nothing. A letter takes about 6 pixels.
    if (length / scale.pixel > 6 * Math.min(strongest.name.length, 4) + 4)
      mark.append(element("span", {}, strongest.name));
    mark.style.setProperty("--weight", String(strongest.weight));
    mark.addEventListener("click", () => seek(time));
    place(mark, time, length, scale);
    return mark;
  });
  return element("div", {}, ...marks);
}

/** @param {HTMLElement} box @param {number} start @param {number} length @param {Scale} scale */
function place(box, start, length, { seconds }) {
  box.style.left = `${(100 * start) / seconds}%`;
  box.style.width = `${(100 * length) / seconds}%`;
}
