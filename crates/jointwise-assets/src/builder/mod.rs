//! Putting models, meshes and animation together into one `.glb`.
//!
//! The builder only records. The file is laid out when it is saved, with the models
//! first, so that the first model keeps all its indices and its unknown extensions stay right.

mod animation;
mod assembly;
mod attachments;
mod carried;
mod channels;
mod foreign;
mod generated;
mod holds;
mod materials;
mod merge;
mod root;
mod scenes;
mod tree;
mod vrm;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jointwise::glam::Affine3A;
use jointwise::{NodeId, Transform};

pub use animation::{AnimationRef, Keys, TimesRef};
use assembly::Assembly;
pub(crate) use attachments::Attached;
use attachments::Attachments;
use serde_json::Value;
use tree::Tree;

use crate::gltf::Unknown;
use crate::output::GLB;
use crate::{Error, Mesh, Model, Result, limits, write_whole};

/// A glTF in the making.
///
/// A model's meshes, skins, materials, textures, cameras, extras and unknown extensions are passed
/// on; compressed data is written plain. Its clips are written only by
/// [`keep_clips`](Self::keep_clips). [`warnings`](Self::warnings) names what merging has to leave out.
///
/// # Panics
/// The handles that a builder gives out belong to it. A method may panic on another builder's.
#[derive(Debug, Clone, Default)]
pub struct GltfBuilder {
    /// Each model once, however many copies it has.
    models: Vec<Model>,
    /// By model.
    unknown: Vec<Unknown>,
    copies: Vec<Placement>,
    nodes: Vec<Node>,
    meshes: Vec<Vec<Mesh>>,
    skins: Vec<Skin>,
    cameras: Vec<Value>,
    lights: Vec<Value>,
    times: Vec<Vec<f32>>,
    animations: Vec<animation::Sampled>,
    /// Each a copy and one of its model's clips.
    kept_clips: Vec<(usize, usize)>,
    /// In place of the first animation's own.
    first_name: Option<String>,
    inputs: Vec<PathBuf>,
    /// In the channels that were carried so far.
    carried_bytes: u64,
    springs_are_baked: bool,
}

/// A node of a [`GltfBuilder`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeRef(usize);

/// A generated mesh of a [`GltfBuilder`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshRef(usize);

/// One copy of a model in a [`GltfBuilder`].
#[derive(Debug, Clone)]
pub struct Placement {
    model: Model,
    /// Its place in the builder's models.
    source: usize,
    /// Its place in the builder's copies.
    copy: usize,
    first_node: usize,
}

impl Placement {
    /// This copy of `node`.
    ///
    /// # Panics
    /// If `node` is not of the model's rig.
    pub fn node(&self, node: NodeId) -> NodeRef {
        let index = self.model.0.hierarchy.index_of(node).expect("a node of the model's rig");
        NodeRef(self.first_node + index)
    }
}

#[derive(Debug, Clone)]
struct Node {
    name: String,
    parent: Option<NodeRef>,
    rest: Transform,
    /// Whether `rest` replaces what the model says.
    rest_is_set: bool,
    /// The copy that it belongs to, and its index in that model's file.
    origin: Option<(usize, usize)>,
    mesh: Option<MeshRef>,
    skin: Option<usize>,
    attachments: Option<Box<Attachments>>,
}

impl Node {
    fn new(name: String, parent: Option<NodeRef>, rest: Transform) -> Self {
        Self {
            name,
            parent,
            rest,
            rest_is_set: false,
            origin: None,
            mesh: None,
            skin: None,
            attachments: None,
        }
    }
}

#[derive(Debug, Clone)]
struct Skin {
    joints: Vec<NodeRef>,
    inverse_binds: Vec<Affine3A>,
}

impl GltfBuilder {
    /// An empty file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a copy of `model`'s nodes, under the names that its rig gives them, with the roots of
    /// its default scene under `parent`. Copies of one `Model`, or of its clones, share their data. The model's
    /// files are [protected](Self::protect).
    ///
    /// # Errors
    /// If an image of the model is missing, its vertex data is damaged, or there would be too many
    /// nodes.
    pub fn add_model(&mut self, model: &Model, parent: Option<NodeRef>) -> Result<Placement> {
        let hierarchy = &model.0.hierarchy;
        model.0.document.lost_image.clone().map_or(Ok(()), Err)?;
        limits::check_nodes(self.nodes.len() + hierarchy.nodes.len())?;
        let known = self.models.iter().rposition(|known| Arc::ptr_eq(&known.0, &model.0));
        if known.is_none() {
            // Vertex data is passed on unread, so this is where damage to it shows.
            model.all_meshes()?;
            self.unknown.push(Unknown::of(&model.0.document)?);
        }
        let source = known.unwrap_or_else(|| {
            self.inputs.extend_from_slice(model.sources());
            self.models.push(model.clone());
            self.models.len() - 1
        });
        let (copy, first_node) = (self.copies.len(), self.nodes.len());
        for (index, (node, &id)) in hierarchy.nodes.iter().zip(&hierarchy.ids).enumerate() {
            let parent = node
                .parent
                .map(|index| NodeRef(first_node + index))
                .or(parent.filter(|_| node.in_scene));
            let name = hierarchy.rig.name(id).unwrap_or_default().to_owned();
            self.nodes
                .push(Node { origin: Some((copy, index)), ..Node::new(name, parent, node.rest) });
        }
        self.copies.push(Placement { model: model.clone(), source, copy, first_node });
        Ok(self.copies[copy].clone())
    }

    /// Adds a plain node that stands at `rest` in the frame of `parent`.
    pub fn add_node(
        &mut self,
        name: impl Into<String>,
        parent: Option<NodeRef>,
        rest: Transform,
    ) -> NodeRef {
        self.nodes.push(Node::new(name.into(), parent, rest));
        NodeRef(self.nodes.len() - 1)
    }

