//! The simulation at one moment: the world, and what ties it to the scene's nodes.

use std::collections::HashMap;
use std::rc::Rc;

use jointwise::Poses;
use jointwise::glam::Vec3;
use jointwise::physics::{BodyId, BodyKind, World};

use super::bodies::Solid;
use super::joints::Tie;
use super::ragdolls::Doll;
use crate::player::sightings::Sightings;
use crate::problem::{Locate, Result};
use crate::scene::{Node, Scene};

/// A shorter step than the world takes. So little time moves nothing.
const INSTANT: f64 = 1e-6;

#[derive(Clone, Default)]
pub struct Run {
    pub world: World,
    pub time: f64,
    pub solids: Vec<Solid>,
    pub ties: Vec<Tie>,
    pub dolls: Vec<Doll>,
    /// Places in `solids`.
    pub by_node: Rc<HashMap<Node, usize>>,
    /// Places in `dolls`, by crowd and copy.
    pub by_copy: Rc<HashMap<(usize, usize), Vec<usize>>>,
    /// Places in `solids`, parents first.
    pub order: Vec<usize>,
    /// Whether the bodies and joints of time 0 have been made.
    pub begun: bool,
}

impl Run {
    pub fn solid(&self, node: Node) -> Option<&Solid> {
        self.by_node.get(&node).map(|&index| &self.solids[index])
    }

    pub fn dolls_of(&self, node: Node) -> impl Iterator<Item = &Doll> {
        let places = self.by_copy.get(&(node.crowd, node.copy)).into_iter().flatten();
        places.map(|&index| &self.dolls[index])
    }

    /// The node's own body, or else that of the ragdoll's part which carries it.
    pub fn body_of(&self, node: Node, scene: &Scene) -> Option<BodyId> {
        match self.solid(node) {
            Some(solid) => solid.id,
            None => self.dolls_of(node).find_map(|doll| doll.body_of(node, scene)),
        }
    }

    /// Whether a step needs the animation at its end.
    pub fn follows(&self) -> bool {
        self.solids.iter().any(Solid::follows)
            || self.dolls.iter().any(|doll| doll.follows && doll.is_live())
    }

    /// Aims muscles and kinematic bodies at the scene, which is animated to `time`.
    pub fn steer(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        let seconds = (time - self.time) as f32;
        self.each_doll(scene, |doll, poses, world| {
            if doll.follows && doll.is_live() {
                doll.puppet
                    .follow(poses, seconds)
                    .and_then(|()| doll.puppet.flex(world))
                    .at(doll.span)?;
            }
            Ok(())
        })?;
        if self.solids.iter().any(Solid::follows) {
            self.place(scene)?;
            let mut followers = self.solids.iter_mut().filter(|solid| solid.follows());
            followers.try_for_each(|solid| solid.steer(scene, &mut self.world))?;
            self.make_joints(scene)?;
        }
        Ok(())
    }

    pub fn step(&mut self, time: f64) -> Result<()> {
        let seconds = time - std::mem::replace(&mut self.time, time);
        if seconds < INSTANT {
            return Ok(());
        }
        // Differences of times are not quite equal, and the world should see one step length.
        if (seconds - self.world.timestep()).abs() > 1e-9 {
            self.world.set_timestep(seconds)?;
        }
        self.world.step();
        for solid in self.solids.iter_mut().filter(|solid| solid.plan.kind == BodyKind::Dynamic) {
            if let Some(id) = solid.id.filter(|_| solid.started) {
                let state = self.world.state(id)?;
                solid.drift.note(&state, self.world.gravity(), state.free);
            }
        }
        Ok(())
    }

    /// Starts and ends whatever is due, from the scene as it stands.
    pub fn start_due(&mut self, scene: &mut Scene) -> Result<()> {
        let time = self.time;
        self.each_doll(scene, |doll, poses, world| match (doll.is_live(), time < doll.end[1]) {
            (true, false) => doll.puppet.despawn(poses, world).at(doll.span),
            _ => Ok(()),
        })?;
        self.each_doll(scene, |doll, poses, world| {
            let is_due = !doll.is_live() && (doll.time..doll.end[1]).contains(&time);
            if is_due { doll.puppet.spawn(poses, world).at(doll.span) } else { Ok(()) }
        })?;
        for solid in &mut self.solids {
            if !solid.started && solid.plan.time <= time {
                solid.start(scene, &mut self.world)?;
            } else if solid.follows() {
                solid.teleport(scene, &mut self.world)?;
            }
        }
        if !std::mem::replace(&mut self.begun, true) {
            self.ties.iter_mut().try_for_each(|tie| tie.fasten(scene))?;
            self.sort(scene);
        }
        self.spare_carriers(scene)?;
        self.make_joints(scene)
    }

