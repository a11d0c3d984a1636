//! A `[[body]]`, checked, and the body that it makes of a node at some scale.

use jointwise::glam::{Affine3A, Mat3, Vec3};
use jointwise::physics::{Body, BodyKind, MassProperties, Shape};

use super::colliders::{Colliders, LastShape};
use super::filters::Groups;
use crate::file::At;
use crate::file::physics::{BodyKind as Kind, BodyTable, Inertia};
use crate::file::values::seconds;
use crate::files::Files;
use crate::graph::{Nodes, SceneGraph};
use crate::problem::{Locate, Problem, Result, Span};

const DENSITY: f32 = 1000.0;

pub struct BodyDescription {
    pub nodes: Nodes,
    pub kind: BodyKind,
    pub time: f64,
    pub velocity: Option<Vec3>,
    /// In radians a second.
    pub angular_velocity: Option<Vec3>,
    pub is_sensor: bool,
    pub span: Span,
    /// What collides, in the node's space. A dynamic body's is convex, or has convex parts.
    pub shape: Option<Shape>,
    /// With its surface, damping and groups.
    body: Body,
    /// The shape at its density, before the node's scale.
    shape_mass: Option<MassProperties>,
    mass: Option<f32>,
    center: Option<Vec3>,
    inertia: Inertia,
}

impl BodyDescription {
    pub fn new(
        table: &At<BodyTable>,
        groups: &Groups,
        colliders: &mut Colliders,
        scene: &mut SceneGraph,
        files: &mut Files,
    ) -> Result<Self> {
        let kind = match table.kind.unwrap_or(Kind::Dynamic) {
            Kind::Dynamic => BodyKind::Dynamic,
            Kind::Fixed => BodyKind::Fixed,
            Kind::Kinematic => BodyKind::Kinematic,
        };
        let inertia = table.inertia.map_or(Inertia::Full, |inertia| inertia.value);
        if let (Some(at), Inertia::Given(tensor)) = (table.inertia, inertia) {
            MassProperties::new(1.0, Vec3::ZERO, tensor).at(at.span)?;
        }
        let is_sensor = table.sensor.is_some_and(|sensor| sensor.value);
        let (member, collides_with) = groups.bits(&table.groups, &table.collides_with)?;
        let body = surface(table)?.with_groups(member, collides_with);
        let mut description = Self {
            nodes: scene.resolve(&table.node)?,
            kind,
            time: seconds(table.time, "time")?,
            velocity: table.velocity.map(|velocity| velocity.vec3()),
            angular_velocity: table.angular_velocity.map(|spin| spin.vec3().map(f32::to_radians)),
            is_sensor,
            span: table.node.span,
            shape: None,
            body: if is_sensor { body.with_sensor() } else { body },
            shape_mass: None,
            mass: table.mass.map(|mass| mass.positive("mass")).transpose()?,
            center: table.center.map(|center| center.vec3()),
            inertia,
        };
        description.find_shape(table, colliders, scene, files)?;
        if let Some(sensor) = table.sensor.filter(|_| is_sensor && description.shape.is_none()) {
            let problem = format!("`{}` has no shape to sense with", *table.node);
            return Err(sensor.problem(problem).help("give the body a `shape`"));
        }
        description.warn(table, scene);
        Ok(description)
    }

    /// Sets the shape and its mass. A mesh need be closed only if the body depends on that.
    fn find_shape(
        &mut self,
        table: &At<BodyTable>,
        colliders: &mut Colliders,
        scene: &mut SceneGraph,
        files: &mut Files,
    ) -> Result<()> {
        let density = table.density.map_or(Ok(DENSITY), |density| density.positive("density"))?;
        if let (Some(_), Some(density)) = (table.mass, table.density) {
            return Err(density.problem("a body has a `mass` or a `density`, not both"));
        }
        let Some(collider) = colliders.get(table, &self.nodes, density, scene, files)? else {
            return Ok(());
        };
        if self.kind != BodyKind::Dynamic {
            self.shape = Some(Shape::clone(&collider.shape));
            self.shape_mass = collider.mass.ok();
            return Ok(());
        }
        let name = &*table.node;
        let is_stated = self.mass.is_some() && matches!(self.inertia, Inertia::Given(_));
        self.shape_mass = match &collider.mass {
            Ok(mass) => Some(*mass),
            Err(_) if is_stated => None,
            Err(error) if collider.is_model => {
                let hull = colliders.weigh_hull(&collider, density).ok();
                if hull.is_some() && self.mass.is_none() {
                    let problem = format!("`{name}` is weighed as its convex hull: {error}");
                    scene.warn(table.node.problem(problem).help("give the body its `mass`"));
                }
                hull
            }
            Err(error) => return Err(unweighable(name, error)).at(self.span),
        };
        // Cut before it is scaled, so that every size of it shares one decomposition.
        self.shape = match collider.shape.convex_parts() {
            Ok(parts) => Some(parts),
            Err(error) if collider.is_model => {
                let problem = format!("the meshes of `{name}` touch nothing: {error}");
                scene.warn(table.node.problem(problem).help("give the body a `shape`"));
                None
            }
            Err(error) => return Err(self.span.problem(format!("`{name}` is dynamic: {error}"))),
        };
        Ok(())
    }

