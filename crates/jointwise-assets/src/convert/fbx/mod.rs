//! FBX, binary and ASCII, through ufbx: turned to metres and y up, and to plain transforms.

mod cameras;
mod curves;
mod extras;
mod left_out;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod properties;
mod sampling;
mod shading;
mod shapes;
mod skins;
mod takes;
mod vertices;
mod visibility;
mod whole;

use std::collections::BTreeSet;
use std::io::{BufRead, Cursor, Seek};

use jointwise::glam::{Affine3A, DAffine3, DVec3};
use ufbx::{CoordinateAxis, ErrorType, LoadOpts, MirrorAxis, Scene, SceneRoot, WarningType};

use super::Stated;
use crate::folder::Folder;
use crate::{Error, ErrorKind, GltfBuilder, Result, decode_text, limits};

/// About what a node takes, from here to the opened model.
const NODE_BYTES: u64 = 1_500;

const BINARY_MAGIC: &[u8] = b"Kaydara FBX Binary";

pub(super) fn read(bytes: &[u8], stated: &mut Stated, folder: &mut Folder) -> Result<GltfBuilder> {
    let scene = if is_binary(bytes) {
        whole::check_binary(Cursor::new(bytes), bytes.len() as u64)?;
        load(bytes)?
    } else {
        let mut text = decode_text(bytes);
        whole::count_text_nodes(text.as_bytes())?;
        whole::check_text(&text)?;
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        let scene = load(text.as_bytes()).map_err(|error| locate(error, &text))?;
        if scene.metadata.version >= 6000 && !text.contains("Connections:") {
            return Err(Error::cut("it has no `Connections`"));
        }
        scene
    };
    let usable = |number: f64| Some(number).filter(|&it| it > 0.0 && it.is_finite());
    stated.frame_rate = usable(scene.settings.frames_per_second);
    stated.unit = usable(scene.settings.unit_meters);
    convert(&scene, folder)
}

/// Checks what can be checked of a `file` of `size`, which begins with `head`, without holding it.
pub(super) fn screen(head: &[u8], file: impl BufRead + Seek, size: u64) -> Result<()> {
    if is_binary(head) { whole::check_binary(file, size) } else { whole::count_text_nodes(file) }
}

fn is_binary(bytes: &[u8]) -> bool {
    BINARY_MAGIC.starts_with(&bytes[..bytes.len().min(BINARY_MAGIC.len())])
}

fn options<'a>(file_size: usize) -> LoadOpts<'a> {
    // Far above what a true file needs, and below what a false count would ask for.
    let memory_limit = file_size.saturating_mul(256).saturating_add(64 << 20);
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        load_external_files: false,
        clean_skin_weights: true,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Preserve,
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        ..LoadOpts::default()
    }
}

fn load(bytes: &[u8]) -> Result<SceneRoot> {
    let load = |options| ufbx::load_memory(bytes, options).map_err(|cause| refusal(&cause));
    let header = load(LoadOpts { ignore_all_content: true, ..options(bytes.len()) })?;
    let mut options = options(bytes.len());
    // Blender writes metres under objects scaled by 100, which this cancels.
    if is_blenders(&header) {
        options.space_conversion = ufbx::SpaceConversion::AdjustTransforms;
    }
    // A left-handed file is mirrored from side to side, which leaves its up and its front.
    options.handedness_conversion_axis = match header.settings.axes.right {
        CoordinateAxis::PositiveY | CoordinateAxis::NegativeY => MirrorAxis::Y,
        CoordinateAxis::PositiveZ | CoordinateAxis::NegativeZ => MirrorAxis::Z,
        _ => MirrorAxis::X,
    };
    drop(header);
    load(options)
}

fn refusal(cause: &ufbx::Error) -> Error {
    match cause.type_ {
        ErrorType::TruncatedFile | ErrorType::Io => Error::cut("it ends inside a record"),
        ErrorType::OutOfMemory => Error::new(
            ErrorKind::Limit,
            "reading the file needs more memory than this process's limit",
        ),
        ErrorType::MemoryLimit => {
            Error::new(ErrorKind::Limit, "the file claims far more data than it holds")
        }
        ErrorType::UnsupportedVersion => {
            Error::new(ErrorKind::Unsupported, "this version of FBX cannot be read")
        }
        _ => Error::invalid(format!("the file is damaged or cut short ({})", cause.description)),
    }
}

/// ufbx gives no line, but it tells how far it has read.
fn locate(error: Error, text: &str) -> Error {
    let mut reached = 0;
    let mut note = |progress: &ufbx::Progress| {
        reached = progress.bytes_read as usize;
        ufbx::ProgressResult::Continue
    };
    let options = LoadOpts {
        progress_cb: ufbx::ProgressCb::Mut(&mut note),
        progress_interval_hint: 1 + text.len() as u64 / (1 << 22),
        ..options(text.len())
    };
    let failed = ufbx::load_memory(text.as_bytes(), options).is_err();
    if failed && reached + 1 < text.len() {
        error.at(text, reached.saturating_sub(1))
    } else {
        error
    }
}

/// MotionBuilder keeps binary data in strings and leaves its smoothing empty, and ZBrush connects
/// twice. None of that changes what is read.
fn matters(warning: &ufbx::Warning) -> bool {
    !matches!(warning.type_, WarningType::BadUnicode | WarningType::DuplicateConnection)
        && !warning.description.ends_with("Smoothing")
}

fn convert(scene: &Scene, folder: &mut Folder) -> Result<GltfBuilder> {
    limits::check_nodes(scene.nodes.len().saturating_sub(1))?;
    let faults = scene.metadata.warnings.iter().filter(|warning| matters(warning));
    let faults = BTreeSet::from_iter(faults.map(|fault| &*fault.description));
    folder
        .warnings
        .extend(faults.iter().map(|fault| Error::invalid(format!("read with a fault: {fault}"))));
    limits::check_room("reading the nodes", NODE_BYTES * scene.nodes.len() as u64)?;
    let takes = takes::find(scene)?;
    let mut builder = GltfBuilder::new();
    let mut nodes = nodes::add(&mut builder, scene, &takes);
    let mut properties = visibility::add(&mut builder, scene, &takes, &mut nodes);
    properties.extend(meshes::add(&mut builder, scene, &takes, &nodes, folder)?);
    for (source, plain) in scene.nodes.iter().zip(&nodes) {
        properties.extend(cameras::add(&mut builder, scene, source, plain));
        properties.extend(lights::add(&mut builder, scene, source, plain));
        extras::add(&mut builder, source, plain);
    }
    skins::add_armatures(&mut builder, scene, &nodes);
    takes::add(&mut builder, scene, &takes, &nodes, &properties)?;
    folder.warnings.extend(left_out::warnings(scene, &takes, &properties));
    Ok(builder)
}

fn is_mayas(scene: &Scene) -> bool {
    scene.metadata.original_application.name.contains("Maya")
}

fn is_blenders(scene: &Scene) -> bool {
    matches!(scene.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii)
}

/// A direction in a node's frame as the file has it, once a left-handed file is mirrored.
fn mirrored(scene: &Scene, direction: DVec3) -> DVec3 {
    match scene.metadata.mirror_axis {
        MirrorAxis::None => direction,
        axis => direction.reflect(DVec3::AXES[axis as usize - 1]),
    }
}

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns =
        [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    DAffine3::from_cols_array(&columns).as_affine3a()
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}
