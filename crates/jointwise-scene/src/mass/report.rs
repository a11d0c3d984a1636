//! What weighing found, without the noise that rounding leaves.

use jointwise::glam::{DVec3, Mat3, Vec3};
use jointwise::physics::MassProperties;
use serde::Serialize;

use crate::problem::Result;

/// A mesh's vertices are 32-bit numbers, so this share of its size or its inertia is rounding.
const NOISE: f64 = 4e-7;

/// A model as one uniform solid. Serialized, it is what `jointwise mass --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MassReport {
    /// In m³.
    pub volume: f32,
    /// In kilograms.
    pub mass: f32,
    /// The centre of mass, in model space.
    pub center: [f32; 3],
    /// The inertia tensor about the centre (kg·m²), by rows.
    pub inertia: [[f32; 3]; 3],
    /// The principal moments, ascending.
    pub moments: [f32; 3],
    /// The rotation of the principal axes, as a quaternion: x, y, z, w.
    pub axes: [f32; 4],
    /// The sides of the box round it, in metres.
    pub size: [f32; 3],
    /// Each node that has a mesh.
    pub parts: Vec<PartReport>,
}

/// One node's meshes by themselves, so with any space that they share with other parts.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PartReport {
    /// That of the node.
    pub name: String,
    /// In m³. `None`, as the next two, if it encloses nothing by itself.
    pub volume: Option<f32>,
    /// In kilograms.
    pub mass: Option<f32>,
    /// The centre of mass, in model space.
    pub center: Option<[f32; 3]>,
}

/// How solids of density 1 become figures.
pub(super) struct Figures {
    /// Where their centres are measured from.
    pub origin: DVec3,
    pub size: DVec3,
    /// In kg/m³.
    pub density: f64,
}

impl Figures {
    pub fn part(&self, name: &str, solid: Option<MassProperties>) -> PartReport {
        PartReport {
            name: name.into(),
            volume: solid.map(|solid| rounded(solid.mass().into())),
            mass: solid.map(|solid| rounded(f64::from(solid.mass()) * self.density)),
            center: solid.map(|solid| self.center(&solid)),
        }
    }

    /// `mass` is that of the whole, if it is known.
    pub fn report(
        &self,
        whole: &MassProperties,
        mass: Option<f32>,
        parts: Vec<PartReport>,
    ) -> Result<MassReport> {
        let mass = mass.unwrap_or((f64::from(whole.mass()) * self.density) as f32);
        let weighed = whole.with_mass(mass)?;
        let tensor = weighed.inertia().as_dmat3();
        let inertia = [0, 1, 2].map(|row| {
            [0, 1, 2].map(|column| {
                let (entry, moments) =
                    (tensor.col(column)[row], tensor.col(row)[row] * tensor.col(column)[column]);
                if entry.abs() <= NOISE * moments.sqrt() { 0.0 } else { rounded(entry) }
            })
        });
        // Equal moments have any axes, and noise would pick odd ones. A needle's least moment would
        // not survive the rounding.
        let tidy = MassProperties::new(mass, Vec3::ZERO, Mat3::from_cols_array_2d(&inertia));
        let (moments, axes) = (weighed.principal().0, tidy.unwrap_or(weighed).principal().1);
        Ok(MassReport {
            volume: rounded(whole.mass().into()),
            mass: rounded(mass.into()),
            center: self.center(whole),
            inertia,
            moments: moments.to_array().map(|moment| rounded(moment.into())),
            axes: axes
                .to_array()
                .map(|part| if f64::from(part.abs()) <= NOISE { 0.0 } else { part }),
            size: self.size.to_array().map(rounded),
            parts,
        })
    }

    fn center(&self, solid: &MassProperties) -> [f32; 3] {
        let center = solid.center().as_dvec3() + self.origin;
        let is_noise = |part: f64| part.abs() <= NOISE * self.size.max_element();
        // Far from the origin, every digit places it.
        let is_far = center.length() > self.size.length();
        center.to_array().map(|part| {
            if is_noise(part) {
                0.0
            } else if is_far {
                part as f32
            } else {
                rounded(part)
            }
        })
    }
}

/// To the fewest digits that change it by no more than noise.
fn rounded(number: f64) -> f32 {
    let mut shortened =
        (0..7).filter_map(|digits| format!("{number:.digits$e}").parse::<f64>().ok());
    shortened.find(|it| (it - number).abs() <= NOISE * number.abs()).unwrap_or(number) as f32
}
