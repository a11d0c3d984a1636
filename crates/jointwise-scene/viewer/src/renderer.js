import { bindTexture, createTexture, FloatList, Program, Unit, uploadNumbers } from "./gl.js";
import { dot, length, scale, sub } from "./math.js";
import { FAN, GROUND, LINE, SHADOW_CASTER, SURFACE } from "./shaders.js";
import { ballGeometry, boneGeometry } from "./solids.js";
import { imageTexture, Surface } from "./surface.js";
/** @import { Camera } from "./camera.js" */
/** @import { GL } from "./gl.js" */
/** @import { Box, Vec3 } from "./math.js" */
/** @import { Sketch, Solid } from "./sketch.js" */
/** @import { Batch } from "./surface.js" */

const SKY = [0.89, 0.91, 0.94];
const sunOf = (/** @type {Camera} */ camera) => camera.axesOf(-0.35, 0.95);
const SHADOW_SIZE = 2048;

/** @typedef {{ whole: Box, ground: Vec3 }} Setting The ground has a height for each axis that may be up. */

/** Draws a frame: shadows, the ground, surfaces, and then the overlays on top. */
export class Renderer {
  /** The records of this frame's batches. */
  records = new FloatList();

  /** @param {GL} gl */
  constructor(gl) {
    this.gl = gl;
    this.surface = new Program(gl, SURFACE);
    this.caster = new Program(gl, SHADOW_CASTER);
    this.ground = new Program(gl, GROUND);
    this.line = new Program(gl, LINE);
    this.fan = new Program(gl, FAN);
    this.recordTexture = createTexture(gl, Unit.records, gl.NEAREST);
    bindTexture(gl, Unit.morphs, this.recordTexture);
    this.shadow = createShadowMap(gl);
    this.solids = createSolids(gl);
    this.nothing = gl.createVertexArray();
    this.lineStream = createStream(gl, [3, 4, 4], 1);
    this.fanStream = createStream(gl, [3, 4], 0);
    Surface.setDefaults(gl);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.clearColor(SKY[0], SKY[1], SKY[2], 1);
  }

  /** @param {Camera} camera @param {Setting} setting @param {Batch[]} meshes @param {Sketch} sketch */
  draw(camera, setting, meshes, sketch) {
    const { gl } = this;
    const solids = (/** @type {Solid[]} */ ...kinds) =>
      kinds.flatMap((kind) => this.#batchOf(kind, sketch));
    const surfaces = [...meshes, ...solids("bone", "joint")];
    const onTop = solids("boneOnTop", "jointOnTop", "ellipsoid");
    bindTexture(gl, Unit.records, this.recordTexture);
    uploadNumbers(gl, this.records.filled);
    const light = this.#drawShadows(camera, setting.whole, surfaces);

    const toClip = camera.matrix();
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.#drawGround(camera, setting.ground[camera.upAxis], { toClip, ...light });
    this.surface.use({
      toClip,
      ...light,
      eye: camera.eye,
      sun: sunOf(camera).back,
      zenith: camera.axesOf(0, 0).up,
      viewSize: camera.orbit.distance,
    });
    this.#drawSurfaces(surfaces);
    const screen = [camera.width, camera.height];
    this.#drawLines(sketch.cords, toClip, screen);
    if (onTop.length > 0) {
      gl.clear(gl.DEPTH_BUFFER_BIT);
      // Inside a mesh all is shadow, so these look it up beyond the map's edge.
      this.surface.use({ toSun: light.toSun.map((_, i) => (i % 4 === 3 ? 9 : 0)) });
      this.#drawSurfaces(onTop);
    }
    this.#drawSketch(sketch, toClip, screen);
    this.records.length = 0;
  }

  /** @param {Solid} kind @param {Sketch} sketch @returns {Batch[]} */
  #batchOf(kind, sketch) {
    const [list, firstRecord] = [sketch.solids[kind], this.records.length / 4];
    if (list.length === 0) return [];
    this.records.append(list.filled);
    return [
      {
        surface: this.solids[kind],
        firstRecord,
        copies: list.length / 16,
        jointCount: 1,
        mirrored: false,
      },
    ];
  }

