//! From `[[spring]]`, and the springs that models and characters bring, to what each crowd swings.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use jointwise::NodeId;
use jointwise::crowd::{Amount, CurveId, ParameterId};
use jointwise::physics::Shape;
use jointwise::spring::{Collider, Spring};

use crate::file::spring::{SpringTable, TimedWeight, colliders};
use crate::file::{At, Name, SceneFile};
use crate::files::Files;
use crate::graph::{Crowd, Node, Nodes, SceneGraph, Shapes};
use crate::limits;
use crate::problem::{Result, Span};

/// The springs of all copies of a crowd, or of one that has tables of its own.
#[derive(Clone, Default)]
pub struct Plan {
    pub crowd: usize,
    pub only: Option<usize>,
    pub springs: Vec<Spring>,
    /// By spring.
    pub weights: Vec<Weight>,
    pub colliders: Vec<Collider>,
    /// What carries each of those that has no node.
    pub obstacles: Vec<Nodes>,
    /// What to blame.
    pub span: Span,
    /// The colliders that each node of `obstacles` has given.
    known: HashMap<Nodes, Range<usize>>,
    pairs: usize,
}

#[derive(Clone)]
pub enum Weight {
    Fixed(f32),
    Timed(TimedWeight),
    Parameter(ParameterId),
    Curve(CurveId),
}

/// Those that hang from others come after them.
pub fn plans(file: &SceneFile, scene: &mut SceneGraph, files: &mut Files) -> Result<Vec<Plan>> {
    let mut tables = Vec::new();
    for table in &file.spring {
        let roots = scene.resolve(&table.root)?;
        if scene.crowds()[roots.crowd].poses().rig().children(roots.id)?.next().is_none()
            && file.event.is_empty()
        {
            scene.warn(table.has_no_bone());
        }
        tables.push((roots, table));
    }
    let (mut depths, mut bodies) = (vec![0; scene.node_count()], Bodies::default());
    if !tables.is_empty() {
        bodies = Bodies::new(file, scene, files)?;
    }
    let has_springs = |crowd: &Crowd| !Plan::built_in(0, crowd).springs.is_empty();
    if !tables.is_empty() || scene.crowds().iter().any(has_springs) {
        scene.tree().into_iter().for_each(|(node, depth)| depths[scene.index(node)] = depth);
    }
    let is_own = |roots: &Nodes| roots.copies.len() < scene.crowds()[roots.crowd].poses().len();
    // The later of two counts: a copy's own table, and else the inner one.
    tables.sort_by_key(|(roots, _)| (is_own(roots), depths[scene.index(roots.first())]));

    let mut shared = Vec::from_iter(scene.crowds().iter().enumerate().map(|(index, crowd)| {
        let span = file.model.get(index).map_or_else(Span::default, |table| table.span);
        Plan { span, ..Plan::built_in(index, crowd) }
    }));
    let mut own = BTreeMap::new();
    for (roots, table) in tables {
        let (only, all) = (roots.copies.start, &mut shared[roots.crowd]);
        let plan = match is_own(&roots) {
            true => {
                limits::check_copies(
                    "copies with springs of their own",
                    own.len(),
                    all.bytes(scene),
                )?;
                let of_copy = || Plan { only: Some(only), ..all.clone() };
                own.entry((roots.crowd, only)).or_insert_with(of_copy)
            }
            false => all,
        };
        plan.add(table, &roots, scene, &bodies)?;
    }
    let plans = shared.into_iter().chain(own.into_values());
    let mut plans = Vec::from_iter(plans.filter(|plan| !plan.springs.is_empty()));
    plans.sort_by_cached_key(|plan| {
        let node = |id| Node { crowd: plan.crowd, copy: plan.only.unwrap_or(0), id };
        plan.springs.iter().map(|spring| depths[scene.index(node(spring.root))]).min()
    });
    Ok(plans)
}

/// The shapes that `[[body]]` tables have of their own, by crowd and node.
#[derive(Default)]
struct Bodies(HashMap<(usize, NodeId), Shape>);

