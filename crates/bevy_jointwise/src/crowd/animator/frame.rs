//! The animators' frame: calls in, states and clips, then messages and root motion out, and IK.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_mesh::morph::MorphWeights;
use bevy_time::Time;
use jointwise::Transform;
use jointwise::crowd::{Crowd, RootMotionMode};
use jointwise::glam::{Affine3A, Quat};

use super::calls::set_parameter;
use super::goal::let_go;
use super::ground::Grounds;
use super::{Animator, AnimatorMessage};
use crate::crowd::batch::{Batch, Slot, Source};
use crate::crowd::frame::{Inverses, place_inverse};
use crate::crowd::membership::Pending;
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Reason, Refusal};

/// The longest step that a crowd takes, in seconds.
const LONGEST_STEP: f32 = 1e6;

#[derive(SystemParam)]
pub(crate) struct Frame<'w, 's> {
    hierarchy: Hierarchy<'w, 's>,
    animators: Query<'w, 's, (&'static mut Animator, Has<Disabled>)>,
    morphs: Query<'w, 's, &'static mut MorphWeights>,
    messages: MessageWriter<'w, AnimatorMessage>,
    refusals: MessageWriter<'w, Refusal>,
    pending: ResMut<'w, Pending>,
    grounds: Grounds<'w>,
}

pub(crate) fn run_animators(
    time: Res<Time>,
    mut frame: Frame,
    inverses: Inverses,
    mut running: Local<Vec<(Entity, Slot)>>,
) {
    running.clear();
    for (batch, it) in character_batches(&mut frame.hierarchy) {
        running
            .extend(it.members.iter().flatten().map(|it| (it.entity, Slot { batch, id: it.id })));
    }
    if running.is_empty() {
        return;
    }
    running.retain(|&(entity, slot)| frame.hand_over(entity, slot));
    for (_, Batch { crowd, members, .. }) in character_batches(&mut frame.hierarchy) {
        crowd.animate(time.delta_secs().min(LONGEST_STEP)).expect("`Time` never runs backward");
        frame.messages.write_batch(crowd.events().iter().filter_map(|event| {
            let entity = members[event.character.index()].as_ref()?.entity;
            AnimatorMessage::new(entity, event, crowd.character())
        }));
    }
    for &(entity, slot) in &*running {
        accepted(frame.report(entity, slot), entity, &mut frame.refusals);
    }
    // Everyone has moved by now, so a rider or a target on another character is where it will be.
    for (entity, joint) in &inverses {
        // What is wrong with one is reported as the joints are placed.
        place_inverse(&mut frame.hierarchy, entity, joint).ok();
    }
    for &(entity, slot) in &*running {
        frame.place(entity, slot);
    }
    for (_, batch) in character_batches(&mut frame.hierarchy) {
        frame.grounds.solve(&mut batch.crowd).expect("it has just been animated");
    }
}

fn character_batches<'a>(
    hierarchy: &'a mut Hierarchy,
) -> impl Iterator<Item = (usize, &'a mut Batch)> {
    let batches = hierarchy.crowds.batches.iter_mut().enumerate();
    let batches = batches.filter_map(|(index, batch)| Some((index, batch.as_mut()?)));
    batches.filter(|(_, batch)| matches!(batch.source, Source::Character(_)))
}

fn crowd_of<'a>(hierarchy: &'a mut Hierarchy, slot: Slot) -> &'a mut Crowd {
    &mut hierarchy.crowds.batch_mut(slot.batch).crowd
}

impl Frame<'_, '_> {
    /// Gives the crowd the animator's speed, parameters and calls. Returns whether it runs in this
    /// frame; one that does not stands still.
    fn hand_over(&mut self, entity: Entity, slot: Slot) -> bool {
        let Self { hierarchy, animators, refusals, pending, .. } = self;
        let crowd = crowd_of(hierarchy, slot);
        crowd.set_time_scale(slot.id, 0.0).expect("a slot's id is live");
        let Ok((mut animator, disabled)) = animators.get_mut(entity) else { return false };
        if !animator.runs_in(slot) {
            // It was overwritten in place, which no observer sees.
            pending.dirty.push(entity);
            return false;
        }
        if disabled {
            animator.jumped = true;
            return false;
        }
        let Animator { speed, lod, parameters, calls, .. } = &mut *animator;
        accepted(crowd.set_time_scale(slot.id, *speed), entity, refusals);
        accepted(crowd.set_lod(slot.id, *lod), entity, refusals);
        parameters
            .retain(|it| accepted(set_parameter(crowd, slot.id, it), entity, refusals).is_some());
        for call in calls.drain(..) {
            accepted(call.apply(hierarchy, slot), entity, refusals);
        }
        true
    }

