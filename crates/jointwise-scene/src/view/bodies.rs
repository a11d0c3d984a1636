//! Rigid bodies and contacts, for their overlays and plots.

use jointwise::glam::{Affine3A, DMat3, DVec3, Vec3};
use jointwise::math::{invert_affine, symmetric_eigen};
use jointwise::physics::{BodyKind, BodyState, Contact};
use serde::Serialize;

use super::motion::longest_axis;
use super::outline::Outlines;
use super::series::{EXACT, Row, Series, SeriesData};
use super::store::{Slice, Store, rows};
use crate::player::Player;
use crate::player::physics::BodyView;
use crate::problem::Result;

/// A frame keeps this many of its contacts: those that push hardest.
const CONTACTS: usize = 256;
/// Beyond this many body-frames, velocities are rounded coarsely, to keep the page small.
const FINE_BODY_FRAMES: usize = 100_000;

pub struct Bodies {
    unit: f32,
    frames: usize,
    list: Vec<BodyData>,
    outlines: Outlines,
    series: Series,
    contacts: Series,
    totals: Series,
}

#[derive(Default, Serialize)]
struct BodyData {
    node: usize,
    mass: f32,
    outline: Option<usize>,
    outline_place: Option<[f32; 12]>,
    is_sensor: bool,
    is_unseen: bool,
    ellipsoid: Option<[f32; 12]>,
    #[serde(skip)]
    least_moment: f32,
}

#[derive(Serialize)]
pub struct BodiesData {
    list: Vec<BodyData>,
    outlines: Vec<Slice>,
    series: SeriesData,
    contacts: SeriesData,
    totals: SeriesData,
}

/// What a body is doing.
enum State {
    Absent,
    /// Fixed, or following its animation.
    Driven,
    Asleep,
    Moving,
}

impl Bodies {
    pub fn new(unit: f32, frames: usize) -> Self {
        Self {
            unit,
            frames,
            list: Vec::new(),
            outlines: Outlines::default(),
            series: Series::new(&[
                ("state", 1),
                ("angular_velocity", 3),
                ("angular_momentum", 3),
                ("speed", 1),
                ("energy", 1),
                ("place", 12),
            ]),
            contacts: Series::new(&[("point", 3), ("normal", 3)]),
            totals: Series::new(&[
                ("kinetic", 1),
                ("potential", 1),
                ("momentum", 1),
                ("angular_momentum", 1),
            ]),
        }
    }

    pub fn moving(&self) -> usize {
        self.series.moving() + self.contacts.moving()
    }

    pub fn record(&mut self, player: &mut Player, frame: usize) -> Result<()> {
        let bodies = player.bodies();
        self.list.resize_with(bodies.len(), BodyData::default);
        for (row, body) in bodies.iter().enumerate() {
            self.list[row].node = player.scene.index(body.node);
            self.list[row].is_unseen = player.scene.crowds()[body.node.crowd].model.is_none()
                && player.scene.shape(body.node).is_none();
            self.record_body(row, frame, body, player.scene.world(body.node)?);
        }
        self.record_contacts(frame, player.contacts());
        let states = bodies.iter().filter(|body| body.kind == BodyKind::Dynamic);
        let states: Vec<_> = states.filter_map(|body| body.state).collect();
        let mut row = self.totals.row(0, frame);
        for total in totals(&states, player.physics.gravity()) {
            row.number(total as f32, EXACT);
        }
        Ok(())
    }

    fn record_body(&mut self, index: usize, frame: usize, body: &BodyView, world: Affine3A) {
        let is_fine = self.list.len() * self.frames <= FINE_BODY_FRAMES;
        let (data, mut row) = (&mut self.list[index], self.series.row(index, frame));
        let (Some(state), Ok(to_node)) = (&body.state, invert_affine(world)) else {
            row.number(f32::from(State::Absent as u8), 1.0);
            return (0..8).for_each(|_| _ = row.number(0.0, 1.0));
        };
        if let (None, Some((shape, pose))) = (data.outline, &body.shape) {
            data.outline = Some(self.outlines.place_of(shape));
            data.outline_place = pose.map(|pose| rows(pose.to_affine()));
            data.is_sensor = body.is_sensor;
        }
        if data.ellipsoid.is_none() && state.kind == BodyKind::Dynamic {
            data.weigh(state);
        }
        let doing = match state.kind {
            BodyKind::Dynamic if state.asleep => State::Asleep,
            BodyKind::Dynamic => State::Moving,
            _ => State::Driven,
        };
        row.number(f32::from(doing as u8), 1.0);
        data.write_motion(&mut row, state, self.unit, if is_fine { 1e-4 } else { 0.07 });
        // The body's frame in its node's, which stands still as long as the one drives the other.
        let step = 1e-3 * longest_axis(to_node.as_daffine3()) as f32;
        for (part, value) in rows(to_node * state.pose.to_affine()).into_iter().enumerate() {
            row.number(value, if part % 4 == 3 { 4.0 * step * self.unit } else { step });
        }
    }

