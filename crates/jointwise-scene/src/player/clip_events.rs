//! The named events of clips, such as footsteps, that were passed in a run.

use jointwise::clip::Strip;

use super::Player;
use super::characters::Happening;
use crate::graph::{Node, SceneGraph};
use crate::limits;
use crate::problem::Result;
use crate::report::EventReport;

#[derive(Clone, Copy)]
pub struct ClipEvent<'a> {
    pub time: f64,
    /// The model's own node.
    pub node: Node,
    pub name: &'a str,
    /// Among those of its [crowd](crate::graph::Crowd::clips).
    pub clip: usize,
    pub weight: f32,
}

impl ClipEvent<'_> {
    pub fn report(&self, scene: &SceneGraph) -> EventReport {
        EventReport {
            node: scene.label(self.node).to_owned(),
            name: self.name.to_owned(),
            time: self.time,
            weight: self.weight,
            other: None,
            clip: Some(scene.crowds()[self.node.crowd].clips()[self.clip].name().to_owned()),
        }
    }
}

impl Player {
    /// Once it has played: those of states and of strips, by time and then by node. One whose clip a
    /// later strip hides does not happen.
    ///
    /// A loop's event at the very end is outside the scene, so that a bake which repeats has it once.
    /// A clip that plays once keeps its last event, as it does its last pose.
    pub fn clip_events(&self) -> Result<Vec<ClipEvent<'_>>> {
        let mut events = Vec::new();
        // A clip's length was rounded to 32 bits, so it may end that much early or late.
        let slack = self.duration * 2e-7 + 1e-7;
        let end = |looping: bool| self.duration + if looping { -slack } else { slack };
        for (crowd, of) in self.scene.crowds().iter().enumerate() {
            let (Some(id), Some(strips)) = (of.top, self.clips.strips(crowd)) else { continue };
            let mut add = |first_above, copy, time: f64, name, clip, weight: f32| {
                // To the microsecond, so that an event at a cut falls on it, and ties are ties.
                let time = (time * 1e6).round() / 1e6;
                let share = strips.share_under(first_above, copy, None, time);
                if share > 0.0 {
                    let (node, weight) = (Node { crowd, copy, id }, weight * share);
                    events.push(ClipEvent { time, node, name, clip, weight });
                }
                limits::check_events(events.len())
            };
            for entry in self.characters.log(crowd) {
                if let Happening::Event { event, clip, weight, looping } = entry.what
                    && entry.time < end(looping)
                {
                    let name = self.characters.event_name(crowd, event);
                    add(0, entry.copy, entry.time, name, clip, weight)?;
                }
            }
            for (place, (strip, &hidden)) in strips.all.iter().zip(&strips.ends).enumerate() {
                let Some(clip) = strip.own_clip else { continue };
                for (name, at) in of.clips()[clip].events() {
                    for copy in strip.copies.clone() {
                        let strip = strip.of_copy(copy);
                        for time in passes(&strip, *at, end(strip.looping).min(hidden))? {
                            add(place + 1, copy, time, name, clip, strip.weight_at(time))?;
                        }
                    }
                }
            }
        }
        events.sort_by(|a, b| {
            a.time.total_cmp(&b.time).then(self.scene.index(a.node).cmp(&self.scene.index(b.node)))
        });
        Ok(events)
    }
}

/// The times up to `end` at which `strip` passes `at` seconds of its clip.
fn passes(strip: &Strip, at: f32, end: f64) -> Result<impl Iterator<Item = f64> + use<>> {
    let (duration, pace) = (f64::from(strip.duration), strip.speed.abs());
    let (at, offset) = (f64::from(at), strip.offset);
    // Along the way that it plays. What lies just behind the start was only rounded to there.
    let ahead = (at - offset) * strip.speed.signum();
    let (slack, way) = (1e-7 * duration, (end - strip.start) * pace);
    let (first, count) = if strip.looping && duration > 0.0 {
        let first = (ahead + slack).rem_euclid(duration) - slack;
        // The end of a loop is not passed by starting the next.
        let last_moment = if strip.speed > 0.0 { duration } else { 0.0 };
        let first = if at == last_moment && first <= slack { first + duration } else { first };
        (first, ((way - first) / duration).floor() + 1.0)
    } else {
        (ahead, f64::from(ahead >= -slack && ahead <= way))
    };
    let (count, start) = (if pace > 0.0 { count as usize } else { 0 }, strip.start);
    limits::check_event_count(count)?;
    Ok((0..count).map(move |lap| start + (first + lap as f64 * duration).max(0.0) / pace))
}
