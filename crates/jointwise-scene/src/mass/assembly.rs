//! A model at rest, as solids and the places where they stand. A mesh is held once, however often it
//! is placed, and in f64, so that one whose node is far from the origin keeps all its digits.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jointwise::glam::{DAffine3, DVec3};
use jointwise::{NodeId, Rig};
use jointwise_assets::plumbing::check_room;
use jointwise_assets::{Mesh, MeshInstance, Model};

use crate::problem::Result;

/// A model that is further out than this many times its size is measured from its own middle.
const FAR: f64 = 16.0;

pub(crate) struct Assembly {
    pub(super) solids: Vec<Solid>,
    pub(super) parts: Vec<Part>,
    /// Where all else is measured from, in the model's frame.
    pub(super) origin: DVec3,
}

/// The triangles of one node, where the first part that has them stands.
pub(super) struct Solid {
    /// Each is used.
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    pub bounds: [DVec3; 2],
}

/// A node's meshes, or one instance of them.
pub(super) struct Part {
    pub node: NodeId,
    pub solid: usize,
    /// From where its solid is held to where it stands.
    pub matrix: DAffine3,
}

impl Assembly {
    /// What `model` shows, with each length multiplied by `scale`.
    pub fn of(model: &Model, scale: f64) -> Result<Self> {
        let mut assembly = Self { solids: Vec::new(), parts: Vec::new(), origin: DVec3::ZERO };
        // By their meshes: a solid, and the inverse of the matrix under which it is held.
        let mut known: HashMap<Vec<*const Mesh>, (usize, DAffine3)> = HashMap::new();
        let (placed, mut seen) = (placed(model)?, HashSet::new());
        for (node, meshes, matrix) in &placed {
            let (key, matrix) = (
                Vec::from_iter(meshes.iter().map(Arc::as_ptr)),
                DAffine3::from_scale(DVec3::splat(scale)) * *matrix,
            );
            // A second copy in the very same place fills nothing new.
            if !seen.insert((key.clone(), matrix.to_cols_array().map(f64::to_bits))) {
                continue;
            }
            if let Some(&(solid, undo)) = known.get(&key) {
                assembly.parts.push(Part { node: *node, solid, matrix: matrix * undo });
                continue;
            }
            let solid = assembly.solids.len();
            if matrix.matrix3.determinant().is_normal() {
                known.insert(key, (solid, matrix.inverse()));
            }
            assembly.solids.push(Solid::new(meshes, matrix)?);
            assembly.parts.push(Part { node: *node, solid, matrix: DAffine3::IDENTITY });
        }
        assembly.centre();
        Ok(assembly)
    }

    /// Parts are moved in f32, which far from the origin would put them in the wrong place.
    fn centre(&mut self) {
        let [low, high] = bounds(self.parts.iter().flat_map(|part| self.corners(part)));
        if self.parts.len() < 2 || low.midpoint(high).length() <= FAR * low.distance(high) {
            return;
        }
        self.origin = low.midpoint(high).as_vec3().as_dvec3();
        let shift = DAffine3::from_translation(self.origin);
        for solid in &mut self.solids {
            solid
                .points
                .iter_mut()
                .chain(&mut solid.bounds)
                .for_each(|point| *point -= self.origin);
        }
        for part in self.parts.iter_mut().filter(|part| part.matrix != DAffine3::IDENTITY) {
            part.matrix = shift.inverse() * part.matrix * shift;
        }
    }

    /// The sides of the box round all parts, if there are any.
    pub fn size(&self) -> Option<DVec3> {
        let mut all = [DVec3::INFINITY, DVec3::NEG_INFINITY];
        // From both ends inward, after which most parts lie within the box so far.
        let order = self.parts.iter().rev().take(1).chain(&self.parts);
        for part in order {
            if bounds(self.corners(part).chain(all.into_iter().filter(|it| it.is_finite()))) != all
            {
                let [low, high] = bounds(self.points(part));
                all = [all[0].min(low), all[1].max(high)];
            }
        }
        (!self.parts.is_empty()).then(|| all[1] - all[0])
    }

    pub(super) fn points(&self, part: &Part) -> impl Iterator<Item = DVec3> {
        self.solids[part.solid].points.iter().map(|&point| part.matrix.transform_point3(point))
    }

