//! The states and events of characters, for the timeline and the panel.

use std::collections::BTreeMap;

use jointwise_assets::plumbing::printable;
use serde::Serialize;

use super::series::{Series, SeriesData};
use super::store::{Slice, Store};
use crate::graph::Node;
use crate::limits;
use crate::player::Player;
use crate::player::characters::{Happening, Plan};
use crate::problem::Result;

/// Of a weight, which the page shows in whole hundredths.
const WEIGHT_STEP: f32 = 1.0 / 1024.0;
/// Of a parameter, whatever its size, since a level that is large counts floats.
const PARAMETER_STEP: f32 = 1.0 / (1 << 16) as f32;

/// About what a row takes until it moves.
const ROW_BYTES: u64 = 24;

pub struct Characters {
    /// The model's own node of every copy, with its first row.
    list: Vec<(Node, usize)>,
    series: Series,
}

#[derive(Serialize)]
pub struct CharactersData {
    kinds: Vec<KindData>,
    list: Vec<CharacterData>,
    series: SeriesData,
}

/// Its names share lines with numbers, so what would reorder those is escaped.
#[derive(Serialize)]
struct KindData {
    layers: Vec<String>,
    states: Vec<StateData>,
    transitions: Vec<TransitionData>,
    clips: Vec<String>,
    events: Vec<String>,
    parameters: Vec<String>,
}

#[derive(Serialize)]
struct StateData {
    name: String,
    layer: usize,
    clips: Vec<usize>,
}

#[derive(Serialize)]
struct TransitionData {
    reason: String,
    fade: f64,
}

#[derive(Serialize)]
struct CharacterData {
    node: usize,
    kind: usize,
    first_row: usize,
    changes: Slice,
    events: Slice,
}

impl Characters {
    pub fn new(player: &Player) -> Result<Self> {
        let (mut list, mut rows) = (Vec::new(), 0);
        for (crowd, of) in player.scene.crowds().iter().enumerate() {
            let (Some(Plan { kind, .. }), Some(id)) = (player.characters.plan(crowd), of.top)
            else {
                continue;
            };
            let shares: usize = kind.states.iter().map(|state| state.clips.len()).sum();
            let each =
                kind.character.layers().count() + shares + kind.description().parameters.len();
            let copies = 0..of.poses().len();
            list.extend(copies.clone().map(|copy| (Node { crowd, copy, id }, rows + copy * each)));
            rows += each * copies.len();
        }
        limits::check_copies("weights of states", rows, ROW_BYTES)?;
        Ok(Self { list, series: Series::new(&[("value", 1)]) })
    }

    pub fn record(&mut self, player: &Player, frame: usize) {
        for &(node, first_row) in &self.list {
            let Some(shown) = player.characters.shown(node.crowd, node.copy) else { continue };
            let mut rows = first_row..;
            let mut write = |value, step| {
                self.series.row(rows.next().expect("it has no end"), frame).number(value, step);
            };
            shown.states().for_each(|state| write(state.map_or(-1.0, |it| it.index() as f32), 1.0));
            shown.weights().for_each(|weight| write(weight, WEIGHT_STEP));
            shown.parameters().for_each(|(_, value)| write(value, PARAMETER_STEP));
        }
    }

    pub fn moving(&self) -> usize {
        self.series.moving()
    }

    pub fn finish(
        self,
        player: &Player,
        frames: usize,
        store: &mut Store,
    ) -> Result<CharactersData> {
        let scene = &player.scene;
        let place_of = |crowd, copy| {
            self.list.binary_search_by_key(&(crowd, copy), |(node, _)| (node.crowd, node.copy)).ok()
        };
        let (mut kinds, mut event_names, mut kind_of) = (Vec::new(), Vec::new(), BTreeMap::new());
        let mut changes = vec![Vec::new(); self.list.len()];
        for crowd in 0..scene.crowds().len() {
            let Some(plan) = player.characters.plan(crowd) else { continue };
            kind_of.insert(crowd, kinds.len());
            kinds.push(KindData::new(plan));
            event_names.push(plan.kind.event_names());
            // The last step runs past the last frame.
            for entry in player.characters.log(crowd).filter(|entry| entry.time <= player.time()) {
                if let (Happening::Entered { state, transition }, Some(place)) =
                    (entry.what, place_of(crowd, entry.copy))
                {
                    let transition = transition.map_or(-1.0, |index| index as f32);
                    changes[place].extend([entry.time as f32, state.index() as f32, transition]);
                }
            }
        }
        let mut events = vec![Vec::new(); self.list.len()];
        for event in player.clip_events()? {
            let Some(place) = place_of(event.node.crowd, event.node.copy) else { continue };
            let names = &event_names[kind_of[&event.node.crowd]];
            let name = names.partition_point(|name| name.as_str() < event.name);
            events[place].extend([event.time as f32, name as f32, event.weight, event.clip as f32]);
        }
        let lists = self.list.iter().zip(changes.into_iter().zip(events));
        let list = lists.map(|(&(node, first_row), (changes, events))| CharacterData {
            node: scene.index(node),
            kind: kind_of[&node.crowd],
            first_row,
            changes: store.floats(changes),
            events: store.floats(events),
        });
        let list = list.collect();
        Ok(CharactersData { kinds, list, series: self.series.finish(frames, store, |_| 0) })
    }
}

impl KindData {
    fn new(plan: &Plan) -> Self {
        let (kind, description) = (&plan.kind, plan.kind.description());
        let states =
            description.states.iter().zip(&kind.states).map(|(written, state)| StateData {
                name: printable(&written.name),
                layer: state.layer,
                clips: state.clips.clone(),
            });
        let transitions = description.transitions.iter().enumerate().map(|(index, written)| {
            let reason = printable(kind.character.conditions(index).unwrap_or_default());
            TransitionData {
                reason,
                fade: plan.scene_seconds(written.duration).min(f32::MAX.into()),
            }
        });
        Self {
            layers: kind.layer_names().map(printable).collect(),
            states: states.collect(),
            transitions: transitions.collect(),
            clips: description.clips.iter().map(|clip| printable(clip.name())).collect(),
            events: kind.event_names().iter().map(|name| printable(name)).collect(),
            parameters: description.parameters.iter().map(|(name, _)| printable(name)).collect(),
        }
    }
}
