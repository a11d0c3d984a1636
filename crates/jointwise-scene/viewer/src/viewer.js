import { Spins } from "./bodies.js";
import { Clock } from "./clock.js";
import { byId, element } from "./dom.js";
import { Extents, standsOnZ } from "./extents.js";
import { Inspector } from "./inspector.js";
import { listenToKeys } from "./keys.js";
import { add, Box, sub } from "./math.js";
import { OverlayBar, usualOverlays } from "./overlays.js";
import { Plots } from "./plots.js";
import { steerWithPointer } from "./pointer.js";
import { Trails } from "./skeleton.js";
import { Stage } from "./stage.js";
import { States } from "./states.js";
import { Pose, Take } from "./take.js";
import { Timeline } from "./timeline.js";
import { Tree } from "./tree.js";
/** @import { Page, Store } from "./format.js" */
/** @import { Overlay } from "./overlays.js" */

/** @typedef {ReturnType<Viewer["load"]>} Show A take, and all that is kept for it. */
/** @typedef {ReturnType<Viewer["save"]>} Saved */

/** What is shown, and what the controls do to it. */
export class Viewer {
  picked = -1;
  following = false;
  /** Where the followed node last was. @type {import("./math.js").Vec3 | undefined} */
  #followed;
  #isDrawPending = false;
  #clips = byId("clip", HTMLSelectElement);

  /** @param {Page} page @param {Store} store @param {(ImageBitmap | undefined)[]} pictures */
  constructor(page, store, pictures) {
    this.page = page;
    this.store = store;
    this.extents = new Extents(page, store);
    this.stage = new Stage(page, store, pictures, () => this.redraw());
    this.tree = new Tree(page.names, (node) => this.pick(node));
    this.inspector = new Inspector(page.names);
    this.plots = new Plots(page.names, (frame) => this.seek(frame));
    this.states = new States(page.names, (frame) => this.seek(frame));
    this.timeline = new Timeline(this);
    this.takeIndex = page.first_take;
    this.show = this.load(page.first_take);
    this.overlays = usualOverlays(this.show.take);
    this.bar = new OverlayBar(this.show.take, (name) => this.toggleOverlay(name));
    // A BVH does not say which way is up. It is the one kind of model that has no mesh.
    const isBvh = page.takes.length > 1 && page.draws.length === 0;
    this.stage.camera.orbit.zUp = isBvh && standsOnZ(this.show.setting.whole);
    // What is long from front to back, such as a walk, shows best from the side.
    const { low, high } = Box.around(this.show.setting.points);
    const isLong = high[2] - low[2] > 1.5 * (high[0] - low[0]);
    if (isLong && !this.stage.camera.orbit.zUp) this.stage.camera.orbit.yaw = 1.15;
    this.#listen();
    this.#updatePanels();
    this.frameView();
  }

