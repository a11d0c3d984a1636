//! Plays a scene once ahead, so that chains with limits can plan a way that never loses a target.

use super::tracking::{MOST_RECORDED, Plans};
use crate::player::Player;

impl Player {
    /// To be called before the first frame. Copies of an unplayed player share the work.
    pub(in crate::player) fn plan_ik(&mut self) {
        let plans = self.ik.plans.clone();
        // Not `get_or_init`: planning waits on other threads, which may pick up a copy's work.
        if plans.get().is_none() {
            _ = plans.set(self.rehearsed().unwrap_or_default());
        }
        for (pass, plans) in self.ik.passes.iter_mut().zip(plans.get().into_iter().flatten()) {
            pass.tracking.plans = plans.clone();
        }
    }

    /// By pass.
    fn rehearsed(&self) -> Option<Vec<Plans>> {
        if !self.ik.passes.iter().any(|pass| pass.rehearsal().is_some()) {
            return None;
        }
        let mut player = self.clone();
        player.ik.passes.iter_mut().for_each(|pass| pass.rehearse());
        let mut recorded = vec![0; player.ik.passes.len()];
        let mut total = 0;
        for frame in 0..self.frames().ok()? {
            // The play that counts will meet the same error, and tell it.
            if total > MOST_RECORDED || player.play_frame(frame).is_err() {
                break;
            }
            for &pass in &player.ik.active {
                let size = player.ik.passes[pass].tracking.recorded();
                total += size - std::mem::replace(&mut recorded[pass], size);
            }
        }
        let plans = player.ik.passes.iter().map(|pass| {
            pass.tracking
                .plan(pass.solver.as_ref().ok()?, player.scene.crowds()[pass.crowd].poses())
        });
        Some(plans.collect())
    }
}
