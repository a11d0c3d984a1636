//! Decoded triangle meshes.

use std::sync::Arc;

use jointwise::NodeId;
use jointwise::glam::{Affine3A, Vec2, Vec3, Vec4};

use crate::Material;

/// Triangles of one material. Each list of vertex data is empty, or as long as `positions`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The name, which may be empty.
    pub name: String,
    /// In the frame of the mesh's node or, for a skinned mesh, of its inverse bind matrices.
    pub positions: Vec<Vec3>,
    /// Unit vectors. Without them the triangles are shaded flat.
    pub normals: Vec<Vec3>,
    /// Unit vectors along the texture's u, with the side of its v (1 or -1) as `w`.
    pub tangents: Vec<Vec4>,
    /// Where each vertex lies in the material's texture, with (0, 0) at its top left.
    pub uvs: Vec<Vec2>,
    /// The sets of texture coordinates that follow `uvs`.
    pub more_uvs: Vec<Vec<Vec2>>,
    /// Linear RGBA, which multiplies the base colour.
    pub colors: Vec<Vec4>,
    /// The sets of colours that follow `colors`.
    pub more_colors: Vec<Vec<Vec4>>,
    /// The four strongest influences on each vertex, as places in the skin's list of joints.
    pub joints: Vec<[u16; 4]>,
    /// The weights of those influences, which add up to 1.
    pub weights: Vec<[f32; 4]>,
    /// Every influence, strongest first, where some vertex has more than four. They are then what
    /// a builder writes.
    pub all_influences: Vec<Influences>,
    /// Counter-clockwise, seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// What a converted file draws besides triangles.
    pub(crate) lines: Vec<[u32; 2]>,
    pub(crate) points: Vec<u32>,
    /// Shapes that [weights](crate::Model::morph_weights) mix in, before skinning.
    pub morph_targets: Vec<MorphTarget>,
    /// How the surface looks.
    pub material: Material,
}

impl Mesh {
    /// A white mesh with no other vertex data.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }
}

/// Offsets from a mesh's vertices. Each list is empty, or has one entry a vertex.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct MorphTarget {
    /// The name, which may be empty.
    pub name: String,
    /// Its weight where no clip or node gives another.
    pub weight: f32,
    /// Added to the positions, at a weight of 1.
    pub positions: Vec<Vec3>,
    /// Added to the normals, at a weight of 1.
    pub normals: Vec<Vec3>,
}

/// A mesh where a model shows it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MeshInstance {
    /// The node that holds the mesh. Its world matrix places the mesh, unless a skin does.
    pub node: NodeId,
    /// The place of its skin in [`Model::skins`](crate::Model::skins).
    pub skin: Option<usize>,
    /// From the mesh's frame to the node's. It is the identity, unless `EXT_mesh_gpu_instancing`
    /// repeats the mesh.
    pub offset: Affine3A,
    /// Shared by all nodes that show the same mesh.
    pub mesh: Arc<Mesh>,
}

/// Four influences on each vertex.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Influences {
    /// Places in the skin's list of joints.
    pub joints: Vec<[u16; 4]>,
    /// Over all sets, those of a vertex add up to 1.
    pub weights: Vec<[f32; 4]>,
}

impl Mesh {
    /// Skins so many `vertices`. `of_vertex` lists the joints and weights of one, in any order.
    pub(crate) fn set_influences(
        &mut self,
        vertices: usize,
        mut of_vertex: impl FnMut(usize, &mut Vec<(u16, f32)>),
    ) {
        let (mut list, mut sets) = (Vec::new(), Vec::<Influences>::new());
        let (mut joints, mut weights) = (Vec::new(), Vec::new());
        for vertex in 0..vertices {
            list.clear();
            of_vertex(vertex, &mut list);
            strongest_first(&mut list);
            let (strongest, shares) = four_of(&list, &list[..list.len().min(4)]);
            joints.push(strongest);
            weights.push(shares);
            if list.len() > 4 && sets.is_empty() {
                sets.push(Influences {
                    joints: joints[..vertex].to_vec(),
                    weights: weights[..vertex].to_vec(),
                });
            }
            while list.len() > 4 * sets.len().max(1) {
                sets.push(Influences {
                    joints: vec![[0; 4]; vertex],
                    weights: vec![[0.0; 4]; vertex],
                });
            }
            for (place, set) in sets.iter_mut().enumerate() {
                let (own, shares) = four_of(list.get(4 * place..).unwrap_or_default(), &list);
                set.joints.push(own);
                set.weights.push(shares);
            }
        }
        (self.joints, self.weights, self.all_influences) = (joints, weights, sets);
    }

    /// Each set of joints and weights that skins it.
    pub(crate) fn influence_sets(&self) -> impl Iterator<Item = (&[[u16; 4]], &[[f32; 4]])> {
        let four = (self.all_influences.is_empty() && !self.joints.is_empty())
            .then_some((&self.joints[..], &self.weights[..]));
        self.all_influences.iter().map(|set| (&set.joints[..], &set.weights[..])).chain(four)
    }

    /// The joints that move `vertex`, as places in the skin's list, with their weights.
    pub(crate) fn influences(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
        let sets = self.influence_sets();
        let all =
            sets.flat_map(move |(joints, weights)| joints[vertex].into_iter().zip(weights[vertex]));
        all.filter(|&(_, weight)| weight > 0.0).map(|(joint, weight)| (joint.into(), weight))
    }

    /// How many joints its skin must have.
    pub(crate) fn joints_needed(&self) -> usize {
        let joints = self.influence_sets().flat_map(|set| set.0.as_flattened());
        joints.max().map_or(0, |&last| usize::from(last) + 1)
    }

    /// The bytes that its lists hold.
    pub(crate) fn size(&self) -> u64 {
        let offsets = self.morph_targets.iter().map(|it| it.positions.len() + it.normals.len());
        let triples = self.positions.len()
            + self.normals.len()
            + self.triangles.len()
            + offsets.sum::<usize>();
        let pairs = self.uvs.len() + self.more_uvs.iter().map(Vec::len).sum::<usize>();
        let fours = self.colors.len()
            + self.tangents.len()
            + self.more_colors.iter().map(Vec::len).sum::<usize>();
        (12 * triples
            + 8 * pairs
            + 16 * fours
            + 24 * self.joints.len() * (1 + self.all_influences.len())) as u64
    }
}

/// Leaves each joint once, and only with a weight above 0. A vertex with none follows joint 0.
fn strongest_first(influences: &mut Vec<(u16, f32)>) {
    influences.retain(|&(_, weight)| weight > 0.0);
    influences.sort_by_key(|&(joint, _)| joint);
    influences.dedup_by(|later, first| {
        let is_same = later.0 == first.0;
        first.1 = (first.1 + if is_same { later.1 } else { 0.0 }).min(1e30);
        is_same
    });
    influences.sort_by(|a, b| b.1.total_cmp(&a.1));
    if influences.is_empty() {
        influences.push((0, 1.0));
    }
}

/// The first four of `influences`, with their weights as shares of those of `whole`.
fn four_of(influences: &[(u16, f32)], whole: &[(u16, f32)]) -> ([u16; 4], [f32; 4]) {
    let sum: f32 = whole.iter().map(|&(_, weight)| weight.min(1e30)).sum();
    let four: [_; 4] = std::array::from_fn(|at| influences.get(at).copied().unwrap_or_default());
    (four.map(|it| it.0), four.map(|it| it.1.min(1e30) / sum))
}
