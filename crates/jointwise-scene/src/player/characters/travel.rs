//! A character's root motion, on its model's node.

use jointwise::Transform;
use jointwise::glam::{Affine3A, Quat};

/// `basis`, moved and turned by `root` in its own frame. Its scale stays in its own axes, so that a
/// turn does not shear it.
pub fn travelled(basis: Transform, root: Affine3A) -> Transform {
    Transform {
        location: basis.location + basis.rotation * (basis.scale * root.translation.to_vec3()),
        rotation: (basis.rotation * turn(basis, root)).normalize(),
        ..basis
    }
}

/// The basis that `root` carries to `basis`.
pub fn untravelled(basis: Transform, root: Affine3A) -> Transform {
    let rotation = (basis.rotation * turn(basis, root).conjugate()).normalize();
    let location = basis.location - rotation * (basis.scale * root.translation.to_vec3());
    Transform { location, rotation, ..basis }
}

/// The rotation of `root`, as it is seen through the mirrors of the scale of `basis`.
fn turn(basis: Transform, root: Affine3A) -> Quat {
    let (turn, signs) = (Quat::from_affine3a(&root), basis.scale.signum());
    Quat::from_vec4((turn.xyz() * signs * signs.element_product()).extend(turn.w))
}
