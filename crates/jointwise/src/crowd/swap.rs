//! Hot reload: another [`Character`] under a live crowd. All that changes is carried over by name.

use std::collections::HashMap;

use super::character::{Character, Parts};
use super::events::{Event, EventKind};
use super::group::Group;
use super::ids::{EventId, LayerId, StateId};
use super::machine::{Entry, EventLog, LayerState, Log, Names, Voice};
use super::members::Crowd;
use super::state::{Member, State};
use crate::Layer;

impl Crowd {
    /// Swaps `character` in, as after its file has changed. Every [`CharacterId`](super::CharacterId)
    /// holds, with its place and root. Other ids are the new character's: look them up again.
    ///
    /// States, clips, times, fades, parameters, triggers, goals and springs go on wherever the new one has
    /// their names. A layer whose state is gone starts in its first, and a level of detail that is
    /// gone becomes the last. A parameter or a layer's weight that still has its first value takes
    /// the new one. What can no longer finish, since it is gone or now loops, is told of as
    /// interrupted. Everyone is posed anew, without IK.
    pub fn set_character(&mut self, character: &Character) {
        let old = std::mem::replace(&mut self.character, character.clone());
        let swap = Swap::new(&old.0, &character.0);
        let poses = self.groups[0].poses.empty_like(character.rig());
        let (mut all, mut levels) = (Group::new(&character.0, poses, 0, 0), Vec::new());
        for Group { state, .. } in &self.groups {
            let swings = state.swings.as_ref().and_then(|it| it.swapped(&old.0, &character.0));
            for (lane, member) in state.members.iter().enumerate() {
                all.push(&character.0, member.id, state.roots[lane]);
                swap.carry(lane, state, &mut all.state);
                if let Some(new) = &mut all.state.swings {
                    new.take_over(swings.as_ref(), lane, member.clock);
                }
                swap.interrupt(lane, state, &all.state, &mut self.events.pending);
                levels.push((member.id, usize::from(member.detail.wanted)));
            }
        }
        all.since_solve = self.groups[0].since_solve;
        (self.groups, self.to_regroup) = (vec![all], Vec::new());
        self.roster.merge_groups();
        for log in [&mut self.events.last_step, &mut self.events.pending] {
            log.events.retain_mut(|event| swap.event(event).map(|new| *event = new).is_some());
        }
        self.morph_weights = character.0.morphs.rest().repeat(self.places());
        self.pose();
        self.rewrite_output();
        for (id, level) in levels {
            self.set_lod(id, level.min(character.lod_count() - 1)).expect("it has that level");
        }
    }
}

/// By old index, the new one.
struct Swap<'a> {
    old: &'a Parts,
    new: &'a Parts,
    clips: Vec<Option<usize>>,
    layers: Vec<Option<u32>>,
    states: Vec<Option<u32>>,
    transitions: Vec<Option<u32>>,
    parameters: Vec<Option<u32>>,
    triggers: Vec<Option<u32>>,
    curves: Vec<Option<u32>>,
    solvers: Vec<Option<usize>>,
}

impl<'a> Swap<'a> {
    fn new(old: &'a Parts, new: &'a Parts) -> Self {
        let by_name = |old: &Names, new: &Names| old.all().iter().map(|it| new.find(it)).collect();
        let clips: HashMap<_, _> =
            (0..new.clips.len()).rev().map(|it| (new.clips.name(it), it)).collect();
        let clip = |index| match old.clips.name(index) {
            name if name == new.clips.name(index) => Some(index),
            name => clips.get(&name).copied(),
        };
        let states: Vec<Option<u32>> = by_name(&old.machine.state_names, &new.machine.state_names);
        let ways =
            new.machine.transitions.iter().zip(0..).map(|(it, at)| ((Some(it.to), &it.text), at));
        let ways: HashMap<_, _> = ways.collect();
        let transitions = old
            .machine
            .transitions
            .iter()
            .map(|it| ways.get(&(states[it.to as usize], &it.text)).copied());
        let solvers = old.solvers.iter().map(|old| {
            let alike = |it: &super::character::NamedSolver| {
                it.name == old.name && it.places_feet() == old.places_feet()
            };
            new.solvers.iter().position(alike)
        });
        Self {
            old,
            new,
            clips: (0..old.clips.len()).map(clip).collect(),
            layers: by_name(&old.layer_names, &new.layer_names),
            transitions: transitions.collect(),
            states,
            parameters: by_name(&old.machine.parameters, &new.machine.parameters),
            triggers: by_name(&old.machine.triggers, &new.machine.triggers),
            curves: by_name(&old.cues.curve_names, &new.cues.curve_names),
            solvers: solvers.collect(),
        }
    }

