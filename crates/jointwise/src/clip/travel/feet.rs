//! Foot contacts from a clip's motion alone. A foot lands at the forward end of its swing (Zeni,
//! Richards and Higginson 2008), or as soon after that as it is down.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::figure::{Figure, position};
use super::lineage::Lineage;
use crate::Error;
use crate::clip::curves::Clip;

/// Feet are within this share of the figure's height over its lowest joint.
const LOW: f64 = 0.15;
/// No creature needs more to tell its gait.
const MOST_FEET: usize = 8;
/// A foot is down within this share of its lift.
const DOWN: f64 = 0.15;
/// A swing counts once it has passed from this share of its range to as near to the other end.
const HYSTERESIS: f64 = 0.3;

/// The joints of one foot, such as its ankle and toe. The first is above the others in the tree.
pub(super) type Foot = Vec<usize>;

/// The lowest branches of the figure that `hips` carry, or failing that, of those beside them.
/// `heights` are those of its joints in a standing pose.
pub(super) fn find_feet(figure: &Figure<'_>, hips: Option<usize>, heights: &[f64]) -> Vec<Foot> {
    let is_limb = |&joint: &usize| hips.is_none_or(|hips| !figure.subtree(joint).contains(&hips));
    let among = |joints: std::ops::Range<usize>| {
        let levels = || joints.clone().filter(is_limb).map(|joint| heights[joint]);
        let floor = levels().fold(f64::INFINITY, f64::min);
        let top = hips.map_or(floor, |hips| heights[hips]);
        let ceiling = floor + LOW * (levels().fold(top, f64::max) - floor);
        let (mut feet, mut open) = (Vec::<Foot>::new(), joints.clone());
        while let Some(joint) = open.next() {
            let mut foot = figure.subtree(joint);
            if is_limb(&joint) && foot.all(|joint| heights[joint] <= ceiling) {
                feet.push(foot_at(figure, joint, heights));
                open.start = figure.subtree(joint).end;
            }
        }
        feet
    };
    let under = hips.filter(|&hips| figure.subtree(hips).any(|it| heights[it] < heights[hips]));
    under.map_or_else(|| among(0..heights.len()), |hips| among(figure.subtree(hips)))
}

/// `ankle`, and the lowest joint under it.
pub(super) fn foot_at(figure: &Figure<'_>, ankle: usize, heights: &[f64]) -> Foot {
    let toe = figure.subtree(ankle).skip(1).min_by(|&a, &b| heights[a].total_cmp(&heights[b]));
    std::iter::once(ankle).chain(toe).collect()
}

/// Keeps the feet whose reach, the most that each moves in any clip, is not far below the rest.
pub(super) fn that_move(feet: Vec<Foot>, reaches: &[f64]) -> Vec<Foot> {
    let farthest = reaches.iter().copied().fold(0.0, f64::max);
    let moving = feet.into_iter().zip(reaches).filter(|(_, reach)| **reach > farthest / 4.0);
    moving.map(|(foot, _)| foot).take(MOST_FEET).collect()
}

/// One foot over one loop of a clip that plays in place, at even times. Up is +y.
pub(super) struct Swing {
    /// How far it moves, both over the ground and against the hips.
    pub reach: f64,
    /// From 0 at its lowest to 1 at its highest; all 0 if it is not lifted.
    lift: Vec<f64>,
    /// From 0 to 1: how far ahead it is; or its lift, if it steps on the spot.
    lead: Vec<f64>,
}

impl Swing {
    /// `way` is where the clip travels, or else where the figure faces.
    pub(super) fn new(
        figure: &Figure<'_>,
        clip: &Clip,
        foot: &Foot,
        hips: &[DVec3],
        way: DVec2,
    ) -> Result<Self, Error> {
        let paths = foot.iter().map(|&joint| path(figure, clip, joint, hips.len()));
        let paths = paths.collect::<Result<Vec<_>, Error>>()?;
        let ankle = &paths[0];
        let against_hips = ankle.iter().zip(hips).map(|(&ankle, &hips)| ankle - hips);
        let reach = extent(ankle.iter().copied()).min(extent(against_hips));

        // The foot is as high as that of its joints which is nearest to its own lowest.
        let mut heights = vec![f64::INFINITY; hips.len()];
        for path in &paths {
            let floor = path.iter().map(|at| at.y).fold(f64::INFINITY, f64::min);
            for (height, at) in heights.iter_mut().zip(path) {
                *height = height.min(at.y - floor);
            }
        }
        let ground: Vec<DVec2> = ankle.iter().map(|at| at.xz()).collect();
        let ahead = forward(&ground, &heights, way);
        let along: Vec<f64> = ground.iter().map(|at| at.dot(ahead)).collect();
        let (stride, clearance) = (range(&along), range(&heights));
        let lift =
            if clearance > 0.02 * stride { normalised(&heights) } else { vec![0.0; hips.len()] };
        let lead = if stride > clearance / 2.0 { normalised(&along) } else { lift.clone() };
        Ok(Self { reach, lift, lead })
    }

