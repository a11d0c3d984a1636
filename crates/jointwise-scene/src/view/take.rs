//! One recorded run: a scene, or a clip of a model.

use std::collections::HashMap;

use jointwise_assets::plumbing::check_room;
use serde::Serialize;

use super::bodies::{Bodies, BodiesData};
use super::characters::{Characters, CharactersData};
use super::goals::{Goals, GoalsData};
use super::joints::{Joints, JointsData};
use super::marks::{Mark, marks};
use super::motion::{Motion, MotionData};
use super::render_data::RenderData;
use super::series::{Series, SeriesData};
use super::store::Store;
use crate::limits;
use crate::player::{Moment, Player};
use crate::problem::Result;
use crate::progress::Meter;

#[derive(Serialize)]
pub struct Take {
    name: String,
    fps: f64,
    frames: usize,
    #[serde(flatten)]
    motion: MotionData,
    weights: SeriesData,
    hidden: SeriesData,
    marks: Vec<Mark>,
    goals: GoalsData,
    bodies: BodiesData,
    joints: JointsData,
    characters: CharactersData,
}

struct Recorder {
    motion: Motion,
    weights: Series,
    /// A row for each node, or none if nothing ever hides.
    hidden: Series,
    goals: Goals,
    bodies: Bodies,
    joints: Joints,
    characters: Characters,
}

impl Take {
    /// Plays `player` from its start.
    pub fn record(
        name: &str,
        player: &mut Player,
        render_data: &RenderData,
        store: &mut Store,
        progress: &mut Meter<'_>,
    ) -> Result<Self> {
        let frames = player.frames()?;
        limits::check_page_numbers(player.carried_numbers(frames) as usize)?;
        let mut recorder = None;
        player.characters.log_states();
        player.play(|player, moment| {
            let Moment::Frame(frame) = moment else { return Ok(()) };
            progress.count_frame()?;
            player.scene.update()?;
            let recorder = match &mut recorder {
                Some(recorder) => recorder,
                None => recorder.insert(Recorder::new(player, render_data, frames)?),
            };
            recorder.record(player, render_data, frame)?;
            let numbers = recorder.numbers(frames);
            limits::check_page_numbers(numbers)?;
            if frame.is_power_of_two() {
                // Most take a byte or two, in lists that double, and in two copies when they are packed.
                check_room("the page", 7 * numbers as u64 + 150 * (numbers / frames) as u64)?;
            }
            Ok(())
        })?;
        let Recorder { motion, weights, hidden, goals, bodies, joints, characters } =
            recorder.expect("there is a frame 0");
        Ok(Self {
            name: name.into(),
            fps: player.fps(),
            frames,
            motion: motion.finish(&player.scene, frames, store),
            weights: weights.finish(frames, store, |_| 0),
            hidden: hidden.finish(frames, store, |_| 0),
            marks: marks(player),
            goals: goals.finish(frames, store),
            bodies: bodies.finish(frames, store),
            joints: joints.finish(frames, store),
            characters: characters.finish(player, frames, store)?,
        })
    }
}

impl Recorder {
    fn new(player: &mut Player, render_data: &RenderData, frames: usize) -> Result<Self> {
        let unit = render_data.unit(&mut player.scene)?;
        Ok(Self {
            motion: Motion::new(&player.scene, unit),
            weights: Series::new(&[("weight", 1)]),
            hidden: Series::new(&[("hidden", 1)]),
            goals: Goals::new(player, unit)?,
            bodies: Bodies::new(unit, frames),
            joints: Joints::new(unit),
            characters: Characters::new(player)?,
        })
    }

    fn record(
        &mut self,
        player: &mut Player,
        render_data: &RenderData,
        frame: usize,
    ) -> Result<()> {
        self.motion.record(&mut player.scene, frame)?;
        self.record_weights(player, render_data, frame);
        if player.scene.crowds().iter().any(|crowd| !crowd.hiding.is_empty()) {
            let mut hidden = vec![false; player.scene.node_count()];
            for (node, _) in player.scene.tree() {
                let above = player
                    .scene
                    .parent(node)
                    .is_some_and(|parent| hidden[player.scene.index(parent)]);
                let index = player.scene.index(node);
                hidden[index] = above || !player.is_visible(node);
                self.hidden.row(index, frame).flag(hidden[index]);
            }
        }
        self.characters.record(player, frame);
        self.goals.record(player, frame);
        self.joints.record(player, frame)?;
        self.bodies.record(player, frame)
    }

    fn record_weights(&mut self, player: &Player, render_data: &RenderData, frame: usize) {
        const STEP: f32 = 1.0 / 1024.0;
        let mut copies = HashMap::new();
        let weights = render_data.morphing.iter().flat_map(|&(node, count)| {
            let of_copy = copies.entry((node.crowd, node.copy));
            let of_copy = of_copy.or_insert_with(|| player.morph_weights(node.crowd, node.copy));
            of_copy.of(node.id).into_iter().chain(std::iter::repeat(0.0)).take(count)
        });
        for (row, weight) in weights.enumerate() {
            self.weights.row(row, frame).number(weight, STEP);
        }
    }

    /// How many numbers the page will hold for what has moved so far.
    fn numbers(&self, frames: usize) -> usize {
        let moving = self.weights.moving()
            + self.hidden.moving()
            + self.characters.moving()
            + self.goals.moving()
            + self.bodies.moving();
        self.motion.numbers(frames) + (moving + self.joints.moving()) * frames
    }
}