    /// A row with no normal ends the list.
    fn record_contacts(&mut self, frame: usize, mut contacts: Vec<Contact>) {
        if contacts.len() > CONTACTS {
            contacts.sort_by(|a, b| b.force.total_cmp(&a.force));
            contacts.truncate(CONTACTS);
        }
        let known = self.contacts.rows();
        let mut write = |row, point, normal| {
            let mut row = self.contacts.row(row, frame);
            row.vector(point, self.unit / 128.0);
            row.vector(normal, 1.0 / 32.0);
        };
        for (row, contact) in contacts.iter().enumerate() {
            if row >= known {
                // A first value also stands for the frames before.
                write(row, contact.point, Vec3::ZERO);
            }
            write(row, contact.point, contact.normal);
        }
        (contacts.len()..known).for_each(|row| write(row, Vec3::ZERO, Vec3::ZERO));
    }

    pub fn finish(self, frames: usize, store: &mut Store) -> BodiesData {
        BodiesData {
            list: self.list,
            outlines: self.outlines.finish(store),
            series: self.series.finish(frames, store, |_| 0),
            contacts: self.contacts.finish(frames, store, |_| 0),
            totals: self.totals.finish(frames, store, |_| 0),
        }
    }
}

impl BodyData {
    /// Finds the uniform solid ellipsoid that has the body's mass and inertia.
    fn weigh(&mut self, state: &BodyState) {
        let principal = symmetric_eigen(state.inertia.as_dmat3());
        let moments = principal.values;
        let squares = 2.5 * (moments.element_sum() - 2.0 * moments) / f64::from(state.mass);
        // A plate has no thickness, and would not show.
        let radii = squares.max(DVec3::splat(1e-4 * squares.max_element())).map(f64::sqrt);
        let shape = (principal.axes * DMat3::from_diagonal(radii)).as_mat3();
        let center = state.pose.inverse().transform_point(state.center);
        self.ellipsoid = Some(rows(Affine3A::from_mat3_translation(shape, center)));
        (self.mass, self.least_moment) = (state.mass, moments.x as f32);
    }

    /// Each step is what a turn at `spin_step` radians a second comes to.
    fn write_motion(&self, row: &mut Row<'_>, state: &BodyState, unit: f32, spin_step: f32) {
        // What only follows its animation shows none of these.
        let shown = f32::from(state.kind == BodyKind::Dynamic);
        row.vector(shown * state.angular_velocity, spin_step);
        row.vector(shown * state.angular_momentum, spin_step * self.least_moment);
        row.number(shown * state.velocity.length(), spin_step * unit);
        row.number(shown * state.energy, spin_step * self.least_moment);
    }
}

/// Kinetic energy, potential energy from the origin, and the sizes of the momentum and of the
/// angular momentum about the common centre of mass, which gravity does not change.
fn totals(states: &[BodyState], gravity: Vec3) -> [f64; 4] {
    let mass: f64 = states.iter().map(|state| f64::from(state.mass)).sum();
    let weighted = |part: fn(&BodyState) -> Vec3| -> DVec3 {
        states.iter().map(|state| f64::from(state.mass) * part(state).as_dvec3()).sum()
    };
    let (moment, momentum) = (weighted(|state| state.center), weighted(|state| state.velocity));
    let angular = states.iter().map(|state| {
        let arm = state.center.as_dvec3() - moment / mass;
        state.angular_momentum.as_dvec3() + f64::from(state.mass) * arm.cross(state.velocity.into())
    });
    let kinetic = states.iter().map(|state| f64::from(state.energy)).sum();
    [kinetic, -moment.dot(gravity.into()), momentum.length(), angular.sum::<DVec3>().length()]
}
