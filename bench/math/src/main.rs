//! Inverses against their peers. The row `inverse-methods` also prints the manual's tables.

mod methods;
mod speed;
mod wrong;

use harness::wanted;

/// Items in a batch that stays in the caches.
const COUNT: usize = 1024;

fn main() {
    speed::matrices();
    if wanted("invert3-large") {
        speed::large();
    }
    if wanted("invert-quat") {
        speed::quats();
    }
    if wanted("inverse-methods") {
        methods::print();
        wrong::print();
    }
}

/// The loop that a user would write. It is opaque to the optimiser only at its ends.
#[inline(always)]
fn each<T, U>(inputs: &[T], outputs: &mut [U], work: impl Fn(&T) -> U) {
    for (input, output) in std::hint::black_box(inputs).iter().zip(&mut *outputs) {
        *output = work(input);
    }
    std::hint::black_box(outputs);
}
