//! What takes animate besides transforms: morph weights, visibility, materials, cameras and lights.

use jointwise::clip::Interpolation;
use jointwise::glam::DVec3;
use ufbx::{Anim, Element};

use super::curves::Take;
use super::sampling::{TOLERANCE, sample};
use crate::builder::Attached;
use crate::{AnimationRef, GltfBuilder, Keys, NodeRef, Result};

/// One value of the glTF, and how it follows from the FBX.
pub(super) struct Property<'a> {
    pub target: Target,
    /// The FBX properties that it depends on.
    pub inputs: Vec<(&'a Element, &'static [&'static str])>,
    pub value: Box<Value<'a>>,
}

/// In a take, at a time.
pub(super) type Value<'a> = dyn Fn(&Anim, f64) -> Vec<f32> + 'a;

#[derive(Clone, Copy)]
pub(super) enum Target {
    Weights(NodeRef),
    /// 1 or 0.
    Visible(NodeRef),
    /// A path within something generated.
    Pointer(Attached, &'static str),
}

/// A time in a take, or `None` for at rest.
pub(super) type Moment<'a> = Option<(&'a Anim, f64)>;

/// The property `name` of `element`, unless it has none. A single number is its `x`.
pub(super) fn read(element: &Element, name: &str, moment: Moment<'_>) -> Option<DVec3> {
    let rest = ufbx::find_prop(&element.props, name)?.value_vec4;
    let keyed = |(anim, time)| ufbx::evaluate_prop(anim, element, name, time).value_vec4;
    let ufbx::Vec4 { x, y, z, .. } = moment.map_or(rest, keyed);
    Some(DVec3::new(x, y, z))
}

impl Property<'_> {
    /// Adds nothing if `take` leaves it alone. Gives about as many samples as a node's would weigh.
    pub fn add_channel(
        &self,
        builder: &mut GltfBuilder,
        take: &Take<'_>,
        animation: AnimationRef,
    ) -> Result<usize> {
        let curves = self.inputs.iter().filter_map(|(element, names)| take.curves(element, names));
        let Some(curves) = curves.reduce(|mut all, more| {
            all.extend(more);
            all
        }) else {
            return Ok(0);
        };
        let evaluate = |time| (self.value)(&take.stack.anim, time);
        let strays = |a: &Vec<f32>, b: &Vec<f32>, t: f32, truth: &Vec<f32>| {
            let is_off = |n: usize| {
                (a[n] + (b[n] - a[n]) * t - truth[n]).abs()
                    > 10.0 * TOLERANCE * truth[n].abs().max(1.0)
            };
            (0..a.len()).any(is_off)
        };
        let grid = take.grid(&curves);
        let width = evaluate(grid[0].0).len();
        crate::limits::check_held(
            "the morph weights would take",
            4 * (width * grid.len()) as u64,
            6,
        )?;
        let (times, values) = sample(&grid, evaluate, strays)?;
        let (count, numbers) = (times.len() * width.div_ceil(10), values.concat());
        let (node, interpolation, keys) = match self.target {
            Target::Weights(node) => (node, Interpolation::Linear, Keys::Weights(numbers)),
            Target::Visible(node) => (
                node,
                Interpolation::Step,
                Keys::Visible(numbers.iter().map(|&it| it > 0.0).collect()),
            ),
            Target::Pointer(owner, path) => {
                return builder
                    .add_pointer_channel(animation, (owner, path), times, numbers)
                    .map(|()| count);
            }
        };
        let times = builder.add_times(times)?;
        builder.add_channel(animation, node, times, interpolation, keys).map(|()| count)
    }
}
