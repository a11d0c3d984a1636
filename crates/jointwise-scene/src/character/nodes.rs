//! `[[node]]` as sockets, and what names nodes: masks.

use jointwise::crowd::{CharacterDescription, SocketDescription};
use jointwise::{NodeId, Rig, Transform};

use super::names::Names;
use super::values::Mask;
use crate::file::node::NodeTable;
use crate::file::transform::Parts;
use crate::file::{At, Name};
use crate::graph::links::cycle;
use crate::problem::{Locate, Result};

/// The model's nodes, and then the file's.
pub struct Nodes {
    /// As the character will have it.
    pub rig: Rig,
    pub names: Names,
    /// By the number of the name.
    ids: Vec<Option<NodeId>>,
    /// By node index.
    depths: Vec<usize>,
}

impl Nodes {
    /// Adds `tables` to `description`: as a socket under its parent, or else as a root of the rig.
    pub fn new(tables: &[At<NodeTable>], description: &mut CharacterDescription) -> Result<Self> {
        let mut names = Names::new("node", "the model has no nodes at all");
        let mut ids = Vec::new();
        for id in description.rig.nodes() {
            names.add(description.rig.name(id)?);
            ids.push(Some(id));
        }
        let first = ids.len();
        for table in tables {
            names.declare(&table.name)?;
            let root = || description.rig.add(&table.name, None, rest(table)).at(table.span);
            ids.push(table.parent.is_none().then(root).transpose()?);
        }
        let mut nodes = Self { rig: description.rig.clone(), names, ids, depths: Vec::new() };
        let (mut is_visited, mut path) = (vec![false; tables.len()], Vec::new());
        for start in first..nodes.ids.len() {
            // Up to a node that has its place, and then down again: parents come first.
            let mut next = start;
            while nodes.ids[next].is_none() {
                let table = &tables[next - first];
                let Some(parent) = &table.parent else { break };
                if std::mem::replace(&mut is_visited[next - first], true) {
                    return Err(cycle(&table.name, parent)).at(parent.span);
                }
                let child = std::mem::replace(&mut next, nodes.names.find(parent)?);
                path.push((child, next));
            }
            while let Some((child, parent)) = path.pop() {
                let table = &tables[child - first];
                let id = nodes.rig.add(&table.name, nodes.ids[parent], rest(table));
                nodes.ids[child] = Some(id.at(table.span)?);
                let parent = &nodes.names.all()[parent];
                description.sockets.push(SocketDescription::new(&table.name, parent, rest(table)));
            }
        }
        nodes.depths = depths(&nodes.rig)?;
        Ok(nodes)
    }

    pub fn id(&self, name: &Name) -> Result<NodeId> {
        Ok(self.ids[self.names.find(name)?].expect("every node has its place after `new`"))
    }

    /// How many nodes lie above `id`.
    pub fn depth(&self, id: NodeId) -> usize {
        self.depths[id.index()]
    }

    /// The name of the parent of the node called `name`.
    pub fn parent(&self, name: &str) -> Option<String> {
        let parent = self.rig.parent(self.ids[self.names.get(name)?]?).ok()??;
        self.rig.name(parent).ok().map(str::to_owned)
    }

    /// Outer subtrees first, so that the weight of one within another counts.
    pub fn mask(&self, mask: Option<&At<Mask>>) -> Result<Vec<(String, f32)>> {
        let Some(mask) = mask else { return Ok(Vec::new()) };
        let subtree = |name: &Name, weight| {
            Ok((self.depths[self.id(name)?.index()], self.names.spelled(name)?, weight))
        };
        let subtrees: Result<Vec<_>> = match &mask.value {
            Mask::One(name) => {
                subtree(&At { value: name.clone(), span: mask.span }, 1.0).map(|only| vec![only])
            }
            Mask::List(names) => names.iter().map(|name| subtree(name, 1.0)).collect(),
            Mask::Weights(weights) => {
                weights.0.iter().map(|(name, weight)| subtree(name, weight.share(name)?)).collect()
            }
        };
        let mut subtrees = subtrees?;
        if subtrees.iter().all(|&(.., weight)| weight == 0.0) {
            let help = "name a subtree with a weight above 0, or leave `mask` out to move all";
            return Err(mask.problem("the mask lets nothing move").help(help));
        }
        subtrees.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        subtrees.dedup();
        Ok(subtrees.into_iter().map(|(_, name, weight)| (name, weight)).collect())
    }
}

fn rest(table: &NodeTable) -> Transform {
    Parts::new(table.location, table.rotation, table.scale).over(Transform::IDENTITY)
}

/// How many nodes lie above each, by index.
fn depths(rig: &Rig) -> Result<Vec<usize>> {
    let mut depths = vec![0; rig.len()];
    for node in rig.nodes() {
        depths[node.index()] = rig.parent(node)?.map_or(0, |above| depths[above.index()] + 1);
    }
    Ok(depths)
}
