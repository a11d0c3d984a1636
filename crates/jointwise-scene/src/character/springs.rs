//! The scene's `[[spring]]` in a character: its colliders are the file's own `[[node]]`s.

use std::collections::hash_map::{Entry, HashMap};

use jointwise::NodeId;
use jointwise::crowd::{CharacterDescription, SpringDescription};

use super::scope::Scope;
use super::values::Amount;
use crate::file::At;
use crate::file::spring::{SpringTable, colliders};
use crate::graph::Shaped;
use crate::limits;
use crate::problem::{Problem, Result};

/// Adds `tables` after the model's own springs. `sockets` are the file's nodes.
pub fn read(
    tables: &[At<SpringTable<Amount>>],
    scope: &Scope,
    sockets: &[(NodeId, Option<Shaped>)],
    description: &mut CharacterDescription,
    warnings: &mut Vec<Problem>,
) -> Result<()> {
    let nodes = &scope.nodes;
    let shapes = sockets.iter().filter_map(|(id, shaped)| Some((*id, &shaped.as_ref()?.shape)));
    let (shapes, mut known) = (HashMap::<_, _>::from_iter(shapes), HashMap::new());
    let (mut springs, mut pairs) = (Vec::new(), 0);
    for table in tables {
        let mut spring = table.describe(|name| nodes.names.spelled(name))?;
        for name in &table.colliders {
            let id = nodes.id(name)?;
            if let Entry::Vacant(entry) = known.entry(id) {
                let first = description.colliders.len();
                for mut collider in colliders(name, shapes.get(&id).copied())? {
                    collider.node = Some(nodes.names.spelled(name)?);
                    description.colliders.push(collider);
                }
                entry.insert(first..description.colliders.len());
            }
            pairs += known[&id].len();
            limits::check_spring_pairs(pairs, name.span)?;
            spring.colliders.extend(known[&id].clone());
        }
        let root = nodes.id(&table.root)?;
        if nodes.rig.children(root)?.next().is_none() {
            warnings.push(table.has_no_bone());
        }
        let mut spring = SpringDescription::new(spring);
        spring.weight = scope.variables.weight(table.weight.as_ref())?;
        springs.push((nodes.depth(root), spring));
    }
    // The later of two counts, and that is to be the inner one.
    springs.sort_by_key(|(depth, _)| *depth);
    description.springs.extend(springs.into_iter().map(|(_, spring)| spring));
    Ok(())
}