  /** The map covers what is near the camera's target, so that it is sharp at any zoom. @param {Camera} camera @param {Box} whole @param {Batch[]} batches */
  #drawShadows(camera, whole, batches) {
    const { gl } = this;
    const { target, distance } = camera.orbit;
    const radius = 2 ** (Math.ceil(2 * Math.log2(0.9 * distance)) / 2);
    const depth = Math.min(
      2 * radius + whole.diagonal + length(sub(target, whole.center)),
      20 * radius,
    );
    const shadowTexel = (2 * radius) / SHADOW_SIZE;
    // Whole texels, or edges would crawl as the camera moves.
    const row = (/** @type {Vec3} */ axis, /** @type {number} */ size) => [
      ...scale(axis, 1 / size),
      (-Math.round(dot(axis, target) / shadowTexel) * shadowTexel) / size,
    ];
    const sun = sunOf(camera);
    const toSun = [
      ...row(sun.right, radius),
      ...row(sun.up, radius),
      ...row(sun.back, -depth),
      0,
      0,
      0,
      1,
    ];
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadow);
    gl.viewport(0, 0, SHADOW_SIZE, SHADOW_SIZE);
    gl.enable(gl.DEPTH_TEST);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.caster.use({ toClip: toSun });
    for (const batch of batches) batch.surface.draw(this.caster, batch, false);
    return { toSun, shadowTexel };
  }

  /** It writes no depth, so it never hides what falls below it. @param {Camera} camera @param {number} height @param {Record<string, number | number[]>} uniforms */
  #drawGround(camera, height, uniforms) {
    const { gl } = this;
    const { cell, fineness, reach } = gridOf(camera, height);
    const middle = camera.orbit.target.with(camera.upAxis, height);
    gl.disable(gl.DEPTH_TEST);
    this.ground.use({
      ...uniforms,
      middle,
      radius: 4 * reach,
      cell,
      fineness,
      sky: SKY,
      zenith: camera.axesOf(0, 0).up,
    });
    gl.bindVertexArray(this.nothing);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }

  /** @param {Batch[]} batches */
  #drawSurfaces(batches) {
    const { gl } = this;
    const drawAll = (/** @type {boolean} */ blend) => {
      for (const batch of batches)
        if (batch.surface.finish.blend === blend) batch.surface.draw(this.surface, batch, true);
    };
    gl.enable(gl.DEPTH_TEST);
    drawAll(false);
    gl.enable(gl.BLEND);
    drawAll(true);
    gl.disable(gl.BLEND);
  }

  /** @param {Sketch} sketch @param {number[]} toClip @param {number[]} screen */
  #drawSketch({ fans, lines }, toClip, screen) {
    const { gl } = this;
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    if (fans.length > 0) {
      this.fan.use({ toClip });
      gl.drawArrays(gl.TRIANGLES, 0, this.fanStream(fans));
    }
    gl.disable(gl.BLEND);
    this.#drawLines(lines, toClip, screen);
  }

  /** @param {FloatList} lines @param {number[]} toClip @param {number[]} screen */
  #drawLines(lines, toClip, screen) {
    const { gl } = this;
    if (lines.length === 0) return;
    gl.enable(gl.BLEND);
    // A line's soft edge must not hide what is drawn next.
    gl.depthMask(false);
    this.line.use({ toClip, screen });
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, this.lineStream(lines));
    gl.depthMask(true);
    gl.disable(gl.BLEND);
  }
}

/** The grid's finest cell is a power of ten, and fades as the camera draws back. @param {Camera} camera @param {number} height */
export function gridOf(camera, height) {
  const reach = camera.orbit.distance + Math.abs(camera.orbit.target[camera.upAxis] - height) / 2;
  const level = Math.log10(reach / 20);
  return { cell: 10 ** Math.floor(level), fineness: 1 - (level - Math.floor(level)), reach };
}

/** @param {GL} gl */
function createShadowMap(gl) {
  const texture = createTexture(gl, Unit.shadow, gl.LINEAR);
  gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, SHADOW_SIZE, SHADOW_SIZE);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
  const framebuffer = gl.createFramebuffer();
  gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, texture, 0);
  return framebuffer;
}

/** @param {GL} gl @returns {Record<Solid, Surface>} */
function createSolids(gl) {
  const matt = { metallic: 0, roughness: 0.6, cutoff: 0, blend: false, double_sided: false };
  const white = imageTexture(gl);
  const bone = new Surface(gl, boneGeometry(), matt, white);
  const joint = new Surface(gl, ballGeometry(4), matt, white);
  const ellipsoid = new Surface(gl, ballGeometry(10), { ...matt, blend: true }, white);
  return { bone, joint, boneOnTop: bone, jointOnTop: joint, ellipsoid };
}

/**
 * A function that binds a list as vertices with these attributes, and tells how many there are.
 * @param {GL} gl @param {number[]} sizes @param {number} divisor
 */
function createStream(gl, sizes, divisor) {
  const [vertices, buffer] = [gl.createVertexArray(), gl.createBuffer()];
  const stride = sizes.reduce((sum, size) => sum + size);
  gl.bindVertexArray(vertices);
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  let offset = 0;
  sizes.forEach((size, place) => {
    gl.enableVertexAttribArray(place);
    gl.vertexAttribPointer(place, size, gl.FLOAT, false, 4 * stride, 4 * offset);
    gl.vertexAttribDivisor(place, divisor);
    offset += size;
  });
  return (/** @type {FloatList} */ list) => {
    gl.bindVertexArray(vertices);
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, list.filled, gl.STREAM_DRAW);
    return list.length / stride;
  };
}
