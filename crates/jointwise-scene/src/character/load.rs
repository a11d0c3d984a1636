//! From the text of a character file to a [`Character`].

use std::collections::BTreeMap;
use std::path::PathBuf;

use jointwise::NodeId;
use jointwise::crowd::{Character, CharacterDescription};
use jointwise_assets::Model;

use super::scope::Scope;
use super::tables::CharacterTables;
use super::{ik, layers, limits, lods, springs, states, transitions};
use crate::file::Format;
use crate::files::Files;
use crate::graph::{Shaped, Shapes};
use crate::problem::{Locate, Problem, Result, Span};

/// What a character file gives. The model's nodes keep their ids in it, and its clips their places.
pub struct LoadedCharacter {
    pub model: Model,
    pub model_path: PathBuf,
    pub description: CharacterDescription,
    pub character: Character,
    /// Each `[[node]]`, in the character's rig, with its shape.
    pub sockets: Vec<(NodeId, Option<Shaped>)>,
}

impl LoadedCharacter {
    /// `files` is in the folder of the file, and takes its warnings.
    pub fn read(text: &str, files: &mut Files) -> Result<Self> {
        let (file, garbled) = CharacterTables::parse(text)?;
        files.warnings.extend(garbled);
        files.ask_for(file.named_files());
        let model = files.model(&file.model)?;
        limits::check_tables(&file, model.rig().len())?;
        let mut description = model.describe().at(file.model.span)?;
        let scope = Scope::new(&file, &model, &mut description, files)?;
        let transition_spans = describe(&file, &scope, &mut description, &mut files.warnings)?;
        let mut shapes = Shapes::default();
        let sockets = file.node.iter().map(|table| {
            let shape = shapes.of_table(table.shape.as_ref(), table.shapes.as_ref(), files)?;
            Ok((scope.nodes.id(&table.name)?, shape))
        });
        let sockets = sockets.collect::<Result<Vec<_>>>()?;
        springs::read(&file.spring, &scope, &sockets, &mut description, &mut files.warnings)?;
        let character = Character::new(description.clone())
            .map_err(|error| placed(error, &file, &description, &transition_spans))?;
        Ok(Self { model_path: files.locate(&file.model)?, model, description, character, sockets })
    }
}

/// Adds all else to `description`. Gives the place of each of its transitions.
fn describe(
    file: &CharacterTables,
    scope: &Scope,
    description: &mut CharacterDescription,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Span>> {
    description.root_motion = file.root_motion.map(|mode| mode.0).unwrap_or_default();
    let parameters = file.parameters.0.iter().map(|(name, value)| (name.value.clone(), *value));
    description.parameters = parameters.collect();
    description.triggers = scope.variables.triggers.all().to_vec();
    for table in &file.layer {
        description.layers.push(layers::read(table, scope)?);
    }
    for table in &file.state {
        description.states.push(states::read(table, scope)?);
    }
    let mut spans = Vec::new();
    for table in &file.transition {
        description.transitions.extend(transitions::read(table, &description.states, scope)?);
        spans.resize(description.transitions.len(), table.span);
    }
    description.ik = ik::read(&file.ik, scope, warnings)?;
    description.lods = lods::read(&file.lod, scope)?;
    // Of two on one node, the later counts.
    let limits =
        file.limit.iter().map(|it| Ok((scope.nodes.names.spelled(&it.node)?, it.limit()?)));
    description.limits = limits.collect::<Result<BTreeMap<_, _>>>()?.into_iter().collect();
    Ok(spans)
}

/// Puts what only building the character finds, such as a chain that does not hang together, at the
/// table of the part that it names. Any other fault is the model's.
fn placed(
    error: jointwise::Error,
    file: &CharacterTables,
    description: &CharacterDescription,
    transition_spans: &[Span],
) -> Problem {
    let jointwise::Error::InPart { part, cause, .. } = &error else {
        return Problem { span: file.model.span, ..error.into() };
    };
    let named = |kind, name: &str, span| (format!("the {kind} `{}`", name.escape_debug()), span);
    let solvers = description.ik.iter().zip(&file.ik);
    let mut parts = (file.state.iter().map(|table| named("state", &table.name, table.span)))
        .chain(file.layer.iter().map(|table| named("layer", &table.name, table.span)))
        .chain(file.node.iter().map(|table| named("socket", &table.name, table.span)))
        .chain(file.clip.iter().map(|table| named("clip", &table.name, table.span)))
        .chain(file.spring.iter().map(|table| named("spring", &table.root, table.span)))
        .chain(solvers.map(|(ik, table)| named("solver", &ik.name, table.span)))
        .chain((0..).zip(transition_spans).map(|(at, span)| (format!("transition {at}"), *span)))
        .chain(file.root_motion.map(|mode| ("the root motion".into(), mode.span)));
    match parts.find(|(name, _)| name == part) {
        Some((_, span)) => Problem { span, ..Problem::from(*cause.clone()) },
        None => Problem { span: file.model.span, ..error.clone().into() },
    }
}
