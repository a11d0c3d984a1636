//! An opened model.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jointwise::clip::Mask;
use jointwise::glam::Affine3A;
use jointwise::{Clip, NodeId, Rig};

use crate::folder::Folder;
use crate::gltf::{self, Animation, Document, Hierarchy, Target};
use crate::options::Resolver;
use crate::{Error, MeshInstance, OpenOptions, Result, convert, input, limits, rest};

/// The nodes, clips, skins and meshes of one file. Clones share them.
///
/// Every format is held as glTF, so a model of any format can go into a
/// [`GltfBuilder`](crate::GltfBuilder). An unnamed node is called `node<index>`, an unnamed clip
/// `clip<index>`, and a repeated name takes `#2`, `#3`.
#[derive(Clone)]
pub struct Model(pub(crate) Arc<Contents>);

pub(crate) struct Contents {
    pub document: Document,
    pub hierarchy: Hierarchy,
    pub clips: Vec<Clip>,
    /// What each clip holds besides its tracks.
    pub animations: Vec<Animation>,
    pub stated: convert::Stated,
    pub springs: crate::ModelSprings,
    skins: Vec<ModelSkin>,
    is_packed: bool,
    sources: Vec<PathBuf>,
    missing: Vec<PathBuf>,
    warnings: Vec<Error>,
}

/// The joints that deform a mesh: what [`jointwise::Skin::new`] takes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ModelSkin {
    /// The name, which may be empty.
    pub name: String,
    /// In the order in which a mesh's vertices count them.
    pub joints: Vec<NodeId>,
    /// For each joint, from the frame of the mesh's positions to that joint's.
    pub inverse_binds: Vec<Affine3A>,
}

/// A clip at one moment. In a list, each is laid over those before it, and the first over rest.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Playing {
    /// The place of the clip in [`Model::clips`].
    pub clip: usize,
    /// Seconds into the clip, which holds at its ends.
    pub time: f32,
    /// From 0, which has no effect, to 1, which hides what lies beneath.
    pub weight: f32,
    /// The nodes that it reaches, or `None` for all. It reaches a material, a camera or a light
    /// through the nodes that have it.
    pub mask: Option<Arc<Mask>>,
}

impl Playing {
    /// `clip` at `time` seconds, with a weight of 1.
    pub fn new(clip: usize, time: f32) -> Self {
        Self { clip, time, weight: 1.0, mask: None }
    }

    /// The same with another weight.
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// The same with another mask.
    #[must_use]
    pub fn with_mask(self, mask: Option<Arc<Mask>>) -> Self {
        Self { mask, ..self }
    }
}

