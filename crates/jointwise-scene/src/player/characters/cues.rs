//! What a scene tells its characters: `[[key]] parameters`, and `[[event]] op = "trigger"`.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use jointwise::crowd::{CharacterId, Crowd, ParameterId, TriggerId};
use jointwise_assets::plumbing::spellings;

use crate::character::LoadedCharacter;
use crate::file::event::Op;
use crate::file::values::seconds;
use crate::file::{Name, SceneFile};
use crate::graph::{Nodes, SceneGraph};
use crate::player::times::ascending;
use crate::player::track::Track;
use crate::problem::{Locate, Problem, Result};

/// For all copies of a character, or for one.
#[derive(Default)]
pub struct Cues {
    /// By the parameter's place in the description.
    tracks: BTreeMap<usize, (ParameterId, Track<f32>)>,
    /// By time.
    triggers: Vec<(f64, TriggerId)>,
}

/// Every cue of a scene.
#[derive(Default)]
pub struct Script {
    /// By the models' own nodes.
    pub cues: HashMap<Nodes, Cues>,
    /// When each trigger is set, on whom, and its name.
    pub triggers: Vec<(f64, Nodes, String)>,
}

impl Script {
    pub fn read(file: &SceneFile, scene: &SceneGraph) -> Result<Self> {
        let mut script = Self::default();
        for table in &file.key {
            let Some(values) = &table.parameters else { continue };
            let (tops, loaded) = character(&table.node, "parameters", scene)?;
            if values.is_empty() {
                return Err(values.problem("`parameters` names no parameter"));
            }
            let cues = script.cues.entry(tops).or_default();
            for (name, value) in values.iter() {
                let known = loaded.description.parameters.iter().map(|(name, _)| name);
                let id = spellings(name).iter().find_map(|name| loaded.character.parameter(name));
                let id = id.ok_or_else(|| unknown("parameter", name, &table.node, known));
                let id = id.at(value.span)?;
                let (_, track) = cues.tracks.entry(id.index()).or_insert((id, Track::new()));
                track.add(Some(value.value), table)?;
            }
        }
        for table in file.event.iter().filter(|table| table.op.value == Op::Trigger) {
            let (tops, loaded) = character(&table.node, "triggers", scene)?;
            let name = table.name.as_ref();
            let name = name.ok_or_else(|| table.op.problem("the op `trigger` needs a `name`"))?;
            let known = loaded.description.triggers.iter();
            let id = spellings(name).iter().find_map(|name| loaded.character.trigger(name));
            let id = id.ok_or_else(|| unknown("trigger", name, &table.node, known)).at(name.span)?;
            let time = seconds(table.time, "time")?;
            script.cues.entry(tops.clone()).or_default().triggers.push((time, id));
            script.triggers.push((time, tops, name.value.clone()));
        }
        let mut all = Vec::from_iter(&mut script.cues);
        // So that of several faults, the same one is always told.
        all.sort_by_key(|(tops, _)| (tops.crowd, tops.copies.start, tops.copies.end));
        for (tops, cues) in all {
            let loaded = scene.crowds()[tops.crowd].character.as_ref().expect("it was checked");
            cues.triggers.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (&place, (_, track)) in &mut cues.tracks {
                let name = format!("`{}`", loaded.description.parameters[place].0);
                track.sort(&name, scene.label(tops.first()))?;
            }
        }
        Ok(script)
    }
}

/// The model, or the copy, that `name` stands for. `what` is what it is to have.
fn character<'a>(
    name: &Name,
    what: &str,
    scene: &'a SceneGraph,
) -> Result<(Nodes, &'a LoadedCharacter)> {
    let nodes = scene.resolve(name)?;
    let crowd = &scene.crowds()[nodes.crowd];
    let problem = name.problem(format!("`{}` is not a character, so it has no {what}", **name));
    match crowd.character.as_deref() {
        Some(loaded) if crowd.top == Some(nodes.id) => Ok((nodes, loaded)),
        Some(_) => Err(problem.help(format!("did you mean its model, `{}`?", crowd.name))),
        None => {
            Err(problem.help("a character is a `[[model]]` whose `file` is a `.character.toml`"))
        }
    }
}

/// The error for a `name` that is not among the `known` parameters or triggers of `owner`.
fn unknown<'a>(
    kind: &str,
    name: &str,
    owner: &str,
    known: impl Iterator<Item = &'a String>,
) -> Problem {
    Problem::new(format!("`{owner}` has no {kind} called `{name}`"))
        .help(format!("its character file has no `{kind}s`"))
        .suggest(name, known)
}

impl Cues {
    /// The time of the last.
    pub fn end(&self) -> f64 {
        let keys = self.tracks.values().map(|(_, track)| track.end());
        keys.chain(self.triggers.last().map(|trigger| trigger.0)).fold(0.0, f64::max)
    }

    /// The times at which a step has to end: those of triggers, and where a parameter jumps.
    pub fn stops<'a>(all: impl Iterator<Item = &'a Self>) -> Vec<f64> {
        let times = all.flat_map(|cues| {
            let jumps = cues.tracks.values().flat_map(|(_, track)| track.jumps());
            jumps.chain(cues.triggers.iter().map(|trigger| trigger.0))
        });
        ascending(times.collect())
    }

    /// Gives `members` their parameters of `time`.
    pub fn set_parameters(
        &self,
        crowd: &mut Crowd,
        members: &[CharacterId],
        time: f64,
    ) -> Result<()> {
        let mix = |from: f32, to: f32, share: f64| {
            (f64::from(from) + (f64::from(to) - f64::from(from)) * share) as f32
        };
        for (parameter, track) in self.tracks.values() {
            let Some(value) = track.at(time, mix) else { continue };
            members.iter().try_for_each(|&id| crowd.set_parameter(id, *parameter, value))?;
        }
        Ok(())
    }

    /// Sets the triggers of exactly that `time`.
    pub fn trigger(&self, crowd: &mut Crowd, members: &[CharacterId], time: f64) -> Result<()> {
        for &(_, trigger) in &self.triggers[self.due(time)] {
            members.iter().try_for_each(|&id| crowd.trigger(id, trigger))?;
        }
        Ok(())
    }

    fn due(&self, time: f64) -> Range<usize> {
        let first = self.triggers.partition_point(|trigger| trigger.0 < time);
        first..self.triggers.partition_point(|trigger| trigger.0 <= time)
    }
}
