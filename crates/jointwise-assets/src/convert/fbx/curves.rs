//! Which curves a take has for a property, and where their keys lie within its range.

use std::collections::HashMap;

use ufbx::{AnimCurve, AnimProp, AnimStack, Element, ExtrapolationMode, Interpolation};

/// Keys closer than this, in seconds, were sampled by the exporter.
const SAMPLED: f64 = 1.0 / 19.5;

/// A sampled angle that moves by more than this many degrees from key to key has either wrapped
/// round, or spins.
const LEAP: f64 = 90.0;

/// How many properties in a row may take their value from another.
const CONNECTIONS: usize = 4;

/// The curves of one take.
pub(super) struct Take<'a> {
    pub stack: &'a AnimStack,
    /// In the file's seconds. The clip's time 0 is the first.
    pub range: (f64, f64),
    /// By element.
    animated: HashMap<u32, Vec<&'a AnimProp>>,
    /// Those of its layers' weights, which move all else.
    weights: Vec<Curve<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Curve<'a> {
    curve: &'a AnimCurve,
    /// It is in degrees.
    is_angle: bool,
}

/// Times within a take's range, rising from its start to its end. With each, whether the way to it
/// has to be followed. If not, the exporter sampled it and a line or the shorter arc will do.
pub(super) type Grid = Vec<(f64, bool)>;

pub(super) fn curves(property: &AnimProp) -> impl Iterator<Item = &AnimCurve> {
    property
        .anim_value
        .curves
        .iter()
        .flatten()
        .map(|curve| &**curve)
        .filter(|curve| !curve.keyframes.is_empty())
}

impl<'a> Take<'a> {
    pub fn new(stack: &'a AnimStack) -> Self {
        let mut animated: HashMap<_, Vec<_>> = HashMap::new();
        let (mut first, mut last) = (0.0f64, 0.0f64);
        for property in stack.layers.iter().flat_map(|layer| &layer.anim_props) {
            animated.entry(property.element.element_id).or_default().push(property);
            for curve in curves(property) {
                (first, last) = (first.min(curve.min_time), last.max(curve.max_time));
            }
        }
        let range = Some((stack.time_begin, stack.time_end))
            .filter(|(begin, end)| begin < end)
            .unwrap_or((first, last));
        let mut take = Self { stack, range, animated, weights: Vec::new() };
        take.weights = stack
            .layers
            .iter()
            .filter_map(|layer| take.curves(&layer.element, &["Weight"]))
            .flatten()
            .collect();
        take
    }

    pub fn properties(&self) -> impl Iterator<Item = &'a AnimProp> {
        self.stack.layers.iter().flat_map(|layer| &layer.anim_props)
    }

    /// The curves that move the properties `names` of `element`, unless the take leaves them all
    /// alone. A take may set a property without a curve.
    pub fn curves(&self, element: &Element, names: &[&str]) -> Option<Vec<Curve<'a>>> {
        let mut found: Option<Vec<_>> = None;
        for (owner, name) in names.iter().flat_map(|name| sources(element, name)) {
            let own = self.animated.get(&owner.element_id).into_iter().flatten();
            for property in own.filter(|property| property.prop_name == name) {
                let is_angle = name.ends_with("Rotation");
                found
                    .get_or_insert_default()
                    .extend(curves(property).map(|curve| Curve { curve, is_angle }));
            }
        }
        found
    }

    /// Where `curves` have keys, also by repeating, and on each side of their jumps.
    pub fn grid(&self, curves: &[Curve<'_>]) -> Grid {
        let (begin, end) = self.range;
        // At each time, by how much the counts change of the curves to follow, and of those that wrap.
        let mut changes = vec![(begin, [0, 0]), (end, [0, 0])];
        for curve in curves.iter().chain(&self.weights) {
            curve.for_each_stretch(self.range, |from, to, counts| {
                if from <= end && to >= begin {
                    changes.extend([
                        (from.max(begin), counts),
                        (to.min(end), counts.map(|count| -count)),
                    ]);
                }
            });
        }
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut grid, mut counts) = (Grid::new(), [0, 0]);
        for same in changes.chunk_by(|a, b| b.0 - a.0 < 1e-9) {
            grid.push((same[same.len() - 1].0, counts[0] > 0 && counts[1] == 0));
            counts = same
                .iter()
                .fold(counts, |sum, (_, change)| [sum[0] + change[0], sum[1] + change[1]]);
        }
        grid[0].0 = begin;
        grid
    }

    /// How many keys `curve` gains by repeating over the range.
    pub fn repeated_keys(&self, curve: &AnimCurve) -> u64 {
        let cycles = cycles(curve, self.range);
        (cycles.end().abs_diff(*cycles.start())).saturating_mul(curve.keyframes.len() as u64)
    }
}

