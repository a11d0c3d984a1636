//! `[[ragdoll]]`: fitting one to a model, and each copy's use of it.

use jointwise::crowd::{RagdollControl, RagdollDriver};
use jointwise::glam::Affine3A;
use jointwise::physics::ragdoll::Fit;
use jointwise::physics::{BodyId, Ragdoll, Shape, World};
use jointwise::{Limit, NodeId, Poses};
use jointwise_assets::Model;

use super::filters::Groups;
use crate::file::At;
use crate::file::physics::{BoneTable, RagdollTable};
use crate::file::values::seconds;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::{Locate, Result, Span};

#[derive(Clone)]
pub struct RagdollInstance {
    /// The model's node in this copy.
    pub top: Node,
    pub ragdoll: Ragdoll,
    pub driver: RagdollDriver,
    /// Its strength and pin.
    control: RagdollControl,
    pub time: f64,
    /// When it starts to blend back, and when it has.
    pub end: [f64; 2],
    /// Whether it needs the animation at every step.
    pub follows: bool,
    /// The bits of its `groups` and `collides_with`.
    groups: (u32, u32),
    pub span: Span,
}

/// One for each copy.
pub fn read(
    table: &At<RagdollTable>,
    groups: &Groups,
    scene: &mut SceneGraph,
    limits: &[(Nodes, Limit)],
) -> Result<Vec<RagdollInstance>> {
    let tops = scene.resolve_model(&table.model)?;
    let (time, end) = times(table)?;
    let groups = groups.bits(&table.groups, &table.collides_with)?;
    let strength = table.strength.map_or(Ok(0.0), |strength| strength.share("strength"))?;
    let pinned = table.pinned.unwrap_or(false);
    let control = RagdollControl::default().with_strength(strength).with_pinned(pinned);
    let model = scene.crowds()[tops.crowd].model.clone().expect("a model's name has a model");
    let root = Affine3A::from_mat3(scene.world(tops.first())?.matrix3.into());
    let fit = with_options(fit_to_meshes(&model).at(table.model.span)?.with_root(root), table)?;
    let fit = table.bones.iter().try_fold(fit, |fit, bone| with_bone(fit, bone, scene, &tops))?;

    let mut ragdolls: Vec<RagdollInstance> = Vec::new();
    let mut last_limits = Vec::new();
    for top in tops.iter() {
        let is_own = |(nodes, _): &&(Nodes, Limit)| {
            nodes.contains(Node { id: nodes.id, ..top }) && model.rig().contains(nodes.id)
        };
        let own: Vec<_> = limits.iter().filter(is_own).map(|(of, limit)| (of.id, *limit)).collect();
        let ragdoll = match ragdolls.last().filter(|_| own == last_limits) {
            Some(last) => last.ragdoll.clone(),
            None => limited(fit.clone(), &own).build().at(table.model.span)?,
        };
        last_limits = own;
        let driver = RagdollDriver::new(ragdoll.puppet(top.copy));
        let (follows, span) = (pinned || strength > 0.0, table.model.span);
        ragdolls.push(RagdollInstance {
            top,
            ragdoll,
            driver,
            control,
            time,
            end,
            follows,
            groups,
            span,
        });
    }
    Ok(ragdolls)
}

fn times(table: &RagdollTable) -> Result<(f64, [f64; 2])> {
    let (time, fade) = (seconds(table.time, "time")?, seconds(table.fade, "fade")?);
    match (table.end, table.fade) {
        (Some(end), _) if end.value <= time => Err(end.problem("`end` must be later than `time`")),
        (Some(end), _) => Ok((time, [end.value, end.value + fade])),
        (None, Some(fade)) => Err(fade.problem("`fade` is the blend back, which needs an `end`")),
        (None, None) => Ok((time, [f64::INFINITY; 2])),
    }
}

/// The skins; or where there is none, the rigid meshes; or else the bare skeleton.
fn fit_to_meshes(model: &Model) -> Result<Fit<'_>> {
    let meshes = model.meshes()?;
    let is_skinned = meshes.iter().any(|placed| placed.skin.is_some());
    let mut fit = Ragdoll::fit(model.rig());
    for placed in &meshes {
        let mesh = &placed.mesh;
        if let Some(skin) = placed.skin.map(|skin| &model.skins()[skin]) {
            let (joints, binds) = (&skin.joints, &skin.inverse_binds);
            fit = fit.with_skin(joints, binds, &mesh.positions, &mesh.joints, &mesh.weights)?;
        } else if !is_skinned {
            let points = mesh.positions.iter().map(|&point| placed.offset.transform_point3(point));
            fit = fit.with_mesh(placed.node, &Vec::from_iter(points));
        }
    }
    Ok(if is_skinned { fit } else { fit.with_joints(&Vec::from_iter(model.rig().nodes())) })
}

