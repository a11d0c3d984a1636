//! The solid forms that bodies collide with and take their mass from.

pub(super) mod compound;
mod decomposition;
#[cfg(feature = "contacts")]
pub(super) mod facets;
pub(super) mod height_field;
pub(super) mod hull;
mod round;
#[cfg(feature = "serde")]
mod saved;
mod stretch;
pub(super) mod surface;
pub(super) mod topology;
pub(super) mod tree;

use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};

use super::Pose;
use super::checks::check_positive;
use crate::Error;
use compound::{Parts, enclosing, map_parts};
use height_field::Grid;
use surface::Surface;

/// A box, sphere, capsule, cylinder, convex hull, triangle mesh or height field, or several of them
/// as a compound, in its body's frame.
///
/// Sizes are metres. A shape is always valid, never changes, and is cheap to clone: bodies that
/// share one also share what collision builds from it.
#[derive(Clone)]
#[doc(alias("collider"))]
pub struct Shape(Arc<Shared>);

struct Shared {
    form: Form,
    bounds: (Vec3, Vec3),
    convex_parts: OnceLock<Result<Shape, Error>>,
    #[cfg(feature = "contacts")]
    facets: facets::Facets,
}

/// Saved files hold the index of a variant, so a new one goes last.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
enum Form<P = Parts> {
    Cuboid { size: Vec3 },
    Sphere { radius: f32 },
    Capsule { radius: f32, length: f32 },
    Cylinder { radius: f32, length: f32 },
    Hull { points: Vec<Vec3>, triangles: Vec<[u32; 3]> },
    Mesh { points: Vec<Vec3>, triangles: Vec<[u32; 3]> },
    Compound(P),
    HeightField { heights: Vec<f32>, columns: usize, spacing: Vec2 },
}

/// What a [`Shape`] is made of, for drawing it or handing it to another engine.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Geometry<'a> {
    /// A box centred on the origin.
    Cuboid {
        /// Its full sizes along x, y and z.
        size: Vec3,
    },
    /// A sphere centred on the origin.
    Sphere {
        /// Its radius.
        radius: f32,
    },
    /// A capsule along y, centred on the origin.
    Capsule {
        /// Its radius.
        radius: f32,
        /// Its length without the caps.
        length: f32,
    },
    /// A cylinder along y, centred on the origin.
    Cylinder {
        /// Its radius.
        radius: f32,
        /// Its full length.
        length: f32,
    },
    /// A convex polyhedron.
    Hull {
        /// Its corners.
        points: &'a [Vec3],
        /// Its faces, anticlockwise from outside.
        triangles: &'a [[u32; 3]],
    },
    /// Any triangles: open or closed, convex or not.
    Mesh {
        /// Its vertices, no two in one place.
        points: &'a [Vec3],
        /// Its faces.
        triangles: &'a [[u32; 3]],
    },
    /// Several shapes as one.
    Compound {
        /// Each with its pose in the compound's frame. None is itself a compound.
        parts: &'a [(Shape, Pose)],
    },
    /// Terrain over a grid in x and z, centred on the origin: see [`Shape::height_field`].
    HeightField {
        /// The y of each point, row by row. A row runs along +x, and rows follow along +z.
        heights: &'a [f32],
        /// How many heights a row has.
        columns: usize,
        /// Between neighbouring points, along x and along z.
        spacing: Vec2,
    },
}

impl Shape {
    /// A box with the given full sizes.
    ///
    /// # Errors
    /// Unless each size is finite and above zero.
    pub fn cuboid(size: Vec3) -> Result<Self, Error> {
        Self::checked(Form::Cuboid { size })
    }

    /// A sphere.
    ///
    /// # Errors
    /// Unless the radius is finite and above zero.
    pub fn sphere(radius: f32) -> Result<Self, Error> {
        Self::checked(Form::Sphere { radius })
    }

    /// A capsule along y. `length` leaves out the caps, and may be zero.
    ///
    /// # Errors
    /// Unless both are finite, the radius is above zero and the length is not below it.
    pub fn capsule(radius: f32, length: f32) -> Result<Self, Error> {
        Self::checked(Form::Capsule { radius, length })
    }

