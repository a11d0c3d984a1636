//! Reading one copy of a character, as it was last posed.

use jointwise::Poses;
use jointwise::crowd::{
    Character, CharacterId, Crowd, CurveId, LastTransition, ParameterId, Playing, StateId,
};
use jointwise::glam::Affine3A;

use super::plan::Plan;
use crate::problem::Result;

const LIVE: &str = "a scene never despawns, and its ids are the character's own";

pub struct Shown<'a> {
    pub(super) plan: &'a Plan,
    pub(super) crowd: &'a Crowd,
    pub(super) id: CharacterId,
}

impl<'a> Shown<'a> {
    /// Gives its bases to `instance` of `poses`.
    pub(super) fn write(&self, poses: &mut Poses, instance: usize) -> Result<()> {
        for &node in &self.plan.kind.nodes {
            poses.set_basis(instance, node, self.crowd.basis(self.id, node)?)?;
        }
        Ok(())
    }

    /// Its root motion since time 0, if that has moved the model's node.
    pub(super) fn travel(&self) -> Option<Affine3A> {
        let root = self.crowd.root(self.id).expect(LIVE);
        (self.plan.is_carried && root != Affine3A::IDENTITY).then_some(root)
    }

    pub fn morph_weights(&self) -> &'a [f32] {
        self.crowd.morph_weights(self.id).expect(LIVE)
    }

    /// By layer: its state, if it has states.
    pub fn states(&self) -> impl Iterator<Item = Option<StateId>> {
        self.character().layers().map(|layer| self.crowd.state(self.id, layer).expect(LIVE))
    }

    /// Likewise.
    pub fn last_transitions(&self) -> impl Iterator<Item = Option<LastTransition<'a>>> {
        let last = |layer| self.crowd.last_transition(self.id, layer).expect(LIVE);
        self.character().layers().map(last)
    }

    /// Every clip that shows, from the base layer up, after the indices of its state and itself.
    pub fn playing(&self) -> impl Iterator<Item = ([usize; 2], Playing)> {
        let playing = self.crowd.playing(self.id).expect(LIVE);
        playing.filter_map(|playing| Some(([playing.state?.index(), playing.clip?], playing)))
    }

    /// The weight of each clip of each state.
    pub fn weights(&self) -> impl Iterator<Item = f32> {
        let playing = Vec::from_iter(self.playing());
        let states = self.plan.kind.states.iter().enumerate();
        let clips = states.flat_map(|(index, it)| it.clips.iter().map(move |&clip| [index, clip]));
        clips.map(move |own| {
            let shares = playing.iter().filter(|(indices, _)| *indices == own);
            shares.fold(0.0, |sum, (_, playing)| sum + playing.weight)
        })
    }

    pub fn parameter(&self, parameter: ParameterId) -> f32 {
        self.crowd.parameter(self.id, parameter).expect(LIVE)
    }

    pub fn curve(&self, curve: CurveId) -> f32 {
        self.crowd.curve(self.id, curve).expect(LIVE)
    }

    pub fn parameters(&self) -> impl Iterator<Item = (&'a str, f32)> {
        self.character().parameters().map(|parameter| {
            let name = self.character().parameter_name(parameter).expect(LIVE);
            (name, self.parameter(parameter))
        })
    }

    pub fn curves(&self) -> impl Iterator<Item = (&'a str, f32)> {
        self.character().curves().map(|curve| {
            let name = self.character().curve_name(curve).expect(LIVE);
            (name, self.curve(curve))
        })
    }

    fn character(&self) -> &'a Character {
        self.crowd.character()
    }

    /// Its clips as the model takes them: each laid over those before it, and none additive.
    pub fn playing_in_model(&self) -> Vec<jointwise_assets::Playing> {
        let (kind, playing) = (&self.plan.kind, Vec::from_iter(self.playing()));
        let mut laid = Vec::new();
        for of_layer in playing.chunk_by(|a, b| a.1.layer == b.1.layer) {
            let above_base = of_layer[0].1.layer.index().checked_sub(1);
            if above_base.is_some_and(|layer| kind.description().layers[layer].additive) {
                continue;
            }
            // A clip is laid on more thickly by as much as the later ones of its layer will hide.
            let mut through = 1.0 - of_layer.iter().map(|(_, it)| it.weight).sum::<f32>();
            for &([state, clip], playing) in of_layer.iter().filter(|(_, it)| it.weight > 0.0) {
                through = through.max(0.0) + playing.weight;
                let clip = jointwise_assets::Playing::new(clip, playing.time);
                let mask = kind.states[state].mask.clone();
                laid.push(clip.with_weight(playing.weight / through).with_mask(mask));
            }
        }
        laid
    }
}
