//! What collision carries from step to step, besides the manifolds.

use super::bounds::Bounds;
use crate::physics::BodyId;

#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Nearness {
    /// For each body, up to the last that has had a shape.
    pub proxies: Vec<Proxy>,
    pub pairs: Vec<Pair>,
    /// The pairs that touched in the last step, in order.
    pub touching: Vec<[BodyId; 2]>,
}

#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Proxy {
    /// Loose, so that it seldom changes.
    pub bounds: Bounds,
    /// How far any of the body has moved since the last step's collision.
    pub travel: f32,
    /// Whether its pairs have to be found again.
    pub moved: bool,
    /// Whether the caller has changed it, which wakes all that it touched or now touches.
    pub changed: bool,
}

#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Pair {
    /// The lower index first.
    pub bodies: [u32; 2],
    /// The gap was at least this when the pair was last tested.
    pub clearance: f32,
    /// The most that its surfaces have moved since then.
    pub travel: f32,
}

impl Nearness {
    /// Has the next step look afresh at what the body touches.
    pub(crate) fn disturb(&mut self, body: u32) {
        if let Some(proxy) = self.proxies.get_mut(body as usize) {
            *proxy = Proxy { travel: f32::MAX, moved: true, changed: true, ..*proxy };
        }
    }

    /// Whether it fits the bodies, of which `shaped` says which have shapes.
    #[cfg(feature = "serde")]
    pub(crate) fn is_sound(&self, span: usize, shaped: impl Fn(u32) -> bool) -> bool {
        let ordered = |[a, b]: [u32; 2]| a < b && shaped(a) && shaped(b);
        self.proxies.len() <= span
            && (self.proxies.len() as u32..span as u32).all(|body| !shaped(body))
            && self.proxies.iter().all(|Proxy { bounds, .. }| bounds.girth().is_finite())
            && self.pairs.iter().all(|pair| ordered(pair.bodies))
            && self.pairs.is_sorted_by(|a, b| a.bodies < b.bodies)
    }
}
