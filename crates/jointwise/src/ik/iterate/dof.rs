//! One degree of freedom, and holding it at its stops.

use crate::simd::{Lanes, Vec3s, bundle};

bundle! {
    /// One degree of freedom. Steps are radians, or lengths of the reach.
    pub(in crate::ik) struct Dof<F> {
        /// What a joint turns about, in its own frame. A hinge's is z, and is not stored.
        pub axis: Vec3s<F>,
        /// The task's column of the Jacobian.
        pub linear: Vec3s<F>,
        pub angular: Vec3s<F>,
        /// The least and the greatest step that the limit allows.
        pub room: [F; 2],
        pub mobility: F,
        /// The step that it takes if the task does not care.
        pub bias: F,
        /// -1 or 1 while it is held at that end of its room, and else 0.
        pub pin: F,
        /// The step that the task asks of it, were it not held.
        pub wish: F,
        pub step: F,
        pub last_step: F,
    }
}

impl<F: Lanes> Dof<F> {
    /// The step that it takes whatever the task asks, and how readily it adds to that.
    #[inline(always)]
    pub(in crate::ik) fn base_and_give(&self) -> (F, F) {
        let free = self.pin.eq(F::zero());
        let stop = F::select(self.pin.lt(F::zero()), self.room[0], self.room[1]);
        (F::select(free, self.bias, stop), F::select(free, self.mobility, F::zero()))
    }

    /// Takes the step just solved for, and holds or frees itself for the next solve. Gives the lanes
    /// in which that changed anything.
    #[inline(always)]
    pub(super) fn settle(&mut self) -> F::Mask {
        let (zero, [low, high]) = (F::zero(), self.room);
        let (base, _) = self.base_and_give();
        self.step = F::select(self.pin.eq(zero), self.wish.clamp(low, high), base);
        let pin = F::select(self.wish.lt(low), -F::one(), zero);
        let pin = F::select(self.wish.gt(high), F::one(), pin);
        // From one stop it is freed first, not thrown to the other.
        let pin = F::select((pin * self.pin).lt(zero), zero, pin);
        !std::mem::replace(&mut self.pin, pin).eq(pin)
    }
}
