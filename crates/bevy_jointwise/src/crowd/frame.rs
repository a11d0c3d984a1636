//! A crowd's frame: playbacks in before IK, and `GlobalTransform`s out after physics.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_math::{Affine3A, Mat4};
use bevy_time::Time;
use bevy_transform::components::GlobalTransform;
use jointwise::Layer;
use jointwise::crowd::{CharacterId, Crowd, LayerId};

use super::batch::{Batch, Member, Source};
use super::{CrowdJoint, CrowdPlayback, Crowds};
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Batches, ParentInverse, Reason, Refusal};

/// What a member plays whose playback is refused or gone.
const AT_REST: Layer = Layer::new(0, 0.0).with_weight(0.0);

pub(crate) fn play_clips(
    time: Res<Time>,
    mut crowds: ResMut<Crowds>,
    mut playbacks: Query<(&mut CrowdPlayback, Has<Disabled>)>,
    mut counts: ResMut<Batches>,
    mut refusals: MessageWriter<Refusal>,
) {
    counts.crowds = crowds.count();
    for Batch { source, crowd, members, .. } in crowds.batches.iter_mut().flatten() {
        let Source::Clips(_) = source else { continue };
        for &Member { entity, id, .. } in members.iter().flatten() {
            let played = playbacks.get_mut(entity).ok().and_then(|(mut playback, disabled)| {
                // One that was disabled since the batches were made leaves in the next frame.
                let delta = if disabled { 0.0 } else { time.delta_secs() };
                let played = advance(&mut playback, crowd, id, delta);
                accepted(played, entity, &mut refusals)
            });
            if played.is_none() {
                crowd.play(id, LayerId::BASE, AT_REST).expect("every member has a clip");
            }
        }
        // The components keep the clocks, so that the app can read, set and save them.
        crowd.animate(0.0).expect("0 is a valid step");
    }
}

fn advance(
    playback: &mut CrowdPlayback,
    crowd: &mut Crowd,
    id: CharacterId,
    delta: f32,
) -> Result<(), Reason> {
    let seconds = playback.speed * delta;
    if !seconds.is_finite() {
        return Err(Reason::Invalid("the playback's speed is not finite"));
    }
    playback.advance(crowd.character().clips(), seconds);
    Ok(crowd.set_playback(id, LayerId::BASE, **playback)?)
}

/// The joints that have a parent inverse.
pub(super) type Inverses<'w, 's> =
    Query<'w, 's, (Entity, &'static CrowdJoint), (With<ParentInverse>, Allow<Disabled>)>;

pub(crate) fn place_joints(
    mut hierarchy: Hierarchy,
    inverses: Inverses,
    mut joints: Query<(&CrowdJoint, &mut GlobalTransform)>,
    mut refusals: MessageWriter<Refusal>,
) {
    for (entity, joint) in &inverses {
        accepted(place_inverse(&mut hierarchy, entity, joint), entity, &mut refusals);
    }
    for batch in 0..hierarchy.crowds.batches.len() {
        place_roots(&mut hierarchy, batch, &mut refusals);
    }
    for Batch { crowd, nodes, worlds, .. } in hierarchy.crowds.batches.iter_mut().flatten() {
        crowd.swing();
        worlds.resize(crowd.places() * nodes.joints().len(), [0.0; 12]);
        crowd.write_skin(nodes, worlds).expect("the nodes are the crowd's own");
    }
    let crowds = &*hierarchy.crowds;
    joints.par_iter_mut().for_each(|(&CrowdJoint { slot, column, .. }, mut global)| {
        let Batch { nodes, worlds, .. } = crowds.batch(slot.batch);
        let rows = &worlds[slot.id.index() * nodes.joints().len() + column as usize];
        *global = from_rows(rows).into();
    });
}

pub(super) fn place_inverse(
    hierarchy: &mut Hierarchy,
    entity: Entity,
    &CrowdJoint { slot, node, .. }: &CrowdJoint,
) -> Result<(), jointwise::Error> {
    let inverse = hierarchy.parent_inverse(entity);
    hierarchy.crowds.batch_mut(slot.batch).crowd.override_parent_inverse(slot.id, node, inverse)
}

fn place_roots(hierarchy: &mut Hierarchy, batch: usize, refusals: &mut MessageWriter<Refusal>) {
    let places = hierarchy.crowds.batches[batch].as_ref().map_or(0, |it| it.members.len());
    for place in 0..places {
        let Some(member) = &hierarchy.crowds.batch(batch).members[place] else { continue };
        let Member { entity, id, .. } = *member;
        let root = hierarchy.world(member.skeleton.anchor).unwrap_or_default();
        accepted(hierarchy.crowds.batch_mut(batch).crowd.set_root(id, root), entity, refusals);
    }
}

#[inline]
fn from_rows(rows: &[f32; 12]) -> Affine3A {
    let mut whole = [0.0; 16];
    whole[..12].copy_from_slice(rows);
    Affine3A::from_mat4(Mat4::from_cols_array(&whole).transpose())
}
