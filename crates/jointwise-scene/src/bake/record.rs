//! Plays a scene, and keeps what every node did.

use std::collections::{BTreeMap, HashMap};

use jointwise::Transform;
use jointwise::glam::Affine3A;
use rayon::prelude::*;

use super::budget::Budget;
use super::carried::CarriedTrace;
use super::series::{Motion, Series};
use super::trace::{JumpSample, Trace};
use crate::graph::{Node, Nodes, SceneGraph};
use crate::player::{Moment, Player};
use crate::problem::Result;
use crate::progress::Meter;

/// Bases are gathered for several frames before they go to their nodes' series, since visiting
/// thousands of series in every frame spends most of its time on cache misses.
const GATHERED_FRAMES: usize = 16;
const GATHERED_BASES: usize = 1 << 17;
/// Fewer nodes than this are not worth a thread.
const NODES_PER_TASK: usize = 1024;

/// A node that an event may give another parent. If one does, no node of a glTF can be its parent
/// throughout, so it is baked in the world's frame.
struct Reparented {
    frame_in_world: Series<Affine3A>,
    /// The same at each of its trace's jumps.
    at_jumps: Vec<Affine3A>,
    /// With that of the nodes above it.
    visibility: Vec<(f32, bool)>,
    has_left: bool,
}

#[derive(Default)]
pub struct Recording {
    /// Of the frames.
    pub times: Vec<f32>,
    /// By scene index.
    pub traces: Vec<Trace>,
    pub carried: Vec<CarriedTrace>,
    /// The world matrix of each model's top in the first frame.
    pub tops: HashMap<Node, Affine3A>,
    /// Whether some node has samples between frames.
    pub has_jumps: bool,
    /// The nodes whose bases are sampled. The others cannot have moved so far.
    watched: Vec<Node>,
    /// By scene index: a node's place in `watched`.
    columns: Vec<Option<usize>>,
    /// By crowd: whether a solver has had it, so that all its nodes are watched.
    solved: Vec<bool>,
    /// The bases of the latest frames: a row for each, with a column for each watched node.
    gathered: Vec<Vec<Transform>>,
    /// How many of those rows are filled.
    rows: usize,
    /// The traces whose parent inverse has changed.
    shifting: Vec<usize>,
    reparented_nodes: BTreeMap<usize, Reparented>,
    /// How many frames there will be.
    total: usize,
    fps: f64,
    /// Whether some node of the scene is ever hidden.
    hides: bool,
    budget: Budget,
    /// [`SceneGraph::parentage_edits`] at the last frame.
    parentage_edits: u64,
}

impl Recording {
    pub fn of(player: &mut Player, progress: &mut Meter<'_>) -> Result<Self> {
        let (total, fps) = (player.frames()?, player.fps());
        let hides = player.scene.crowds().iter().any(|crowd| !crowd.hiding.is_empty());
        let mut recording = Self { total, fps, hides, ..Self::default() };
        recording.carried = CarriedTrace::all(player, total, &mut recording.budget)?;
        player.play(|player, moment| {
            if let Moment::Frame(_) = moment {
                progress.count_frame()?;
                let Self { carried, budget, .. } = &mut recording;
                carried.iter_mut().try_for_each(|trace| trace.sample(player, budget))?;
            }
            recording.visit(player, moment)
        })?;
        recording.distribute()?;
        for (index, reparented) in std::mem::take(&mut recording.reparented_nodes) {
            if reparented.has_left {
                let trace = &mut recording.traces[index];
                (trace.parent, trace.frame) = (None, reparented.frame_in_world);
                trace
                    .jumps
                    .iter_mut()
                    .zip(reparented.at_jumps)
                    .for_each(|(jump, frame)| jump.frame = frame);
                if reparented.visibility.iter().any(|&(_, shows)| !shows) {
                    trace.visibility = reparented.visibility;
                }
            }
        }
        Ok(recording)
    }

