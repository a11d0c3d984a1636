//! From `[[model]]` and `[[node]]` tables to a [`SceneGraph`] at rest.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use jointwise::glam::{Affine3A, Vec3, Vec3A};
use jointwise::{NodeId, Poses, Rig, Transform};
use jointwise_assets::Model;
use jointwise_assets::plumbing::check_room;

use super::links::{Links, Parentage, cycle};
use super::names::{ModelName, Names, Reference, Table};
use super::shapes::{Shaped, Shapes};
use super::{Crowd, Nodes, SceneGraph, labels, props};
use crate::character::{self, LoadedCharacter};
use crate::file::model::ModelTable;
use crate::file::node::NodeTable;
use crate::file::transform::Parts;
use crate::file::{At, Name, SceneFile};
use crate::files::Files;
use crate::limits;
use crate::mass::Assembly;
use crate::problem::{Locate, Problem, Result};

/// About what a node takes in the scene, in the copy that plays, and in a report.
const NODE_BYTES: u64 = 1_200;

/// A crowd whose rig is still growing.
#[derive(Default)]
struct Draft {
    model: Option<Model>,
    character: Option<Arc<LoadedCharacter>>,
    rig: Rig,
    shapes: BTreeMap<usize, Shaped>,
    spacing: f32,
}

#[derive(Default)]
struct Builder {
    names: Names,
    /// The models, then the plain nodes.
    drafts: Vec<Draft>,
    /// Children with their parents in other crowds.
    links: Vec<(Nodes, Nodes)>,
    /// See [`props`].
    wielders: HashMap<usize, usize>,
    shapes: Shapes,
    /// So far, counting every copy.
    nodes: usize,
    warnings: Vec<Problem>,
}

impl SceneGraph {
    pub fn new(file: &SceneFile, files: &mut Files) -> Result<Self> {
        let mut builder = Builder::default();
        for table in &file.model {
            builder.declare_model(table, files)?;
        }
        for (index, table) in file.node.iter().enumerate() {
            builder.declare(&table.name, Table::Node(index))?;
        }
        builder.names.homes.resize(file.node.len(), None);
        builder.drafts.push(Draft::default());
        let order = parents_first(file, &builder.names)?;
        builder.wielders = props::wielders(file, &builder.names);
        for (table, parent) in order {
            let parent = parent.map(|(name, to)| Ok((name, builder.names.select(to, name)?)));
            let parent: Result<_> = parent.transpose();
            match table {
                Table::Model(index) => builder.place_model(index, &file.model[index], parent?),
                Table::Node(index) => builder.place_node(index, &file.node[index], parent?, files),
            }?;
        }
        builder.warnings.append(&mut files.warnings);
        builder.finish()
    }

    /// A model with nothing around it: its roots are the scene's.
    pub fn of_model(model: Model) -> Result<Self> {
        let mut builder = Builder::default();
        builder.add_model(String::new(), 1, Draft::of_model(model))?;
        builder.finish()
    }
}

impl Builder {
    fn declare(&mut self, name: &Name, table: Table) -> Result<()> {
        if name.is_empty() {
            return Err(name.problem("the name is empty"));
        }
        match self.names.declared.entry(name.value.clone()) {
            Entry::Vacant(entry) => _ = entry.insert(Some(table)),
            Entry::Occupied(mut entry) => {
                if entry.insert(None).is_some() {
                    let warning = format!("the name `{0}` is repeated, so it takes `#2`", **name);
                    self.warnings.push(name.problem(warning));
                }
            }
        }
        Ok(())
    }

    fn declare_model(&mut self, table: &At<ModelTable>, files: &mut Files) -> Result<()> {
        let count = table.count.map_or(1, |count| count.0);
        if let Some(zero) = table.count.filter(|_| count == 0) {
            return Err(zero.problem("`count` must be at least 1"));
        }
        let draft = match character::is_character_file(Path::new(&table.file.value)) {
            true => Draft::of_character(files.character(&table.file)?),
            false => Draft::of_model(files.model(&table.file)?),
        };
        let name = model_name(table);
        self.declare(&name, Table::Model(self.drafts.len()))?;
        let span = table.count.map_or(table.span, |count| count.span);
        self.count_nodes(count.saturating_mul(draft.rig.len() + 1)).at(span)?;
        self.add_model(name.value, count, draft)
    }

    fn add_model(&mut self, name: String, count: usize, draft: Draft) -> Result<()> {
        let rig = &draft.rig;
        for id in rig.nodes() {
            let owners = self.names.inner.entry(rig.name(id)?.to_owned()).or_default();
            owners.push((self.drafts.len(), id));
        }
        self.names.models.push(ModelName { name, count, top: None });
        self.drafts.push(draft);
        Ok(())
    }

