//! Plays a scene, and keeps what every node did.

use std::collections::BTreeMap;

use jointwise::glam::Affine3A;

use super::series::{Motion, Series};
use crate::limits;
use crate::player::events::{Action, Move};
use crate::player::{Moment, Player};
use crate::problem::Result;
use crate::scene::{Node, Scene};

/// One node over the whole bake: its matrix under `parent` is `frame` times `basis`.
pub struct Trace {
    pub node: Node,
    pub parent: Option<Node>,
    pub frame: Series<Affine3A>,
    pub basis: Motion,
}

/// A node that an event may give another parent. If one does, no node of a glTF can be its parent
/// throughout, so it is baked in the world's frame.
struct Wanderer {
    frame_in_world: Series<Affine3A>,
    has_left: bool,
}

#[derive(Default)]
pub struct Recording {
    /// Of the keys in the file, strictly rising.
    pub times: Vec<f32>,
    /// The scene's time at each key.
    pub scene_times: Vec<f64>,
    /// By scene index.
    pub traces: Vec<Trace>,
    wanderers: BTreeMap<usize, Wanderer>,
    /// At most how many samples there will be.
    total: usize,
    bytes: usize,
    /// [`Scene::hold_edits`] at the last sample.
    hold_edits: u64,
}

impl Recording {
    pub fn of(player: &mut Player, mut on_frame: impl FnMut(usize)) -> Result<Self> {
        let frames = player.frames()?;
        let within = |time: f64| time > 0.0 && time <= (frames - 1) as f64 / player.fps();
        let moments = player.events().chunk_by(|a, b| a.time == b.time);
        let total = frames + 2 * moments.filter(|events| within(events[0].time)).count();
        limits::check_frames(total as f64, player.scene.node_count())?;
        let mut recording = Self { total, ..Self::default() };
        player.play(|player, moment| {
            if let Moment::Frame(frame) = moment {
                on_frame(frame);
            }
            recording.visit(player, moment)
        })?;
        for (index, wanderer) in std::mem::take(&mut recording.wanderers) {
            if wanderer.has_left {
                let trace = &mut recording.traces[index];
                (trace.parent, trace.frame) = (None, wanderer.frame_in_world);
            }
        }
        Ok(recording)
    }

    /// Events get a key on each side, one 32-bit step apart, so that a jump stays a jump. The later
    /// key is not after the event, so a reader who asks for its exact time sees it done.
    fn visit(&mut self, player: &mut Player, moment: Moment) -> Result<()> {
        let (time, nearest) = (player.time(), player.time() as f32);
        let not_after = if f64::from(nearest) > time { nearest.next_down() } else { nearest };
        let key = match moment {
            Moment::Frame(0) => return self.start(player),
            _ if time == 0.0 => return Ok(()),
            Moment::BeforeEvents => not_after.next_down(),
            Moment::AfterEvents => not_after,
            Moment::Frame(_) => nearest,
        };
        let last = self.times.len() - 1;
        if matches!(moment, Moment::Frame(_))
            && self.scene_times[last] == time
            && self.times[last] >= key
        {
            return Ok(());
        }
        self.sample(&mut player.scene)?;
        self.times.push(key.max(self.times[last].next_up()));
        self.scene_times.push(time);
        Ok(())
    }

    fn start(&mut self, player: &mut Player) -> Result<()> {
        let moves = player.events().iter().filter(|event| {
            event.time > 0.0
                && matches!(event.action, Action::Move(Move::Parent(..) | Move::Unparent(_)))
        });
        let moving: Vec<_> = moves.map(|event| event.nodes.clone()).collect();
        let scene = &mut player.scene;
        for node in moving.iter().flat_map(|nodes| nodes.iter()) {
            let frame_in_world = Series::new(scene.frame(node)?);
            self.wanderers.insert(scene.index(node), Wanderer { frame_in_world, has_left: false });
        }
        let traces = scene.nodes().map(|node| Trace {
            node,
            parent: scene.parent(node),
            frame: Series::new(scene.parent_inverse(node)),
            basis: Motion::new(scene.basis(node)),
        });
        (self.traces, self.times, self.scene_times) = (traces.collect(), vec![0.0], vec![0.0]);
        self.traces.iter().try_for_each(|trace| scene.world(trace.node).map(drop))
    }

    fn sample(&mut self, scene: &mut Scene) -> Result<()> {
        let (index, total) = (self.times.len(), self.total);
        let holds_changed =
            std::mem::replace(&mut self.hold_edits, scene.hold_edits()) != self.hold_edits;
        for Trace { node, frame, basis, .. } in &mut self.traces {
            self.bytes += basis.push(scene.basis(*node), index, total);
            if holds_changed || !frame.is_constant() {
                self.bytes += frame.push(scene.parent_inverse(*node), index, total);
            }
            limits::check_baked_bytes(self.bytes as u64)?;
        }
        for (&place, wanderer) in &mut self.wanderers {
            let Trace { node, parent, .. } = self.traces[place];
            wanderer.has_left |= scene.parent(node) != parent;
            self.bytes += wanderer.frame_in_world.push(scene.frame(node)?, index, total);
            limits::check_baked_bytes(self.bytes as u64)?;
        }
        Ok(())
    }
}
