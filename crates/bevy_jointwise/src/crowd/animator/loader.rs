//! Loading a character file through Bevy's asset readers.
//!
//! Those are asynchronous, and the file's reader is not. So it is tried with the bytes that are at
//! hand, and again once those that it asked for in vain have been fetched.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use bevy_asset::io::{AssetReaderError, Reader};
use bevy_asset::{AssetLoader, AssetPath, LoadContext, ReadAssetBytesError};
use bevy_reflect::TypePath;
use jointwise_scene::{CharacterFile, Error, ErrorKind, OpenOptions};

use super::CharacterAsset;

#[derive(TypePath)]
pub(super) struct CharacterLoader;

impl AssetLoader for CharacterLoader {
    type Asset = CharacterAsset;
    type Settings = ();
    type Error = Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<CharacterAsset, Error> {
        let (name, mut text) = (context.path().path().to_owned(), Vec::new());
        let read = reader.read_to_end(&mut text).await;
        read.map_err(|cause| Error::new(ErrorKind::Io, &name, cause))?;
        let files = Files::default();
        let options = files.options();
        let file = loop {
            let opened = CharacterFile::from_bytes_with(&name, text.clone(), &options);
            let wanted = std::mem::take(&mut files.lock().wanted);
            if opened.is_ok() || wanted.is_empty() {
                break opened?;
            }
            for path in wanted {
                let bytes = fetch(context, &path).await;
                files.lock().fetched.insert(path, bytes);
            }
        };
        // What it opened without, such as a texture, was never fetched, and so is not missing.
        for warning in file.warnings().iter().filter(|warning| warning.kind() != ErrorKind::Io) {
            log::warn!("{warning}");
        }
        Ok(CharacterAsset(file.character().clone()))
    }

    fn extensions(&self) -> &[&str] {
        &["character.toml"]
    }
}

/// From the character file's own asset source. Bevy reloads the character when this file changes.
async fn fetch(context: &mut LoadContext<'_>, path: &str) -> io::Result<Vec<u8>> {
    let source = context.path().source().clone_owned();
    let path = AssetPath::from_path_buf(PathBuf::from(path)).with_source(source);
    // Bevy checks this for a load, but not for bytes.
    if path.is_unapproved() {
        return Err(io::Error::other("it lies outside the folder of assets"));
    }
    context.read_asset_bytes(path).await.map_err(|error| match error {
        ReadAssetBytesError::AssetReaderError(AssetReaderError::NotFound(_)) => {
            io::ErrorKind::NotFound.into()
        }
        other => io::Error::other(other.to_string()),
    })
}

/// The files that a character file names, shared with the resolver that serves them.
#[derive(Clone, Default)]
struct Files(Arc<Mutex<Cache>>);

#[derive(Default)]
struct Cache {
    fetched: HashMap<String, io::Result<Vec<u8>>>,
    wanted: BTreeSet<String>,
}

impl Files {
    fn lock(&self) -> MutexGuard<'_, Cache> {
        self.0.lock().expect("nothing panics while it holds the lock")
    }

    fn options(&self) -> OpenOptions {
        let files = self.clone();
        // A model may name any file among the assets, as it may for Bevy's own loader.
        OpenOptions::new().allow_outside_files(true).resolver(move |path| {
            let Cache { fetched, wanted } = &mut *files.lock();
            match fetched.get(path) {
                Some(Ok(bytes)) => Ok(bytes.clone()),
                Some(Err(cause)) => Err(io::Error::new(cause.kind(), cause.to_string())),
                None => {
                    wanted.insert(path.into());
                    Err(io::ErrorKind::NotFound.into())
                }
            }
        })
    }
}
