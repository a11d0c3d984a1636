import { determinant, multiplyInto } from "./math.js";
import { color, Ink, linear } from "./sketch.js";
import { imageTexture, Surface } from "./surface.js";
/** @import { Page, Store } from "./format.js" */
/** @import { FloatList, GL } from "./gl.js" */
/** @import { Batch } from "./surface.js" */
/** @import { Pose } from "./take.js" */

/** For plain shapes: one colour for all that stand still, and the others in turn for those that move. */
const STILL = linear(color(0xb4bac4));
const MOVING = [0x3f8fd9, 0xe8a23c, 0x4fb286, 0xd9605a, 0x9678d1, 0x3fb5c4].map((hex) =>
  linear(color(hex)),
);
const PICKED = linear(Ink.picked);

/** The meshes of the scene. */
export class Meshes {
  /** @param {GL} gl @param {Page} page @param {Store} store @param {(ImageBitmap | undefined)[]} pictures */
  constructor(gl, page, store, pictures) {
    const [white, images] = [
      imageTexture(gl),
      pictures.map((picture) => imageTexture(gl, picture)),
    ];
    const surfaces = page.meshes.map((mesh) =>
      Surface.of(gl, mesh, store, mesh.image === null ? white : images[mesh.image]),
    );
    this.draws = page.draws.map((draw) => ({
      surface: surfaces[draw.mesh],
      paint: page.meshes[draw.mesh].color,
      holders: store.ints(draw.holders),
      joints: store.ints(draw.joints),
      binds: store.floats(draw.inverse_binds),
      firstWeight: draw.first_weight,
    }));
  }

  /**
   * Appends the record of every copy of every mesh.
   * @param {FloatList} records @param {Pose} pose @param {number} picked @returns {Batch[]}
   */
  place(records, pose, picked) {
    return this.draws.map(({ surface, paint, holders, joints, binds, firstWeight }, index) => {
      const batch = {
        surface,
        firstRecord: records.length / 4,
        copies: holders.length,
        jointCount: joints.length,
        mirrored: false,
      };
      const { morphCount } = surface;
      holders.forEach((holder, copy) => {
        const plain = pose.take.moving[holder] ? MOVING[(index + copy) % MOVING.length] : STILL;
        records.append(paint ?? (holder === picked ? PICKED : plain));
        const at = records.grow(12 * joints.length + 4 * Math.ceil(morphCount / 4));
        const { data } = records;
        for (let joint = 0; joint < joints.length; joint++) {
          multiplyInto(
            data,
            at + 12 * joint,
            pose.worlds,
            pose.place(holder + joints[joint]),
            binds,
            12 * joint,
          );
        }
        for (let morph = 0; morph < morphCount; morph++) {
          data[at + 12 * joints.length + morph] = pose.take.weights.at(
            firstWeight + copy * morphCount + morph,
            pose.frame,
          );
        }
        if (pose.hides(holder)) data.fill(0, at, at + 12 * joints.length);
        batch.mirrored ||= determinant(data.subarray(at, at + 12)) < 0;
      });
      return batch;
    });
  }
}

/** Decodes the page's images. One that the browser cannot read is left out. @param {Page} page @param {Store} store */
export function decodePictures(page, store) {
  return Promise.all(
    page.images.map(({ mime_type, file }) => {
      const blob = new Blob([store.bytes(file)], { type: mime_type });
      return createImageBitmap(blob, {
        premultiplyAlpha: "none",
        colorSpaceConversion: "none",
      }).catch(() => undefined);
    }),
  );
}