    /// Brings what the clips did to the component, the morph weights and the entity's `Transform`.
    fn report(&mut self, entity: Entity, slot: Slot) -> Result<(), Reason> {
        let Self { hierarchy, animators, morphs, .. } = self;
        let (mut animator, _) = animators.get_mut(entity).expect("it was handed over");
        let batch = hierarchy.crowds.batch(slot.batch);
        let (crowd, skeleton) = (&batch.crowd, &batch.member(slot.id).skeleton);
        let weights = crowd.morph_weights(slot.id)?;
        if !weights.is_empty() {
            for (node, joint) in batch.bound(skeleton) {
                let targets = crowd.character().morph_range(node);
                let Some(Ok(mut mesh)) = (!targets.is_empty()).then(|| morphs.get_mut(joint))
                else {
                    continue;
                };
                for (weight, target) in mesh.weights_mut().iter_mut().zip(targets) {
                    if crowd.character().animates_morph(target) {
                        *weight = weights[target];
                    }
                }
            }
        }
        let travel = travel_of(entity, skeleton.anchor, crowd.travel(slot.id)?, hierarchy);
        animator.record(crowd, slot.id, travel)?;
        if crowd.character().root_motion() == RootMotionMode::Move && travel != Transform::IDENTITY
        {
            hierarchy.set_basis(entity, moved(hierarchy.basis(entity)?, travel))?;
        }
        Ok(())
    }

    /// Gives the crowd the character's root and goals, for its IK.
    fn place(&mut self, entity: Entity, slot: Slot) {
        let Self { hierarchy, animators, refusals, .. } = self;
        let (mut animator, _) = animators.get_mut(entity).expect("it was handed over");
        let anchor = hierarchy.crowds.batch(slot.batch).member(slot.id).skeleton.anchor;
        let root = hierarchy.world(anchor).unwrap_or_default();
        let place = if animator.jumped { Crowd::teleport } else { Crowd::set_root };
        // What is wrong with the root is reported as the joints are placed.
        animator.jumped &= place(crowd_of(hierarchy, slot), slot.id, root).is_err();
        animator.goals.retain(|goal| {
            let tips = goal.effectors(crowd_of(hierarchy, slot).character());
            let Some(tips) = accepted(tips, entity, refusals) else { return false };
            if accepted(goal.apply(hierarchy, slot), entity, refusals).is_none() {
                let_go(crowd_of(hierarchy, slot), slot.id, tips);
            }
            true
        });
    }
}

/// `travel`, which is in the frame of `anchor`, in that of `entity` above it. Those differ where a
/// model is turned or scaled to fit the game.
fn travel_of(entity: Entity, anchor: Entity, travel: Affine3A, hierarchy: &Hierarchy) -> Transform {
    if travel == Affine3A::IDENTITY {
        return Transform::IDENTITY;
    }
    let between = hierarchy.lineage(anchor).take_while(|&it| it != entity);
    let inner = between.filter_map(|it| hierarchy.placement(it).ok());
    let inner = inner
        .fold(Affine3A::IDENTITY, |below, it| it.parent_inverse * it.basis.to_affine() * below);
    let motion = inner * travel * inner.inverse();
    // A model that is scaled to nothing gets nowhere.
    if !motion.is_finite() {
        return Transform::IDENTITY;
    }
    let rotation = Quat::from_mat3a(&motion.matrix3).normalize();
    Transform { location: motion.translation.into(), rotation, ..Transform::IDENTITY }
}

/// `basis`, after `travel` in its own frame. A mirrored character turns the other way.
fn moved(basis: Transform, travel: Transform) -> Transform {
    let flips = basis.scale.signum();
    let axis = travel.rotation.xyz() * flips * flips.element_product();
    let turn = Quat::from_vec4(axis.extend(travel.rotation.w));
    Transform {
        location: basis.location + basis.rotation * (basis.scale * travel.location),
        rotation: (basis.rotation * turn).normalize(),
        ..basis
    }
}
