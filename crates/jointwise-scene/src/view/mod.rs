//! Turns a scene or a model into one page that plays it. The page's own sources are in `viewer/`,
//! where `src/format.js` describes the data that is written here.

mod bodies;
mod characters;
mod goals;
mod html;
mod joints;
mod live;
mod marks;
mod motion;
mod outline;
mod page;
mod render_data;
mod series;
mod store;
mod take;

use jointwise_assets::Model;
use serde::Serialize;

pub use live::LivePage;
pub use page::Page;

use crate::limits;
use crate::player::{Player, Solo};
use crate::problem::{Problem, Result};
use crate::progress::Meter;
use render_data::RenderData;
use store::{Slice, Store};
use take::Take;

/// All that a page shows.
#[derive(Serialize)]
pub struct PageData {
    pub title: String,
    pub warnings: Vec<String>,
    names: Vec<String>,
    roles: Slice,
    #[serde(flatten)]
    render_data: RenderData,
    takes: Vec<Take>,
    first_take: usize,
    #[serde(skip)]
    store: Store,
}

impl PageData {
    /// Plays a scene from its start.
    pub fn of_scene(player: &mut Player, progress: &mut Meter<'_>) -> Result<Self> {
        progress.expect(player.frames()?);
        let mut page = Self::without_takes(player)?;
        page.record("", player, progress)?;
        Ok(page)
    }

    /// Plays every clip of a model, and then stands it at rest. The page opens on `opened`'s clip.
    pub fn of_model(model: &Model, opened: &Player, progress: &mut Meter<'_>) -> Result<Self> {
        let seconds: f64 = model.clips().iter().map(|clip| f64::from(clip.duration())).sum();
        let frames = (seconds * opened.fps()).ceil() + model.clips().len() as f64;
        limits::check_frames(frames, opened.scene.node_count())?;
        let counts = model
            .clips()
            .iter()
            .map(|clip| limits::frame_count(clip.duration().into(), opened.fps()));
        progress.expect(counts.sum::<f64>() as usize + 1);
        let mut page = Self::without_takes(opened)?;
        let clips = model.clips().iter().map(|clip| (clip.name(), Solo::Named(clip.name())));
        for (name, solo) in clips.chain([("(at rest)", Solo::Rest)]) {
            let mut player = Player::of_model(model.clone(), solo)?;
            player.set_fps(opened.fps());
            page.record(name, &mut player, progress)?;
        }
        page.first_take = opened.clips.solo_clip().unwrap_or(0);
        Ok(page)
    }

    fn without_takes(player: &Player) -> Result<Self> {
        let (scene, mut store) = (&player.scene, Store::default());
        let render_data = RenderData::new(scene, &mut store)?;
        Ok(Self {
            title: String::new(),
            warnings: Vec::new(),
            names: scene.nodes().map(|node| scene.label(node).into()).collect(),
            roles: store.bytes(render_data.roles(scene).into_iter().map(|role| role as u8)),
            render_data,
            takes: Vec::new(),
            first_take: 0,
            store,
        })
    }

    fn record(&mut self, name: &str, player: &mut Player, progress: &mut Meter<'_>) -> Result<()> {
        limits::check_page_bytes(self.store.size())?;
        self.takes.push(Take::record(name, player, &self.render_data, &mut self.store, progress)?);
        Ok(())
    }

    /// The data as [`html::write`] takes it.
    pub fn pack(&self) -> Result<Vec<u8>> {
        limits::check_page_bytes(self.store.size())?;
        self.store.pack(self).map_err(Problem::new)
    }
}
