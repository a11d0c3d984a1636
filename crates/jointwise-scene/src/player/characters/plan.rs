//! What a `[[model]]` table makes of a character. It never changes, and its copies share it.

use std::collections::BTreeSet;
use std::sync::Arc;

use jointwise::NodeId;
use jointwise::clip::Mask;
use jointwise::crowd::{
    Amount, Character, CharacterDescription, EffectorId, LayerId, RootMotionMode, StateDescription,
};
use jointwise::ik::SolverKind;

use super::cues::Cues;
use crate::character::LoadedCharacter;
use crate::file::model::ModelTable;
use crate::player::clips::Strips;
use crate::problem::Result;

pub struct Plan {
    pub kind: Arc<Kind>,
    /// Seconds of the character in one of the scene.
    pub speed: f64,
    /// Whether its root motion moves the model's node.
    pub is_carried: bool,
    /// What the scene plays over it.
    pub strips: Arc<Strips>,
    /// For all copies, and where those need a step to end.
    pub cues: Cues,
    pub stops: Vec<f64>,
}

/// A character, with its parts looked up.
pub struct Kind {
    pub loaded: Arc<LoadedCharacter>,
    /// The file's, unless the scene turns its root motion on.
    pub character: Character,
    /// In the order of the description.
    pub states: Vec<State>,
    pub nodes: Vec<NodeId>,
    pub feet: Vec<EffectorId>,
    /// Whether feet are locked or a solver follows a node, so that every step has to be solved. On
    /// level ground, easing has nothing to remember.
    pub has_memory: bool,
}

pub struct State {
    /// The index of its layer.
    pub layer: usize,
    /// Each once.
    pub clips: Vec<usize>,
    /// Its own within its layer's. Only for a model with nodes that hide, or other pointers.
    pub mask: Option<Arc<Mask>>,
}

impl Plan {
    /// How long `seconds` of the character last. One that stands still takes none for anything.
    pub fn scene_seconds(&self, seconds: f32) -> f64 {
        if self.speed > 0.0 { f64::from(seconds) / self.speed } else { 0.0 }
    }
}

impl Kind {
    /// With `must_travel`, clips move the root whatever the file says.
    pub fn new(loaded: &Arc<LoadedCharacter>, must_travel: bool) -> Result<Self> {
        let description = &loaded.description;
        let mut character = loaded.character.clone();
        if must_travel && description.root_motion != RootMotionMode::Move {
            let mut description = description.clone();
            description.root_motion = RootMotionMode::Move;
            character = Character::new(description)?;
        }
        let has_pointers = loaded.model.carried_numbers(0..description.clips.len()) > 0;
        let states = description.states.iter().map(|state| {
            let layer = state.layer.as_ref().and_then(|name| character.layer(name));
            let layer = layer.map_or(0, LayerId::index);
            let of_layer = layer.checked_sub(1).map_or(&[][..], |it| &description.layers[it].mask);
            let mask = has_pointers.then(|| mask_of(&character, [of_layer, &state.mask]));
            Ok(State {
                layer,
                clips: Vec::from_iter(BTreeSet::from_iter(clips_of(state, &character))),
                mask: mask.transpose()?.flatten().map(Arc::new),
            })
        });
        let feet = || description.ik.iter().filter(|ik| ik.solver.kind == SolverKind::Feet);
        Ok(Self {
            loaded: loaded.clone(),
            states: states.collect::<Result<_>>()?,
            nodes: character.rig().nodes().collect(),
            feet: feet().flat_map(|ik| character.effectors(&ik.name)).collect(),
            has_memory: feet().any(|ik| ik.solver.lock > 0.0)
                || description.ik.iter().any(|ik| ik.target.is_some()),
            character,
        })
    }

    pub fn description(&self) -> &CharacterDescription {
        &self.loaded.description
    }

    pub fn layer_names(&self) -> impl Iterator<Item = &str> {
        self.character.layers().map(|layer| self.character.layer_name(layer).unwrap_or_default())
    }

    /// Of all its clips: sorted, and each once.
    pub fn event_names(&self) -> Vec<String> {
        let names = self.character.events().filter_map(|event| self.character.event_name(event));
        BTreeSet::from_iter(names).into_iter().map(str::to_owned).collect()
    }

    /// The seconds in which any of its states plays once, and fades to another.
    pub fn longest_state(&self) -> f64 {
        let description = self.description();
        let lengths = description.states.iter().zip(&self.states).flat_map(|(written, state)| {
            let pace = match written.speed {
                Amount::Fixed(speed) if speed != 0.0 => speed.abs(),
                _ => 1.0,
            };
            state.clips.iter().map(move |&clip| description.clips[clip].duration() / pace)
        });
        let fades = description.transitions.iter().map(|transition| transition.duration);
        f64::from(lengths.fold(0.0, f32::max)) + f64::from(fades.fold(0.0, f32::max))
    }
}

/// The product of the masks that these lists of subtrees give. `None` if neither has any.
fn mask_of(character: &Character, lists: [&[(String, f32)]; 2]) -> Result<Option<Mask>> {
    let (rig, mut product) = (character.rig(), None::<Mask>);
    for subtrees in lists.into_iter().filter(|subtrees| !subtrees.is_empty()) {
        let mut mask = Mask::default();
        for (root, weight) in subtrees.iter().filter_map(|it| Some((rig.find(&it.0)?, it.1))) {
            for node in rig.subtree(root)? {
                mask.set(node, weight * product.as_ref().map_or(1.0, |outer| outer.weight(node)))?;
            }
        }
        product = Some(mask);
    }
    Ok(product)
}

fn clips_of(state: &StateDescription, character: &Character) -> impl Iterator<Item = usize> {
    state.clips.iter().filter_map(|name| character.clip(name))
}

/// The places of the clips that its states play.
pub fn clips_of_states(loaded: &LoadedCharacter) -> BTreeSet<usize> {
    loaded.description.states.iter().flat_map(|state| clips_of(state, &loaded.character)).collect()
}

/// What becomes of the travel of a model's clips. A character that is told to stay plays in place.
pub fn root_motion_of(table: &ModelTable, character: Option<&LoadedCharacter>) -> RootMotionMode {
    let own = character.map_or(RootMotionMode::Off, |loaded| loaded.description.root_motion);
    match (table.root_motion.map(|wanted| wanted.value), own) {
        (Some(true), _) => RootMotionMode::Move,
        (Some(false), RootMotionMode::Move) => RootMotionMode::Report,
        _ => own,
    }
}