fn with_options<'a>(mut fit: Fit<'a>, table: &RagdollTable) -> Result<Fit<'a>> {
    if let Some(mass) = table.mass {
        fit = fit.with_mass(mass.positive("mass")?);
    }
    if let Some(friction) = table.friction {
        fit = fit.with_friction(friction.not_negative("friction")?);
    }
    if let Some(share) = table.joint_friction {
        fit = fit.with_joint_friction(share.not_negative("joint_friction")?);
    }
    Ok(fit)
}

fn with_bone<'a>(
    mut fit: Fit<'a>,
    bone: &BoneTable,
    scene: &SceneGraph,
    tops: &Nodes,
) -> Result<Fit<'a>> {
    let node = scene.resolve_within(&bone.node, tops)?;
    if !scene.crowds()[tops.crowd].is_from_file(node) {
        return Err(bone.node.problem(format!("`{}` is not a bone of the model", *bone.node)));
    }
    if let Some(mass) = bone.mass {
        fit = fit.with_part_mass(node, mass.positive("mass")?);
    }
    if let Some(sizes) = bone.capsule {
        let shape = Shape::capsule(sizes.0[0], sizes.0[1]).at(sizes.span)?;
        let fitted = fit.clone().with_body(node, true).build().at(bone.node.span)?;
        let place =
            fitted.parts().iter().find(|part| part.node == node).map(|part| part.shape_pose);
        fit = fit.with_shape(node, shape, place.unwrap_or_default());
    }
    Ok(bone.body.into_iter().fold(fit, |fit, has_one| fit.with_body(node, has_one)))
}

fn limited<'a>(fit: Fit<'a>, limits: &[(NodeId, Limit)]) -> Fit<'a> {
    limits.iter().fold(fit, |fit, &(node, limit)| fit.with_limit(node, limit))
}

impl RagdollInstance {
    pub fn is_live(&self) -> bool {
        self.driver.is_active()
    }

    pub fn is_of(&self, node: Node) -> bool {
        (node.crowd, node.copy) == (self.top.crowd, self.top.copy)
    }

    /// The place among its parts of `node`, which is of its copy.
    pub fn part_of(&self, node: Node) -> Option<usize> {
        self.ragdoll.parts().iter().position(|part| part.node == node.id)
    }

    /// The body that carries `node`: its own, or the nearest above it, or else the first.
    pub fn body_of(&self, node: Node, scene: &SceneGraph) -> Option<BodyId> {
        let mut own = scene.lineage(node).take_while(|&node| self.is_of(node));
        let index = own.find_map(|node| self.part_of(node));
        self.driver.puppet().bodies().get(index.unwrap_or(0)).copied()
    }

    /// Reads the animated pose, `seconds` after the last call, and aims the muscles at it.
    pub fn follow(&mut self, poses: &mut Poses, world: &mut World, seconds: f32) -> Result<()> {
        let mut control = self.control;
        control.active = self.is_live();
        self.driver.before_step(control, poses, world, seconds).at(self.span)
    }

    /// Takes over from the animation.
    pub fn enter(&mut self, poses: &mut Poses, world: &mut World, time: f64) -> Result<()> {
        self.update(true, poses, world, time)?;
        let (member, collides_with) = self.groups;
        let mut bodies = self.driver.puppet().bodies().iter();
        bodies.try_for_each(|&body| world.set_groups(body, member, collides_with)).at(self.span)
    }

    /// Enters the world or leaves it; or, if it stays there, poses the bones as the bodies are at
    /// `time`.
    pub fn update(
        &mut self,
        active: bool,
        poses: &mut Poses,
        world: &mut World,
        time: f64,
    ) -> Result<()> {
        let [end, over] = self.end;
        let back = if time > end { ((time - end) / (over - end)).min(1.0) as f32 } else { 0.0 };
        let mut control = self.control;
        control.active = active;
        control.blend = (1.0 - back * back * (3.0 - 2.0 * back)).clamp(0.0, 1.0);
        self.driver.after_step(control, poses, world).at(self.span)
    }
}
