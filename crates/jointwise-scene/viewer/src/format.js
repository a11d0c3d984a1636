// What `jointwise view` packs into the page. The Rust side, `src/view`, writes the same shapes.
// Matrices are 3 rows of 4. Nodes are counted across the whole scene, and -1 is none.

/** @typedef {[at: number, bytes: number]} Slice A stretch of the binary part. */
/** @typedef {import("./math.js").Vec3} Vec3 */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {string[]} warnings
 * @property {string[]} names
 * @property {Slice} roles A byte a node: see `Role`.
 * @property {{ mime_type: string, file: Slice }[]} images
 * @property {MeshData[]} meshes
 * @property {DrawData[]} draws
 * @property {TakeData[]} takes A scene has one; a model has one for each clip, and one at rest.
 * @property {number} first_take
 */

/**
 * @typedef {object} MeshData A list that the mesh lacks is empty.
 * @property {Slice} positions
 * @property {Slice} normals
 * @property {Slice} uvs
 * @property {Slice} colors
 * @property {Slice} joints
 * @property {Slice} weights
 * @property {Slice} triangles
 * @property {Slice} morphs For each target and vertex, the offsets of position and normal, padded to 4.
 * @property {number} morph_count
 * @property {number[] | null} color Linear RGBA. A plain shape has none, and the page chooses.
 * @property {number | null} image
 * @property {number} metallic
 * @property {number} roughness
 * @property {number} cutoff
 * @property {boolean} blend
 * @property {boolean} double_sided
 */

/**
 * @typedef {object} DrawData The copies of one mesh. Without a skin, its node is its only joint.
 * @property {number} mesh
 * @property {Slice} holders The node that holds each copy.
 * @property {Slice} joints Counted from the holder.
 * @property {Slice} inverse_binds
 * @property {number} first_weight Where the copies' morph weights start in a take's `weights`.
 */

/**
 * @typedef {object} SeriesData Rows of numbers over time: see `Series`.
 * @property {Record<string, number>} fields Where each starts in a row.
 * @property {number} width
 * @property {Slice} firsts
 * @property {Slice} moving
 * @property {Slice} starts
 * @property {Slice} steps
 * @property {Slice} stream
 */

/**
 * @typedef {object} ChangesData Sorted by node, then by frame.
 * @property {Slice} nodes
 * @property {Slice} frames
 * @property {Slice} parents
 * @property {Slice} matrices
 */

/**
 * @typedef {object} TakeData
 * @property {string} name
 * @property {number} fps
 * @property {number} frames
 * @property {number} unit The typical length of a bone or a shape.
 * @property {Slice} parents At the first frame.
 * @property {SeriesData} bases
 * @property {ChangesData} links From its frame on, a node has this parent and parent inverse.
 * @property {ChangesData} worlds At its frame, a node has this world matrix.
 * @property {SeriesData} weights
 * @property {SeriesData} hidden By node: 1 while it or one above it is not visible. Empty if none ever is.
 * @property {{ time: number, text: string }[]} marks
 * @property {{ list: GoalData[], limits: LimitData[], series: SeriesData }} goals
 * @property {BodiesData} bodies
 * @property {{ list: JointData[], series: SeriesData }} joints Loads are logarithms to the base 2.
 * @property {CharactersData} characters
 */

/**
 * @typedef {object} CharactersData
 * @property {CharacterKind[]} kinds
 * @property {CharacterData[]} list Every copy.
 * @property {SeriesData} series One number a row. A character has each layer's state or -1, then the
 *   weight of each clip of each state, then each parameter.
 */

/**
 * @typedef {object} CharacterKind
 * @property {string[]} layers
 * @property {{ name: string, layer: number, clips: number[] }[]} states
 * @property {{ reason: string, fade: number }[]} transitions Fades are seconds of the scene.
 * @property {string[]} clips
 * @property {string[]} events
 * @property {string[]} parameters
 */

/**
 * @typedef {object} CharacterData Its lists are floats, by time.
 * @property {number} node
 * @property {number} kind
 * @property {number} first_row
 * @property {Slice} changes The time, the state that is entered, and the transition or -1.
 * @property {Slice} events The time, the name, the weight and the clip.
 */

/** @typedef {{ root: number, tip: number, aim: Vec3 | null }} GoalData */

/**
 * @typedef {object} LimitData Radians, about `axis` in the node's frame at rest.
 * @property {number} node
 * @property {number[]} rest
 * @property {Vec3} axis
 * @property {[number, number]} range Of a hinge, or of a cone's twist.
 * @property {number | null} swing
 */

/**
 * @typedef {object} BodiesData
 * @property {BodyData[]} list
 * @property {Slice[]} outlines The ends of line segments.
 * @property {SeriesData} series
 * @property {SeriesData} contacts
 * @property {SeriesData} totals
 */

/**
 * @typedef {object} BodyData Its matrices lead to the body's frame.
 * @property {number} node
 * @property {number} mass
 * @property {number | null} outline
 * @property {number[] | null} outline_place Without one, the outline is in the node's space.
 * @property {boolean} is_sensor
 * @property {boolean} is_unseen Whether no mesh shows it.
 * @property {number[] | null} ellipsoid From a unit sphere to the solid with the body's inertia.
 */

/**
 * @typedef {object} JointData Its series has each end in the space of that end's node.
 * @property {"ball" | "hinge" | "fixed" | "slider" | "rod" | "rope" | "spring"} kind
 * @property {[number, number | null]} nodes The second is null for the world.
 * @property {Vec3} axis In the first node's space.
 * @property {[number | null, number | null]} range Of a slider's travel, or of a rope's length.
 */

/** How a node shows in the skeleton. */
export const Role = Object.freeze({ none: 0, underMesh: 1, bare: 2 });

/** The binary part of the page's data. */
export class Store {
  /** @param {ArrayBuffer} buffer @param {number} start */
  constructor(buffer, start) {
    this.buffer = buffer;
    this.start = start;
  }

  /** @param {Slice} slice */
  bytes([at, bytes]) {
    return new Uint8Array(this.buffer, this.start + at, bytes);
  }

  /** @param {Slice} slice */
  shorts([at, bytes]) {
    return new Uint16Array(this.buffer, this.start + at, bytes / 2);
  }

  /** @param {Slice} slice */
  ints([at, bytes]) {
    return new Int32Array(this.buffer, this.start + at, bytes / 4);
  }

  /** @param {Slice} slice */
  floats([at, bytes]) {
    return new Float32Array(this.buffer, this.start + at, bytes / 4);
  }
}

/**
 * Undoes base64 and deflate. Inside are the length of a JSON text, the text, and the binary part.
 * @param {string} text
 * @returns {Promise<{ page: Page, store: Store }>}
 */
export async function unpack(text) {
  const letters = atob(text);
  const packed = new Uint8Array(letters.length);
  for (let i = 0; i < packed.length; i++) packed[i] = letters.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const page = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  return { page, store: new Store(buffer, 4 + length) };
}