    /// A jump gets a key on each side, one 32-bit step apart, so that it stays a jump. The later
    /// key is not after it, so a reader who asks for its exact time sees it done.
    fn visit(&mut self, player: &mut Player, moment: Moment<'_>) -> Result<()> {
        // A stepped key is solved an f64's step before its time.
        let time = player.time().next_up();
        let not_after =
            if f64::from(time as f32) > time { (time as f32).next_down() } else { time as f32 };
        match moment {
            Moment::Frame(0) => self.start(player),
            _ if self.times.is_empty() => Ok(()),
            Moment::BeforeJump(nodes) => {
                self.sample_jump(player, nodes, not_after.next_down(), false)
            }
            Moment::AfterJump(nodes) => {
                let is_at_frame = player.time() == self.times.len() as f64 / self.fps;
                self.sample_jump(player, nodes, not_after, is_at_frame)
            }
            Moment::Frame(_) => {
                self.sample_frame(player)?;
                self.times
                    .push((player.time() as f32).max(self.times[self.times.len() - 1].next_up()));
                if self.rows == self.gathered.len() { self.distribute() } else { Ok(()) }
            }
        }
    }

    fn start(&mut self, player: &mut Player) -> Result<()> {
        for node in Vec::from_iter(player.movable_nodes()) {
            let frame_in_world = Series::new(player.scene.frame(node)?);
            let mut reparented = Reparented {
                frame_in_world,
                at_jumps: Vec::new(),
                visibility: Vec::new(),
                has_left: false,
            };
            reparented.note(player, node, player.scene.parent(node), self.hides.then_some(0.0));
            self.reparented_nodes.insert(player.scene.index(node), reparented);
        }
        let animated = player.animated_nodes();
        let scene = &mut player.scene;
        let traces = scene.nodes().map(|node| Trace {
            node,
            parent: scene.parent(node),
            frame: Series::new(scene.parent_inverse(node)),
            basis: Motion::new(scene.basis(node)),
            jumps: Vec::new(),
            visibility: Vec::new(),
        });
        (self.traces, self.times) = (traces.collect(), vec![0.0]);
        self.columns.resize(scene.node_count(), None);
        self.solved.resize(scene.crowds().len(), false);
        self.parentage_edits = scene.parentage_edits();
        self.watch(scene, animated.iter().flat_map(Nodes::iter));
        scene.update()?;
        for &Trace { node, .. } in &self.traces {
            let world = scene.world(node)?;
            if scene.crowds()[node.crowd].top == Some(node.id) {
                self.tops.insert(node, world);
            }
        }
        self.watch_solved(scene)
    }

    /// Nothing may be gathered at this time.
    fn watch(&mut self, scene: &SceneGraph, nodes: impl Iterator<Item = Node>) {
        for node in nodes {
            self.columns[scene.index(node)].get_or_insert_with(|| {
                self.watched.push(node);
                self.watched.len() - 1
            });
        }
        let rows = (GATHERED_BASES / self.watched.len().max(1)).clamp(1, GATHERED_FRAMES);
        self.gathered.resize(rows, Vec::new());
    }

    fn watch_solved(&mut self, scene: &SceneGraph) -> Result<()> {
        let mut crowds = scene.crowds().iter().zip(&self.solved);
        if crowds.any(|(crowd, solved)| crowd.is_disturbed() && !solved) {
            self.distribute()?;
            scene
                .crowds()
                .iter()
                .zip(&mut self.solved)
                .for_each(|(crowd, solved)| *solved |= crowd.is_disturbed());
            let nodes: Vec<_> = scene.nodes().filter(|node| self.solved[node.crowd]).collect();
            self.watch(scene, nodes.into_iter());
        }
        Ok(())
    }