    /// A cylinder along y.
    ///
    /// # Errors
    /// Unless both are finite and above zero.
    pub fn cylinder(radius: f32, length: f32) -> Result<Self, Error> {
        Self::checked(Form::Cylinder { radius, length })
    }

    /// The smallest convex solid that holds `points`.
    ///
    /// # Errors
    /// If a point is not finite, or all lie in one plane.
    pub fn convex_hull(points: &[Vec3]) -> Result<Self, Error> {
        let (points, triangles) = hull::convex_hull(points)?.into_f32();
        Self::checked(Form::Hull { points, triangles })
    }

    /// A triangle mesh. Vertices in one place are welded, and triangles that collapse are dropped.
    ///
    /// It may be open, as terrain is; only its mass needs it closed.
    ///
    /// # Errors
    /// If a point is not finite, an index is past the points, or no triangle is left.
    pub fn mesh(points: &[Vec3], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let (points, triangles) = Surface::welded(points, triangles)?.into_f32();
        Self::checked(Form::Mesh { points, triangles })
    }

    /// Terrain: a grid of `heights` along y, centred on the origin in x and z.
    ///
    /// Heights come row by row, `columns` to a row. A row runs along +x, and rows follow along +z,
    /// with `spacing` between neighbours in x and in z. Each cell is two triangles, which share the
    /// diagonal from its lowest x and z to its highest. Like a mesh, it has two sides and no
    /// inside. It has no mass either, and a dynamic body cannot have it.
    ///
    /// # Errors
    /// Unless there are at least 2 whole rows of at least 2 columns, at most 2²⁸ heights, all of
    /// them finite, and the spacing is finite and above zero.
    #[doc(alias("heightfield", "heightmap", "terrain"))]
    pub fn height_field(heights: &[f32], columns: usize, spacing: Vec2) -> Result<Self, Error> {
        Self::checked(Form::HeightField { heights: heights.to_vec(), columns, spacing })
    }

    fn checked(form: Form) -> Result<Self, Error> {
        match &form {
            Form::Cuboid { size } => {
                for side in size.to_array() {
                    check_positive("a box's size", side)?;
                }
            }
            Form::Sphere { radius } => check_positive("a sphere's radius", *radius)?,
            Form::Capsule { radius, length } => {
                check_positive("a capsule's radius", *radius)?;
                if *length != 0.0 {
                    check_positive("a capsule's length", *length)?;
                }
            }
            Form::Cylinder { radius, length } => {
                check_positive("a cylinder's radius", *radius)?;
                check_positive("a cylinder's length", *length)?;
            }
            Form::Hull { points, triangles } | Form::Mesh { points, triangles } => {
                surface::check(points, triangles)?;
            }
            Form::Compound(parts) => parts.check()?,
            &Form::HeightField { ref heights, columns, spacing } => {
                Grid { heights, columns, spacing }.check()?;
            }
        }
        Ok(Self(Arc::new(Shared {
            bounds: form.bounds(),
            form,
            convex_parts: OnceLock::new(),
            #[cfg(feature = "contacts")]
            facets: Default::default(),
        })))
    }

