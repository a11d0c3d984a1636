//! Sampling what a model's clips animate besides transforms.

use jointwise::clip::Interpolation;

use super::animation::{Aim, Channel, Values};
use super::{AnimationRef, GltfBuilder, NodeRef, Placement, TimesRef};
use crate::gltf::{self, Carried, Owners, Target};
use crate::model::Contents;
use crate::{Error, Playing, Result, limits};

impl GltfBuilder {
    /// Samples into `animation` what the copy's clips animate besides transforms: morph weights,
    /// visibility and the other targets of `KHR_animation_pointer`. `playing` tells what plays at
    /// each key of `times`, and is not called if the model animates no such thing. A channel that
    /// the animation has already stays. Each copy has an animated material, camera or light of its own.
    ///
    /// # Errors
    /// If the samples would pass the limit of a file, or are not finite.
    pub fn carry_channels(
        &mut self,
        animation: AnimationRef,
        placement: &Placement,
        times: TimesRef,
        playing: impl FnMut(usize) -> Vec<Playing>,
    ) -> Result<()> {
        let model = &*placement.model.0;
        if model.animations.iter().all(|animation| animation.curves.is_empty()) {
            return Ok(());
        }
        let playing: Vec<_> = (0..self.times[times.0].len()).map(playing).collect();
        let clips = playing.iter().flatten().map(|layer| layer.clip);
        let carried = gltf::carried(&model.animations, &model.hierarchy, clips);
        let bytes = carried.values().map(|it| 4 * (it.width * playing.len()) as u64).sum();
        limits::check_bytes("the morph weights would take", self.carried_bytes + bytes)?;
        limits::check_room("the morph weights", bytes)?;
        let is_masked = playing.iter().flatten().any(|layer| layer.mask.is_some());
        let owners = if is_masked { Owners::read(&model.document)? } else { Owners::default() };
        let mut channels = Vec::new();
        for (target, carried) in &carried {
            let aim = self.aim(placement, target);
            if !self.animations[animation.0].taken.contains(&aim) {
                let values = sample(model, target, carried, &owners, &playing)?;
                let steps = carried.holds || matches!(values, Values::Flags(_));
                let interpolation = if steps { Interpolation::Step } else { Interpolation::Linear };
                channels.push(Channel { aim, times, interpolation, values });
            }
        }
        self.carried_bytes += bytes;
        for channel in channels {
            if let Aim::Node(Target::Visible(node)) = channel.aim {
                self.state_visibility(NodeRef(node));
            }
            self.animations[animation.0].taken.insert(channel.aim.clone());
            self.animations[animation.0].channels.push(channel);
        }
        Ok(())
    }

    /// How many morph targets the mesh of `node` has, whether it is generated or a model's.
    pub(super) fn morph_target_count(&self, node: NodeRef) -> usize {
        match (self.nodes[node.0].mesh, self.nodes[node.0].origin) {
            (Some(mesh), _) => self.meshes[mesh.0][0].morph_targets.len(),
            (None, Some((copy, index))) => {
                self.copies[copy].model.0.hierarchy.rest_weights(index).len()
            }
            (None, None) => 0,
        }
    }
}

fn sample(
    model: &Contents,
    target: &Target,
    carried: &Carried<'_>,
    owners: &Owners,
    playing: &[Vec<Playing>],
) -> Result<Values> {
    let &Carried { curve, width, .. } = carried;
    let rest = gltf::value_at_rest(&model.document, &model.hierarchy, target, width);
    // Of a property that glTF does not know, the first key is the best stand-in.
    let rest = rest.unwrap_or_else(|| curve.keys.sample(0.0).collect());
    let mut numbers = rest.repeat(playing.len());
    let owners = owners.of(target, &model.hierarchy);
    for (value, playing) in numbers.chunks_mut(width).zip(playing) {
        gltf::lay_over(&model.animations, target, &owners, playing, value);
    }
    if !numbers.iter().all(|number| number.is_finite()) {
        let error = Error::invalid(format!("an animated `{}` is not finite", target.path()));
        return Err(error.in_file(model.document.file()));
    }
    let is_flag = match target {
        Target::Pointer(_) => curve.is_flag,
        _ => matches!(target, Target::Visible(_)),
    };
    Ok(match is_flag {
        true => Values::Flags(numbers.iter().map(|&number| u8::from(number >= 0.5)).collect()),
        false => Values::Numbers(numbers, curve.shape),
    })
}
