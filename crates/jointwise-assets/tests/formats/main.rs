//! Each format read, and glTF written, against independent truth.

mod accidents;
mod building;
mod bvh;
#[cfg(feature = "fbx")]
mod fbx;
mod gltf;
mod merging;
#[cfg(feature = "meshopt")]
mod meshopt;
#[cfg(all(feature = "draco", feature = "fbx", feature = "meshopt"))]
mod samples;
mod solids;
mod support;
mod writing;