    fn warn(&self, table: &At<BodyTable>, scene: &mut SceneGraph) {
        let name = &*table.node;
        if self.kind != BodyKind::Dynamic
            && let Some(given) = table.velocity.or(table.angular_velocity)
        {
            scene.warn(given.problem(format!("`{name}` is not dynamic, so it ignores this")));
        }
        if let Some(sensor) = table.sensor.filter(|_| self.is_sensor) {
            if let Some(given) = table.friction.or(table.restitution).or(table.rolling_resistance) {
                scene.warn(given.problem(format!("`{name}` is a sensor, so it ignores this")));
            }
            if table.kind.is_none() {
                let problem = format!("`{name}` is a dynamic sensor, which no floor holds up");
                scene.warn(sensor.problem(problem).help("say its `kind`, such as `\"fixed\"`"));
            }
        }
        let is_weightless =
            self.kind == BodyKind::Dynamic && self.shape_mass.is_none() && self.mass.is_none();
        let is_model = scene.crowds()[self.nodes.crowd].top == Some(self.nodes.id);
        if self.shape.is_none() && table.shapes.is_none() && is_model {
            let weight = if is_weightless { " and weighs 1 kg" } else { "" };
            let problem = format!("`{name}` has no solid mesh, so it touches nothing{weight}");
            scene.warn(table.node.problem(problem).help("give the body a `shape`"));
        } else if is_weightless {
            let problem = table.node.problem(format!("`{name}` has no shape, so it weighs 1 kg"));
            scene.warn(problem.help("give the body a `shape` or a `mass`"));
        }
    }

    /// The body of a node whose world matrix has this `stretch`. It is fixed, and at the origin.
    pub fn body(&self, stretch: Mat3, last: &mut LastShape) -> Result<Body> {
        let mut body = self.body.clone();
        if let Some(mass) = self.weigh(stretch)? {
            body = body.with_mass(mass);
        }
        if let Some(shape) = &self.shape {
            body = body.with_shape(last.transformed(shape, stretch)?);
        }
        Ok(body)
    }

    pub fn weigh(&self, stretch: Mat3) -> Result<Option<MassProperties>> {
        let shape_mass = match self.shape_mass {
            Some(shape_mass) => shape_mass.transformed(Affine3A::from_mat3(stretch))?,
            None if self.kind == BodyKind::Dynamic || self.mass.is_some() => {
                ball(self.mass.unwrap_or(1.0))?
            }
            None => return Ok(None),
        };
        let shape_mass = self.mass.map_or(Ok(shape_mass), |mass| shape_mass.with_mass(mass))?;
        let center = self.center.map_or(shape_mass.center(), |center| stretch * center);
        let shape_mass = shape_mass.translated(center - shape_mass.center())?;
        Ok(Some(match self.inertia {
            Inertia::Full => shape_mass,
            Inertia::Diagonal => shape_mass.diagonal(),
            Inertia::Given(tensor) => MassProperties::new(shape_mass.mass(), center, tensor)?,
        }))
    }
}

/// Whether two stretches agree to within `share` of each axis.
pub fn is_same(a: Mat3, b: Mat3, share: f32) -> bool {
    (0..3).all(|axis| a.col(axis).distance(b.col(axis)) <= share * a.col(axis).length())
}

/// What a body without a shape turns like: a ball of water.
fn ball(mass: f32) -> Result<MassProperties> {
    let radius = (mass / DENSITY * 0.75 / std::f32::consts::PI).cbrt();
    Ok(MassProperties::from_shape(&Shape::sphere(radius)?, DENSITY)?.with_mass(mass)?)
}

fn surface(table: &BodyTable) -> Result<Body> {
    let or =
        |default, value: Option<At<f32>>, key| value.map_or(Ok(default), |at| at.not_negative(key));
    let linear = or(0.0, table.linear_damping, "linear_damping")?;
    Ok(Body::fixed()
        .with_friction(or(0.5, table.friction, "friction")?)
        .with_restitution(table.restitution.map_or(Ok(0.0), |at| at.share("restitution"))?)
        .with_rolling_resistance(or(0.0, table.rolling_resistance, "rolling_resistance")?)
        .with_damping(linear, or(0.0, table.angular_damping, "angular_damping")?))
}

fn unweighable(name: &str, error: &jointwise::Error) -> Problem {
    let problem = Problem::new(format!("`{name}` cannot be weighed: {error}"));
    let mut cause = error;
    while let jointwise::Error::InPart { cause: inner, .. } = cause {
        cause = inner;
    }
    match cause {
        jointwise::Error::OpenMesh { .. } => problem.help("`hull = true` weighs its convex hull"),
        _ => problem.help("a body of `kind = \"fixed\"` or `\"kinematic\"` needs no mass"),
    }
}