    fn count_nodes(&mut self, more: usize) -> Result<()> {
        self.nodes = self.nodes.saturating_add(more);
        limits::check_nodes(self.nodes)
    }

    /// Under a crowd, a model has one copy for each of the crowd's.
    fn place_model(
        &mut self,
        crowd: usize,
        table: &At<ModelTable>,
        parent: Option<(&Name, Nodes)>,
    ) -> Result<()> {
        let carriers = parent.as_ref().filter(|(_, parents)| parents.copies.len() > 1);
        if let Some((name, parents)) = carriers {
            let (written, count) = (self.names.models[crowd].count, parents.copies.len());
            if table.count.is_some() && written != count {
                return Err(self.names.which_copy(name, parents));
            }
            self.count_nodes((count - written) * (self.drafts[crowd].rig.len() + 1))
                .at(name.span)?;
            self.names.models[crowd].count = count;
        }
        let (draft, named) = (&mut self.drafts[crowd], &mut self.names.models[crowd]);
        let rest =
            Parts::new(table.location, table.rotation, table.scale).over(Transform::IDENTITY);
        draft.spacing = match (table.spacing, &draft.model) {
            (Some(spacing), _) => spacing.not_negative("spacing")?,
            (None, Some(model)) if named.count > 1 && carriers.is_none() => {
                1.5 * size(model).at(table.file.span)? * rest.scale.abs().max_element()
            }
            (None, _) => 0.0,
        };
        // What belongs to another of the file's scenes, or to none, does not enter this one.
        let enters = |&id: &NodeId| {
            let model = draft.model.as_ref().filter(|model| id.index() < model.rig().len());
            model.is_none_or(|model| model.is_in_scene(id))
        };
        let roots: Vec<_> = draft
            .rig
            .nodes()
            .filter(|&id| draft.rig.parent(id) == Ok(None))
            .filter(enters)
            .collect();
        let top = draft.rig.add(&named.name, None, rest).at(table.span)?;
        roots.into_iter().try_for_each(|root| draft.rig.set_parent(root, Some(top)))?;
        named.top = Some(top);
        let tops = Nodes { crowd, copies: 0..named.count, id: top };
        self.links.extend(parent.map(|(_, parents)| (tops, parents)));
        Ok(())
    }

    /// A node joins its parent's rig, unless that parent is just one copy of a crowd, or another
    /// model is to wield it.
    fn place_node(
        &mut self,
        index: usize,
        table: &At<NodeTable>,
        parent: Option<(&Name, Nodes)>,
        files: &mut Files,
    ) -> Result<()> {
        let count_of =
            |crowd| self.names.models.get(crowd).map_or(1, |model: &ModelName| model.count);
        let parent = parent.map(|(_, parents)| parents);
        let is_single = parent.as_ref().is_none_or(|parents| parents.copies.len() == 1);
        let wielder = self.wielders.get(&index).copied().filter(|&model| {
            is_single && count_of(model) == 1 && self.names.models[model].top.is_some()
        });
        let host = parent.as_ref().filter(|parents| {
            parents.copies.len() == count_of(parents.crowd)
                && wielder.is_none_or(|model| model == parents.crowd)
        });
        let crowd = host.map(|host| host.crowd).or(wielder).unwrap_or(self.drafts.len() - 1);
        self.count_nodes(host.map_or(1, |host| host.copies.len())).at(table.name.span)?;
        let rest =
            Parts::new(table.location, table.rotation, table.scale).over(Transform::IDENTITY);
        let draft = &mut self.drafts[crowd];
        let id = draft.rig.add(&table.name, host.map(|host| host.id), rest).at(table.span)?;
        let shaped = self.shapes.of_table(table.shape.as_ref(), table.shapes.as_ref(), files)?;
        draft.shapes.extend(shaped.map(|shaped| (id.index(), shaped)));
        self.names.homes[index] = Some((crowd, id));
        if host.is_none() {
            self.links.extend(parent.map(|parent| (Nodes { crowd, copies: 0..1, id }, parent)));
        }
        Ok(())
    }

    fn finish(self) -> Result<SceneGraph> {
        check_room("the scene", NODE_BYTES * self.nodes as u64)?;
        let mut first = 0;
        let crowds = self.drafts.into_iter().enumerate().map(|(index, draft)| {
            let crowd = draft.into_crowd(self.names.models.get(index), first);
            first = crowd.indices().end;
            crowd
        });
        let crowds: Vec<_> = crowds.collect();
        let labels = labels::labels(&crowds, &self.names).into();
        let (names, warnings) = (self.names.into(), self.warnings);
        let mut scene = SceneGraph { crowds, names, labels, links: Links::default(), warnings };
        scene.adopt_rig_parents();
        for (children, parents) in self.links {
            for child in children.iter() {
                let parent = Some(parents.for_copy(child.copy));
                scene.hang(child, Parentage { parent, inverse: Affine3A::IDENTITY })?;
            }
        }
        (0..scene.crowds.len()).try_for_each(|crowd| scene.spread(crowd))?;
        Ok(scene)
    }
}

