//! Collision filters: named groups, and ignored pairs.

use jointwise::physics::{BodyId, BodyKind};

use super::run::Simulation;
use crate::file::{Name, SceneFile};
use crate::graph::{Node, SceneGraph};
use crate::problem::Result;

/// The group of whatever names none.
const DEFAULT: &str = "default";

/// The names of the groups, in the order of their bits.
pub struct Groups<'a>(Vec<&'a str>);

impl<'a> Groups<'a> {
    pub fn new(file: &'a SceneFile) -> Result<Self> {
        let of_ragdolls = file.ragdoll.iter().map(|table| &table.groups);
        let lists = file.body.iter().map(|table| &table.groups).chain(of_ragdolls);
        let mut names = vec![DEFAULT];
        for name in lists.flatten().flatten() {
            if names.contains(&name.as_str()) {
                continue;
            } else if names.len() == u32::BITS as usize {
                let problem = name.problem("the scene passes the limit of 32 groups");
                return Err(problem.help("`default` counts; `ignore` excepts single bodies"));
            }
            names.push(name);
        }
        Ok(Self(names))
    }

    /// The bits of a table's `groups`, and of its `collides_with`.
    pub fn bits(
        &self,
        groups: &Option<Vec<Name>>,
        collides_with: &Option<Vec<Name>>,
    ) -> Result<(u32, u32)> {
        let bit = |name: &Name| match self.0.iter().position(|known| *known == name.as_str()) {
            Some(place) => Ok(1 << place),
            None => Err(name
                .problem(format!("no body is in a group called `{}`", **name))
                .suggest(name, &self.0)),
        };
        let mask = |names: &Option<Vec<Name>>, otherwise| match names {
            Some(names) => names.iter().try_fold(0, |mask, name| bit(name).map(|bit| mask | bit)),
            None => Ok(otherwise),
        };
        Ok((mask(groups, 1)?, mask(collides_with, u32::MAX)?))
    }
}

impl Simulation {
    /// The pairs of each body and the nodes that its `ignore` names.
    pub(super) fn read_ignored(
        &self,
        file: &SceneFile,
        scene: &SceneGraph,
    ) -> Result<Vec<[Node; 2]>> {
        let mut pairs = Vec::new();
        for table in file.body.iter().filter(|table| !table.ignore.is_empty()) {
            let nodes = scene.resolve(&table.node)?;
            for name in &table.ignore {
                let others = match nodes.copies.len() {
                    1 => scene.resolve(name)?,
                    _ => scene.resolve_for(name, &nodes)?,
                };
                self.check_body(scene, &others, name.span, "`ignore` names")?;
                if others == nodes {
                    let problem = name.problem("a body does not collide with itself anyway");
                    return Err(problem.help("copies pass through each other by their `groups`"));
                } else if nodes.copies.len() == 1 {
                    pairs.extend(others.iter().map(|other| [nodes.first(), other]));
                } else {
                    pairs.extend(nodes.iter().map(|node| [node, others.for_copy(node.copy)]));
                }
            }
        }
        Ok(pairs)
    }

    /// Tells the world of the ignored pairs among the bodies that it has now.
    pub(super) fn ignore_pairs(&mut self, scene: &SceneGraph) -> Result<()> {
        for &[node, other] in &*self.ignored.clone() {
            let Some(id) = self.body_of(node, scene) else { continue };
            let whole = self.ragdolls_of(other).find(|it| it.top == other && it.is_live());
            let others: Vec<BodyId> = match whole {
                Some(ragdoll) => ragdoll.driver.puppet().bodies().to_vec(),
                None => Vec::from_iter(self.body_of(other, scene)),
            };
            others.into_iter().try_for_each(|other| self.world.ignore_contacts(id, other))?;
        }
        self.ignore_carriers(scene)
    }

    /// Keeps a body that follows its node from pushing the body or ragdoll which carries that node.
    fn ignore_carriers(&mut self, scene: &SceneGraph) -> Result<()> {
        for body in self.bodies.iter().filter(|body| body.follows()) {
            let Some(id) = body.id else { continue };
            let mut ancestors = scene.lineage(body.node).skip(1);
            let carriers = ancestors.find_map(|node| match self.body(node) {
                Some(carrier) if carrier.follows() => None,
                Some(carrier) => (carrier.description.kind == BodyKind::Dynamic)
                    .then(|| Vec::from_iter(carrier.id)),
                None => self
                    .ragdolls_of(node)
                    .find(|ragdoll| ragdoll.is_live())
                    .map(|ragdoll| ragdoll.driver.puppet().bodies().to_vec()),
            });
            carriers
                .into_iter()
                .flatten()
                .try_for_each(|other| self.world.ignore_contacts(id, other))?;
        }
        Ok(())
    }
}
