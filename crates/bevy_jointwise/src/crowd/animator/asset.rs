//! A character as an asset.

use bevy_app::App;
use bevy_asset::{Asset, AssetApp, AssetServer, Assets};
use bevy_reflect::Reflect;
use jointwise::Character;

/// What an [`Animator`](crate::Animator) runs: a `.character.toml` or `.jwc` file that the
/// `AssetServer` loaded, or a [`Character`] that was made in code and added to the `Assets`.
///
/// When it is reloaded or replaced, its animators go on in their states, with their parameters and
/// times.
#[derive(Asset, Reflect, Debug, Clone)]
#[reflect(opaque, Debug, Clone)]
pub struct CharacterAsset(pub Character);

impl From<Character> for CharacterAsset {
    fn from(character: Character) -> Self {
        Self(character)
    }
}

/// Does nothing in an app without assets, or a second time.
pub(crate) fn register_asset(app: &mut App) {
    let world = app.world();
    if world.contains_resource::<AssetServer>()
        && !world.contains_resource::<Assets<CharacterAsset>>()
    {
        app.init_asset::<CharacterAsset>().register_asset_reflect::<CharacterAsset>();
        app.register_asset_loader(super::packed::PackedLoader);
        #[cfg(feature = "character-files")]
        app.register_asset_loader(super::loader::CharacterLoader);
    }
}
