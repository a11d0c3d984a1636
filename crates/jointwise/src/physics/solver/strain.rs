//! Strain: the errors that a step has left, against those that its island is allowed.

/// Bodies may overlap by this share of the pair's size.
pub(super) const ALLOWED_OVERLAP: f32 = 0.04;
/// A machine's joint may stretch by this share of its size. More would damp a pendulum.
pub(super) const ALLOWED_STRETCH: f32 = 2e-4;
/// It may give by this many radians where it is locked, as a beam's bends add up, and pass a limit
/// by this many.
pub(super) const ALLOWED_BEND: f32 = 1e-4;
pub(super) const ALLOWED_OVERRUN: f32 = 1e-3;
/// Limbs may part or overlap by this share of the size of their largest joint, and the smallest by
/// this many times what other bodies may.
const LIMB_GAP: f32 = 0.012;
const LIMB_OVERLAP: f32 = 16.0;
/// In one step of the direct solver, a joint may open by this share of its size.
pub(super) const ALLOWED_TEAR: f32 = 0.003;
/// From this many doublings on, an overlap counts only if it grows, or is pressed into a body that
/// cannot give way. That of a wedged body never opens.
pub(super) const WEDGED_DOUBLINGS: u8 = 2;

/// What holds an island together.
#[derive(Clone, Copy, Default)]
pub(super) enum Structure {
    #[default]
    Heap,
    /// Many of its joints are ball joints with limits. They may give a little, as flesh does.
    Limbs {
        /// That of its largest joint, in metres.
        size: f32,
    },
    Machine,
    /// A machine that soft joints would not do for. Its joints close a loop, as a bridge's do through
    /// the ground, so that the least stretch moves it far; or it has several, and their loads matter.
    Linkage,
}

/// The worst errors, as shares of what is allowed. After the direct solver all but `tear` are those
/// that sweeps at the base count of substeps would have left under the same loads.
#[derive(Clone, Copy, Default)]
pub(super) struct Strain {
    /// Of a contact, and of a joint as part of a machine.
    pub overlap: f32,
    pub play: f32,
    /// Of either, in metres.
    pub gap: f32,
    /// What a joint has opened in this step. In the direct solver, its bodies turned too fast.
    pub tear: f32,
    /// Whether a body took hard blows through several manifolds. A sweep favours the first of them.
    pub is_jarred: bool,
}

impl Strain {
    /// Of a step that ended with numbers that are not finite.
    pub(super) const BLOWN: Self =
        Self { overlap: f32::MAX, play: 0.0, gap: 0.0, tear: f32::MAX, is_jarred: false };

    #[inline]
    pub(super) fn max(self, other: Self) -> Self {
        let max = |own: f32, other: f32| if other > own { other } else { own };
        Self {
            overlap: max(self.overlap, other.overlap),
            play: max(self.play, other.play),
            gap: max(self.gap, other.gap),
            tear: max(self.tear, other.tear),
            is_jarred: self.is_jarred | other.is_jarred,
        }
    }

    /// Over 1, the step is taken again.
    pub(super) fn error(self, structure: Structure) -> f32 {
        match structure {
            Structure::Limbs { size } => {
                (self.gap / (size * LIMB_GAP)).max(self.overlap / LIMB_OVERLAP)
            }
            _ => self.overlap.max(self.play),
        }
    }
}
