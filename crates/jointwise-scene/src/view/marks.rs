//! The marks on the timeline.

use jointwise_assets::plumbing::printable;
use serde::Serialize;

use crate::graph::{Nodes, SceneGraph};
use crate::player::Player;
use crate::player::events::{Action, Move};
use crate::player::physics::EventKind;

/// Sensors and breaks can be countless, and more marks than this would only hide each other.
const MOST_PHYSICS_MARKS: usize = 200;

#[derive(Serialize)]
pub struct Mark {
    time: f64,
    text: String,
}

/// Events, what physics reported, and the starts of clips and bodies that do not start with the scene, by time.
pub fn marks(player: &Player) -> Vec<Mark> {
    let scene = &player.scene;
    let events = player.events().iter().map(|event| {
        let text = format!("{} {}", event.op, called(scene, &event.nodes));
        let text = match &event.action {
            Action::Move(Move::Parent(parents, _)) => {
                format!("{text} to {}", called(scene, parents))
            }
            _ => text,
        };
        Mark { time: event.time, text }
    });
    let clips = player.clips.starts().map(|(time, crowd, clip)| {
        let crowd = &scene.crowds()[crowd];
        let clip = clip.map(|clip| crowd.clips()[clip].name());
        Mark {
            time,
            text: format!("{} plays {}", crowd.name, clip.unwrap_or("another file's clip")),
        }
    });
    let bodies = player.physics.starts().into_iter();
    let bodies = bodies
        .map(|(time, node)| Mark { time, text: format!("physics takes {}", scene.label(node)) });
    let reported = player.physics.events().iter().take(MOST_PHYSICS_MARKS).map(|event| {
        let node = scene.label(event.node);
        let other = event.other.map_or("the world", |other| scene.label(other));
        let text = match event.kind {
            EventKind::Enter => format!("{other} enters {node}"),
            EventKind::Leave => format!("{other} leaves {node}"),
            EventKind::Break => format!("{node} breaks from {other}"),
        };
        Mark { time: event.time, text }
    });
    let triggers = player.characters.triggers().iter().map(|(time, nodes, name)| Mark {
        time: *time,
        text: format!("trigger {name} of {}", called(scene, nodes)),
    });
    let events = events.chain(triggers).chain(reported);
    let mut marks: Vec<_> =
        clips.chain(bodies).filter(|mark| mark.time > 0.0).chain(events).collect();
    for mark in &mut marks {
        mark.text = printable(&mark.text);
    }
    marks.sort_by(|a, b| a.time.total_cmp(&b.time));
    marks
}

fn called(scene: &SceneGraph, nodes: &Nodes) -> String {
    let first = scene.label(nodes.first());
    match nodes.copies.len() {
        1 => first.into(),
        count => format!("{first} and {} more", count - 1),
    }
}