    /// Orders the bodies by the tree as it is now.
    pub fn sort(&mut self, scene: &Scene) {
        let nodes = scene.tree().into_iter().map(|(node, _)| node);
        self.order = nodes.filter_map(|node| self.by_node.get(&node).copied()).collect();
    }

    /// Keeps a body that follows its node from pushing the body or ragdoll which carries that node.
    fn spare_carriers(&mut self, scene: &Scene) -> Result<()> {
        for solid in self.solids.iter().filter(|solid| solid.follows()) {
            let Some(id) = solid.id else { continue };
            let mut ancestors = scene.lineage(solid.node).skip(1);
            let carriers = ancestors.find_map(|node| match self.solid(node) {
                Some(carrier) if carrier.follows() => None,
                Some(carrier) => {
                    (carrier.plan.kind == BodyKind::Dynamic).then(|| Vec::from_iter(carrier.id))
                }
                None => self
                    .dolls_of(node)
                    .find(|doll| doll.is_live())
                    .map(|doll| doll.puppet.bodies().to_vec()),
            });
            carriers
                .into_iter()
                .flatten()
                .try_for_each(|other| self.world.ignore_contacts(id, other))?;
        }
        Ok(())
    }

    fn make_joints(&mut self, scene: &mut Scene) -> Result<()> {
        for index in 0..self.ties.len() {
            let Tie { child, parent, .. } = self.ties[index];
            let parent = parent.map_or(Some(None), |node| self.body_of(node, scene).map(Some));
            if let Some(bodies) = self.body_of(child, scene).zip(parent) {
                self.ties[index].make(scene, &mut self.world, bodies)?;
            }
        }
        Ok(())
    }

    /// Strikes the body of `node`, if it has one now, at `point` or else at its centre of mass.
    pub fn strike(
        &mut self,
        scene: &Scene,
        node: Node,
        impulse: Vec3,
        point: Option<Vec3>,
    ) -> Result<()> {
        let Some(id) = self.body_of(node, scene) else { return Ok(()) };
        let center = self.world.state(id)?.center;
        self.world.apply_impulse(id, impulse, point.unwrap_or(center))?;
        if let Some(&index) = self.by_node.get(&node) {
            self.solids[index].drift.note(&self.world.state(id)?, self.world.gravity(), false);
        }
        Ok(())
    }

    /// Puts every node that physics moves where physics has it.
    pub fn place(&mut self, scene: &mut Scene) -> Result<()> {
        let time = self.time;
        if self.dolls.iter().any(Doll::is_live) {
            self.each_doll(scene, |doll, poses, world| doll.place(poses, world, time))?;
        }
        self.place_bodies(scene)
    }

    /// Where those of `nodes` are that a ragdoll carries. It leaves the ragdolls lifted.
    pub fn sight(
        &mut self,
        scene: &mut Scene,
        nodes: impl Iterator<Item = Node>,
    ) -> Result<Sightings> {
        if !self.dolls.iter().any(Doll::is_live) {
            return Ok(Sightings::default());
        }
        let is_bone = |&node: &Node| {
            self.dolls_of(node).any(|doll| doll.is_live() && doll.part_of(node).is_some())
        };
        let carried = nodes.filter_map(|node| Some((node, scene.lineage(node).find(is_bone)?)));
        let carried: Vec<_> = carried.collect();
        let mut sightings = Sightings::default();
        if !carried.is_empty() {
            self.place(scene)?;
            for (node, bone) in carried {
                sightings.0.insert(node, (bone, scene.world(node)?));
            }
            self.lift(scene)?;
        }
        Ok(sightings)
    }

    pub fn place_bodies(&mut self, scene: &mut Scene) -> Result<()> {
        self.order.iter().try_for_each(|&index| self.solids[index].place(scene, &self.world))
    }

    /// Takes back what [`Self::place`] wrote and a new frame would not overwrite.
    pub fn lift(&mut self, scene: &mut Scene) -> Result<()> {
        self.solids.iter_mut().try_for_each(|solid| solid.lift(scene))?;
        self.dolls
            .iter_mut()
            .filter(|doll| doll.is_live())
            .try_for_each(|doll| doll.puppet.undo(scene.animated(doll.top.crowd)).at(doll.span))
    }

    pub fn each_doll(
        &mut self,
        scene: &mut Scene,
        mut visit: impl FnMut(&mut Doll, &mut Poses, &mut World) -> Result<()>,
    ) -> Result<()> {
        for crowd in self.dolls.chunk_by_mut(|a, b| a.top.crowd == b.top.crowd) {
            let poses = scene.poses_mut(crowd[0].top.crowd)?;
            crowd.iter_mut().try_for_each(|doll| visit(doll, poses, &mut self.world))?;
        }
        Ok(())
    }
}
