//! [`Playback`]: one character's clock and cross-fades, as two layers for the stages.

use super::fader::{Easing, Fade, Fader};
use super::layer::{Layer, checked_weight, rounded_weight, split_loops};
use super::set::ClipSet;
use crate::Error;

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
#[cfg_attr(
    feature = "serde",
    serde(into = "super::stored::StoredPlayback", from = "super::stored::StoredPlayback")
)]
#[doc(alias = "fader", alias = "crossfade")]
pub struct Playback(pub(crate) Fader<Layer, 2>);

impl Playback {
    /// Plays `layer` on from its time.
    pub const fn new(layer: Layer) -> Self {
        Self(Fader::new(layer, layer.weight))
    }

    /// Fades to `layer` and its weight within `seconds`, or cuts to it if those are not above 0. A
    /// weight of 0 fades out. The pose never jumps, whatever fade is under way.
    ///
    /// It may be called in every frame: asking again for the clip that it plays, or fades to, only
    /// changes the weight, and shortens a fade that would take longer. Once that fade is over and the
    /// asking has paused for 0.1 s and two advances, a clip that does not loop starts again, and so
    /// does one that is asked for at a time other than 0.
    pub fn fade_to(&mut self, layer: Layer, seconds: f32) {
        let fade = Fade { weight: rounded_weight(layer.weight), seconds, easing: Easing::Even };
        let is_same = |shown: &Layer| (shown.clip, shown.looping) == (layer.clip, layer.looping);
        self.0.request(layer, fade, layer.leaves_phase_open(), is_same);
    }

    /// Moves on by `seconds`, or back if they are negative; a fade goes on either way. A looping
    /// layer's time wraps, so it stays precise however long it plays. Another's stops at its clip's ends.
    pub fn advance(&mut self, clips: &ClipSet, seconds: f32) {
        for index in self.0.indices() {
            advance_layer(self.0.item_mut(index), clips, seconds);
        }
        self.0.count_step(seconds.abs());
        self.0.advance(seconds.abs());
    }

    /// The layer for [`ClipSet::play`].
    pub fn base(&self) -> Layer {
        let (own, over) = (self.0.share(0, 0.0), self.fading().weight);
        let is_whole = over > 0.0 && own + over >= 1.0 - 1e-6;
        self.0.item(0).with_weight(if is_whole { 1.0 } else { own / (1.0 - over) })
    }

    /// The layer for [`ClipSet::blend`]. Its weight is 0 unless a fade is under way.
    pub fn fading(&self) -> Layer {
        match self.0.indices().nth(1) {
            Some(index) => self.0.item(index).with_weight(self.0.share(index, 0.0)),
            None => self.0.item(0).with_weight(0.0),
        }
    }

    /// The clip that it plays or fades to, at the time that it has reached and the weight that it
    /// will have.
    pub fn target(&self) -> Layer {
        self.0.item(self.0.target()).with_weight(self.0.weight())
    }

    /// Refuses what `clips` could not play, now or later in the fade. `whose` names the layer.
    #[inline]
    pub(crate) fn check(&self, clips: &ClipSet, whose: impl Fn() -> String) -> Result<(), Error> {
        let what = |part: &str| format!("the {part} of {}", whose());
        self.0.weights().try_for_each(|it| checked_weight(it, || what("weight")).map(drop))?;
        if !self.0.is_sound() {
            return Err(Error::invalid(what("fade"), "must have a finite time above 0 left"));
        }
        let check = |index| clips.checked(self.0.item(index).with_weight(1.0), &whose).map(drop);
        self.0.indices().try_for_each(check)
    }
}

#[inline(always)]
fn advance_layer(layer: &mut Layer, clips: &ClipSet, seconds: f32) {
    // A clip that the set lacks is reported when the layer is played.
    let Some(duration) = clips.duration(layer.clip) else { return };
    if layer.looping {
        layer.time += seconds;
        if !(0.0..duration).contains(&layer.time) {
            layer.time = split_loops(layer.time.into(), duration).1;
        }
    } else {
        // It waits at its start for a time below 0 to pass, and holds at its end. A later time that
        // it was given stays, for a clip that is yet to load, but is not played back.
        let earliest = layer.time.min(0.0);
        let latest = if seconds < 0.0 { duration } else { duration.max(layer.time) };
        layer.time = (layer.time.clamp(earliest, latest) + seconds).clamp(earliest, latest);
    }
}
