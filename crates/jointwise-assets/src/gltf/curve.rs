//! Keys of what is not a transform: morph weights, and the targets of pointers.

use super::Shape;

#[derive(Clone)]
pub(crate) struct Curve {
    pub keys: jointwise::clip::Curve,
    pub shape: Shape,
    /// The values are true or false.
    pub is_flag: bool,
}