impl Model {
    /// Opens a `.glb`, `.gltf`, `.fbx`, `.bvh`, `.obj` or `.stl` file, or a `.jwc` as a model
    /// without meshes.
    ///
    /// # Errors
    /// If it, or a buffer that it needs, is missing, damaged or past one of the
    /// [`limits`](crate::limits), or if a glTF names a file outside its own folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &OpenOptions::new())
    }

    /// As [`open`](Self::open), with options.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        let path = path.as_ref();
        let bytes = match &options.resolver {
            Some(resolver) => resolver.require(path),
            None => input::read_screened(path, |file, size| convert::screen(path, file, size)),
        };
        let model = bytes.and_then(|bytes| Self::read(path, bytes, Folder::of(path, options)));
        model.map_err(|error| error.in_file(path))
    }

    /// Reads a model from memory, touching no file. `name` is the file name that errors show; its
    /// extension, or else the content, gives the format.
    ///
    /// # Errors
    /// As for [`open`](Self::open). Every file that the model names counts as missing.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::from_bytes_with(name, bytes, &OpenOptions::new())
    }

    /// As [`from_bytes`](Self::from_bytes), with the files that the model names coming from the
    /// [resolver](OpenOptions::resolver) of `options`.
    ///
    /// # Errors
    /// As for [`open`](Self::open). Without a resolver, every such file counts as missing.
    pub fn from_bytes_with(
        name: impl AsRef<Path>,
        bytes: impl Into<Vec<u8>>,
        options: &OpenOptions,
    ) -> Result<Self> {
        let name = name.as_ref();
        let nothing = OpenOptions { outside_files: true, resolver: Some(Resolver::empty()) };
        let folder = Folder::of(name, if options.resolver.is_some() { options } else { &nothing });
        Self::read(name, bytes.into(), folder).map_err(|error| error.in_file(name))
    }

    fn read(name: &Path, bytes: Vec<u8>, mut folder: Folder) -> Result<Self> {
        let contents = Contents::read(name, bytes, &mut folder);
        let missing = folder.missing();
        let sources = if folder.is_on_disk() { folder.sources } else { Vec::new() };
        let warnings = folder.warnings.into_iter().map(|warning| warning.in_file(name)).collect();
        match contents {
            Ok(contents) => Ok(Self(Arc::new(Contents { sources, missing, warnings, ..contents }))),
            Err(error) => Err(error.with_inputs([sources, missing].concat())),
        }
    }

    /// Every node of the file, at rest. Where a glTF `matrix` has shear, the node's parent inverse
    /// holds it.
    pub fn rig(&self) -> &Rig {
        &self.0.hierarchy.rig
    }

    /// The place of `node` in a glTF's list of nodes, by which an engine's own loader knows it.
    pub fn file_index(&self, node: NodeId) -> Option<usize> {
        self.0.hierarchy.index_of(node)
    }

    /// The animations, in file order, with their morph weights.
    pub fn clips(&self) -> &[Clip] {
        &self.0.clips
    }

    /// The skins, in file order.
    pub fn skins(&self) -> &[ModelSkin] {
        &self.0.skins
    }

    /// Whether the file is a packed character, a `.jwc`.
    pub fn is_packed(&self) -> bool {
        self.0.is_packed
    }

    /// The frames a second that a BVH or an FBX file states. Other formats state none, and
    /// [`frame_rate`](jointwise::clip::edit::frame_rate) reads it off a clip's keys.
    pub fn stated_frame_rate(&self) -> Option<f64> {
        self.0.stated.frame_rate
    }

    /// The metres in one unit of the file: 1 for glTF, and for FBX what it was converted from. `None`
    /// for the formats that state no unit, whose lengths are as written.
    pub fn stated_unit(&self) -> Option<f64> {
        self.0.stated.unit
    }

    /// The files that were read from the disk, the model's own first. Empty for a model from
    /// memory or from a resolver.
    pub fn sources(&self) -> &[PathBuf] {
        &self.0.sources
    }

    /// Where on the disk it looked in vain for a texture or a material library. If one arrives, it
    /// would open differently.
    pub fn missing_files(&self) -> &[PathBuf] {
        &self.0.missing
    }

    /// What was wrong or left out, yet did not stop the model from opening.
    pub fn warnings(&self) -> &[Error] {
        &self.0.warnings
    }

    /// Decodes the triangles that the default scene shows at rest: one entry for each material of
    /// each node, or of each of its instances. Points and lines are left out. Each call decodes anew.
    ///
    /// # Errors
    /// If the vertex data is damaged, or would unpack to more than the limit of a file.
    pub fn meshes(&self) -> Result<Vec<MeshInstance>> {
        let hierarchy = &self.0.hierarchy;
        let mut hidden = vec![false; hierarchy.nodes.len()];
        for (id, node) in hierarchy.parents_first() {
            let above = node.parent.is_some_and(|parent| hidden[hierarchy.ids[parent].index()]);
            hidden[id.index()] = above || !node.visible;
        }
        let mut meshes = self.all_meshes()?;
        meshes.retain(|instance| !hidden[instance.node.index()]);
        Ok(meshes)
    }

    /// As [`meshes`](Self::meshes), with those of nodes that are not [visible](Self::is_visible).
    ///
    /// # Errors
    /// As for [`meshes`](Self::meshes).
    pub fn all_meshes(&self) -> Result<Vec<MeshInstance>> {
        gltf::read_meshes(&self.0.document, &self.0.hierarchy, self.skins())
            .map_err(|error| error.in_file(self.0.document.file()))
    }

    /// The [`meshes`](Self::meshes) as they stand at rest, in the model's frame: morphed, skinned
    /// and placed, and rewound where a node mirrors them. They have no skin or morph target left.
    ///
    /// # Errors
    /// As for [`meshes`](Self::meshes), or if a position overflows.
    pub fn meshes_at_rest(&self) -> Result<Vec<MeshInstance>> {
        self.put_at_rest(self.meshes()?)
    }

    /// As [`meshes_at_rest`](Self::meshes_at_rest), for some of the model's own meshes.
    ///
    /// # Errors
    /// If they would take more than the limit of a file, or a position overflows.
    ///
    /// # Panics
    /// May panic on the meshes of another model.
    pub fn put_at_rest(&self, meshes: Vec<MeshInstance>) -> Result<Vec<MeshInstance>> {
        rest::place(self, meshes).map_err(|error| error.in_file(self.0.document.file()))
    }

    /// Whether `node` belongs to the default scene, and not to another or to none, as a lower level
    /// of detail does. The joints that skin the default scene's meshes belong to it.
    pub fn is_in_scene(&self, node: NodeId) -> bool {
        let hierarchy = &self.0.hierarchy;
        hierarchy.index_of(node).is_some_and(|index| hierarchy.nodes[index].in_scene)
    }

    /// The node's own visibility while `playing` plays. A node that is not visible hides all under it.
    pub fn is_visible(&self, node: NodeId, playing: &[Playing]) -> bool {
        let Some(index) = self.0.hierarchy.index_of(node) else { return true };
        let mut visible = [self.0.hierarchy.nodes[index].visible.into()];
        gltf::lay_over(&self.0.animations, &Target::Visible(index), &[node], playing, &mut visible);
        visible[0] >= 0.5
    }

    /// The nodes that are not visible at rest, or whose visibility some clip animates.
    pub fn hiding_nodes(&self) -> Vec<NodeId> {
        let Hierarchy { nodes, ids, .. } = &self.0.hierarchy;
        let targets = self.0.animations.iter().flat_map(|animation| animation.curves.keys());
        let animated = targets.filter_map(|target| match target {
            Target::Visible(index) => Some(*index),
            _ => None,
        });
        let hiding: BTreeSet<_> =
            (0..nodes.len()).filter(|&index| !nodes[index].visible).chain(animated).collect();
        hiding.into_iter().map(|index| ids[index]).collect()
    }

    /// How many numbers `clips` animate besides transforms and morph weights, such as colours.
    pub fn carried_numbers(&self, clips: impl IntoIterator<Item = usize>) -> usize {
        let carried = gltf::carried(&self.0.animations, &self.0.hierarchy, clips);
        let others = carried.iter().filter(|(target, _)| !matches!(target, Target::Weights(_)));
        others.map(|(_, it)| it.width).sum()
    }

    /// The weight of each morph target of `node` while `playing` plays; at rest if that is empty.
    /// A node without morph targets has none, and a clip that the model lacks has no effect.
    pub fn morph_weights(&self, node: NodeId, playing: &[Playing]) -> Vec<f32> {
        let Some(index) = self.0.hierarchy.index_of(node) else { return Vec::new() };
        let mut weights = self.0.hierarchy.rest_weights(index).to_vec();
        gltf::lay_over(&self.0.animations, &Target::Weights(index), &[node], playing, &mut weights);
        weights
    }
}

