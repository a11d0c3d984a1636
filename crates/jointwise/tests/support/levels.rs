//! Shared by several test programs.

use jointwise::SimdLevel;

pub fn on_every_level(mut test: impl FnMut()) {
    SimdLevel::available().for_each(|level| level.scope(&mut test));
}
