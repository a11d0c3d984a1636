//! Which parts may overlap, by sweep and prune and then by separating axes.

use jointwise::glam::DVec3;

use super::assembly::{Assembly, bounds};
use crate::problem::{Problem, Result};

/// Closed parts that reach less than this share of their size into each other only touch.
const TOUCHING: f64 = 1e-6;

/// Open parts that come within this share of their size may close each other.
const NEAR: f64 = 1e-3;

/// The most tests of boxes and points.
const TESTS: usize = 2_000_000_000;

/// The parts, in sets of which no two share any space.
pub(super) fn find(assembly: &Assembly, is_closed: &[bool]) -> Result<Vec<Vec<usize>>> {
    let margin = |part: usize, [low, high]: [DVec3; 2]| {
        low.distance(high) * if is_closed[part] { -TOUCHING } else { NEAR }
    };
    let boxes = assembly.parts.iter().enumerate().map(|(index, part)| {
        let tight @ [low, high] = bounds(assembly.corners(part));
        let margin = margin(index, tight).max(-(high - low).min_element() / 4.0);
        [low - margin, high + margin]
    });
    let boxes: Vec<_> = boxes.collect();
    let (mut leaders, mut tests) = (Vec::from_iter(0..boxes.len()), 0);
    for run in split_at_gaps(&boxes) {
        for (place, &part) in run.iter().enumerate() {
            let [low, high] = boxes[part];
            for &other in run[place + 1..].iter().take_while(|&&other| boxes[other][0].x <= high.x)
            {
                tests += 1;
                if boxes[other][0].cmpgt(high).any() || boxes[other][1].cmplt(low).any() {
                    continue;
                }
                let [ours, theirs] = [part, other].map(|part| leader(&mut leaders, part));
                let are_closed = is_closed[part] && is_closed[other];
                if ours != theirs && !(are_closed && are_apart(assembly, [part, other], &mut tests))
                {
                    leaders[ours.max(theirs)] = ours.min(theirs);
                }
            }
            if tests > TESTS {
                return Err(Problem::limit(
                    "too many parts lie close together to tell what they share",
                )
                .help("weigh them in groups"));
            }
        }
    }
    let mut clusters = vec![Vec::new(); boxes.len()];
    for part in 0..boxes.len() {
        clusters[leader(&mut leaders, part)].push(part);
    }
    clusters.retain(|cluster| !cluster.is_empty());
    Ok(clusters)
}

fn leader(leaders: &mut [usize], mut part: usize) -> usize {
    while leaders[part] != part {
        leaders[part] = leaders[leaders[part]];
        part = leaders[part];
    }
    part
}

/// Cuts `boxes` apart wherever none spans a plane, which takes a grid of them to pieces. Each run
/// is in the order of its low x.
fn split_at_gaps(boxes: &[[DVec3; 2]]) -> Vec<Vec<usize>> {
    let mut runs = vec![Vec::from_iter(0..boxes.len())];
    for axis in [2, 1, 0] {
        let mut pieces = Vec::<Vec<usize>>::new();
        for mut run in runs {
            run.sort_by(|&a, &b| boxes[a][0][axis].total_cmp(&boxes[b][0][axis]));
            let mut reach = None;
            for part in run {
                let [low, high] = boxes[part].map(|corner| corner[axis]);
                match pieces.last_mut().filter(|_| reach.is_some_and(|reach| low <= reach)) {
                    Some(piece) => piece.push(part),
                    None => pieces.push(vec![part]),
                }
                reach = Some(high.max(reach.unwrap_or(high)));
            }
        }
        runs = pieces;
    }
    runs
}

/// Whether a plane parts the two: one along a side of either's box, or one across the line between them.
fn are_apart(assembly: &Assembly, pair: [usize; 2], tests: &mut usize) -> bool {
    let parts = pair.map(|part| &assembly.parts[part]);
    let [ours, theirs] = parts.map(|part| bounds(assembly.corners(part)));
    let between = theirs[0].midpoint(theirs[1]) - ours[0].midpoint(ours[1]);
    let slack = TOUCHING * ours[0].distance(ours[1]).min(theirs[0].distance(theirs[1]));
    let parts_them = |axis: DVec3,
                      ours: &mut dyn Iterator<Item = DVec3>,
                      mut theirs: &mut dyn Iterator<Item = DVec3>| {
        let Some(axis) = (axis * axis.dot(between).signum()).try_normalize() else { return false };
        let reach = ours.map(|point| axis.dot(point)).fold(f64::MIN, f64::max);
        Iterator::all(&mut theirs, |point| axis.dot(point) >= reach - slack)
    };
    let mut sides = parts.iter().flat_map(|part| {
        let [x, y, z] = [0, 1, 2].map(|axis| part.matrix.matrix3.col(axis));
        [y.cross(z), z.cross(x), x.cross(y)]
    });
    *tests += 100;
    sides.any(|axis| {
        parts_them(axis, &mut assembly.corners(parts[0]), &mut assembly.corners(parts[1]))
    }) || {
        *tests += parts.iter().map(|part| assembly.solids[part.solid].points.len()).sum::<usize>();
        parts_them(between, &mut assembly.points(parts[0]), &mut assembly.points(parts[1]))
    }
}