    /// The kind of shape, with its sizes.
    pub fn geometry(&self) -> Geometry<'_> {
        match &self.0.form {
            &Form::Cuboid { size } => Geometry::Cuboid { size },
            &Form::Sphere { radius } => Geometry::Sphere { radius },
            &Form::Capsule { radius, length } => Geometry::Capsule { radius, length },
            &Form::Cylinder { radius, length } => Geometry::Cylinder { radius, length },
            Form::Hull { points, triangles } => Geometry::Hull { points, triangles },
            Form::Mesh { points, triangles } => Geometry::Mesh { points, triangles },
            Form::Compound(parts) => Geometry::Compound { parts: &parts.0 },
            &Form::HeightField { ref heights, columns, spacing } => {
                Geometry::HeightField { heights, columns, spacing }
            }
        }
    }

    /// The lowest and highest corners of the box around the shape, in its own frame.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        self.0.bounds
    }

    /// The convex hull of a mesh, height field or compound. Any other shape is convex already, and
    /// is returned as it is.
    ///
    /// # Errors
    /// If the shape is flat.
    pub fn hull(&self) -> Result<Self, Error> {
        match self.geometry() {
            Geometry::Mesh { points, .. } => Self::convex_hull(points),
            Geometry::HeightField { .. } => Self::convex_hull(&self.to_triangles().0),
            Geometry::Compound { parts } => compound::hull(parts),
            _ => Ok(self.clone()),
        }
    }

    /// What a dynamic body with this shape collides as: a mesh is cut into a compound of hulls, or
    /// gives one hull if it is convex. So is each mesh in a compound. Convex shapes stay as they are.
    ///
    /// The parts cover the whole surface, and stand out from it by at most about 1% of the mesh's
    /// width, which is the middle of its three sizes. On large flat faces it is 0.1%. A mesh gives
    /// at most 256 parts, so a very intricate one is followed less closely. An open mesh is a
    /// sheet with two sides, unless its holes are tiny.
    ///
    /// The first call does the work, and every clone of the shape shares the result.
    ///
    /// # Errors
    /// For a height field.
    #[doc(alias("convex decomposition", "vhacd"))]
    pub fn convex_parts(&self) -> Result<Self, Error> {
        let cached = |work: &dyn Fn() -> _| self.0.convex_parts.get_or_init(work).clone();
        match self.geometry() {
            Geometry::Mesh { points, triangles } => {
                cached(&|| decomposition::convex_parts(points, triangles))
            }
            Geometry::Compound { parts } if !parts.iter().all(|part| part.0.is_convex()) => {
                cached(&|| Self::compound(&map_parts(parts, Self::convex_parts)?))
            }
            Geometry::HeightField { .. } => Err(Error::invalid(
                "a height field",
                "has no inside, so it can only be the shape of a fixed or kinematic body",
            )),
            _ => Ok(self.clone()),
        }
    }

    fn is_convex(&self) -> bool {
        !matches!(self.0.form, Form::Mesh { .. } | Form::Compound(_) | Form::HeightField { .. })
    }

    /// The surface as points and triangles, anticlockwise from outside. Round shapes are faceted.
    /// A compound gives all its parts, also where one lies inside another.
    pub fn to_triangles(&self) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        match self.geometry() {
            Geometry::Cuboid { size } => round::cuboid(size),
            Geometry::Sphere { radius } => round::capsule(radius, 0.0),
            Geometry::Capsule { radius, length } => round::capsule(radius, length),
            Geometry::Cylinder { radius, length } => round::cylinder(radius, length),
            Geometry::Hull { points, triangles } | Geometry::Mesh { points, triangles } => {
                (points.to_vec(), triangles.to_vec())
            }
            Geometry::Compound { parts } => compound::to_triangles(parts),
            Geometry::HeightField { heights, columns, spacing } => {
                Grid { heights, columns, spacing }.to_triangles()
            }
        }
    }

    /// What collision builds from the shape, shared by every clone.
    #[cfg(feature = "contacts")]
    pub(super) fn facets(&self) -> &facets::Facets {
        &self.0.facets
    }
}

impl Form {
    fn bounds(&self) -> (Vec3, Vec3) {
        let half = match *self {
            Self::Cuboid { size } => size / 2.0,
            Self::Sphere { radius } => Vec3::splat(radius),
            Self::Capsule { radius, length } => Vec3::splat(radius) + Vec3::Y * length / 2.0,
            Self::Cylinder { radius, length } => Vec3::new(radius, length / 2.0, radius),
            Self::Hull { ref points, .. } | Self::Mesh { ref points, .. } => {
                return enclosing(points.iter().map(|&point| (point, point)));
            }
            Self::Compound(ref parts) => {
                return enclosing(parts.0.iter().map(|(shape, pose)| shape.bounds_at(*pose)));
            }
            Self::HeightField { ref heights, columns, spacing } => {
                return Grid { heights, columns, spacing }.bounds();
            }
        };
        (-half, half)
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.form == other.0.form
    }
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.form.fmt(out)
    }
}
