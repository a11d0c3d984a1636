//! What is found out about a character's clips by heuristics: their travel, and where their feet land.
//! A packed file holds the results, so it plays the same however those change.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::Vec3;

use super::build::{NodeNames, check_nodes, clip_indices, within};
use super::description::{CharacterDescription, RootMotionMode};
use crate::clip::gait::{self, Alignment};
use crate::clip::{MOST_POINTS, RootMotionSet};
use crate::ik::SolverKind;
use crate::{Error, NodeId};

/// Of each blend space that loops, by the indices of its clips.
pub(super) type Gaits = BTreeMap<Vec<u32>, Alignment>;

#[derive(Debug, Clone)]
pub(super) struct Analysis {
    pub motions: Option<RootMotionSet>,
    pub gaits: Gaits,
}

impl Analysis {
    /// Leaves the clips that drive in place. It looks at the rig without sockets, which could pass
    /// for feet. A wrong name is passed over here, and refused by the assembly.
    pub(super) fn new(description: &mut CharacterDescription) -> Result<Self, Error> {
        check_nodes(description)?;
        let indices = clip_indices(&description.clips);
        let gaits = gaits(description, &indices)?;
        let motions = root_motion(description, &indices);
        Ok(Self { motions: motions.map_err(|error| error.within("the root motion"))?, gaits })
    }
}

fn gaits(
    description: &CharacterDescription,
    indices: &HashMap<String, u32>,
) -> Result<Gaits, Error> {
    let (mut gaits, ankles) = (Gaits::new(), ankles(description).unwrap_or_default());
    for state in description.states.iter().filter(|state| state.looping && !state.by.is_empty()) {
        let members: Option<Vec<_>> =
            state.clips.iter().map(|name| indices.get(name).copied()).collect();
        let is_new = |members: &Vec<u32>| {
            (1..=MOST_POINTS).contains(&members.len()) && !gaits.contains_key(members)
        };
        let Some(members) = members.filter(is_new) else { continue };
        let clips = Vec::from_iter(members.iter().map(|&it| &description.clips[it as usize]));
        let alignment = gait::align(&description.rig, &clips, &ankles);
        gaits.insert(members, alignment.map_err(within("the state", &state.name))?);
    }
    Ok(gaits)
}

/// The tips of the first solver that places feet, unless one is a socket.
fn ankles(description: &CharacterDescription) -> Option<Vec<NodeId>> {
    let feet = description.ik.iter().find(|ik| ik.solver.kind == SolverKind::Feet)?;
    let names = NodeNames::new(&description.rig).ok()?;
    feet.solver.tips.iter().map(|tip| names.find(tip).ok()).collect()
}

fn root_motion(
    description: &mut CharacterDescription,
    indices: &HashMap<String, u32>,
) -> Result<Option<RootMotionSet>, Error> {
    let CharacterDescription { rig, clips, layers, states, root_motion, .. } = description;
    let by_default = *root_motion != RootMotionMode::Off;
    let additive: HashSet<_> = layers.iter().filter(|it| it.additive).map(|it| &it.name).collect();
    // A clip that states only add keeps its travel, which is then a lean or a recoil.
    let mut by_states = HashMap::new();
    for state in &*states {
        let adds = state.layer.as_ref().is_some_and(|layer| additive.contains(layer));
        let drives = !adds && (by_default || state.root_motion == Some(true));
        for &clip in state.clips.iter().filter_map(|name| indices.get(name)) {
            *by_states.entry(clip as usize).or_insert(false) |= drives;
        }
    }
    let drives = |clip| by_states.get(&clip).copied().unwrap_or(by_default);
    RootMotionSet::extract(rig, clips, Vec3::Y, drives)
}
