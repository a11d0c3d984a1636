//! The edits of one clip, in their order.

use std::ops::Range;

use jointwise::clip::edit;
use jointwise::glam::Vec3;
use jointwise::retarget::{self, Mirror, Skeleton};
use jointwise::{Clip, NodeId};
use jointwise_assets::Model;
use jointwise_assets::plumbing::check_room;

use super::ClipOptions;
use crate::joint_map::NodeNames;
use crate::model_clips::skeleton;
use crate::problem::{Problem, Result};

/// About the bytes that a resampled key takes until it is written.
const KEY_BYTES: f64 = 80.0;

/// What the options do to the clips of one model, after their ranges.
pub struct Steps<'a> {
    model: &'a Model,
    options: &'a ClipOptions,
    /// If a step needs it.
    skeleton: Option<Skeleton>,
    root: Option<NodeId>,
    /// If clips are mirrored, and it has a left and a right.
    sides: Option<Mirror>,
}

impl<'a> Steps<'a> {
    pub fn new(
        model: &'a Model,
        options: &'a ClipOptions,
        warnings: &mut Vec<Problem>,
    ) -> Result<Self> {
        let find = |name: &String| NodeNames::new(model.rig()).find(name, "the model");
        let root = options.root.as_ref().map(find).transpose()?;
        let ClipOptions { looping, in_place, lock_feet, mirror, .. } = *options;
        let needs_body = looping || in_place || lock_feet || mirror || root.is_some();
        let skeleton = needs_body.then(|| skeleton(model)).transpose()?;
        let sides = skeleton.as_ref().filter(|_| mirror).and_then(retarget::mirror_pairs);
        if mirror && sides.is_none() {
            warnings.push(Problem::new(
                "no joints are a left and a right one, so each is mirrored in x",
            ));
        }
        Ok(Self { model, options, skeleton, root, sides })
    }

    /// Also gives the seconds into `clip` at which the result starts.
    pub fn apply(&self, clip: &Clip, warnings: &mut Vec<Problem>) -> Result<(Clip, f32)> {
        let (rig, options) = (self.model.rig(), self.options);
        // First, so that a cycle is a whole number of frames.
        let (mut clip, mut start) = (self.resampled(clip.clone())?, 0.0);
        if let Some(Mirror { pairs, normal, point, .. }) = &self.sides {
            clip = edit::mirror(rig, &clip, pairs, *normal, *point)?;
        } else if options.mirror {
            clip = edit::mirror(rig, &clip, &[], Vec3::X, Vec3::ZERO)?;
        }
        if let Some(skeleton) = &self.skeleton {
            let up = retarget::up_axis(skeleton, &clip);
            // Each later step may open the seam a little. Closing a closed loop changes nothing.
            let closed = |clip: Clip| match options.looping {
                true => edit::close_loop(rig, &clip, up),
                false => Ok(clip),
            };
            if options.looping {
                let cycle = edit::find_cycle(rig, &clip, up)?;
                let Range { start: from, end: to } = cycle.seconds;
                if !cycle.repeats {
                    let name = clip.name();
                    warnings.push(Problem::new(format!(
                        "`{name}` does not repeat, so its loop is only {from:.2} to {to:.2} s of it"
                    )));
                }
                start = from;
                clip = closed(edit::cut(&clip, from..to)?)?;
            }
            if options.lock_feet {
                clip = closed(retarget::lock_feet(&clip, skeleton)?)?;
            }
            if options.in_place {
                clip = closed(edit::in_place(rig, &clip, up)?)?;
            }
            if let Some(root) = self.root {
                clip = edit::move_travel(rig, &clip, root, up)?;
            }
            clip = self.resampled(clip)?;
        }
        if let Some(distance) = options.reduce {
            clip = edit::reduce(rig, &clip, distance)?;
        }
        Ok((clip, start))
    }

    fn resampled(&self, clip: Clip) -> Result<Clip> {
        let Some(rate) = self.options.fps else { return Ok(clip) };
        let keys = f64::from(clip.duration()) * rate * clip.tracks().len() as f64;
        // Past the core's limit, its own refusal says more.
        if keys <= jointwise_assets::limits::NODE_FRAMES as f64 {
            check_room("resampling the clip", (KEY_BYTES * keys) as u64)?;
        }
        Ok(edit::resample(&clip, rate)?)
    }
}
