//! From a name in the scene file to nodes.

use std::collections::HashMap;

use jointwise::NodeId;
use jointwise_assets::plumbing::spellings;

use super::{Nodes, SceneGraph};
use crate::file::Name;
use crate::problem::{Problem, Result};

/// A table that declares a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Table {
    Model(usize),
    Node(usize),
}

/// What a name says, before it is known where the nodes live and how many copies there are.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reference {
    pub table: Table,
    /// A node of the table's model file, rather than the table's own.
    inner: Option<NodeId>,
    /// The model before the `/`, if there is one.
    within: Option<usize>,
    copy: Option<usize>,
}

impl Reference {
    fn to(table: Table, copy: Option<usize>) -> Self {
        Self { table, inner: None, within: None, copy }
    }
}

pub(super) struct ModelName {
    pub name: String,
    /// As written, until the model is placed.
    pub count: usize,
    pub top: Option<NodeId>,
}

#[derive(Default)]
pub(super) struct Names {
    /// `None` where two tables have the name.
    pub declared: HashMap<String, Option<Table>>,
    /// The nodes of model files: each model that has the name, in ascending order.
    pub inner: HashMap<String, Vec<(usize, NodeId)>>,
    pub models: Vec<ModelName>,
    /// The crowd and id of each `[[node]]`, once it is placed.
    pub homes: Vec<Option<(usize, NodeId)>>,
}

impl Names {
    /// The scene's own names come first, since they have no other spelling; then a file's node by
    /// its whole name; then `model/node`.
    pub(super) fn look_up(&self, name: &Name) -> Result<Reference> {
        self.look_up_exactly(name).or_else(|problem| {
            let respelled = spellings(name).into_iter().filter(|value| *value != name.value);
            let mut found = respelled
                .filter_map(|value| self.look_up_exactly(&Name { value, span: name.span }).ok());
            found.next().ok_or(problem)
        })
    }

    fn look_up_exactly(&self, name: &Name) -> Result<Reference> {
        if let Some(table) = self.declared.get(name.as_str()) {
            return table
                .map(|table| Reference::to(table, None))
                .ok_or_else(|| declared_twice(name));
        }
        let of_model = |(model, copy)| Reference::to(Table::Model(model), copy);
        match self.inner.get(name.as_str()).filter(|_| !self.is_a_copy(name)).map(Vec::as_slice) {
            Some(&[(model, id)]) => Ok(Reference { inner: Some(id), ..of_model((model, None)) }),
            Some(several) => Err(self.ambiguous(name, several)),
            None => (self.model_or_copy(name).map(of_model))
                .or_else(|| name.match_indices('/').find_map(|(at, _)| self.qualified(name, at)))
                .ok_or_else(|| self.unknown(name)),
        }
    }

    pub(super) fn is_a_copy(&self, name: &str) -> bool {
        self.model_or_copy(name).is_some_and(|(model, copy)| copy < Some(self.models[model].count))
    }

    /// `fox` or `fox.3`.
    fn model_or_copy(&self, name: &str) -> Option<(usize, Option<usize>)> {
        let model = |name| match self.declared.get(name) {
            Some(&Some(Table::Model(model))) => Some(model),
            _ => None,
        };
        model(name).map(|model| (model, None)).or_else(|| {
            let (name, digits) = name.rsplit_once('.')?;
            let copy = digits.parse::<usize>().ok().filter(|copy| copy.to_string() == digits)?;
            Some((model(name)?, Some(copy)))
        })
    }

    fn qualified(&self, name: &str, slash: usize) -> Option<Reference> {
        let (model, copy) = self.model_or_copy(&name[..slash])?;
        let node = &name[slash + 1..];
        let (table, inner) = match (self.inner_of(model, node), self.declared.get(node)) {
            (Some(id), _) => (Table::Model(model), Some(id)),
            (None, Some(&Some(table @ Table::Node(_)))) => (table, None),
            _ => return None,
        };
        Some(Reference { table, inner, within: Some(model), copy })
    }

    fn inner_of(&self, model: usize, name: &str) -> Option<NodeId> {
        let owners = self.inner.get(name)?;
        owners.binary_search_by_key(&model, |&(owner, _)| owner).ok().map(|at| owners[at].1)
    }

    fn ambiguous(&self, name: &Name, owners: &[(usize, NodeId)]) -> Problem {
        let spell = |&(model, _): &(usize, _)| format!("`{}/{}`", self.models[model].name, **name);
        let choices: Vec<_> = owners.iter().take(4).map(spell).collect();
        name.problem(format!("`{}` is ambiguous: {} models have it", **name, owners.len()))
            .help(format!("write {}", choices.join(" or ")))
    }

