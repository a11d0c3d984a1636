//! A value at every sample, which takes no room until it changes.

use jointwise::Transform;
use jointwise::glam::{Affine3A, Quat, Vec3};

/// Changes smaller than this share of a value are rounding.
const ROUNDING: f32 = 2.5e-7;

pub trait Value: Copy {
    fn is_like(self, other: Self) -> bool;

    /// The same value, in the form that interpolates well from `previous`.
    fn after(self, _previous: Self) -> Self {
        self
    }
}

impl Value for Vec3 {
    fn is_like(self, other: Self) -> bool {
        (self - other).abs().cmple(other.abs() * ROUNDING).all()
    }
}

impl Value for Quat {
    fn is_like(self, other: Self) -> bool {
        self.after(other).abs_diff_eq(other, ROUNDING)
    }

    fn after(self, previous: Self) -> Self {
        if self.dot(previous) < 0.0 { -self } else { self }
    }
}

impl Value for Affine3A {
    fn is_like(self, other: Self) -> bool {
        self == other
    }
}

pub struct Series<T> {
    first: T,
    /// Empty while every sample is like the first.
    values: Vec<T>,
}

impl<T: Value> Series<T> {
    pub fn new(first: T) -> Self {
        Self { first, values: Vec::new() }
    }

    /// Adds sample number `index`, of about `total`. Returns the bytes that this set aside.
    #[inline]
    pub fn push(&mut self, value: T, index: usize, total: usize) -> usize {
        match self.values.last() {
            Some(&previous) => self.values.push(value.after(previous)),
            None if value.is_like(self.first) => {}
            None => {
                self.values.reserve_exact(total);
                self.values.resize(index, self.first);
                self.values.push(value.after(self.first));
                return total * size_of::<T>();
            }
        }
        0
    }

    pub fn at(&self, index: usize) -> T {
        self.values.get(index).copied().unwrap_or(self.first)
    }

    pub fn is_constant(&self) -> bool {
        self.values.is_empty()
    }

    /// A key for each of `count` samples, unless all are like `rest`.
    pub fn into_keys(self, rest: T, count: usize) -> Option<Vec<T>> {
        if self.is_constant() {
            return (!self.first.is_like(rest)).then(|| vec![self.first; count]);
        }
        Some(self.values)
    }
}

/// A location, rotation and scale over time: what one glTF node can do.
pub struct Motion {
    pub location: Series<Vec3>,
    pub rotation: Series<Quat>,
    pub scale: Series<Vec3>,
}

impl Motion {
    pub fn new(first: Transform) -> Self {
        Self {
            location: Series::new(first.location),
            rotation: Series::new(first.rotation),
            scale: Series::new(first.scale),
        }
    }

    /// As [`Series::push`].
    #[inline]
    pub fn push(&mut self, value: Transform, index: usize, total: usize) -> usize {
        self.location.push(value.location, index, total)
            + self.rotation.push(value.rotation, index, total)
            + self.scale.push(value.scale, index, total)
    }

    pub fn at(&self, index: usize) -> Transform {
        Transform {
            location: self.location.at(index),
            rotation: self.rotation.at(index),
            scale: self.scale.at(index),
        }
    }

    pub fn is_constant(&self) -> bool {
        self.location.is_constant() && self.rotation.is_constant() && self.scale.is_constant()
    }
}