    /// When it lands, as rising shares of the loop from 0 to 1.
    pub(super) fn contacts(&self) -> Vec<f64> {
        let count = self.lead.len();
        let back = (0..count).min_by(|&a, &b| self.lead[a].total_cmp(&self.lead[b])).unwrap_or(0);
        let (lead, lift) = (|at: usize| self.lead[at % count], |at: usize| self.lift[at % count]);
        let (mut contacts, mut peak) = (Vec::new(), None::<usize>);
        for at in back..=back + count {
            match peak {
                None if lead(at) > 1.0 - HYSTERESIS => peak = Some(at),
                Some(best) if lead(at) > lead(best) => peak = Some(at),
                Some(best) if lead(at) < HYSTERESIS => {
                    // It must be down before it has gone far back, unless it steps on the spot.
                    let is_late = |it: usize| lead(it) < 0.5 && lead(it) != lift(it);
                    let mut falling = (best..best + count).take_while(|&it| !is_late(it));
                    let landed = match falling.find(|&it| lift(it) <= DOWN) {
                        Some(it) if it > best => {
                            it as f64 - (DOWN - lift(it)) / (lift(it - 1) - lift(it))
                        }
                        _ => best as f64,
                    };
                    contacts.push((landed / count as f64).fract());
                    peak = None;
                }
                _ => {}
            }
        }
        contacts.sort_by(f64::total_cmp);
        contacts.dedup();
        contacts
    }

    /// The Fourier coefficient of its swing at `cycles` a loop, as a complex number.
    pub(super) fn harmonic(&self, cycles: usize) -> DVec2 {
        let step = TAU * cycles as f64 / self.lead.len() as f64;
        let terms = self
            .lead
            .iter()
            .zip(0..)
            .map(|(&lead, at)| DVec2::from_angle(step * f64::from(at)) * lead);
        terms.sum::<DVec2>() * (self.reach / self.lead.len() as f64)
    }
}

/// Where `joint` is at `count` even times of one loop.
pub(super) fn path(
    figure: &Figure<'_>,
    clip: &Clip,
    joint: usize,
    count: usize,
) -> Result<Vec<DVec3>, Error> {
    let lineage = Lineage::new(figure.rig, clip, figure.joints[joint].node)?;
    let time = |sample: usize| clip.duration() * (sample as f32 / count as f32);
    Ok((0..count).map(|sample| position(lineage.world(time(sample)))).collect())
}

/// The principal axis of a foot's path, toward where it goes while it is lifted. If its lift does
/// not tell, that is the quicker way, and failing that, `way`.
fn forward(ground: &[DVec2], heights: &[f64], way: DVec2) -> DVec2 {
    let middle = ground.iter().sum::<DVec2>() / ground.len() as f64;
    // As complex numbers, the squares of opposite offsets add up.
    let squares: DVec2 = ground.iter().map(|&at| (at - middle).rotate(at - middle)).sum();
    let axis = DVec2::from_angle(squares.to_angle() / 2.0);
    let (mut lifted, mut skew, mut length, mut cubes) = (0.0, 0.0, 0.0, 0.0);
    for from in 0..ground.len() {
        let to = (from + 1) % ground.len();
        let step = (ground[to] - ground[from]).dot(axis);
        lifted += step * heights[from].midpoint(heights[to]);
        length += step.abs();
        skew += step.powi(3);
        cubes += step.abs().powi(3);
    }
    let sign = if lifted.abs() > 0.05 * length * range(heights).max(1e-3 * length) {
        lifted
    } else if skew.abs() > 0.2 * cubes {
        skew
    } else {
        axis.dot(way)
    };
    axis * sign.signum()
}

fn extent(points: impl Iterator<Item = DVec3>) -> f64 {
    let bounds = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    let (least, most) = points.fold(bounds, |(least, most), at| (least.min(at), most.max(at)));
    least.distance(most)
}

fn range(values: &[f64]) -> f64 {
    extent(values.iter().map(|&value| DVec3::X * value))
}

fn normalised(values: &[f64]) -> Vec<f64> {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let range = range(values).max(f64::MIN_POSITIVE);
    values.iter().map(|value| (value - least) / range).collect()
}
