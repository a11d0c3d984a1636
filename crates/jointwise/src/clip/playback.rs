//! One character's clock, and its cross-fades.

use super::layer::{Layer, split_loops};
use super::set::ClipSet;

/// Keeps one character's time, and fades it from clip to clip.
///
/// Play each character's [`base`](Self::base) layer, and blend its [`fading`](Self::fading) layer
/// over that. A batch in which nobody is fading skips the blend.
///
/// ```
/// use jointwise::clip::Playback;
/// use jointwise::{Clip, ClipSet, Layer, Poses, Rig};
///
/// let rig = Rig::new();
/// let clips = ClipSet::new(&rig, &[Clip::new("Walk", vec![])?, Clip::new("Run", vec![])?])?;
/// let mut hero = Playback::new(Layer::new(0, 0.0).looping());
/// hero.fade_to(Layer::new(1, 0.0).looping(), 0.5);
/// hero.advance(&clips, 0.125);
/// assert_eq!(hero.fading().weight, 0.25);
/// Poses::new(&rig, 1).run((clips.play(&[hero.base()]), clips.blend(&[hero.fading()])))?;
/// # Ok::<(), jointwise::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Playback {
    base: Layer,
    fade: Option<Fade>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Fade {
    to: Layer,
    seconds: f32,
    /// From 0 to 1.
    progress: f32,
}

impl Playback {
    /// Plays `layer` on from its time.
    pub fn new(layer: Layer) -> Self {
        Self { base: layer, fade: None }
    }

    /// Fades evenly to `layer` over `seconds`, or cuts to it if those are not above 0. Of a fade
    /// that is under way, the clip that shows more is kept and the other is dropped.
    pub fn fade_to(&mut self, layer: Layer, seconds: f32) {
        if let Some(fade) = self.fade.take().filter(|fade| fade.progress > 0.5) {
            self.base = fade.to;
        }
        if seconds > 0.0 {
            self.fade = Some(Fade { to: layer, seconds, progress: 0.0 });
        } else {
            self.base = layer;
        }
    }

    /// Moves on by `seconds`. A looping layer's time wraps, so it stays precise however long it plays.
    pub fn advance(&mut self, clips: &ClipSet, seconds: f32) {
        advance_layer(&mut self.base, clips, seconds);
        let Some(fade) = &mut self.fade else { return };
        advance_layer(&mut fade.to, clips, seconds);
        fade.progress += seconds.abs() / fade.seconds;
        if fade.progress >= 1.0 {
            *self = Self::new(fade.to);
        }
    }

    /// The layer for [`ClipSet::play`].
    pub fn base(&self) -> Layer {
        self.base
    }

    /// The layer for [`ClipSet::blend`]. Its weight is 0 unless a fade is under way.
    pub fn fading(&self) -> Layer {
        self.fade.map_or(self.base.with_weight(0.0), |fade| fade.to.with_weight(fade.progress))
    }
}

fn advance_layer(layer: &mut Layer, clips: &ClipSet, seconds: f32) {
    layer.time += seconds;
    // A clip that the set lacks is reported when the layer is played.
    if let (true, Some(clip)) = (layer.looping, clips.clips().get(layer.clip)) {
        layer.time = split_loops(layer.time.into(), clip.duration()).1;
    }
}
