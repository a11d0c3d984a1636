//! Files in memory that load through Bevy's asset server, with a clip under each label.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use bevy_animation::AnimationClip;
use bevy_app::App;
use bevy_asset::io::memory::{Dir, MemoryAssetReader};
use bevy_asset::io::{AssetSourceBuilder, AssetSourceEvent, AssetSourceId, AssetWatcher, Reader};
use bevy_asset::{Asset, AssetApp, AssetLoader, AssetPlugin, AssetServer, Handle, LoadContext};
use bevy_reflect::TypePath;

use crate::common::with_plugins;
use crate::figure::{bevy_clip, clip_index};

/// Stands for a `Gltf`.
#[derive(Asset, TypePath)]
struct ClipFile;

/// Reads a list of the figure's clips, by name.
#[derive(TypePath)]
struct ClipFileLoader;

impl AssetLoader for ClipFileLoader {
    type Asset = ClipFile;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<ClipFile, Self::Error> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let names = String::from_utf8(bytes).map_err(|_| std::io::Error::other("it is damaged"))?;
        for name in names.split(' ') {
            context.add_labeled_asset(name.to_owned(), bevy_clip(clip_index(name)));
        }
        Ok(ClipFile)
    }

    fn extensions(&self) -> &[&str] {
        &["clips"]
    }
}

/// An app's assets, which it watches for changes.
#[derive(Default)]
pub struct Folder {
    pub files: Dir,
    notify: Arc<OnceLock<Notify>>,
}

type Notify = Box<dyn Fn(AssetSourceEvent) + Send + Sync>;

struct Watcher;

impl AssetWatcher for Watcher {}

impl Folder {
    /// Writes a file, and tells the app as a file watcher would.
    pub fn save(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert_asset(Path::new(path), bytes.into());
        self.notify.get().unwrap()(AssetSourceEvent::ModifiedAsset(path.into()));
    }
}

/// An app, and its folder of assets, which holds `figure.clips`.
pub fn app_with_files() -> (App, Folder) {
    let (mut app, folder) = (App::new(), Folder::default());
    folder.files.insert_asset_text(Path::new("figure.clips"), "Walk Run");
    let (root, notify) = (folder.files.clone(), folder.notify.clone());
    let source =
        AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
    let source = source.with_watcher(move |sender| {
        notify.get_or_init(|| Box::new(move |event| sender.try_send(event).unwrap()));
        Some(Box::new(Watcher))
    });
    app.register_asset_source(AssetSourceId::Default, source);
    let watching = AssetPlugin { watch_for_changes_override: Some(true), ..Default::default() };
    let mut app = with_plugins(app, watching);
    app.init_asset::<ClipFile>().register_asset_loader(ClipFileLoader);
    (app, folder)
}

pub fn load(app: &App, path: &'static str) -> Handle<AnimationClip> {
    app.world().resource::<AssetServer>().load(path)
}

/// Runs frames until `clip` has loaded or failed.
pub fn wait_for(app: &mut App, clip: &Handle<AnimationClip>) {
    wait_until(app, |app| {
        let state = app.world().resource::<AssetServer>().load_state(clip);
        state.is_loaded() || state.is_failed()
    });
}

pub fn wait_until(app: &mut App, done: impl Fn(&App) -> bool) {
    for _ in 0..10_000 {
        if done(app) {
            return;
        }
        app.update();
        std::thread::yield_now();
    }
    panic!("the asset never came");
}