    /// From `lane` into the last lane of `to`, which is as new.
    fn carry(&self, lane: usize, from: &State, to: &mut State) {
        let last = to.members.len() - 1;
        let detail = from.members[lane].detail.swapped(self.new.levels.all.len() > 1);
        to.members[last] = Member { on_course: 0.0, detail, ..from.members[lane] };
        if let ([old], [new]) = (from.travels.of(lane), to.travels.of_mut(last)) {
            *new = *old;
        }
        let (before, after) = (from.numbers.of(lane), to.numbers.of_mut(last));
        for (old, new) in pairs(&self.parameters) {
            if before[old] != self.old.machine.first_values[old] {
                after[new] = before[old];
            }
        }
        for (old, new) in pairs(&self.curves) {
            after[self.new.machine.parameters.len() + new] = before[self.parameters.len() + old];
        }
        for (old, new) in pairs(&self.triggers) {
            to.triggers.of_mut(last)[new] = from.triggers.of(lane)[old];
        }
        for (old, new) in pairs(&self.layers) {
            let (source, target) = (&from.layers.of(lane)[old], &mut to.layers.of_mut(last)[new]);
            if source.weight != self.old.layers[old].first_weight {
                target.weight = source.weight;
            }
            self.layer(source, target, |voice| self.voice(voice, new, before, after));
        }
        for (old, new) in self.old.solvers.iter().zip(&self.solvers) {
            let Some(new) = new.map(|index| &self.new.solvers[index]) else { continue };
            if old.solver == new.solver {
                let memory = &from.ik_memory.of(lane)[old.memory.clone()];
                to.ik_memory.of_mut(last)[new.memory.clone()].copy_from_slice(memory);
            }
            let source = from.first_effector(self.old, old, lane);
            let target = to.first_effector(self.new, new, last);
            for tip in 0..old.effectors.len().min(new.effectors.len()) {
                let (source, target) = (source + tip, target + tip);
                to.copy_effector(target, from, source);
                to.stances[target].set_weight(from.foot_weights[source].unwrap_or(1.0));
            }
        }
    }

    /// Tells of each voice that was yet to end, and has not been carried over as such. The events
    /// have the old character's ids, as all others in `pending` do.
    fn interrupt(&self, lane: usize, from: &State, to: &State, pending: &mut EventLog) {
        let mut log = Log::new(pending, from.members[lane].id, 0.0, u64::MAX);
        for (index, new) in pairs(&self.layers) {
            let (old, new) =
                (&from.layers.of(lane)[index], &to.layers.of(to.members.len() - 1)[new]);
            for (old, new) in open_voices(old).into_iter().zip(open_voices(new)) {
                if let (Some(voice), None) = (old, new) {
                    log.push(log.event(EventKind::Interrupted, index, voice));
                }
            }
        }
    }

    fn layer(
        &self,
        old: &LayerState,
        new: &mut LayerState,
        voice: impl Fn(&Voice) -> Option<Voice>,
    ) {
        let or_silent = |old: &Voice| voice(old).unwrap_or(Voice::SILENT);
        new.speed = old.speed;
        if !old.is_new && voice(old.current()).is_some() {
            old.states.map_into(&mut new.states, or_silent);
            new.is_new = false;
            new.last_entry = old.last_entry.and_then(|entry| self.entry(entry));
        }
        if old.plays_once && voice(old.once.item(old.once.target())).is_some() {
            old.once.map_into(&mut new.once, or_silent);
            (new.plays_once, new.once_fade) = (true, old.once_fade);
        }
    }

    /// `before` and `after` are the old and the new parameters.
    fn voice(&self, old: &Voice, layer: usize, before: &[f32], after: &[f32]) -> Option<Voice> {
        let voice = match old.state() {
            Some(state) => {
                let in_layer =
                    |&it: &u32| self.new.machine.states[it as usize].layer as usize == layer;
                Voice::of_state(self.new, self.states[state as usize].filter(in_layer)?, after, 1.0)
            }
            None => {
                let clip = Layer::new(self.clips[old.clip()?]?, 0.0);
                Voice::of_clip(self.new, &if old.looping { clip.looping() } else { clip })
            }
        };
        Some(voice.continuing(self.new, after, old, old.phase(self.old, before)))
    }

    fn entry(&self, entry: Entry) -> Option<Entry> {
        let transition = entry.transition.map(|it| self.transitions[it as usize]);
        Some(Entry {
            from: entry.from.and_then(|state| self.states[state as usize]),
            to: self.states[entry.to as usize]?,
            transition: transition.map_or(Some(None), |known| known.map(Some))?,
            ..entry
        })
    }

    fn event(&self, event: &Event) -> Option<Event> {
        let kind = match event.kind {
            EventKind::Marker(name) => {
                let name = self.old.cues.event_names.name(name.0)?;
                EventKind::Marker(EventId(self.new.cues.event_names.find(name)?))
            }
            other => other,
        };
        Some(Event {
            kind,
            layer: LayerId(self.layers[event.layer.index()]?),
            state: event.state.and_then(|state| self.states[state.index()]).map(StateId),
            clip: event.clip.and_then(|clip| self.clips[clip]),
            transition: event.transition.and_then(|it| self.transitions[it]).map(|it| it as usize),
            ..*event
        })
    }
}

/// The layer's state or clip, and the clip that plays once, where those have begun and not ended.
fn open_voices(layer: &LayerState) -> [Option<&Voice>; 2] {
    let once = layer.plays_once.then(|| layer.once.item(layer.once.target()));
    [(!layer.is_new).then(|| layer.current()), once].map(|it| it.filter(|voice| voice.is_open))
}

/// Each old index that has a new one, with that.
fn pairs(map: &[Option<u32>]) -> impl Iterator<Item = (usize, usize)> {
    map.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)? as usize)))
}
