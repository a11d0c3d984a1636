//! Fitting ragdolls, and handing characters to physics and back.

mod biped;
mod fitting;
mod puppets;