  #listen() {
    const { takes } = this.page;
    this.#clips.replaceChildren(...takes.map(({ name }) => element("option", {}, name)));
    this.#clips.hidden = takes.length < 2;
    this.#clips.addEventListener("change", () => this.play(this.#clips.selectedIndex));
    byId("frame", HTMLElement).addEventListener("click", () => this.frameView());
    byId("z-up", HTMLElement).addEventListener("click", () => this.toggleUp());
    byId("follow", HTMLElement).addEventListener("click", () => this.toggleFollow());
    byId("unpick", HTMLElement).addEventListener("click", () => this.pick(-1));
    byId("panel", HTMLElement).addEventListener("click", () => this.togglePanel());
    if (innerWidth < 700) this.togglePanel();
    const { canvas, camera } = this.stage;
    steerWithPointer(canvas, camera, {
      moved: () => this.redraw(),
      clicked: (x, y) =>
        this.pick(this.extents.pick(this.show.pose, camera, x, y, this.overlays.has("bones"))),
    });
    listenToKeys(this);
  }

  /** @param {number} index */
  load(index) {
    const take = new Take(this.page.takes[index], this.store);
    this.timeline.setTake(take.data);
    const [pose, clock, setting] = [
      new Pose(take),
      new Clock(take.data),
      this.extents.survey(take),
    ];
    return {
      take,
      pose,
      clock,
      setting,
      trails: new Trails(take, this.extents.roles),
      spins: new Spins(take),
    };
  }

  /** Plays another take from its start, on the same ground. @param {number} index */
  play(index) {
    const { ground } = this.show.setting;
    this.takeIndex = (index + this.page.takes.length) % this.page.takes.length;
    this.show = this.load(this.takeIndex);
    this.show.setting.ground = ground;
    this.timeline.changeSpeed(0);
    this.redraw();
  }

  togglePlay() {
    this.show.clock.playing = !this.show.clock.playing;
    this.redraw();
  }

  /** Pauses at a frame. @param {number} frame */
  seek(frame) {
    Object.assign(this.show.clock, { playing: false, frame });
    this.redraw();
  }

  /** @param {number} frames */
  step(frames) {
    this.seek(this.show.clock.frame + frames);
  }

  /** @param {number} node */
  pick(node) {
    [this.picked, this.#followed] = [node, undefined];
    this.redraw();
  }

  /** @param {Overlay} name */
  toggleOverlay(name) {
    if (!this.overlays.delete(name)) this.overlays.add(name);
    this.redraw();
  }

  toggleFollow() {
    [this.following, this.#followed] = [!this.following, undefined];
    this.redraw();
  }

  toggleUp() {
    this.stage.camera.orbit.zUp = !this.stage.camera.orbit.zUp;
    this.frameView();
  }

  togglePanel() {
    byId("side", HTMLElement).toggleAttribute("hidden");
  }

  /** Fits the view to the picked node, or else to the whole motion. */
  frameView() {
    const { pose, setting, take } = this.show;
    this.stage.measure();
    this.stage.camera.fit(
      this.picked < 0 ? setting.points : this.extents.around(pose, this.picked),
      take.unit,
    );
    this.redraw();
  }

  /** Draws at the next chance. A paused page that nobody touches draws nothing. */
  redraw() {
    if (this.#isDrawPending) return;
    this.#isDrawPending = true;
    requestAnimationFrame((now) => {
      this.#isDrawPending = false;
      const { clock, pose } = this.show;
      clock.advance(now);
      pose.frame = clock.frame;
      this.#follow();
      this.#updatePanels();
      this.stage.draw(this.show, this.picked, this.overlays);
      if (clock.isRunning) this.redraw();
    });
  }

  #follow() {
    if (!this.following || this.picked < 0) return;
    const [{ orbit }, at] = [this.stage.camera, this.show.pose.position(this.picked)];
    orbit.target = add(orbit.target, sub(at, this.#followed ?? at));
    this.#followed = at;
  }

  #updatePanels() {
    const { clock, pose, take } = this.show;
    this.timeline.update(clock);
    this.inspector.update(pose, this.picked);
    this.tree.update(pose, this.picked);
    this.plots.update(take, this.picked, clock.frame);
    this.states.update(pose, this.picked);
    this.bar.update(this.overlays);
    if (this.#clips.selectedIndex !== this.takeIndex) this.#clips.selectedIndex = this.takeIndex;
    byId("follow", HTMLElement).ariaPressed = String(this.following);
    byId("z-up", HTMLElement).ariaPressed = String(this.stage.camera.orbit.zUp);
  }

  /** What a rebuilt page needs in order to look the same. Things go by name, as their numbers may change. */
  save() {
    const { time, playing, speed } = this.show.clock;
    return {
      take: this.page.takes[this.takeIndex].name,
      clock: { time, playing },
      speed,
      orbit: this.stage.camera.orbit,
      picked: this.page.names[this.picked],
      following: this.following,
      overlays: [...this.overlays],
      hasPanel: !byId("side", HTMLElement).hidden,
    };
  }

  /** @param {Saved} saved */
  restore({ take, clock, speed, orbit, picked, following, overlays, hasPanel }) {
    const index = this.page.takes.findIndex(({ name }) => name === take);
    if (index >= 0 && index !== this.takeIndex) this.play(index);
    Object.assign(this.show.clock, clock);
    this.timeline.setSpeed(speed);
    [this.stage.camera.orbit, this.following, this.overlays] = [
      orbit,
      following,
      new Set(overlays),
    ];
    byId("side", HTMLElement).hidden = !hasPanel;
    this.pick(this.page.names.indexOf(picked));
  }
}
