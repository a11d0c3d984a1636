//! From a model to the description of a character.

use jointwise::Skin;
use jointwise::crowd::{CharacterDescription, Exposed};

use crate::Model;

impl Model {
    /// Describes the model as a character, with its rig, clips and skins. Add layers, sockets and IK
    /// to that, and make a [`Character`](jointwise::Character) of it.
    ///
    /// A model in which no mesh has a skin exposes the world matrices of all its nodes.
    pub fn describe(&self) -> CharacterDescription {
        let mut description = CharacterDescription::new(self.rig().clone(), self.clips().to_vec());
        for skin in self.skins() {
            let skin = Skin::new(&skin.joints, &skin.inverse_binds);
            description.skins.push(skin.expect("skins are checked when a model is opened"));
        }
        if self.0.hierarchy.nodes.iter().all(|node| node.skin.is_none()) {
            description.exposed = Exposed::All;
        }
        description
    }
}
