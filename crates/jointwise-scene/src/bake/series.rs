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
    #[inline]
    fn is_like(self, other: Self) -> bool {
        self == other || (self - other).abs().cmple(other.abs() * ROUNDING).all()
    }
}

impl Value for Quat {
    #[inline]
    fn is_like(self, other: Self) -> bool {
        self == other || self.after(other).abs_diff_eq(other, ROUNDING)
    }

    #[inline]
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

    /// The bytes for each sample that it would set aside if it were given `samples`.
    #[inline]
    pub fn growth(&self, mut samples: impl Iterator<Item = T>) -> usize {
        let starts = self.is_constant() && !samples.all(|sample| sample.is_like(self.first));
        if starts { size_of::<T>() } else { 0 }
    }

    /// Adds samples from number `index` on, of about `total`.
    #[inline]
    pub fn extend(&mut self, samples: impl Iterator<Item = T> + Clone, index: usize, total: usize) {
        if self.is_constant() {
            if self.growth(samples.clone()) == 0 {
                return;
            }
            self.values.reserve_exact(total);
            self.values.resize(index, self.first);
        }
        let mut previous = self.values.last().copied().unwrap_or(self.first);
        self.values.extend(samples.map(|sample| {
            previous = sample.after(previous);
            previous
        }));
    }

    pub fn push(&mut self, sample: T, index: usize, total: usize) {
        self.extend([sample].into_iter(), index, total);
    }

    pub fn at(&self, index: usize) -> T {
        self.values.get(index).copied().unwrap_or(self.first)
    }

    pub fn is_constant(&self) -> bool {
        self.values.is_empty()
    }

    /// The bytes for each sample that its keys take.
    pub fn key_size(&self) -> usize {
        if self.is_constant() { 0 } else { size_of::<T>() }
    }

    /// Its one value, if that is not like `rest`.
    pub fn held(&self, rest: T) -> Option<T> {
        (self.is_constant() && !self.first.is_like(rest)).then_some(self.first)
    }

    /// A key for each sample, if it changes.
    pub fn into_keys(self) -> Option<Vec<T>> {
        (!self.is_constant()).then_some(self.values)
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

    /// As [`Series::growth`].
    pub fn growth<'a>(&self, samples: impl Iterator<Item = &'a Transform> + Clone) -> usize {
        self.location.growth(samples.clone().map(|sample| sample.location))
            + self.rotation.growth(samples.clone().map(|sample| sample.rotation))
            + self.scale.growth(samples.map(|sample| sample.scale))
    }

    /// As [`Series::extend`].
    #[inline]
    pub fn extend<'a>(
        &mut self,
        samples: impl Iterator<Item = &'a Transform> + Clone,
        index: usize,
        total: usize,
    ) {
        self.location.extend(samples.clone().map(|sample| sample.location), index, total);
        self.rotation.extend(samples.clone().map(|sample| sample.rotation), index, total);
        self.scale.extend(samples.map(|sample| sample.scale), index, total);
    }

    pub fn push(&mut self, sample: Transform, index: usize, total: usize) {
        self.extend([&sample].into_iter(), index, total);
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
