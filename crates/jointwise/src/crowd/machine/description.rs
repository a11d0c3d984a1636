//! States and transitions, by name.

use glam::Vec2;

use super::condition::Condition;
use crate::crowd::description::Amount;

/// What a layer plays for a while: one clip, or a blend space of several.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[doc(alias("blend space", "blend tree"))]
pub struct StateDescription {
    /// One that no other state has, in any layer.
    pub name: String,
    /// By default, the base layer.
    pub layer: Option<String>,
    /// With none, the layers under it show.
    pub clips: Vec<String>,
    /// For a blend space: one or two parameters.
    pub by: Vec<String>,
    /// For a blend space: the values at which each clip plays alone. With one parameter, y is 0.
    pub at: Vec<Vec2>,
    /// Otherwise it holds at its end.
    pub looping: bool,
    /// Seconds of its clips in one of the game's. Below 0, it plays backward from its end.
    pub speed: Amount,
    /// `false` plays it in place and leaves the root still. `true` has it move the root even where
    /// the character has no root motion.
    pub root_motion: Option<bool>,
    /// As a [layer's](crate::crowd::LayerDescription::mask), within that. It fades with the state.
    pub mask: Vec<(String, f32)>,
}

impl StateDescription {
    /// A state of the base layer that plays nothing.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            layer: None,
            clips: Vec::new(),
            by: Vec::new(),
            at: Vec::new(),
            looping: true,
            speed: Amount::Fixed(1.0),
            root_motion: None,
            mask: Vec::new(),
        }
    }

    /// One that loops `clip`.
    pub fn clip(name: &str, clip: &str) -> Self {
        Self { clips: vec![clip.into()], ..Self::new(name) }
    }

    /// One that blends `clips` by a parameter. Each comes with the value at which it plays alone.
    pub fn blend(name: &str, by: &str, clips: &[(&str, f32)]) -> Self {
        Self {
            clips: clips.iter().map(|&(clip, _)| clip.into()).collect(),
            by: vec![by.into()],
            at: clips.iter().map(|&(_, at)| Vec2::new(at, 0.0)).collect(),
            ..Self::new(name)
        }
    }

    /// The same, holding at its end.
    #[must_use]
    pub fn once(self) -> Self {
        Self { looping: false, ..self }
    }

    /// The same, in `layer`.
    #[must_use]
    pub fn in_layer(self, layer: &str) -> Self {
        Self { layer: Some(layer.into()), ..self }
    }
}

/// A way from one state to another of the same layer. It may interrupt another.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TransitionDescription {
    /// By default, any state but `to`. Naming `to` itself starts it again.
    pub from: Option<String>,
    /// A state that loops, and still shows from before, goes on. Any other starts from its beginning.
    pub to: String,
    /// All must hold.
    pub when: Vec<Condition>,
    /// The seconds of the cross-fade; 0 for a cut.
    pub duration: f32,
}

impl TransitionDescription {
    /// A transition of 0.2 s.
    pub fn new(from: Option<&str>, to: &str, when: impl IntoIterator<Item = Condition>) -> Self {
        let when = when.into_iter().collect();
        Self { from: from.map(Into::into), to: to.into(), when, duration: 0.2 }
    }
}