/// The property `name` of `element`, and those that it takes its value from. Up to FBX 7.1, a blend
/// shape's weight is a property of its mesh.
pub(super) fn sources<'e>(
    element: &'e Element,
    name: &'e str,
) -> impl Iterator<Item = (&'e Element, &'e str)> {
    let source = |&(element, name): &(&'e Element, &'e str)| {
        // They are sorted by the property.
        let links: &[ufbx::Connection] = &element.connections_dst;
        let from = links.partition_point(|link| &*link.dst_prop < name);
        let link = links[from..]
            .iter()
            .take_while(|link| link.dst_prop == name)
            .find(|link| !link.src_prop.is_empty())?;
        Some((&*link.src, &*link.src_prop))
    };
    std::iter::successors(Some((element, name)), source).take(CONNECTIONS)
}

/// The repeats of `curve` that reach into `range`. Its own keys are number 0.
fn cycles(curve: &AnimCurve, (begin, end): (f64, f64)) -> std::ops::RangeInclusive<i64> {
    let period = curve.max_time - curve.min_time;
    let count = |extrapolation: &ufbx::Extrapolation, beyond: f64| match extrapolation.mode {
        ExtrapolationMode::Constant | ExtrapolationMode::Slope => 0,
        _ if period <= 0.0 => 0,
        _ => ((beyond / period).ceil().clamp(0.0, 1e15) as i64)
            .min(u32::try_from(extrapolation.repeat_count).map_or(i64::MAX, i64::from)),
    };
    -count(&curve.pre_extrapolation, curve.min_time - begin)
        ..=count(&curve.post_extrapolation, end - curve.max_time)
}

impl Curve<'_> {
    pub fn changes(&self) -> bool {
        self.curve.min_value != self.curve.max_value
    }

    /// Visits the stretches between its keys, each with 1 or 0 for whether it has to be followed
    /// and for whether it wraps.
    fn for_each_stretch(
        &self,
        range @ (begin, end): (f64, f64),
        mut visit: impl FnMut(f64, f64, [i32; 2]),
    ) {
        let Self { curve, is_angle } = *self;
        let (keys, period): (&[ufbx::Keyframe], _) =
            (&curve.keyframes, curve.max_time - curve.min_time);
        let step = |at: usize| Some(keys.get(at.checked_add(1)?)?.value - keys[at].value);
        // A jump takes no time, but glTF needs some.
        let jump = |time: f64| 1e-4f64.max(1e-6 * (time - begin));
        for cycle in cycles(curve, range) {
            let mode = if cycle < 0 {
                curve.pre_extrapolation.mode
            } else {
                curve.post_extrapolation.mode
            };
            let is_mirrored = cycle % 2 != 0 && mode == ExtrapolationMode::Mirror;
            let start = curve.min_time + cycle as f64 * period;
            let placed = |time: f64| {
                start + if is_mirrored { curve.max_time - time } else { time - curve.min_time }
            };
            for (at, pair) in keys.windows(2).enumerate() {
                let (from, to, change) =
                    (placed(pair[0].time), placed(pair[1].time), pair[1].value - pair[0].value);
                let (from, to) = (from.min(to), from.max(to));
                let holds = matches!(
                    pair[0].interpolation,
                    Interpolation::ConstantPrev | Interpolation::ConstantNext
                );
                let bulges = pair[0].interpolation == Interpolation::Cubic
                    && (pair[0].right.dy != 0.0 || pair[1].left.dy != 0.0);
                let is_steady = [step(at.wrapping_sub(1)), step(at + 1)]
                    .into_iter()
                    .flatten()
                    .any(|other| (other - change).abs() < 0.25 * change.abs());
                let (is_sampled, leaps) = (to - from <= SAMPLED, is_angle && change.abs() > LEAP);
                let is_followed =
                    !holds && if is_sampled { leaps && is_steady } else { change != 0.0 || bulges };
                visit(from, to, [is_followed.into(), (is_sampled && leaps && !is_steady).into()]);
                if holds && change != 0.0 {
                    let is_late =
                        (pair[0].interpolation == Interpolation::ConstantPrev) != is_mirrored;
                    let edge = if is_late { to - jump(to) } else { from + jump(from) };
                    visit(edge.clamp(from, to), edge.clamp(from, to), [0, 0]);
                }
            }
            if cycle != 0
                && mode == ExtrapolationMode::Repeat
                && keys[0].value != keys[keys.len() - 1].value
            {
                let seam = if cycle < 0 { start + period } else { start };
                visit(seam - jump(seam), seam + jump(seam), [0, 0]);
            }
        }
        for (extrapolation, from, to) in [
            (&curve.pre_extrapolation, begin, curve.min_time),
            (&curve.post_extrapolation, curve.max_time, end),
        ] {
            if extrapolation.mode == ExtrapolationMode::Slope && from < to {
                visit(from, to, [1, 0]);
            }
        }
    }
}