impl Contents {
    /// Without what `folder` has to tell.
    fn read(name: &Path, bytes: Vec<u8>, folder: &mut Folder) -> Result<Self> {
        limits::check_bytes("the file holds", bytes.len() as u64)?;
        let (container, stated, packed) = convert::to_gltf(name, bytes, folder)?;
        let document = Document::read(name, container, folder)?;
        let mut contents = Self::of(document, &mut folder.warnings)?;
        if let Some(packed) = &packed {
            let pairs = contents.clips.into_iter().zip(packed);
            contents.clips =
                pairs.map(|(clip, it)| convert::with_cues(clip, it)).collect::<Result<_>>()?;
        }
        folder.warnings.extend(contents.document.garbled_name());
        Ok(Self { stated, is_packed: packed.is_some(), ..contents })
    }

    /// With only what `document` itself says.
    pub fn of(document: Document, warnings: &mut Vec<Error>) -> Result<Self> {
        let hierarchy = Hierarchy::read(&document)?;
        let skins = gltf::read_skins(&document, &hierarchy)?;
        let (clips, animations) = gltf::read_animations(&document, &hierarchy, warnings)?;
        let springs = crate::springs::read(&document, &hierarchy, warnings);
        let (stated, is_packed, sources, missing, warnings) = Default::default();
        Ok(Self {
            document,
            hierarchy,
            clips,
            animations,
            stated,
            springs,
            skins,
            is_packed,
            sources,
            missing,
            warnings,
        })
    }

    /// The same, as an edit of `original` that gave `warnings`.
    pub fn in_place_of(self, original: &Self, warnings: Vec<Error>) -> Self {
        let (sources, missing) = (original.sources.clone(), original.missing.clone());
        Self { stated: original.stated, sources, missing, warnings, ..self }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Model")
            .field("file", &self.0.document.file())
            .field("nodes", &self.rig().len())
            .field("clips", &self.clips().len())
            .finish_non_exhaustive()
    }
}
