//! FBX, binary and ASCII, through ufbx: turned to metres and y up, and to plain transforms.

mod materials;
mod meshes;
mod nodes;
mod sampling;
mod takes;
mod whole;

use jointwise::glam::DVec3;
use ufbx::{ErrorType, LoadOpts, Scene, SceneRoot};

use crate::input::Folder;
use crate::{Error, ErrorKind, GltfBuilder, Result, decode_text, limits};

const BINARY_MAGIC: &[u8] = b"Kaydara FBX Binary";

pub(super) fn read(bytes: Vec<u8>, folder: &mut Folder) -> Result<GltfBuilder> {
    let scene = if BINARY_MAGIC.starts_with(&bytes[..bytes.len().min(BINARY_MAGIC.len())]) {
        check_nodes(&bytes, b"\x05Model")?;
        whole::check_binary(&bytes)?;
        load(&bytes)?
    } else {
        let text = decode_text(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
        check_nodes(text.as_bytes(), b"\"Model::")?;
        whole::check_text(&text)?;
        load(text.as_bytes()).map_err(|error| locate(error, &text))?
    };
    convert(&scene, "", folder)
}

/// Counts the `mark` that begins each node's record, since ufbx takes kilobytes for a node.
fn check_nodes<const N: usize>(bytes: &[u8], mark: &[u8; N]) -> Result<()> {
    limits::check_nodes(bytes.windows(N).filter(|window| window == mark).count())
}

/// What FBX and OBJ share. ufbx opens no file by itself.
pub(super) fn options<'a>(file_size: usize) -> LoadOpts<'a> {
    // Far above what a true file needs, and below what a false count would ask for.
    let memory_limit = file_size.saturating_mul(256).saturating_add(64 << 20);
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        load_external_files: false,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..LoadOpts::default()
    }
}

fn fbx_options<'a>(file_size: usize) -> LoadOpts<'a> {
    LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,

        inherit_mode_handling: ufbx::InheritModeHandling::Preserve,
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        ..options(file_size)
    }
}

fn load(bytes: &[u8]) -> Result<SceneRoot> {
    let load = |options| ufbx::load_memory(bytes, options).map_err(|cause| refusal(&cause));
    let header = load(LoadOpts { ignore_all_content: true, ..fbx_options(bytes.len()) })?;
    let mut options = fbx_options(bytes.len());
    // Blender writes metres under objects scaled by 100, which this cancels.
    if matches!(
        header.metadata.exporter,
        ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii
    ) {
        options.space_conversion = ufbx::SpaceConversion::AdjustTransforms;
    }
    drop(header);
    load(options)
}

pub(super) fn refusal(cause: &ufbx::Error) -> Error {
    match cause.type_ {
        ErrorType::TruncatedFile | ErrorType::Io => Error::cut("it ends inside a record"),
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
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
        ..fbx_options(text.len())
    };
    let failed = ufbx::load_memory(text.as_bytes(), options).is_err();
    if failed && reached + 1 < text.len() {
        error.at(text, reached.saturating_sub(1))
    } else {
        error
    }
}

/// An unnamed node is called `default_name`.
pub(super) fn convert(
    scene: &Scene,
    default_name: &str,
    folder: &mut Folder,
) -> Result<GltfBuilder> {
    limits::check_nodes(scene.nodes.len().saturating_sub(1))?;
    // MotionBuilder keeps binary data in strings, and an OBJ face may go without coordinates.
    let is_obj = scene.metadata.file_format == ufbx::FileFormat::Obj;
    let faults = scene
        .metadata
        .warnings
        .iter()
        .filter(|warning| !is_obj && warning.type_ != ufbx::WarningType::BadUnicode);
    folder.warnings.extend(
        faults.map(|fault| Error::invalid(format!("read with a fault: {}", fault.description))),
    );
    let keys = takes::find_keys(scene)?;
    let keys: Vec<&ufbx::BakedAnim> = keys.iter().map(|keys| &**keys).collect();
    let mut builder = GltfBuilder::new();
    let nodes = nodes::add(&mut builder, scene, &keys, default_name);
    let morphing = meshes::add(&mut builder, scene, &nodes, folder)?;
    takes::add(&mut builder, scene, &keys, &nodes, &morphing)?;
    Ok(builder)
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}
