//! Meshes whose mass properties are known, and the comparison with them.

use jointwise::glam::{DAffine3, DMat3, DVec3, Vec3};
use jointwise::physics::MassProperties;

/// Mass, centre and tensor at a density of 1000.
#[derive(Debug, Clone, Copy)]
pub struct Truth {
    pub mass: f64,
    pub center: DVec3,
    pub inertia: DMat3,
}

#[derive(Clone, Default)]
pub struct Mesh {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Truth {
    pub fn centred(volume: f64, moments_per_kg: DVec3) -> Self {
        let mass = 1000.0 * volume;
        Self { mass, center: DVec3::ZERO, inertia: DMat3::from_diagonal(moments_per_kg * mass) }
    }

    pub fn cuboid(size: DVec3) -> Self {
        let squares = size * size;
        Self::centred(size.element_product(), (squares.element_sum() - squares) / 12.0)
    }

    /// After a rigid motion.
    pub fn placed(self, place: DAffine3) -> Self {
        let inertia = place.matrix3 * self.inertia * place.matrix3.transpose();
        Self { center: place.transform_point3(self.center), inertia, ..self }
    }

    pub fn about(self, point: DVec3) -> DMat3 {
        let d = self.center - point;
        let outer = DMat3::from_cols(d * d.x, d * d.y, d * d.z);
        self.inertia + (DMat3::IDENTITY * d.length_squared() - outer) * self.mass
    }

    pub fn plus(self, other: Self) -> Self {
        let mass = self.mass + other.mass;
        let center = (self.center * self.mass + other.center * other.mass) / mass;
        Self { mass, center, inertia: self.about(center) + other.about(center) }
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(Self { mass: -other.mass, inertia: -other.inertia, ..other })
    }

    /// Also checks that the principal moments and axes rebuild the tensor.
    #[track_caller]
    pub fn assert_matches(self, found: &MassProperties, tolerance: f64) {
        let (moments, axes) = found.principal();
        assert!(moments.x <= moments.y && moments.y <= moments.z, "{moments}");
        let axes = DMat3::from_quat(axes.as_dquat());
        let rebuilt = axes * DMat3::from_diagonal(moments.as_dvec3()) * axes.transpose();
        let size = (norm(self.inertia) / self.mass).sqrt().max(self.center.length() / 50.0);
        let errors = [
            (f64::from(found.mass()) / self.mass - 1.0).abs(),
            found.center().as_dvec3().distance(self.center) / size,
            norm(found.inertia().as_dmat3() - self.inertia) / norm(self.inertia),
            norm(rebuilt - self.inertia) / norm(self.inertia),
        ];
        assert!(errors.iter().all(|&error| error <= tolerance), "{errors:?}\n{self:?}\n{found:?}");
    }
}

pub fn norm(matrix: DMat3) -> f64 {
    matrix.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>().sqrt()
}

impl Mesh {
    /// An outline in the xy plane, anticlockwise and all visible from its first corner, made
    /// `depth` deep. Every triangle has vertices of its own, as in an STL file.
    pub fn prism(outline: &[[f64; 2]], depth: f64) -> Self {
        let at = |i: usize, z: f64| {
            let [x, y] = outline[i % outline.len()];
            DVec3::new(x, y, z * depth / 2.0)
        };
        let mut points = Vec::new();
        for i in 0..outline.len() {
            points.extend([at(i, -1.0), at(i + 1, -1.0), at(i + 1, 1.0)]);
            points.extend([at(i, -1.0), at(i + 1, 1.0), at(i, 1.0)]);
        }
        for i in 1..outline.len() - 1 {
            points.extend([at(0, 1.0), at(i, 1.0), at(i + 1, 1.0)]);
            points.extend([at(0, -1.0), at(i + 1, -1.0), at(i, -1.0)]);
        }
        let triangles = (0..points.len() as u32).step_by(3).map(|i| [i, i + 1, i + 2]).collect();
        Self { points, triangles }
    }

    pub fn cuboid(size: DVec3) -> Self {
        let [x, y, _] = (size / 2.0).to_array();
        Self::prism(&[[-x, -y], [x, -y], [x, y], [-x, y]], size.z)
    }

    pub fn placed(mut self, place: DAffine3) -> Self {
        self.points.iter_mut().for_each(|point| *point = place.transform_point3(*point));
        self
    }

    pub fn inside_out(mut self) -> Self {
        self.triangles.iter_mut().for_each(|triangle| triangle.reverse());
        self
    }

    pub fn plus(mut self, other: Self) -> Self {
        let first = self.points.len() as u32;
        self.points.extend(other.points);
        self.triangles.extend(other.triangles.iter().map(|face| face.map(|i| i + first)));
        self
    }

    pub fn rounded(&self) -> Vec<Vec3> {
        self.points.iter().map(|point| point.as_vec3()).collect()
    }

    /// From the points rounded to f32, as a file holds them.
    pub fn weigh(&self) -> Result<MassProperties, jointwise::Error> {
        MassProperties::from_mesh(&self.rounded(), &self.triangles, 1000.0)
    }
}

pub fn turn(random: &mut jointwise_testkit::Random) -> DAffine3 {
    DAffine3::from_quat(random.rotation().as_dquat().normalize())
}

pub const SIZES: [f64; 6] = [0.001, 0.02, 0.3, 1.0, 20.0, 100.0];