impl Bodies {
    fn new(file: &SceneFile, scene: &SceneGraph, files: &mut Files) -> Result<Self> {
        let (mut shapes, mut bodies) = (Shapes::default(), Self::default());
        for table in &file.body {
            let nodes = scene.resolve(&table.node)?;
            let shaped = shapes.of_table(table.shape.as_ref(), table.shapes.as_ref(), files)?;
            bodies.0.extend(shaped.map(|shaped| ((nodes.crowd, nodes.id), shaped.shape)));
        }
        Ok(bodies)
    }
}

impl Plan {
    /// Those of a character, or else of a model.
    fn built_in(index: usize, crowd: &Crowd) -> Self {
        let mut plan = Self { crowd: index, ..Self::default() };
        if let Some(loaded) = &crowd.character {
            let (description, character) = (&loaded.description, &loaded.character);
            let find = |name: &String| character.node(name).ok_or(());
            for it in &description.springs {
                plan.springs.push(it.spring.resolved(find).expect(BUILT));
                plan.weights.push(match &it.weight {
                    Amount::Fixed(weight) => Weight::Fixed(*weight),
                    Amount::Named(name) => (character.curve(name).map(Weight::Curve))
                        .or_else(|| character.parameter(name).map(Weight::Parameter))
                        .expect(BUILT),
                    _ => Weight::Fixed(1.0),
                });
            }
            plan.colliders
                .extend(description.colliders.iter().map(|it| it.resolved(find).expect(BUILT)));
        } else if let Some(model) = &crowd.model {
            plan.springs.clone_from(&model.springs().springs);
            plan.colliders.clone_from(&model.springs().colliders);
            plan.weights.resize(plan.springs.len(), Weight::Fixed(1.0));
        }
        plan
    }

    fn add(
        &mut self,
        table: &At<SpringTable>,
        roots: &Nodes,
        scene: &SceneGraph,
        bodies: &Bodies,
    ) -> Result<()> {
        let mut spring = table.describe(|name| scene.resolve_within(name, roots))?;
        for name in &table.colliders {
            let own = self.colliders_of(name, roots, scene, bodies)?;
            self.pairs += own.len();
            limits::check_spring_pairs(self.pairs, name.span)?;
            spring.colliders.extend(own);
        }
        let weight = table.weight.as_ref().map(At::<TimedWeight>::checked).transpose()?;
        self.weights.push(weight.map_or(Weight::Fixed(1.0), Weight::Timed));
        self.springs.push(spring);
        self.span = table.span;
        Ok(())
    }

    fn colliders_of(
        &mut self,
        name: &Name,
        roots: &Nodes,
        scene: &SceneGraph,
        bodies: &Bodies,
    ) -> Result<Range<usize>> {
        let carriers = scene.resolve_for(name, roots).or_else(|problem| {
            let own = scene.resolve_within(name, roots).map_err(|_| problem);
            own.map(|id| Nodes { id, ..roots.clone() })
        })?;
        if let Some(known) = self.known.get(&carriers) {
            return Ok(known.clone());
        }
        let shape = bodies.0.get(&(carriers.crowd, carriers.id)).or(scene.shape(carriers.first()));
        let first = self.colliders.len();
        for mut collider in colliders(name, shape)? {
            match (carriers.crowd, &carriers.copies) == (roots.crowd, &roots.copies) {
                true => collider.node = Some(carriers.id),
                false => self.obstacles.push(carriers.clone()),
            }
            self.colliders.push(collider);
        }
        self.known.insert(carriers, first..self.colliders.len());
        Ok(first..self.colliders.len())
    }

    /// About what it takes to swing one copy on its own.
    fn bytes(&self, scene: &SceneGraph) -> u64 {
        let pairs: usize = self.springs.iter().map(|spring| spring.colliders.len()).sum();
        (2000 * scene.crowds()[self.crowd].poses().rig().len() + 16 * pairs) as u64
    }
}

const BUILT: &str = "the character was built from this description";
