//! Keys of what is not a transform: morph weights, and the targets of pointers.

use jointwise::clip::Interpolation;

use super::Shape;

pub(crate) struct Curve {
    pub interpolation: Interpolation,
    /// Rising, and never empty.
    pub times: Vec<f32>,
    /// `width` numbers a key; for a cubic, its in-tangent, value and out-tangent.
    pub numbers: Vec<f32>,
    pub width: usize,
    pub shape: Shape,
    /// The values are true or false.
    pub is_flag: bool,
}

impl Curve {
    /// Moves `value`, which is `width` long, by `weight` towards the curve at `time`.
    pub fn lay_over(&self, time: f32, weight: f32, value: &mut [f32]) {
        let after = self.times.partition_point(|&key| key <= time);
        let (from, to) = (after.saturating_sub(1), after.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if from == to { 0.0 } else { (time - self.times[from]) / span };
        for (lane, value) in value.iter_mut().enumerate() {
            let at = |element: usize| self.numbers[element * self.width + lane];
            let sampled = match self.interpolation {
                Interpolation::Step => at(from),
                Interpolation::Cubic => {
                    let ease = t * t * (3.0 - 2.0 * t);
                    let lean = (1.0 - t) * at(3 * from + 2) - t * at(3 * to);
                    (1.0 - ease) * at(3 * from + 1)
                        + ease * at(3 * to + 1)
                        + span * t * (1.0 - t) * lean
                }
                _ => (1.0 - t) * at(from) + t * at(to),
            };
            *value = (1.0 - weight) * *value + weight * sampled;
        }
    }
}
