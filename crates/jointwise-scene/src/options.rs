//! How a scene or a model is opened.

use std::io;

use jointwise_assets::OpenOptions;

use crate::player::Solo;

/// How [`Scene::open_with`](crate::Scene::open_with) and
/// [`Scene::from_bytes`](crate::Scene::from_bytes) read their files.
#[derive(Debug, Clone, Default)]
pub struct SceneOptions {
    pub(crate) files: OpenOptions,
    pub(crate) has_resolver: bool,
    pub(crate) for_baking: bool,
    pub(crate) fps: Option<f64>,
    clip: ModelClip,
}

#[derive(Debug, Clone, Default)]
enum ModelClip {
    #[default]
    First,
    Named(String),
    Rest,
}

impl SceneOptions {
    /// The options of [`Scene::open`](crate::Scene::open).
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes every file from `read`, and none from the disk: models, buffers and textures.
    ///
    /// `read` gets a path with `/` between its parts, joined to the folder of the file that names
    /// it: `levels/models/fox.bin` for the buffer of `models/fox.gltf` in `levels/park.toml`. A
    /// scene may name any path, also an absolute one or one that starts with `..`, so it is for
    /// `read` to refuse what it must not give. It answers [`io::ErrorKind::NotFound`] for a file
    /// that it lacks.
    #[must_use]
    pub fn resolver(
        self,
        read: impl Fn(&str) -> io::Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self { files: self.files.resolver(read), has_resolver: true, ..self }
    }

    /// Lets a model name buffers and textures outside its own folder. That is off by default, since
    /// a bake would embed whichever file the model's author chose.
    #[must_use]
    pub fn allow_outside_files(self, allow: bool) -> Self {
        Self { files: self.files.allow_outside_files(allow), ..self }
    }

    /// Has a model play this clip in place of its first. A scene file names its own clips, and
    /// refuses to open with this.
    #[must_use]
    pub fn clip(self, name: impl Into<String>) -> Self {
        Self { clip: ModelClip::Named(name.into()), ..self }
    }

    /// Has a model play no clip. It changes nothing for a scene file.
    #[must_use]
    pub fn at_rest(self) -> Self {
        Self { clip: ModelClip::Rest, ..self }
    }

    /// Frames a second for a bake or a page, in place of the scene file's. A model's bake then has
    /// its one clip, sampled at this rate. Opening fails unless it is above 0 and finite.
    #[must_use]
    pub fn fps(self, fps: f64) -> Self {
        Self { fps: Some(fps), ..self }
    }

    /// Refuses a scene that is sure to be too long for a bake or a page, before its crowds take any
    /// memory. By default it opens, and can be sought.
    #[must_use]
    pub fn for_baking(self, for_baking: bool) -> Self {
        Self { for_baking, ..self }
    }

    pub(crate) fn solo(&self) -> Solo<'_> {
        match &self.clip {
            ModelClip::First => Solo::First,
            ModelClip::Named(name) => Solo::Named(name),
            ModelClip::Rest => Solo::Rest,
        }
    }
}
