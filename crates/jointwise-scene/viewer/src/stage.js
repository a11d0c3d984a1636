import { drawContacts, drawShapes } from "./bodies.js";
import { Camera } from "./camera.js";
import { byId, element, formatLength } from "./dom.js";
import { drawGoals, drawLimits } from "./goals.js";
import { drawCords, drawJoints } from "./joints.js";
import { Meshes } from "./meshes.js";
import { gridOf, Renderer } from "./renderer.js";
import { drawAllAxes, drawAxes, drawBones } from "./skeleton.js";
import { css, Ink, Sketch } from "./sketch.js";
/** @import { Page, Store } from "./format.js" */
/** @import { Show } from "./viewer.js" */
/** @import { Overlay } from "./overlays.js" */

/** The 3D view. */
export class Stage {
  canvas = byId("view", HTMLCanvasElement);
  camera = new Camera();
  sketch = new Sketch();
  #labels = byId("labels", HTMLElement);
  #gridSize = byId("grid-size", HTMLElement);

  /** @param {Page} page @param {Store} store @param {(ImageBitmap | undefined)[]} pictures @param {() => void} redraw */
  constructor(page, store, pictures, redraw) {
    const gl = this.canvas.getContext("webgl2", { alpha: false });
    if (!gl) throw new Error("this page needs WebGL 2, which the browser lacks or has turned off");
    const upload = () => ({
      renderer: new Renderer(gl),
      meshes: new Meshes(gl, page, store, pictures),
    });
    this.device = upload();
    this.roles = store.bytes(page.roles);
    this.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.canvas.addEventListener("webglcontextrestored", () => {
      this.device = upload();
      redraw();
    });
    new ResizeObserver(redraw).observe(this.canvas);
  }

  /** Matches the camera and the drawing buffer to the canvas's size on the page. */
  measure() {
    const { canvas, camera } = this;
    [camera.width, camera.height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
    const [width, height] = [camera.width, camera.height].map((size) =>
      Math.ceil(size * Math.min(devicePixelRatio, 2)),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
  }

  /** @param {Show} show @param {number} picked @param {Set<Overlay>} overlays */
  draw(show, picked, overlays) {
    const { renderer, meshes } = this.device;
    this.measure();
    this.#sketch(show, picked, overlays);
    renderer.draw(
      this.camera,
      show.setting,
      meshes.place(renderer.records, show.pose, picked),
      this.sketch,
    );
    this.#placeLabels();
    const { cell, fineness } = gridOf(this.camera, show.setting.ground[this.camera.upAxis]);
    this.#gridSize.textContent = `grid ${formatLength(fineness > 0.4 ? cell : 10 * cell)}`;
  }

  /** @param {Show} show @param {number} picked @param {Set<Overlay>} overlays */
  #sketch({ pose, trails, spins }, picked, overlays) {
    const { sketch } = this;
    sketch.clear();
    drawBones(sketch, pose, this.roles, picked, overlays.has("bones"));
    if (overlays.has("trails")) trails.draw(sketch, pose.frame, picked);
    drawCords(sketch, pose);
    if (overlays.has("shapes")) drawShapes(sketch, pose);
    if (overlays.has("shapes")) drawJoints(sketch, pose);
    if (overlays.has("axes")) drawAllAxes(sketch, pose);
    if (overlays.has("limits")) drawLimits(sketch, pose);
    if (overlays.has("inertia")) spins.draw(sketch, pose);
    if (overlays.has("contacts")) drawContacts(sketch, pose);
    if (overlays.has("goals")) drawGoals(sketch, pose);
    if (picked < 0) return;
    drawAxes(sketch, pose, picked, 55 * this.camera.pixel, 3);
    sketch.dot(pose.position(picked), Ink.picked, 8);
  }

  #placeLabels() {
    const project = this.camera.projector();
    const labels = this.sketch.labels.flatMap(({ at, text, paint }) => {
      const pixel = project(at);
      if (!pixel) return [];
      const label = element("span", {}, text);
      Object.assign(label.style, { left: `${pixel.x}px`, top: `${pixel.y}px`, color: css(paint) });
      return [label];
    });
    this.#labels.replaceChildren(...labels);
  }
}
