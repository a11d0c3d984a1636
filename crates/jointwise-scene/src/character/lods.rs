//! `[[lod]]`.

use jointwise::crowd::LodDescription;

use super::scope::Scope;
use super::tables::LodTable;
use crate::file::At;
use crate::problem::Result;

pub fn read(tables: &[At<LodTable>], scope: &Scope) -> Result<Vec<LodDescription>> {
    if let Some(table) = tables.get(LodDescription::MOST_LEVELS) {
        let most = LodDescription::MOST_LEVELS;
        return Err(table.problem(format!("a character has at most {most} levels of detail")));
    }
    tables.iter().map(|table| level(table, scope)).collect()
}

fn level(table: &LodTable, scope: &Scope) -> Result<LodDescription> {
    let (mut level, most) = (LodDescription::every(1), LodDescription::MOST_UPDATES);
    if let Some(every) = table.every {
        let updates = u32::try_from(every.value.0).ok().filter(|it| (1..=most).contains(it));
        level.every =
            updates.ok_or_else(|| every.problem(format!("`every` must be from 1 to {most}")))?;
    }
    for name in table.without.iter().flat_map(|without| &without.items) {
        level.without.push(scope.nodes.names.spelled(name)?);
    }
    level.ik = table.ik != Some(false);
    level.springs = table.springs != Some(false);
    Ok(level)
}
