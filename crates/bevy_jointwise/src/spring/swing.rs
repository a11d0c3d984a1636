//! The system of spring bones. Trees are read anew in each frame, so no edit of the hierarchy can
//! leave one out of date.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_time::Time;
use jointwise::glam::{Affine3A, Vec3};
use jointwise::spring::{Collider, GRAVITY, Spring};

use super::batch::{Batch, Layout, Tree};
use super::{SpringBones, SpringCollider};
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Reason, Refusal, ToJointwise};

#[derive(SystemParam)]
pub(crate) struct Parts<'w, 's> {
    springs: Query<'w, 's, (Entity, &'static mut SpringBones)>,
    colliders: Query<'w, 's, (&'static SpringCollider, Has<Disabled>)>,
    children: Query<'w, 's, &'static Children>,
    refusals: MessageWriter<'w, Refusal>,
}

/// Kept from frame to frame.
#[derive(Default)]
pub(crate) struct Swinging {
    /// A batch keeps its index, so an empty one leaves a gap.
    batches: Vec<Option<Batch>>,
    /// By top: its batch and its instance.
    seats: EntityHashMap<(usize, usize)>,
    tops: Vec<Entity>,
    layout: Layout,
    tree: Tree,
}

pub(crate) fn swing_springs(
    time: Res<Time>,
    #[cfg(feature = "physics")] physics: Res<crate::Physics>,
    mut parts: Parts,
    mut hierarchy: Hierarchy,
    mut swinging: Local<Swinging>,
) {
    #[cfg(feature = "physics")]
    let gravity =
        Some(physics.gravity()).filter(|it| it.abs().max_element() < 1e9).unwrap_or(GRAVITY);
    #[cfg(not(feature = "physics"))]
    let gravity = GRAVITY;
    hierarchy.crowds.set_gravity(gravity);

    let is_top =
        |&entity: &Entity| !hierarchy.lineage(entity).skip(1).any(|it| parts.springs.contains(it));
    swinging.tops.clear();
    swinging.tops.extend(parts.springs.iter().map(|(entity, _)| entity).filter(is_top));
    while let Some(top) = swinging.tops.pop() {
        let Swinging { layout, tree, .. } = &mut *swinging;
        let seated =
            parts.read(top, &hierarchy, layout, tree).and_then(|()| swinging.seat(top, &hierarchy));
        accepted(seated, top, &mut parts.refusals);
    }
    swinging.drop_absent();
    for batch in swinging.batches.iter_mut().flatten() {
        swing(batch, time.delta_secs(), gravity, &mut hierarchy, &mut parts.refusals);
    }
}

impl Parts<'_, '_> {
    /// The tree under `top`, breadth first.
    fn read(
        &mut self,
        top: Entity,
        hierarchy: &Hierarchy,
        layout: &mut Layout,
        tree: &mut Tree,
    ) -> Result<(), Reason> {
        hierarchy.basis(top)?;
        layout.joints.clear();
        tree.spare_lists.extend(layout.springs.drain(..).rev().map(|it| it.colliders));
        layout.colliders.clear();
        tree.entities.clear();
        tree.weights.clear();
        tree.obstacles.clear();
        tree.has_jumped = false;
        tree.entities.push(top);
        layout.joints.push((None, Vec3::ZERO));
        let mut joint = 0;
        while let Some(&entity) = tree.entities.get(joint) {
            self.read_spring(entity, joint, hierarchy, layout, tree)?;
            // Bevy lets `ChildOf` form a loop, which can only come back to the top.
            for child in self.children.get(entity).into_iter().flatten().filter(|&&it| it != top) {
                let Some(rest) = hierarchy.rest(*child).or(hierarchy.basis(*child).ok()) else {
                    continue;
                };
                let place = hierarchy.parent_inverse(*child).transform_point3(rest.location);
                layout.joints.push((Some(joint), place));
                tree.entities.push(*child);
            }
            joint += 1;
        }
        Ok(())
    }

    fn read_spring(
        &mut self,
        entity: Entity,
        joint: usize,
        hierarchy: &Hierarchy,
        layout: &mut Layout,
        tree: &mut Tree,
    ) -> Result<(), Reason> {
        let Ok((_, mut bones)) = self.springs.get_mut(entity) else { return Ok(()) };
        if !(0.0..=1.0).contains(&bones.weight) {
            return Err(Reason::Invalid("the weight of spring bones must be from 0 to 1"));
        }
        if bones.teleported {
            (bones.teleported, tree.has_jumped) = (false, true);
        }
        let mut spring = Spring::new(joint);
        spring.colliders = tree.spare_lists.pop().unwrap_or_default();
        spring.colliders.clear();
        (spring.frequency, spring.damping) = (bones.frequency, bones.damping);
        (spring.gravity, spring.drag) = (bones.gravity, bones.drag);
        (spring.wind, spring.radius) = (bones.wind.to_jointwise(), bones.radius);
        for &carrier in &bones.colliders {
            let found =
                hierarchy.world(carrier).and_then(|world| match self.colliders.get(carrier) {
                    Ok((collider, is_disabled)) => Ok((!is_disabled).then_some((collider, world))),
                    Err(_) => {
                        Err(Reason::Invalid("a collider of spring bones has no `SpringCollider`"))
                    }
                });
            // One that is gone or disabled keeps its place and touches nothing, so the swing goes on.
            let absent = (&SpringCollider::sphere(0.0), Affine3A::NAN);
            let (collider, world) =
                accepted(found, entity, &mut self.refusals).flatten().unwrap_or(absent);
            let ends = collider.ends.map(|end| end.to_jointwise());
            spring.colliders.push(layout.colliders.len());
            layout.colliders.push(Collider::capsule(None, ends, collider.radius));
            tree.obstacles.push(world);
        }
        layout.springs.push(spring);
        tree.weights.push(bones.weight);
        Ok(())
    }
}

impl Swinging {
    /// Hands the tree that was just read to the batch of its layout. Where that is another than it
    /// had, as after a change of settings, the swing goes along.
    fn seat(&mut self, top: Entity, hierarchy: &Hierarchy) -> Result<(), Reason> {
        let Self { batches, seats, layout, tree, .. } = self;
        let fits = |batch: &Option<Batch>| batch.as_ref().is_some_and(|it| it.layout == *layout);
        let old = seats.get(&top).copied();
        let (index, instance) = match old.filter(|seat| fits(&batches[seat.0])) {
            Some(seat) => seat,
            None => {
                let index = match batches.iter().position(fits) {
                    Some(index) => index,
                    None => {
                        let batch =
                            Batch::new(layout, |joint| hierarchy.name(tree.entities[joint]))?;
                        let gap = batches.iter().position(Option::is_none).unwrap_or(batches.len());
                        batches.resize_with(batches.len().max(gap + 1), || None);
                        batches[gap] = Some(batch);
                        gap
                    }
                };
                let instance = batches[index].as_mut().expect(LIVE).join(top);
                if let Some((from, source)) = old
                    && let Ok([Some(new), Some(old)]) = batches.get_disjoint_mut([index, from])
                    && new.springs.joints() == old.springs.joints()
                {
                    // With another number of colliders it starts anew.
                    new.state.copy_from(instance, &old.state, source).ok();
                }
                seats.insert(top, (index, instance));
                (index, instance)
            }
        };
        batches[index].as_mut().expect(LIVE).set(instance, tree);
        Ok(())
    }

    /// Removes the members that this frame has not found, and the batches that have none left.
    fn drop_absent(&mut self) {
        for (index, slot) in self.batches.iter_mut().enumerate() {
            let Some(batch) = slot else { continue };
            for instance in (0..batch.members.len()).rev() {
                let (top, is_present) = &mut batch.members[instance];
                if std::mem::take(is_present) {
                    continue;
                }
                if self.seats.get(top) == Some(&(index, instance)) {
                    self.seats.remove(top);
                }
                batch.leave(instance);
                if let Some(&(moved, _)) = batch.members.get(instance) {
                    self.seats.insert(moved, (index, instance));
                }
            }
            slot.take_if(|batch| batch.members.is_empty());
        }
    }
}

fn swing(
    batch: &mut Batch,
    seconds: f32,
    gravity: Vec3,
    hierarchy: &mut Hierarchy,
    refusals: &mut MessageWriter<Refusal>,
) {
    let Batch { nodes, springs, poses, state, entities, weights, obstacles, layout, .. } = batch;
    let trees = || entities.chunks_exact(nodes.len()).enumerate();
    let mut refused = Vec::new();
    for (instance, tree) in trees() {
        let copied =
            hierarchy.copy_to(poses, instance, tree.iter().copied().zip(nodes.iter().copied()));
        if accepted(copied, tree[0], refusals).is_none() {
            weights[instance * layout.springs.len()..][..layout.springs.len()].fill(0.0);
            refused.push(instance);
        }
    }
    let swing = springs.swing(state, seconds).with_gravity(gravity);
    let swung = poses.run(swing.with_weights(weights).with_obstacles(obstacles));
    // Their way since the last good frame is unknown.
    for instance in refused {
        state.cut(instance).expect("each member is an instance");
    }
    if accepted(swung, entities[0], refusals).is_none() {
        return;
    }
    for (instance, tree) in trees() {
        for (&node, spring) in springs.joints().iter().zip(springs.owners()) {
            if weights[instance * layout.springs.len() + spring] > 0.0 {
                let written = hierarchy.override_from(poses, instance, (tree[node.index()], node));
                accepted(written, tree[0], refusals);
            }
        }
    }
}

const LIVE: &str = "only empty batches are dropped";
