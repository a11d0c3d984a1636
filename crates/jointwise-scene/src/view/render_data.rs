//! What the nodes look like: meshes, images and skeletons.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use jointwise::NodeId;
use jointwise::glam::{Affine3A, Vec3};
use jointwise_assets::plumbing::check_room;
use jointwise_assets::{Alpha, Image, Mesh, MeshInstance, Model};
use serde::Serialize;

use super::motion::longest_axis;
use super::store::{Slice, Store, rows};
use crate::graph::{Appearance, Node, SceneGraph};
use crate::limits;
use crate::problem::Result;

#[derive(Default, Serialize)]
pub struct RenderData {
    images: Vec<ImageData>,
    meshes: Vec<MeshData>,
    draws: Vec<DrawData>,
    /// The nodes whose morph weights a take records, in order, each with their count.
    #[serde(skip)]
    pub morphing: Vec<(Node, usize)>,
    #[serde(skip)]
    weight_count: usize,
    /// For the first copy of each mesh without a skin: its node, and its size in that node's frame.
    #[serde(skip)]
    sizes: Vec<(Node, f32)>,
    /// By crowd.
    #[serde(skip)]
    has_meshes: Vec<bool>,
    #[serde(skip)]
    known_images: HashMap<Image, usize>,
}

#[derive(Serialize)]
struct ImageData {
    mime_type: &'static str,
    file: Slice,
}

#[derive(Serialize)]
struct MeshData {
    positions: Slice,
    normals: Slice,
    uvs: Slice,
    colors: Slice,
    joints: Slice,
    weights: Slice,
    triangles: Slice,
    morphs: Slice,
    color: Option<[f32; 4]>,
    image: Option<usize>,
    metallic: f32,
    roughness: f32,
    cutoff: f32,
    blend: bool,
    double_sided: bool,
    #[serde(skip)]
    size: f32,
}

#[derive(Serialize)]
struct DrawData {
    mesh: usize,
    holders: Slice,
    joints: Slice,
    inverse_binds: Slice,
    first_weight: usize,
}

/// How a node shows in the skeleton.
#[derive(Clone, Copy)]
pub enum Role {
    None,
    UnderMesh,
    /// Nothing else shows it.
    Bare,
}

/// A model's meshes, each with its place in the page.
type Stored = Vec<(MeshInstance, usize)>;

impl RenderData {
    pub fn new(scene: &SceneGraph, store: &mut Store) -> Result<Self> {
        let mut render_data = Self::default();
        // Crowds that play one file share its meshes. Clones of a model share their rig.
        let mut stored = HashMap::new();
        for (crowd, of) in scene.crowds().iter().enumerate() {
            render_data.has_meshes.push(false);
            let Some(model) = &of.model else { continue };
            let key = std::ptr::from_ref(model.rig());
            if let Entry::Vacant(entry) = stored.entry(key) {
                entry.insert(render_data.store_model(model, store)?);
            }
            let draws = stored[&key].len() as u64;
            check_room("the page", draws * (400 + 60 * of.poses().len() as u64))?;
            render_data.add_crowd(scene, crowd, model, &stored[&key], store);
        }
        render_data.add_shapes(scene, store);
        Ok(render_data)
    }

    fn store_model(&mut self, model: &Model, store: &mut Store) -> Result<Stored> {
        let (mut places, mut stored) = (HashMap::new(), Stored::new());
        for instance in model.all_meshes()?.into_iter().filter(|of| !of.mesh.triangles.is_empty()) {
            let (mesh, key) = (&instance.mesh, Arc::as_ptr(&instance.mesh));
            if let Entry::Vacant(entry) = places.entry(key) {
                limits::check_page_bytes(
                    store.size() + mesh.positions.len() * (12 + 32 * mesh.morph_targets.len()),
                )?;
                entry.insert(self.store_mesh(mesh, true, store));
            }
            stored.push((instance, places[&key]));
        }
        stored.sort_by_key(|(_, place)| *place);
        Ok(stored)
    }