impl Draft {
    fn of_model(model: Model) -> Self {
        Self { rig: model.rig().clone(), model: Some(model), ..Self::default() }
    }

    fn of_character(loaded: Arc<LoadedCharacter>) -> Self {
        let sockets = loaded.sockets.iter();
        Self {
            model: Some(loaded.model.clone()),
            rig: loaded.character.rig().clone(),
            shapes: sockets
                .filter_map(|(id, shaped)| Some((id.index(), shaped.clone()?)))
                .collect(),
            character: Some(loaded),
            spacing: 0.0,
        }
    }

    fn into_crowd(self, named: Option<&ModelName>, first: usize) -> Crowd {
        let count = named.map_or(1, |named| named.count);
        let mut ids: Vec<NodeId> = self.rig.nodes().collect();
        ids.sort_unstable_by_key(|id| id.index());
        let columns = (count - 1).isqrt() + 1;
        let place = |copy| Vec3::new((copy % columns) as f32, 0.0, (copy / columns) as f32);
        Crowd {
            name: named.map(|named| named.name.clone()).unwrap_or_default(),
            hiding: self
                .model
                .as_ref()
                .map(Model::hiding_nodes)
                .unwrap_or_default()
                .into_iter()
                .collect(),
            model: self.model,
            character: self.character,
            top: named.and_then(|named| named.top),
            shapes: self.shapes,
            poses: Poses::new(&self.rig, count),
            ids,
            first,
            places: (0..count).map(|copy| place(copy) * self.spacing).collect(),
            disturbed: false,
            was_reset: false,
            boxes: Arc::default(),
            linked: 0,
        }
    }
}

fn model_name(table: &ModelTable) -> Name {
    table.name.clone().unwrap_or_else(|| {
        let file = table.file.replace('\\', "/");
        let stem = Path::new(&file).file_stem().unwrap_or_default().to_string_lossy();
        let value = character::name_of(Path::new(&file)).unwrap_or_else(|| stem.into_owned());
        At { value, span: table.file.span }
    })
}

/// The longest side of the box around a model's meshes at rest, or else around its nodes.
fn size(model: &Model) -> Result<f32> {
    let size = match Assembly::of(model, 1.0)?.size() {
        Some(size) => size.max_element() as f32,
        None => {
            let mut poses = Poses::new(model.rig(), 1);
            let places =
                model.rig().nodes().map(|id| poses.world(0, id).map(|world| world.translation));
            let places = places.collect::<Result<Vec<_>, _>>()?;
            let low = places.iter().fold(Vec3A::INFINITY, |low, &place| low.min(place));
            places.iter().map(|&place| (place - low).max_element()).fold(0.0, f32::max)
        }
    };
    Ok(if size > 0.0 { size } else { 1.0 })
}

/// A table's `parent`, as written and as found.
type Parent<'a> = Option<(&'a Name, Reference)>;

/// The tables in file order, except that each comes after the one that has its parent.
fn parents_first<'a>(file: &'a SceneFile, names: &Names) -> Result<Vec<(Table, Parent<'a>)>> {
    let models = file.model.len();
    let place = |table| match table {
        Table::Model(index) => index,
        Table::Node(index) => models + index,
    };
    let name_of = |table| match table {
        Table::Model(index) => &names.models[index].name,
        Table::Node(index) => &file.node[index].name.value,
    };
    let parent_of = |table| -> Result<Parent<'a>> {
        let name = match table {
            Table::Model(index) => file.model[index].parent.as_ref(),
            Table::Node(index) => file.node[index].parent.as_ref(),
        };
        name.map(|name| Ok((name, names.look_up(name)?))).transpose()
    };
    let (mut order, mut path) = (Vec::new(), Vec::new());
    // The walk that reached each table: meeting this walk's own trail is a cycle.
    let mut walks = vec![None; models + file.node.len()];
    for start in (0..models).map(Table::Model).chain((0..file.node.len()).map(Table::Node)) {
        let mut next = Some(start);
        while let Some(table) = next.filter(|&table| walks[place(table)].is_none()) {
            walks[place(table)] = Some(start);
            let parent = parent_of(table)?;
            if let Some((name, _)) = parent.filter(|(_, to)| walks[place(to.table)] == Some(start))
            {
                return Err(cycle(name_of(table), name)).at(name.span);
            }
            path.push((table, parent));
            next = parent.map(|(_, to)| to.table);
        }
        order.extend(path.drain(..).rev());
    }
    Ok(order)
}
