//! Between Bevy's glam and Jointwise's, which are different versions.

use bevy_math::{Affine3A, Quat, Vec3};
use bevy_transform::components::Transform;
use jointwise::glam;

/// Turns one of Bevy's values into Jointwise's, for calls into [`jointwise`] itself.
pub trait ToJointwise {
    /// Jointwise's type.
    type Output;

    /// The same value, bit for bit.
    fn to_jointwise(self) -> Self::Output;
}

/// Turns one of Jointwise's values into Bevy's.
pub trait ToBevy {
    /// Bevy's type.
    type Output;

    /// The same value, bit for bit.
    fn to_bevy(self) -> Self::Output;
}

macro_rules! convert {
    ($Trait:ident::$method:ident, $From:ty => $To:ty, |$it:ident| $body:expr) => {
        impl $Trait for $From {
            type Output = $To;

            #[inline]
            fn $method(self) -> $To {
                let $it = self;
                $body
            }
        }
    };
}

convert!(ToJointwise::to_jointwise, Vec3 => glam::Vec3, |it| it.to_array().into());
convert!(ToJointwise::to_jointwise, Quat => glam::Quat, |it| glam::Quat::from_array(it.to_array()));
convert!(ToJointwise::to_jointwise, Affine3A => glam::Affine3A, |it| {
    glam::Affine3A::from_cols_array(&it.to_cols_array())
});
convert!(ToJointwise::to_jointwise, Transform => jointwise::Transform, |it| jointwise::Transform {
    location: it.translation.to_jointwise(),
    rotation: it.rotation.to_jointwise(),
    scale: it.scale.to_jointwise(),
});

convert!(ToBevy::to_bevy, glam::Vec3 => Vec3, |it| it.to_array().into());
convert!(ToBevy::to_bevy, glam::Quat => Quat, |it| Quat::from_array(it.to_array()));
convert!(ToBevy::to_bevy, glam::Affine3A => Affine3A, |it| {
    Affine3A::from_cols_array(&it.to_cols_array())
});
convert!(ToBevy::to_bevy, jointwise::Transform => Transform, |it| Transform {
    translation: it.location.to_bevy(),
    rotation: it.rotation.to_bevy(),
    scale: it.scale.to_bevy(),
});