    fn add_crowd(
        &mut self,
        scene: &SceneGraph,
        crowd: usize,
        model: &Model,
        stored: &Stored,
        store: &mut Store,
    ) {
        self.has_meshes[crowd] = !stored.is_empty();
        let copies = 0..scene.crowds()[crowd].poses().len();
        let is_rigid = |of: &MeshInstance| of.skin.is_none();
        for alike in stored.chunk_by(|a, b| {
            a.1 == b.1 && is_rigid(&a.0) && is_rigid(&b.0) && a.0.offset == b.0.offset
        }) {
            let (instance, mesh) = &alike[0];
            let in_copies = |id| copies.clone().map(move |copy| Node { crowd, copy, id });
            let holders: Vec<_> = alike.iter().flat_map(|(of, _)| in_copies(of.node)).collect();
            let skin = instance.skin.map(|skin| &model.skins()[skin]);
            let skin =
                skin.filter(|skin| !skin.joints.is_empty() && !instance.mesh.joints.is_empty());
            let skin = skin.map(|skin| (&skin.joints[..], &skin.inverse_binds[..]));
            self.add_draw(scene, *mesh, &holders, skin, instance.offset, store);
            let targets = instance.mesh.morph_targets.len();
            self.morphing
                .extend(holders.iter().filter(|_| targets > 0).map(|&node| (node, targets)));
            self.weight_count += targets * holders.len();
        }
    }

