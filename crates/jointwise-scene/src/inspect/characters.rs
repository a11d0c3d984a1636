//! What characters can do, and what each is doing.

use std::collections::BTreeMap;

use jointwise::crowd::StateId;
use serde::Serialize;

use crate::graph::Node;
use crate::player::Player;
use crate::player::characters::{Kind, Plan, Shown};

/// What a model's character file declares.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AnimatorReport {
    /// The model's name in the scene.
    pub model: String,
    /// In file order.
    pub states: Vec<StateReport>,
    /// In file order.
    pub parameters: Vec<String>,
    /// In file order.
    pub triggers: Vec<String>,
    /// The names of its clips' events, sorted.
    pub events: Vec<String>,
}

/// A state of a character file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StateReport {
    /// As the file spells it.
    pub name: String,
    /// The name of its layer, which is `base` by default.
    pub layer: String,
    /// The clips that it plays.
    pub clips: Vec<String>,
}

/// One copy of a character, at the scene's time.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CharacterReport {
    /// The name of the model's own node.
    pub node: String,
    /// Their values, by name.
    pub parameters: BTreeMap<String, f32>,
    /// The blended values of its clips' curves, by name.
    pub curves: BTreeMap<String, f32>,
    /// From the base layer up.
    pub layers: Vec<LayerReport>,
}

/// One layer of a character.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LayerReport {
    /// `base` for the first.
    pub name: String,
    /// The state that it is in, or is fading to. `None` for a layer without states.
    pub state: Option<String>,
    /// Every clip that shows, those of states that are fading out included.
    pub playing: Vec<PlayingReport>,
    /// `None` until it has taken one.
    pub last_transition: Option<TransitionReport>,
}

/// A clip that a layer plays.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlayingReport {
    /// The name of the state that plays it.
    pub state: String,
    /// Its name.
    pub clip: String,
    /// Seconds into the clip.
    pub time: f32,
    /// How far the state is through its cycle, from 0 to 1.
    pub phase: f32,
    /// From 0 to 1, with that of its layer.
    pub weight: f32,
}

/// A transition that was taken.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TransitionReport {
    /// The name of the state that it left.
    pub from: String,
    /// That of the one that it entered.
    pub to: String,
    /// Its conditions, which all held.
    pub reason: String,
    /// When it began, in seconds of the scene.
    pub time: f64,
}

pub(super) fn animators(player: &Player) -> Vec<AnimatorReport> {
    let crowds = player.scene.crowds().iter().enumerate();
    let plans = crowds.filter_map(|(index, crowd)| Some((crowd, player.characters.plan(index)?)));
    plans.map(|(crowd, plan)| animator(&crowd.name, &plan.kind)).collect()
}

fn animator(model: &str, kind: &Kind) -> AnimatorReport {
    let (description, layers) = (kind.description(), Vec::from_iter(kind.layer_names()));
    let states = description.states.iter().zip(&kind.states).map(|(written, state)| StateReport {
        name: written.name.clone(),
        layer: layers[state.layer].to_owned(),
        clips: written.clips.clone(),
    });
    AnimatorReport {
        model: model.to_owned(),
        states: states.collect(),
        parameters: description.parameters.iter().map(|(name, _)| name.clone()).collect(),
        triggers: description.triggers.clone(),
        events: kind.event_names(),
    }
}

pub(super) fn all(player: &Player) -> Vec<CharacterReport> {
    let mut reports = Vec::new();
    for (crowd, of) in player.scene.crowds().iter().enumerate() {
        let (Some(plan), Some(id)) = (player.characters.plan(crowd), of.top) else { continue };
        for copy in 0..of.poses().len() {
            let Some(shown) = player.characters.shown(crowd, copy) else { continue };
            reports.push(CharacterReport {
                node: player.scene.label(Node { crowd, copy, id }).to_owned(),
                parameters: shown.parameters().map(|(name, value)| (name.into(), value)).collect(),
                curves: shown.curves().map(|(name, value)| (name.into(), value)).collect(),
                layers: layers(plan, &shown, player.time()),
            });
        }
    }
    reports
}

/// `now` is the scene's time.
fn layers(plan: &Plan, shown: &Shown<'_>, now: f64) -> Vec<LayerReport> {
    let description = plan.kind.description();
    let name_of = |state: StateId| description.states[state.index()].name.clone();
    let layers = plan.kind.layer_names().zip(shown.states()).zip(shown.last_transitions());
    let layers = layers.map(|((name, state), taken)| LayerReport {
        name: name.to_owned(),
        state: state.map(name_of),
        playing: Vec::new(),
        last_transition: taken.map(|taken| TransitionReport {
            from: taken.from.map(name_of).unwrap_or_default(),
            to: name_of(taken.to),
            reason: taken.reason.to_owned(),
            // The seconds since were rounded to 32 bits.
            time: ((now - plan.scene_seconds(taken.seconds_ago)).max(0.0) * 1e4).round() / 1e4,
        }),
    });
    let mut layers = Vec::from_iter(layers);
    for ([state, clip], playing) in shown.playing() {
        layers[playing.layer.index()].playing.push(PlayingReport {
            state: description.states[state].name.clone(),
            clip: description.clips[clip].name().to_owned(),
            time: playing.time,
            phase: playing.phase,
            weight: playing.weight,
        });
    }
    layers
}