    fn sample_jump(
        &mut self,
        player: &mut Player,
        nodes: &[Node],
        time: f32,
        is_at_frame: bool,
    ) -> Result<()> {
        self.has_jumps |= !nodes.is_empty();
        self.budget.spend(nodes.len() * size_of::<JumpSample>())?;
        for &node in nodes {
            let (index, scene) = (player.scene.index(node), &mut player.scene);
            let (frame, basis) = (scene.parent_inverse(node), scene.basis(node));
            self.traces[index].jumps.push(JumpSample {
                frames: self.times.len(),
                time,
                is_at_frame,
                frame,
                basis,
            });
            if let Some(reparented) = self.reparented_nodes.get_mut(&index) {
                reparented.at_jumps.push(scene.frame(node)?);
                reparented.note(
                    player,
                    node,
                    self.traces[index].parent,
                    self.hides.then_some(time),
                );
            }
        }
        Ok(())
    }

    fn sample_frame(&mut self, player: &mut Player) -> Result<()> {
        let scene = &mut player.scene;
        self.watch_solved(scene)?;
        let bases =
            self.watched.par_iter().with_min_len(NODES_PER_TASK).map(|&node| scene.basis(node));
        bases.collect_into_vec(&mut self.gathered[self.rows]);
        self.rows += 1;
        self.sample_parentages(player)
    }

    fn distribute(&mut self) -> Result<()> {
        let rows = &self.gathered[..std::mem::take(&mut self.rows)];
        let (index, total) = (self.times.len() - rows.len(), self.total);
        let samples = |column: usize| rows.iter().map(move |row| &row[column]);
        // A series takes room for all its frames when it first changes. Looking ahead for that is a
        // second pass, and is worth it only where they could take much.
        let is_large = self.watched.len() * total > 1 << 21;
        if is_large {
            let traces = self.traces.par_iter().zip(&self.columns).with_min_len(NODES_PER_TASK);
            let growth =
                traces.filter_map(|(trace, &column)| Some(trace.basis.growth(samples(column?))));
            self.budget.spend(growth.sum::<usize>() * total)?;
        }
        let traces = self.traces.par_iter_mut().zip(&self.columns).with_min_len(NODES_PER_TASK);
        traces.for_each(|(trace, &column)| {
            if let Some(column) = column {
                trace.basis.extend(samples(column), index, total);
            }
        });
        Ok(())
    }

    fn sample_parentages(&mut self, player: &mut Player) -> Result<()> {
        let (index, total, scene) = (self.times.len(), self.total, &player.scene);
        let were_edited = std::mem::replace(&mut self.parentage_edits, scene.parentage_edits())
            != self.parentage_edits;
        for (crowd, &solved) in scene.crowds().iter().zip(&self.solved) {
            // A ragdoll keeps its shear in parent inverses, which it writes straight into the poses.
            let places = if were_edited || solved { crowd.indices() } else { 0..0 };
            self.shifting.extend(places.filter(|&place| {
                let Trace { node, frame, .. } = &self.traces[place];
                frame.is_constant() && frame.at(0) != scene.parent_inverse(*node)
            }));
        }
        let mut push = |series: &mut Series<Affine3A>, sample: Affine3A| -> Result<()> {
            self.budget.spend(series.growth([sample].into_iter()) * total)?;
            series.push(sample, index, total);
            Ok(())
        };
        for &place in &self.shifting {
            let Trace { node, frame, .. } = &mut self.traces[place];
            push(frame, scene.parent_inverse(*node))?;
        }
        for (&place, reparented) in &mut self.reparented_nodes {
            let Trace { node, parent, .. } = self.traces[place];
            push(&mut reparented.frame_in_world, player.scene.frame(node)?)?;
            reparented.note(player, node, parent, self.hides.then_some(player.time() as f32));
        }
        Ok(())
    }
}

impl Reparented {
    /// Notes whether `node` has left its `first_parent`, and its visibility if there is a `time`.
    fn note(&mut self, player: &Player, node: Node, first_parent: Option<Node>, time: Option<f32>) {
        self.has_left |= player.scene.parent(node) != first_parent;
        let Some(time) = time else { return };
        let shows = player.scene.lineage(node).all(|node| player.is_visible(node));
        match self.visibility.last() {
            Some(&(_, showed)) if showed == shows => {}
            last => {
                self.visibility.push((last.map_or(time, |last| time.max(last.0.next_up())), shows))
            }
        }
    }
}