    /// Renames `node`. Names need not be unique.
    pub fn set_name(&mut self, node: NodeRef, name: impl Into<String>) {
        self.nodes[node.0].name = name.into();
    }

    /// Moves `node` under `parent`, keeping its local transform. A cycle is an error on saving.
    pub fn set_parent(&mut self, node: NodeRef, parent: Option<NodeRef>) {
        self.nodes[node.0].parent = parent;
    }

    /// Sets where `node` stands, in its parent's frame, in every animation that does not move it.
    pub fn set_rest(&mut self, node: NodeRef, rest: Transform) {
        self.nodes[node.0].rest = rest;
        self.nodes[node.0].rest_is_set = true;
    }

    /// Adds a mesh that has one part for each material. Equal materials and images are shared.
    ///
    /// # Errors
    /// If there is no part, a part has no triangle, its lists differ in length, an index is out of
    /// range, a number is not finite, a texture has no coordinates, or the parts differ in
    /// their number of morph targets or in having joints.
    pub fn add_mesh(&mut self, parts: Vec<Mesh>) -> Result<MeshRef> {
        generated::check(&parts)?;
        self.meshes.push(parts);
        Ok(MeshRef(self.meshes.len() - 1))
    }

    /// Shows `mesh` at `node`, in place of any mesh that it had.
    pub fn set_mesh(&mut self, node: NodeRef, mesh: MeshRef) {
        self.nodes[node.0].mesh = Some(mesh);
    }

    /// Lets `joints` deform the generated mesh of `node`. Each of `inverse_binds` goes from the
    /// frame of the mesh's positions to its joint's.
    ///
    /// # Errors
    /// If there is no joint, one is named twice, the lengths differ, or a matrix is not finite.
    pub fn set_skin(
        &mut self,
        node: NodeRef,
        joints: &[NodeRef],
        inverse_binds: &[Affine3A],
    ) -> Result<()> {
        let distinct: std::collections::HashSet<_> = joints.iter().collect();
        let fault = match () {
            () if joints.is_empty() => "has no joint",
            () if distinct.len() != joints.len() => "names a joint twice",
            () if inverse_binds.len() != joints.len() => "needs one inverse bind matrix a joint",
            () if !inverse_binds.iter().all(Affine3A::is_finite) => {
                "has a matrix that is not finite"
            }
            () => {
                self.nodes[node.0].skin = Some(self.skins.len());
                self.skins
                    .push(Skin { joints: joints.to_vec(), inverse_binds: inverse_binds.to_vec() });
                return Ok(());
            }
        };
        Err(Error::invalid(format!("the skin of `{}` {fault}", self.nodes[node.0].name)))
    }

    /// Makes [`save`](Self::save) refuse to overwrite the file at `path`.
    pub fn protect(&mut self, path: impl Into<PathBuf>) {
        self.inputs.push(path.into());
    }

    /// What merging leaves out, by name: unknown extensions whose indices would point at the wrong
    /// thing, and the avatars after the first, since a VRM file has one.
    pub fn warnings(&self) -> Vec<Error> {
        foreign::warnings(self).chain(vrm::warnings(self)).collect()
    }

    /// Writes a self-contained `.glb`. It goes to a temporary file that then takes the name, so an
    /// earlier file at `path` survives any failure.
    ///
    /// # Errors
    /// If the nodes form a cycle, a transform is not finite, a skin does not fit its mesh, a limit
    /// is passed, `path` is protected or is for another kind of file, or the write fails.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let file = self.lay_out().map_err(|error| error.in_file(path))?;
        write_whole(path, GLB, &self.inputs, |out| file.write(out))
    }

    /// The bytes that [`save`](Self::save) would write.
    ///
    /// # Errors
    /// As for [`save`](Self::save), but for those of the path.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let file = self.lay_out()?;
        limits::check_room("the output", file.len())?;
        let mut bytes = Vec::with_capacity(file.len() as usize);
        file.write(&mut bytes).map_err(|cause| Error::io("cannot write", &cause))?;
        Ok(bytes)
    }

    /// Writes those bytes to `out`, in many small pieces. Nothing is written unless the file is
    /// sound.
    ///
    /// # Errors
    /// As for [`to_bytes`](Self::to_bytes), or if `out` fails.
    pub fn write_to(&self, mut out: impl Write) -> Result<()> {
        self.lay_out()?.write(&mut out).map_err(|cause| Error::io("cannot write", &cause))
    }

    /// About the most memory that the file's JSON takes while it grows.
    fn text_bytes(&self) -> u64 {
        let channels: usize =
            self.animations.iter().map(|animation| animation.channels.len()).sum();
        let kept =
            |&(copy, clip): &(usize, usize)| self.copies[copy].model.clips()[clip].tracks().len();
        let copied = self
            .copies
            .iter()
            .map(|copy| copy.model.0.document.text_size(crate::gltf::List::Nodes));
        let elements =
            self.nodes.len() + 2 * channels + self.kept_clips.iter().map(kept).sum::<usize>();
        400 * elements as u64 + 2 * copied.sum::<u64>()
    }

    fn lay_out(&self) -> Result<Assembly<'_>> {
        limits::check_room("writing the file", self.text_bytes())?;
        let (mut file, mut tree) = (Assembly::default(), Tree::new(self)?);
        let offsets = merge::add_models(&mut file, self, |node| tree.place(node))?;
        let generated = generated::add(&mut file, self);
        vrm::add(&mut file, self, &offsets);
        tree.add_to(&mut file, &offsets, &generated)?;
        channels::add_animations(&mut file, self, &tree, &offsets, &generated)?;
        file.finish()?;
        Ok(file)
    }
}
