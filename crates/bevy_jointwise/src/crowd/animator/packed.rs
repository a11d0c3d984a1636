//! Loading a packed character, which needs nothing but the core.

use std::io;

use bevy_asset::io::Reader;
use bevy_asset::{AssetLoader, LoadContext};
use bevy_reflect::TypePath;
use jointwise::Character;

use super::CharacterAsset;

#[derive(TypePath)]
pub(super) struct PackedLoader;

impl AssetLoader for PackedLoader {
    type Asset = CharacterAsset;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<CharacterAsset> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let character = Character::from_bytes(&bytes);
        character.map(CharacterAsset).map_err(|it| io::Error::new(io::ErrorKind::InvalidData, it))
    }

    fn extensions(&self) -> &[&str] {
        &["jwc"]
    }
}
