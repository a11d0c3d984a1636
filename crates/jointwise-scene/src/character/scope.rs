//! The names that a character file and its model declare.

use jointwise::crowd::CharacterDescription;
use jointwise_assets::Model;

use super::names::{Names, Variables};
use super::nodes::Nodes;
use super::tables::CharacterTables;
use super::{clips, layers};
use crate::files::Files;
use crate::problem::Result;

/// All that a table may name.
pub(super) struct Scope {
    pub nodes: Nodes,
    pub clips: Names,
    pub layers: Names,
    pub states: Names,
    pub variables: Variables,
}

impl Scope {
    /// Adds the file's nodes and clips to `description`.
    pub(super) fn new(
        file: &CharacterTables,
        model: &Model,
        description: &mut CharacterDescription,
        files: &mut Files,
    ) -> Result<Self> {
        let variables = Variables::new(file)?;
        let mut states = Names::new("state", "the file has no `[[state]]`");
        for table in &file.state {
            states.declare(&table.name)?;
        }
        Ok(Self {
            clips: clips::read(&file.clip, model, &variables, &mut description.clips, files)?,
            nodes: Nodes::new(&file.node, description)?,
            layers: layers::names(&file.layer)?,
            states,
            variables,
        })
    }
}
