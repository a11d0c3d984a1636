//! The scene that a program holds.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use jointwise::glam::Affine3A;
use jointwise_assets::Model;

use crate::error::Source;
use crate::open::{self, Opened};
use crate::player::{Player, Playhead};
use crate::problem::{Problem, Result, Span};
use crate::progress::Meter;
use crate::{
    Bake, Error, FileReport, Inspection, MassOptions, MassReport, Page, Progress, SceneOptions,
    mass,
};

/// A scene file or a model, opened, and standing at one time.
///
/// It owns all that it needs, reads no file once it is open, and is `Send` and `Sync`.
pub struct Scene {
    /// Never played itself: seeks, bakes and pages start from copies of it.
    start: Player,
    model: Option<Model>,
    /// Of that model, once it has been inspected.
    file: Option<FileReport>,
    /// Whether a bake samples the model's clip, rather than keeping its keys.
    resamples: bool,
    source: Arc<Source>,
    time: f64,
    /// At `time`. It is made when a pose is first needed.
    playhead: Option<Playhead>,
    warnings: Vec<Error>,
    /// The places that seeks have warned of, since going back plays the same frames again.
    warned: HashSet<Span>,
}

impl Scene {
    /// Opens a scene file, or a model (glTF, FBX, BVH, OBJ or STL) that plays its first clip.
    ///
    /// # Errors
    /// If it or a file that it names cannot be read, is not valid, or passes a limit.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &SceneOptions::new())
    }

    /// As [`open`](Self::open), with options. With a [resolver](SceneOptions::resolver), the file
    /// at `path` comes from that too.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with(path: impl AsRef<Path>, options: &SceneOptions) -> Result<Self, Error> {
        open::open(path.as_ref(), None, options).map(|opened| Self::new(opened, options))
    }

    /// Opens the contents of a file called `name`, and never touches the disk. The files that it
    /// names come from the [resolver](SceneOptions::resolver); without one they are missing.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_bytes(
        name: impl AsRef<Path>,
        bytes: impl Into<Vec<u8>>,
        options: &SceneOptions,
    ) -> Result<Self, Error> {
        let mut options = options.clone();
        if !options.has_resolver {
            options = options.resolver(|_| Err(io::ErrorKind::NotFound.into()));
        }
        open::open(name.as_ref(), Some(bytes.into()), &options)
            .map(|opened| Self::new(opened, &options))
    }

    fn new(Opened { player: mut start, model, source }: Opened, options: &SceneOptions) -> Self {
        let warnings = source.warnings(start.scene.take_warnings());
        let resamples = options.fps.is_some();
        Self {
            start,
            model,
            file: None,
            resamples,
            source,
            time: 0.0,
            playhead: None,
            warnings,
            warned: HashSet::new(),
        }
    }

    /// Whether [`open`](Self::open) takes `path` for a scene file rather than a model: by its
    /// extension, or else by its first lines.
    pub fn is_scene_file(path: impl AsRef<Path>) -> bool {
        open::is_scene_file(path.as_ref())
    }

    /// What opening and seeking have warned of, oldest first. A [`Bake`] and a [`Page`] have their
    /// own.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The files on the disk that it was read from, its own first, and those that it looked for in
    /// vain. Empty with a resolver.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.source.inputs
    }

    /// The seconds that a bake covers.
    pub fn duration(&self) -> f64 {
        self.start.duration()
    }

    /// The frames in a second of a bake.
    pub fn fps(&self) -> f64 {
        self.start.fps()
    }

    /// The name of every node of every copy, as a bake has it. No two are the same.
    pub fn node_names(&self) -> &[String] {
        self.start.scene.labels()
    }

    /// The time at which it stands, in seconds: at first 0.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Goes to `time`, which may be earlier, negative or past the duration. The pose depends on
    /// that time alone, and at a frame it is the one that a bake records.
    ///
    /// Going forward plays on. Going back plays again from the start, which for physics, springs and
    /// locked or eased feet takes time in proportion.
    ///
    /// # Errors
    /// If `time` is not finite, reaching it passes a limit, or an event on the way fails. The scene
    /// then stays at its earlier time.
    pub fn seek(&mut self, time: f64) -> Result<(), Error> {
        self.move_playhead(time).map(drop).map_err(|problem| self.source.error(problem))?;
        self.time = time;
        Ok(())
    }

    fn move_playhead(&mut self, time: f64) -> Result<&mut Player> {
        if !(time as f32).is_finite() {
            return Err(Problem::new(format!("the time {time:e} is not finite, or is too large")));
        }
        let playhead = self.playhead.take().unwrap_or_else(|| Playhead::new(&self.start));
        let (playhead, mut warnings) = playhead.seek(&self.start, time)?;
        warnings.retain(|warning| self.warned.insert(warning.span));
        self.warnings.extend(self.source.warnings(warnings));
        Ok(self.playhead.insert(playhead).shown())
    }

    /// Reads the scene at its time.
    fn read<T>(&mut self, read: impl FnOnce(&mut Player) -> Result<T>) -> Result<T, Error> {
        let outcome = match &mut self.playhead {
            Some(playhead) => read(playhead.shown()),
            None => self.move_playhead(self.time).and_then(read),
        };
        outcome.map_err(|problem| self.source.error(problem))
    }

    /// The world matrix of one of [`node_names`](Self::node_names). It searches them, so take
    /// [`worlds`](Self::worlds) for many.
    ///
    /// # Errors
    /// If there is no such node, its matrix overflows, or time 0 cannot be played.
    pub fn world(&mut self, name: &str) -> Result<Affine3A, Error> {
        self.read(|Player { scene, .. }| {
            let index = scene.labels().iter().position(|label| label == name);
            let node = index.and_then(|index| scene.node_at(index)).ok_or_else(|| {
                Problem::new(format!("there is no node called `{name}`"))
                    .suggest(name, scene.labels())
            })?;
            scene.world(node)
        })
    }

    /// The world matrices of all nodes, in the order of [`node_names`](Self::node_names).
    ///
    /// # Errors
    /// If one overflows, or time 0 cannot be played.
    pub fn worlds(&mut self) -> Result<Vec<Affine3A>, Error> {
        self.read(|Player { scene, .. }| {
            scene.update()?;
            let nodes: Vec<_> = scene.nodes().collect();
            nodes.into_iter().map(|node| scene.world(node)).collect()
        })
    }

    /// The tree as it now stands, with each node's matrices and body, the models' clips, and what
    /// each character is doing.
    ///
    /// # Errors
    /// As for [`worlds`](Self::worlds).
    pub fn inspect(&mut self) -> Result<Inspection, Error> {
        let model = self.model.as_ref();
        let file =
            model.map(|model| self.file.get_or_insert_with(|| FileReport::new(model)).clone());
        Ok(Inspection { file, ..self.read(Inspection::new)? })
    }

    /// Plays it from start to end, into one self-contained glTF. Its own time does not change. A
    /// model is not played: it keeps its own keys, unless it has an [`fps`](SceneOptions::fps).
    ///
    /// # Errors
    /// If it has no node, passes a limit, or an event fails.
    pub fn bake(&self) -> Result<Bake, Error> {
        self.bake_with(|_| ControlFlow::Continue(()))
    }

    /// As [`bake`](Self::bake), calling `progress` at each frame.
    ///
    /// # Errors
    /// Also [`Cancelled`](crate::ErrorKind::Cancelled), if `progress` breaks.
    pub fn bake_with(
        &self,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Bake, Error> {
        Bake::new(
            self.start.clone(),
            self.model.as_ref().filter(|_| !self.resamples),
            &self.source,
            &mut Meter::new(&mut progress),
        )
        .map_err(|problem| self.source.error(problem))
    }

    /// Plays it from start to end, or a model through each of its clips, into one HTML page.
    ///
    /// # Errors
    /// If it passes a limit, or an event fails.
    pub fn page(&self) -> Result<Page, Error> {
        self.page_with(|_| ControlFlow::Continue(()))
    }

    /// As [`page`](Self::page), calling `progress` at each frame.
    ///
    /// # Errors
    /// Also [`Cancelled`](crate::ErrorKind::Cancelled), if `progress` breaks.
    pub fn page_with(
        &self,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Page, Error> {
        // Those of seeks are left out: the page plays the scene itself, and meets them again.
        let on_opening = &self.warnings[..self.warnings.len() - self.warned.len()];
        let (model, meter) = (self.model.as_ref(), &mut Meter::new(&mut progress));
        Page::new(self.start.clone(), model, &self.source, on_opening, meter)
            .map_err(|problem| self.source.error(problem))
    }

    /// Weighs the meshes that a model shows, at rest, as one solid.
    ///
    /// # Errors
    /// If this is a scene file, there is no mesh, an option is not above 0, or holes leave the
    /// volume in doubt and no hull is asked for.
    pub fn mass(&self, options: &MassOptions) -> Result<MassReport, Error> {
        let model = self.model.as_ref().ok_or_else(|| {
            Problem::new("only a model can be weighed, not a scene")
                .help("inspecting a scene gives the mass of each body")
        });
        (model.and_then(|model| mass::weigh(model, options)))
            .map_err(|problem| self.source.error(problem))
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Scene");
        fields.field("file", &self.source.path).field("nodes", &self.node_names().len());
        fields.field("time", &self.time).finish_non_exhaustive()
    }
}
