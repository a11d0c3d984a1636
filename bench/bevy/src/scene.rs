//! One scene of 100,000 nodes: edit it, and bring every world matrix up to date. Times are
//! nanoseconds a frame. Bevy runs with and without its static optimisations, and keeps the better.

use std::hint::black_box;

use bevy_app::{App, PostUpdate};
use bevy_ecs::prelude::*;
use bevy_jointwise::ToBevy;
use bevy_transform::prelude::*;
use bevy_transform::systems::StaticTransformOptimizations;
use harness::{Row, race};
use jointwise::{NodeId, Parenting, Poses, Rig};
use jointwise_testkit::Random;

use crate::{assert_same, bare_app};

const NODES: usize = 100_000;
/// Children of each inner node, which makes the tree nine levels deep.
const FAN: usize = 4;
/// A node with about a hundred under it, and the two parents that it alternates between.
const MOVER: usize = 500;
const HOMES: [usize; 2] = [(MOVER - 1) / FAN, 200];

pub const ROWS: [SceneRow; 3] = [
    SceneRow { name: "scene-all-moved", edit: Edit::MoveAll },
    SceneRow { name: "scene-some-moved", edit: Edit::MoveSome },
    SceneRow { name: "scene-reparent", edit: Edit::Reparent },
];

pub struct SceneRow {
    pub name: &'static str,
    edit: Edit,
}

#[derive(Clone, Copy)]
enum Edit {
    MoveAll,
    /// One in a hundred, anywhere in the tree.
    MoveSome,
    Reparent,
}

/// Frames alternate between two states, so that every edit is a change.
struct Script {
    edit: Edit,
    bases: [Vec<jointwise::Transform>; 2],
    some: Vec<usize>,
}

impl SceneRow {
    pub fn compare(&self) {
        let script = Script::new(self.edit);
        let mut skipping = BevyScene::new(&script, StaticTransformOptimizations::Enabled);
        let mut sweeping = BevyScene::new(&script, StaticTransformOptimizations::Disabled);
        let mut ours = OurScene::new(&script);
        let [skipping_ns, sweeping_ns, ours_ns] =
            race([&mut || skipping.frame(&script), &mut || sweeping.frame(&script), &mut || {
                ours.frame(&script)
            }]);
        for bevy in [&mut skipping, &mut sweeping] {
            for _ in 0..2 {
                bevy.frame(&script);
                while ours.state != bevy.state {
                    ours.frame(&script);
                }
                for (&entity, &node) in bevy.entities.iter().zip(&ours.nodes) {
                    let theirs = bevy.app.world().get::<GlobalTransform>(entity).unwrap().affine();
                    assert_same(ours.poses.world(0, node).unwrap().to_bevy(), theirs);
                }
            }
        }
        Row::report(self.name, "bevy_transform", skipping_ns.min(sweeping_ns), ours_ns);
    }
}

impl Script {
    fn new(edit: Edit) -> Self {
        let mut random = Random::new(7);
        let mut basis = |_| jointwise::Transform {
            location: random.vector(-1.0, 1.0),
            rotation: random.rotation(),
            scale: random.vector(0.9, 1.1),
        };
        let bases = [(); 2].map(|()| (0..NODES).map(&mut basis).collect());
        Self { edit, bases, some: (0..NODES / 100).map(|_| random.below(NODES)).collect() }
    }
}

fn parent_of(node: usize) -> Option<usize> {
    Some(node.checked_sub(1)? / FAN)
}

struct OurScene {
    poses: Poses,
    nodes: Vec<NodeId>,
    state: usize,
}

impl OurScene {
    fn new(script: &Script) -> Self {
        let (mut rig, mut nodes) = (Rig::new(), Vec::new());
        for (index, &basis) in script.bases[0].iter().enumerate() {
            nodes.push(rig.add("", parent_of(index).map(|it| nodes[it]), basis).unwrap());
        }
        let mut poses = Poses::new(&rig, 1);
        poses.update();
        Self { poses, nodes, state: 0 }
    }

    fn frame(&mut self, script: &Script) {
        self.state ^= 1;
        let (poses, nodes, bases) = (&mut self.poses, &self.nodes, &script.bases[self.state]);
        let mut set = |index: usize| poses.set_basis(0, nodes[index], bases[index]).unwrap();
        match script.edit {
            Edit::MoveAll => (0..NODES).for_each(set),
            Edit::MoveSome => script.some.iter().for_each(|&index| set(index)),
            Edit::Reparent => {
                let home = nodes[HOMES[self.state]];
                poses.set_parent(nodes[MOVER], home, Parenting::NoInverse).unwrap();
                // That mode zeroes the location, which Bevy's `ChildOf` keeps.
                poses.set_basis(0, nodes[MOVER], script.bases[0][MOVER]).unwrap();
            }
        }
        black_box(poses).update();
    }
}

/// Lets a query walk Bevy's tables in their own order.
#[derive(Component)]
struct Index(usize);

struct BevyScene {
    app: App,
    entities: Vec<Entity>,
    all: QueryState<(&'static Index, &'static mut Transform)>,
    state: usize,
}

impl BevyScene {
    fn new(script: &Script, setting: StaticTransformOptimizations) -> Self {
        let (mut app, mut entities) = (bare_app(setting), Vec::new());
        for (index, basis) in script.bases[0].iter().enumerate() {
            let mut entity = app.world_mut().spawn((Index(index), basis.to_bevy()));
            if let Some(parent) = parent_of(index) {
                entity.insert(ChildOf(entities[parent]));
            }
            entities.push(entity.id());
        }
        app.update();
        Self { all: app.world_mut().query(), app, entities, state: 0 }
    }

    fn frame(&mut self, script: &Script) {
        self.state ^= 1;
        let (world, bases) = (self.app.world_mut(), &script.bases[self.state]);
        let set = |(index, mut transform): (&Index, Mut<Transform>)| {
            *transform = bases[index.0].to_bevy()
        };
        match script.edit {
            Edit::MoveAll => self.all.iter_mut(world).for_each(set),
            Edit::MoveSome => {
                let mut all = self.all.query_mut(world);
                script
                    .some
                    .iter()
                    .for_each(|&index| set(all.get_mut(self.entities[index]).unwrap()));
            }
            Edit::Reparent => {
                let home = ChildOf(self.entities[HOMES[self.state]]);
                world.entity_mut(self.entities[MOVER]).insert(home);
            }
        }
        world.run_schedule(PostUpdate);
        world.clear_trackers();
    }
}
