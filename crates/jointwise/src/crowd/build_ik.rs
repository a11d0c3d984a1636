//! From the descriptions of IK to a character's solvers.

use std::collections::BTreeSet;

use glam::Vec3;

use super::build::{NodeNames, check_unique, within};
use super::character::{AnimationLayer, NamedSolver};
use super::description::{CharacterDescription, IkDescription};
use super::machine::Number;
use crate::clip::Channel;
use crate::ik::{Limit, Solver, SolverKind};
use crate::{Clip, Error, NodeId, Poses, math};

/// Their weights are 1.
pub(super) fn solvers(
    character: &CharacterDescription,
    names: &NodeNames,
    rest: &mut Poses,
) -> Result<Vec<NamedSolver>, Error> {
    let CharacterDescription { ik: descriptions, limits, .. } = character;
    check_unique("solvers", descriptions.iter().map(|ik| &ik.name))?;
    let limits = limits
        .iter()
        .map(|(name, limit)| Ok((names.find(name)?, *limit)))
        .collect::<Result<Vec<_>, Error>>()
        .map_err(|error| error.within("the limits"))?;
    let mut solvers = Vec::<NamedSolver>::new();
    for ik in descriptions {
        let solver = named_solver(ik, solvers.last(), &limits, character, names, rest);
        solvers.push(solver.map_err(within("the solver", &ik.name))?);
    }
    Ok(solvers)
}

fn named_solver(
    ik: &IkDescription,
    previous: Option<&NamedSolver>,
    limits: &[(NodeId, Limit)],
    CharacterDescription { boxes, skins, .. }: &CharacterDescription,
    names: &NodeNames,
    rest: &mut Poses,
) -> Result<NamedSolver, Error> {
    let mut description = ik.solver.resolved(|name| names.find(name))?;
    if let (SolverKind::Aim, Vec3::ZERO, &[tip]) =
        (description.kind, description.axis, &description.tips[..])
    {
        let into_tip = math::invert_affine(rest.world(0, tip)?)
            .map_err(|_| Error::invalid("the tip", "is scaled to zero, so it has no front"))?;
        description.axis = into_tip.transform_vector3(Vec3::Z);
        description.up_axis.get_or_insert(into_tip.transform_vector3(Vec3::Y));
    }
    let solver = match Solver::new(rest.rig(), &description, limits)? {
        Solver::Feet(feet) => {
            let bears_skin = |node| {
                boxes.iter().any(|it| it.0 == node)
                    && skins.iter().any(|it| it.joints().contains(&node))
            };
            Solver::Feet(feet.with_boxes(rest.rig(), boxes)?.with_skinned(rest.rig(), bears_skin)?)
        }
        other => other,
    };
    let mut leg_lengths = Vec::new();
    if let Solver::Feet(feet) = &solver {
        for leg in feet.legs() {
            let [hip, knee, ankle] = leg.joints().map(|joint| rest.world(0, joint));
            let knee = knee?.translation;
            leg_lengths.push(hip?.translation.distance(knee) + knee.distance(ankle?.translation));
        }
    }
    let (first_effector, first_item) =
        previous.map_or((0, 0), |it| (it.effectors.end, it.memory.end));
    let memory = first_item..first_item + solver.memory_len();
    let effectors = first_effector..first_effector + description.tips.len();
    let find = |name: &Option<String>| name.as_ref().map(|name| names.find(name)).transpose();
    let (target, pole) = (find(&ik.target)?, find(&ik.pole)?);
    if matches!(solver, Solver::Feet(_)) && target.or(pole).is_some() {
        return Err(Error::invalid("a foot", "takes ground, and neither a target nor a pole"));
    }
    let (name, match_rotation, weight) = (ik.name.clone(), ik.match_rotation, Number::Fixed(1.0));
    Ok(NamedSolver {
        name,
        solver,
        effectors,
        memory,
        leg_lengths,
        target,
        match_rotation,
        pole,
        weight,
    })
}

pub(super) fn unanimated_joints(
    solvers: &[NamedSolver],
    layers: &[AnimationLayer],
    swung: &[NodeId],
    clips: &[Clip],
) -> Vec<NodeId> {
    let is_animated = |node, channel| clips.iter().any(|clip| clip.track(node, channel).is_some());
    let turned = layers.iter().flat_map(|it| &it.model_space).flat_map(|space| space.joints());
    let turned = turned.chain(swung.iter().copied());
    let mut joints = BTreeSet::from_iter(turned.filter(|&it| !is_animated(it, Channel::Rotation)));
    for NamedSolver { solver, .. } in solvers {
        joints.extend(solver.joints().filter(|&joint| !is_animated(joint, Channel::Rotation)));
        if matches!(solver, Solver::Feet(_) | Solver::FullBody(_)) {
            let moved = solver.joints().take(1).chain(solver.shifted());
            joints.extend(moved.filter(|&joint| !is_animated(joint, Channel::Location)));
        }
    }
    joints.into_iter().collect()
}
