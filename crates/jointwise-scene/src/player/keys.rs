//! `[[key]]`: tracks on the basis. They interpolate in the form in which they were written, which
//! a clip's quaternions cannot.

use std::collections::HashMap;

use jointwise::glam::Vec3;

use super::track::Track;
use crate::file::At;
use crate::file::key::KeyTable;
use crate::file::transform::{Parts, Turn};
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::{Locate, Result, Span};

#[derive(Default)]
pub struct Keys {
    /// Those for a whole crowd come first, so that one copy's own override them.
    keyed: Vec<Keyed>,
    places: HashMap<Nodes, usize>,
}

struct Keyed {
    nodes: Nodes,
    span: Span,
    location: Track<Vec3>,
    rotation: Track<Turn>,
    scale: Track<Vec3>,
}

impl Keys {
    pub fn new(tables: &[At<KeyTable>], scene: &SceneGraph) -> Result<Self> {
        // Parameters are the characters' to read.
        let tables = tables.iter().filter(|table| has_basis(table) || table.parameters.is_none());
        let resolved = tables.map(|table| Ok((scene.resolve(&table.node)?, table)));
        let mut resolved = resolved.collect::<Result<Vec<_>>>()?;
        resolved.sort_by_key(|(nodes, _)| nodes.copies.len() == 1);
        let mut keys = Self::default();
        for (nodes, table) in resolved {
            let place = *keys.places.entry(nodes.clone()).or_insert(keys.keyed.len());
            if place == keys.keyed.len() {
                let (location, rotation, scale) = (Track::new(), Track::new(), Track::new());
                keys.keyed.push(Keyed { nodes, span: table.span, location, rotation, scale });
            }
            keys.keyed[place].add(table)?;
        }
        for keyed in &mut keys.keyed {
            let node = scene.label(keyed.nodes.first());
            keyed.location.sort("location", node)?;
            keyed.rotation.sort("rotation", node)?;
            keyed.scale.sort("scale", node)?;
        }
        Ok(keys)
    }

    /// The time of the last key.
    pub fn end(&self) -> f64 {
        let ends = |keyed: &Keyed| [keyed.location.end(), keyed.rotation.end(), keyed.scale.end()];
        self.keyed.iter().flat_map(ends).fold(0.0, f64::max)
    }

    /// By time: when a `step` ends in a jump, and whose it is.
    pub fn jumps(&self) -> Vec<(f64, Nodes)> {
        let jumps =
            self.keyed.iter().flat_map(|Keyed { nodes, location, rotation, scale, .. }| {
                location
                    .jumps()
                    .chain(rotation.jumps())
                    .chain(scale.jumps())
                    .map(|time| (time, nodes.clone()))
            });
        let mut jumps: Vec<_> = jumps.collect();
        jumps.sort_by(|a, b| a.0.total_cmp(&b.0));
        jumps
    }

    pub fn nodes(&self) -> impl Iterator<Item = Nodes> {
        self.keyed.iter().map(|keyed| keyed.nodes.clone())
    }

    pub fn apply(&self, scene: &mut SceneGraph, time: f64) -> Result<()> {
        self.keyed.iter().try_for_each(|keyed| keyed.write(keyed.nodes.iter(), scene, time))
    }

    pub fn apply_to(&self, node: Node, scene: &mut SceneGraph, time: f64) -> Result<()> {
        let count = scene.crowds()[node.crowd].poses().len();
        self.of(node, count).try_for_each(|keyed| keyed.write([node].into_iter(), scene, time))
    }

    /// Those of `parts` that no track of `node` overrides.
    pub fn unkeyed(&self, scene: &SceneGraph, node: Node, mut parts: Parts) -> Parts {
        for keyed in self.of(node, scene.crowds()[node.crowd].poses().len()) {
            parts.location.take_if(|_| keyed.location.first().is_some());
            parts.rotation.take_if(|_| keyed.rotation.first().is_some());
            parts.scale.take_if(|_| keyed.scale.first().is_some());
        }
        parts
    }

    /// For a crowd of `count` copies.
    fn of(&self, node: Node, count: usize) -> impl Iterator<Item = &Keyed> {
        Nodes::holding(node, count).filter_map(|nodes| Some(&self.keyed[*self.places.get(&nodes)?]))
    }
}

impl Keyed {
    fn add(&mut self, table: &At<KeyTable>) -> Result<()> {
        if !has_basis(table) {
            return Err(table
                .problem("a key needs a `location`, a `rotation` or a `scale`")
                .help("on a character, it may set `parameters`"));
        }
        if let (Some(turn), Some(first)) = (table.rotation, self.rotation.first())
            && turn.form() != first.form()
        {
            let (form, earlier) = (turn.form(), first.form());
            let problem =
                format!("this key of `{}` is {form}, but another is {earlier}", *table.node);
            return Err(turn.problem(problem).help("one track has one form of rotation"));
        }
        self.location.add(table.location.map(|location| location.vec3()), table)?;
        self.rotation.add(table.rotation.map(|turn| turn.value), table)?;
        self.scale.add(table.scale.map(|scale| scale.0), table)
    }

    fn write(
        &self,
        mut nodes: impl Iterator<Item = Node>,
        scene: &mut SceneGraph,
        time: f64,
    ) -> Result<()> {
        let parts = self.at(time);
        nodes.try_for_each(|node| {
            let location = parts.location.map(|location| location + scene.grid_place(node));
            let basis = Parts { location, ..parts }.over(scene.basis(node));
            scene.animated(node.crowd).set_basis(node.copy, node.id, basis).at(self.span)
        })
    }

    fn at(&self, time: f64) -> Parts {
        Parts {
            location: self.location.at(time, mix_vectors),
            rotation: self.rotation.at(time, mix_turns).map(Turn::to_quat),
            scale: self.scale.at(time, mix_vectors),
        }
    }
}

fn has_basis(table: &KeyTable) -> bool {
    table.location.is_some() || table.rotation.is_some() || table.scale.is_some()
}

fn mix_vectors(from: Vec3, to: Vec3, share: f64) -> Vec3 {
    from.as_dvec3().lerp(to.as_dvec3(), share).as_vec3()
}

fn mix_turns(from: Turn, to: Turn, share: f64) -> Turn {
    match (from, to) {
        (Turn::Euler { angles, order }, Turn::Euler { angles: end, .. }) => {
            Turn::Euler { angles: angles.lerp(end, share), order }
        }
        (Turn::AxisAngle { axis, angle }, Turn::AxisAngle { axis: end_axis, angle: end }) => {
            // Opposite axes are one axis with opposite angles; between them there would be none.
            let flip = if (axis + end_axis).length() < 1e-4 { -1.0 } else { 1.0 };
            let axis = mix_vectors(axis, end_axis * flip, share);
            Turn::AxisAngle { axis, angle: angle + (end * f64::from(flip) - angle) * share }
        }
        _ => {
            let (from, to) = (from.to_quat().as_dquat(), to.to_quat().as_dquat());
            Turn::Quaternion(from.slerp(to, share).as_quat())
        }
    }
}