    /// Those of a box that holds `part`.
    pub(super) fn corners(&self, part: &Part) -> impl Iterator<Item = DVec3> {
        let sides = self.solids[part.solid].bounds;
        (0..8).map(move |n| {
            part.matrix.transform_point3(DVec3::new(
                sides[n & 1].x,
                sides[n >> 1 & 1].y,
                sides[n >> 2].z,
            ))
        })
    }
}

impl Solid {
    fn new(meshes: &[Arc<Mesh>], matrix: DAffine3) -> Result<Self> {
        let size =
            |mesh: &Arc<Mesh>| 28 * mesh.positions.len() as u64 + 12 * mesh.triangles.len() as u64;
        check_room("weighing it", 2 * meshes.iter().map(size).sum::<u64>())?;
        let (mut points, mut triangles, mirrors) =
            (Vec::new(), Vec::new(), matrix.matrix3.determinant() < 0.0);
        for mesh in meshes {
            let mut places = vec![None; mesh.positions.len()];
            let mut place = |vertex: u32| {
                *places[vertex as usize].get_or_insert_with(|| {
                    points
                        .push(matrix.transform_point3(mesh.positions[vertex as usize].as_dvec3()));
                    points.len() as u32 - 1
                })
            };
            triangles.extend(
                mesh.triangles
                    .iter()
                    .map(|&[a, b, c]| if mirrors { [a, c, b] } else { [a, b, c] }.map(&mut place)),
            );
        }
        Ok(Self { bounds: bounds(points.iter().copied()), points, triangles })
    }
}

pub(super) fn bounds(points: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    points.fold([DVec3::INFINITY, DVec3::NEG_INFINITY], |[low, high], point| {
        [low.min(point), high.max(point)]
    })
}

/// A node, its meshes, and from their frame to the model's.
type Placed = (NodeId, Vec<Arc<Mesh>>, DAffine3);

fn placed(model: &Model) -> Result<Vec<Placed>> {
    let deforms = |it: &MeshInstance| {
        it.skin.is_some() || model.morph_weights(it.node, &[]).iter().any(|&weight| weight != 0.0)
    };
    let meshes = model.meshes()?.into_iter().filter(|it| !it.mesh.triangles.is_empty());
    let (deformed, rigid): (Vec<_>, Vec<_>) = meshes.partition(deforms);
    let worlds = rest_worlds(model.rig())?;
    let rigid = rigid
        .into_iter()
        .map(|it| (it.node, it.mesh, worlds[it.node.index()] * it.offset.as_daffine3()));
    let deformed =
        model.put_at_rest(deformed)?.into_iter().map(|it| (it.node, it.mesh, DAffine3::IDENTITY));
    let (mut placed, mut places) = (Vec::<Placed>::new(), HashMap::new());
    for (node, mesh, matrix) in rigid.chain(deformed) {
        let place =
            *places.entry((node, matrix.to_cols_array().map(f64::to_bits))).or_insert(placed.len());
        if place == placed.len() {
            placed.push((node, Vec::new(), matrix));
        }
        if !placed[place].1.last().is_some_and(|last| Arc::ptr_eq(last, &mesh)) {
            placed[place].1.push(mesh);
        }
    }
    Ok(placed)
}

/// By node index.
pub(crate) fn rest_worlds(rig: &Rig) -> Result<Vec<DAffine3>> {
    let mut worlds = vec![DAffine3::IDENTITY; rig.len()];
    for node in rig.nodes() {
        let above = rig.parent(node)?.map_or(DAffine3::IDENTITY, |parent| worlds[parent.index()]);
        worlds[node.index()] = above * rest_local(rig, node)?;
    }
    Ok(worlds)
}

/// From a node's space to its parent's, at rest.
pub(crate) fn rest_local(rig: &Rig, node: NodeId) -> Result<DAffine3> {
    let rest = rig.rest(node)?;
    let (scale, rotation) = (rest.scale.into(), rest.rotation.as_dquat().normalize());
    let basis = DAffine3::from_scale_rotation_translation(scale, rotation, rest.location.into());
    Ok(rig.parent_inverse(node)?.as_daffine3() * basis)
}
