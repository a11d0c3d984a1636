//! The stored forms of a description's parts. Fields are in the file in the order that they have here.

use glam::{Affine3A, Quat, Vec3, Vec4};

use super::stored::{Reader, Stored, choice, out_of_range, record, through};
use crate::crowd::{
    Amount, Comparison, Condition, Exposed, IkDescription, LayerDescription, LodDescription,
    ReferencePose, RootMotionMode, SocketDescription, SpringDescription, StateDescription,
    TransitionDescription,
};
use crate::ik::{Limit, SolverDescription, SolverKind};
use crate::math::{EulerOrder, Rotation, Transform};
use crate::rig::{StoredNode, StoredRig};
use crate::spring::{Collider, Spring};
use crate::{Error, NodeId, Rig, Skin};

through!(Rig as StoredRig, StoredRig::new, StoredRig::check);
record!(StoredRig { generations, nodes });
record!(StoredNode { id, name, parent, rest, rotation_mode, parent_inverse });
choice!(Rotation { 0 => Quaternion(quat), 1 => Euler { angles, order }, 2 => AxisAngle { axis, angle } });
choice!(EulerOrder { 0 => XYZ, 1 => XZY, 2 => YXZ, 3 => YZX, 4 => ZXY, 5 => ZYX });

/// Each part is left out where it does nothing. A -0 is kept, since keys are predicted from rest.
impl Stored for Transform {
    fn write(&self, out: &mut Vec<u8>) {
        let differs = |own: Vec4, usual: Vec4| own != usual || own.is_negative_bitmask() != 0;
        Some(self.location).filter(|it| differs(it.extend(0.0), Vec4::ZERO)).write(out);
        Some(self.rotation).filter(|&it| differs(it.into(), Vec4::W)).write(out);
        Some(self.scale).filter(|&it| it != Vec3::ONE).write(out);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self {
            location: input.get::<Option<_>>()?.unwrap_or(Vec3::ZERO),
            rotation: input.get::<Option<_>>()?.unwrap_or(Quat::IDENTITY),
            scale: input.get::<Option<_>>()?.unwrap_or(Vec3::ONE),
        })
    }
}

through!(
    Skin as (Vec<NodeId>, Vec<Affine3A>),
    |skin| (skin.joints().to_vec(), skin.inverse_binds().to_vec()),
    |(joints, binds)| match binds.is_empty() {
        true => Ok(Self::unbound(&joints)),
        false => Self::new(&joints, &binds),
    }
);

record!(SocketDescription { name, parent, offset });
record!(LayerDescription { name, mask, additive, reference, model_space, weight });
// Whether it has springs is in a section of its own.
through!(
    LodDescription as (u32, (Vec<String>, bool)),
    |lod| (lod.every, (lod.without.clone(), lod.ik)),
    |(every, (without, ik))| Ok(Self { every, without, ik, springs: true })
);
choice!(Amount { 0 => Fixed(number), 1 => Named(name) });
choice!(ReferencePose { 0 => Start, 1 => Rest, 2 => Clip(name) });
choice!(Exposed { 0 => Named(names), 1 => All });
choice!(RootMotionMode { 0 => Off, 1 => Move, 2 => Report });

record!(StateDescription { name, layer, clips, by, at, looping, speed, root_motion, mask });
record!(TransitionDescription { from, to, when, duration });
choice!(Condition { 0 => End, 1 => Trigger(name), 2 => Compare { name, comparison, value } });
choice!(Comparison { 0 => Less, 1 => AtMost, 2 => Equal, 3 => Unequal, 4 => AtLeast, 5 => Greater });

record!(IkDescription { name, solver, target, match_rotation, pole, weight });
record!(SolverDescription<String> {
    kind, root, tips, soft, tolerance, iterations, restarts, seed, stiffness, middle, axis, up,
    up_axis, priorities, travel, floor, lock, easing, lean
});
choice!(SolverKind { 0 => TwoBone, 1 => Aim, 2 => Dls, 3 => Fabrik, 4 => Ccd, 5 => FullBody, 6 => Feet });
record!(SpringDescription { spring, weight });
record!(Spring<String> {
    root, tail, frequency, damping, gravity, drag, wind, radius, colliders, center, relative
});
record!(Collider<String> { node, ends, radius });
choice!(Limit { 0 => Hinge { axis, min, max }, 1 => Cone { axis, swing, twist } });
