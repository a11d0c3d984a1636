//! Each format read, and glTF written, against independent truth.

mod accidents;
mod building;
mod bvh;
#[cfg(all(feature = "draco", feature = "fbx", feature = "meshopt"))]
mod compression;
mod crowds;
mod describing;
#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "fbx")]
mod fbx_looks;
#[cfg(feature = "fbx")]
mod fbx_stage;
#[cfg(feature = "fbx")]
mod fbx_text;
mod gltf;
mod gltf_showing;
mod large;
mod merging;
#[cfg(feature = "meshopt")]
mod meshopt;
mod obj;
mod obj_looks;
mod released;
#[cfg(all(feature = "draco", feature = "fbx", feature = "meshopt"))]
mod samples;
mod stl;
mod support;
mod vrm;
mod writing;