    fn add_shapes(&mut self, scene: &SceneGraph, store: &mut Store) {
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        for node in scene.nodes() {
            let Some(shaped) = scene.shaped(node) else { continue };
            let place = *places.entry(Arc::as_ptr(&shaped.appearance)).or_insert_with(|| {
                groups.push((&shaped.appearance, Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(node);
        }
        for (appearance, holders) in groups {
            for mesh in appearance.meshes() {
                let is_painted = !matches!(**appearance, Appearance::Plain(_)) && is_painted(&mesh);
                let mesh = self.store_mesh(&mesh, is_painted, store);
                self.add_draw(scene, mesh, &holders, None, Affine3A::IDENTITY, store);
            }
        }
    }

    fn add_draw(
        &mut self,
        scene: &SceneGraph,
        mesh: usize,
        holders: &[Node],
        skin: Option<(&[NodeId], &[Affine3A])>,
        offset: Affine3A,
        store: &mut Store,
    ) {
        let own = holders[0].id;
        if skin.is_none() {
            let size = self.meshes[mesh].size;
            self.sizes
                .extend(holders.iter().filter(|node| node.copy == 0).map(|&node| (node, size)));
        }
        let alone = ([own], [offset]);
        let (joints, binds) = skin.unwrap_or((&alone.0, &alone.1));
        self.draws.push(DrawData {
            mesh,
            holders: store.ints(holders.iter().map(|&node| scene.index(node) as i32)),
            joints: store
                .ints(joints.iter().map(|joint| joint.index() as i32 - own.index() as i32)),
            inverse_binds: store.floats(binds.iter().flat_map(|&bind| rows(bind))),
            first_weight: self.weight_count,
        });
    }

    /// The page chooses a colour for a mesh that is not painted.
    fn store_mesh(&mut self, mesh: &Mesh, is_painted: bool, store: &mut Store) -> usize {
        let material = &mesh.material;
        let texture = material.texture.as_ref().filter(|_| !mesh.uvs.is_empty());
        let image = texture.map(|image| self.store_image(image, store));
        let offset = |list: &[Vec3], vertex| {
            list.get(vertex).map_or([0.0; 4], |by: &Vec3| by.extend(0.0).into())
        };
        let morphs = mesh.morph_targets.iter().flat_map(|target| {
            (0..mesh.positions.len()).flat_map(|vertex| {
                [offset(&target.positions, vertex), offset(&target.normals, vertex)]
            })
        });
        let (low, high) = (mesh.positions.iter())
            .fold((Vec3::MAX, Vec3::MIN), |(low, high), &point| (low.min(point), high.max(point)));
        self.meshes.push(MeshData {
            positions: store.floats(mesh.positions.iter().flat_map(|point| point.to_array())),
            normals: store.floats(mesh.normals.iter().flat_map(|normal| normal.to_array())),
            uvs: store
                .floats(mesh.uvs.iter().filter(|_| image.is_some()).flat_map(|uv| uv.to_array())),
            colors: store.floats(mesh.colors.iter().flat_map(|color| color.to_array())),
            joints: store.bytes(mesh.joints.iter().flatten().flat_map(|joint| joint.to_le_bytes())),
            weights: store.floats(mesh.weights.iter().flatten().copied()),
            triangles: store.ints(mesh.triangles.iter().flatten().map(|&corner| corner as i32)),
            morphs: store.floats(morphs.flatten()),
            color: is_painted.then(|| material.base_color.into()),
            image,
            metallic: material.metallic,
            roughness: material.roughness,
            cutoff: match material.alpha {
                Alpha::Mask(cutoff) => cutoff,
                Alpha::Blend => 0.02,
                _ => 0.0,
            },
            blend: material.alpha == Alpha::Blend,
            double_sided: material.double_sided,
            size: (high - low).max_element(),
        });
        self.meshes.len() - 1
    }

    fn store_image(&mut self, image: &Image, store: &mut Store) -> usize {
        *self.known_images.entry(image.clone()).or_insert_with(|| {
            let file = store.bytes(image.bytes.iter().copied());
            self.images.push(ImageData { mime_type: image.mime_type, file });
            self.images.len() - 1
        })
    }

    /// By scene index.
    pub fn roles(&self, scene: &SceneGraph) -> Vec<Role> {
        let mut roles: Vec<_> = (scene.nodes())
            .map(|node| match &scene.crowds()[node.crowd] {
                crowd if crowd.top == Some(node.id) => Role::None,
                crowd if !crowd.is_from_file(node.id) || !self.has_meshes[node.crowd] => Role::Bare,
                crowd if crowd.model.iter().all(|model| model.skins().is_empty()) => {
                    Role::UnderMesh
                }
                _ => Role::None,
            })
            .collect();
        for (crowd, of) in scene.crowds().iter().enumerate().filter(|&(at, _)| self.has_meshes[at])
        {
            for &id in of.model.iter().flat_map(|model| model.skins()).flat_map(|skin| &skin.joints)
            {
                let copies =
                    (0..of.poses().len()).map(|copy| scene.index(Node { crowd, copy, id }));
                copies.for_each(|index| roles[index] = Role::UnderMesh);
            }
        }
        // A shape shows its own node, and the joint that carries it.
        for node in scene.nodes().filter(|&node| scene.shape(node).is_some()) {
            let carrier =
                scene.parent(node).filter(|up| !scene.crowds()[up.crowd].is_from_file(up.id));
            for index in [node].into_iter().chain(carrier).map(|node| scene.index(node)) {
                if let Role::Bare = roles[index] {
                    roles[index] = Role::UnderMesh;
                }
            }
        }
        roles
    }

    /// The median length of the bones and meshes in the world, as the scene stands. Rounding and
    /// overlays go by it, so that a scene's units do not matter.
    pub fn unit(&self, scene: &mut SceneGraph) -> Result<f32> {
        let mut lengths = Vec::new();
        for &(node, size) in &self.sizes {
            lengths.push((longest_axis(scene.world(node)?.as_daffine3()) * f64::from(size)) as f32);
        }
        for node in scene.nodes().filter(|node| node.copy == 0).collect::<Vec<_>>() {
            let Some(parent) = scene.parent(node) else { continue };
            lengths.push(scene.world(node)?.translation.distance(scene.world(parent)?.translation));
        }
        lengths.retain(|length| length.is_normal());
        lengths.sort_by(f32::total_cmp);
        Ok(lengths.get(lengths.len().saturating_sub(1) / 2).copied().unwrap_or(1.0))
    }
}

/// An OBJ or STL without materials is plain white.
fn is_painted(mesh: &Mesh) -> bool {
    let material = &mesh.material;
    material.texture.is_some() || !mesh.colors.is_empty() || material.base_color.min_element() < 1.0
}
