//! `[[layer]]`.

use jointwise::crowd::{LayerDescription, ReferencePose};

use super::names::Names;
use super::scope::Scope;
use super::tables::{LayerTable, Space};
use crate::file::At;
use crate::problem::Result;

/// The layer under all others, which no table declares.
pub const BASE: &str = "base";

/// The base layer's is the first.
pub fn names(tables: &[At<LayerTable>]) -> Result<Names> {
    let mut names = Names::new("layer", "");
    names.add(BASE);
    for name in tables.iter().map(|table| &table.name) {
        if name.as_str() == BASE {
            let problem = name.problem("`base` is the name of the layer under all others");
            return Err(problem.help("that needs no table: a state without `layer` is in it"));
        }
        names.declare(name)?;
    }
    Ok(names)
}

pub fn read(table: &LayerTable, scope: &Scope) -> Result<LayerDescription> {
    let mut layer = LayerDescription::new(&table.name);
    layer.mask = scope.nodes.mask(table.mask.as_ref())?;
    layer.weight = scope.variables.weight(table.weight.as_ref())?;
    layer.additive = table.additive == Some(true);
    layer.model_space = table.space == Some(Space::Model);
    layer.reference = match &table.reference {
        None => ReferencePose::Start,
        Some(name) if !layer.additive => {
            let problem = name.problem("only an additive layer has a `reference`");
            return Err(problem.help("add `additive = true`"));
        }
        Some(name) if name.as_str() == "rest" => ReferencePose::Rest,
        Some(name) => ReferencePose::Clip(
            scope.clips.spelled(name).map_err(|_| scope.clips.unknown(name, &["rest"]))?,
        ),
    };
    Ok(layer)
}