    fn unknown(&self, name: &Name) -> Problem {
        let prefix = name.split_once('/').map(|(prefix, _)| prefix);
        let within = prefix.and_then(|prefix| Some((prefix, self.model_or_copy(prefix)?.0)));
        let mut known: Vec<_> =
            self.declared.keys().filter(|_| within.is_none()).cloned().collect();
        for (node, owners) in &self.inner {
            let is_bare =
                owners.len() == 1 && prefix.is_none() && !self.declared.contains_key(node);
            known.extend(owners.iter().filter_map(|&(model, _)| match within {
                Some((prefix, within)) => (within == model).then(|| format!("{prefix}/{node}")),
                None if is_bare => Some(node.clone()),
                None => Some(format!("{}/{node}", self.models[model].name)),
            }));
        }
        known.sort_unstable();
        name.problem(format!("there is no node called `{}`", **name)).suggest(name, known)
    }

    /// The nodes that `reference`, written as `name`, stands for.
    pub(super) fn select(&self, reference: Reference, name: &Name) -> Result<Nodes> {
        let home = match reference.table {
            Table::Model(model) => reference.inner.or(self.models[model].top).map(|id| (model, id)),
            Table::Node(node) => self.homes[node],
        };
        let home = home.filter(|&(crowd, _)| reference.within.is_none_or(|within| within == crowd));
        let (crowd, id) = home.ok_or_else(|| self.unknown(name))?;
        let count = self.models.get(crowd).map_or(1, |model| model.count);
        let copies = match reference.copy {
            None => 0..count,
            Some(copy) if copy < count => copy..copy + 1,
            Some(copy) => {
                let model = &self.models[crowd].name;
                let problem = name.problem(format!("`{model}` has no copy {copy}"));
                return Err(problem.help(format!("the last is `{model}.{}`", count - 1)));
            }
        };
        Ok(Nodes { crowd, copies, id })
    }

    /// The error for `name`, which stands for several `nodes` where one is needed.
    pub(super) fn which_copy(&self, name: &Name, nodes: &Nodes) -> Problem {
        let (model, count) = (&self.models[nodes.crowd].name, nodes.copies.len());
        let node = name.strip_prefix(model).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let node = node.map_or_else(|| format!("/{}", **name), str::to_owned);
        name.problem(format!("`{}` is ambiguous: there are {count} copies of `{model}`", **name))
            .help(format!("say which, as in `{model}.0{node}`"))
    }
}

fn declared_twice(name: &Name) -> Problem {
    name.problem(format!("`{}` is ambiguous: the scene has that name twice", **name))
        .help("give each model and node a name of its own")
}

impl SceneGraph {
    /// The node that `name` stands for: in every copy of a crowd, unless it names one.
    pub fn resolve(&self, name: &Name) -> Result<Nodes> {
        self.names.select(self.names.look_up(name)?, name)
    }

    /// A node that `subject` refers to, such as its target or its new parent. Each copy has its own,
    /// or all have the same: see [`Nodes::for_copy`].
    pub fn resolve_for(&self, name: &Name, subject: &Nodes) -> Result<Nodes> {
        let nodes = self.resolve(name)?;
        match nodes.copies.len() {
            1 => Ok(nodes),
            _ if nodes.crowd == subject.crowd => {
                Ok(Nodes { copies: subject.copies.clone(), ..nodes })
            }
            count if count == subject.copies.len() => Ok(nodes),
            _ => Err(self.names.which_copy(name, &nodes)),
        }
    }

    /// A node that has to be in `subject`'s own rig, such as a chain's root or a mask. So a bare
    /// name is never ambiguous.
    pub fn resolve_within(&self, name: &Name, subject: &Nodes) -> Result<NodeId> {
        match (self.resolve(name), self.names.inner_of(subject.crowd, name)) {
            (Ok(nodes), _) if nodes.crowd == subject.crowd => Ok(nodes.id),
            (_, Some(id)) => Ok(id),
            (Err(problem), None) => Err(problem),
            (Ok(_), None) => {
                let other = self.label(subject.first());
                let problem = format!("`{}` is not part of the same model as `{other}`", **name);
                Err(name.problem(problem).help("a `[[node]]` joins a model by its `parent`"))
            }
        }
    }

    /// The top node of the model, or of the one copy, that `name` stands for.
    pub fn resolve_model(&self, name: &Name) -> Result<Nodes> {
        if self.names.declared.get(name.as_str()).is_some_and(Option::is_none) {
            return Err(declared_twice(name));
        }
        let Some((model, copy)) = self.names.model_or_copy(name) else {
            let problem = name.problem(format!("there is no model called `{}`", **name));
            return Err(problem.suggest(name, self.names.models.iter().map(|model| &model.name)));
        };
        self.names.select(Reference::to(Table::Model(model), copy), name)
    }
}
