//! A body that is moved once a frame has its path's own velocity, at any frame rate.

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::physics::{Body, BodyId, Joint, MatrixBody, Pose, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;
use crate::scenes::*;

/// Frames a second, and the share by which each frame's length may stray.
const RATES: [(f64, f32); 11] = [
    (24.0, 0.0),
    (30.0, 0.0),
    (40.0, 0.6),
    (50.0, 0.0),
    (59.94, 0.0),
    (60.0, 0.0),
    (60.0, 0.05),
    (75.0, 0.0),
    (90.0, 0.9),
    (144.0, 0.0),
    (1000.0, 0.3),
];

/// A crate on a deck whose top is its plane y = 0, and a game's frame loop.
struct Ride {
    world: World,
    deck: BodyId,
    cargo: BodyId,
    clock: f64,
    rate: (f64, f32),
    random: Random,
}

const SEAT: Vec3 = Vec3::new(1.5, 0.15, 0.0);

impl Ride {
    fn new(rate: (f64, f32), velocity: Vec3) -> Self {
        let mut world = World::new();
        let shape = Shape::cuboid(Vec3::new(8.0, 0.4, 8.0)).unwrap();
        let deck = Body::kinematic().with_shape_at(shape, shifted(Vec3::NEG_Y * 0.2));
        let deck = world.add(deck.with_velocity(velocity)).unwrap();
        let cargo = brick(Vec3::splat(0.3)).with_position(SEAT).with_velocity(velocity);
        let cargo = world.add(cargo).unwrap();
        Self { world, deck, cargo, clock: 0.0, rate, random: Random::new(5) }
    }

    fn next_frame(&mut self) -> f64 {
        let (fps, jitter) = self.rate;
        let seconds = f64::from(1.0 + jitter * self.random.range(-1.0, 1.0)) / fps;
        self.clock += seconds;
        seconds
    }

    /// Moves the deck along `path` until the clock passes `end`, and looks at each frame.
    fn play(&mut self, end: f64, path: impl Fn(f32) -> Pose, mut look: impl FnMut(&Self)) {
        while self.clock < end {
            let seconds = self.next_frame();
            let pose = path(self.clock as f32);
            self.world.move_to(self.deck, pose).unwrap();
            self.world.advance(seconds).unwrap();
            let drawn = self.world.drawn_pose(self.deck).unwrap();
            assert!(drawn.to_affine().abs_diff_eq(pose.to_affine(), 1e-5), "{:?}", self.rate);
            look(self);
        }
    }

    /// Where the crate is drawn on the deck.
    fn seat(&self) -> Vec3 {
        let [deck, cargo] = [self.deck, self.cargo].map(|it| self.world.drawn_pose(it).unwrap());
        deck.inverse().transform_point(cargo.position)
    }

    /// How far the crate is above the deck, as they are simulated.
    fn hop(&self) -> f32 {
        let [deck, cargo] = [self.deck, self.cargo].map(|it| self.world.pose(it).unwrap());
        cargo.position.y - SEAT.y - deck.position.y
    }

    fn velocity(&self) -> Vec3 {
        self.world.state(self.deck).unwrap().velocity
    }
}

fn shifted(position: Vec3) -> Pose {
    Pose::new(position, Quat::IDENTITY)
}

#[test]
fn a_steady_deck_has_its_velocity_in_every_step_and_its_crate_stays_put() {
    for rate in RATES {
        for velocity in [Vec3::X * 2.0, Vec3::Y * 3.0, Vec3::new(0.5, -1.5, -4.0)] {
            let mut ride = Ride::new(rate, velocity);
            let look = |ride: &Ride| {
                assert!(ride.velocity().distance(velocity) < 2e-3, "{rate:?} {}", ride.velocity());
                assert!(ride.seat().distance(SEAT) < 1e-3, "{rate:?} {}", ride.seat());
            };
            ride.play(4.0, |time| shifted(velocity * time), look);
        }
    }
}

#[test]
fn a_crate_stays_put_on_a_deck_that_sways_bobs_and_turns() {
    // Its seat is never pulled at over 3 m/s², and friction holds 4.
    let path = |time: f32| {
        let wave = |rate: f32| 1.0 - (time * rate).cos();
        let position = Vec3::new(0.5 * wave(2.0), 0.2 * wave(3.0), 0.0);
        Pose::new(position, Quat::from_rotation_y(0.6 * wave(1.0)))
    };
    for rate in RATES {
        let mut ride = Ride::new(rate, Vec3::ZERO);
        let look = |ride: &Ride| {
            let now = ride.world.time() as f32;
            let mean = (path(now).position - path(now - 1.0 / 60.0).position) * 60.0;
            let error = ride.velocity().distance(mean);
            assert!(error < if now < 0.3 { 0.1 } else { 0.03 }, "{rate:?} {now} {error}");
            assert!(ride.seat().distance(SEAT) < 4e-3, "{rate:?} {}", ride.seat());
        };
        ride.play(7.0, path, look);
    }
}

#[test]
fn a_turntable_has_its_angular_velocity_and_its_crate_does_not_creep() {
    for (rate, seconds) in [((60.0, 0.0), 60.0), ((144.0, 0.0), 15.0), ((45.0, 0.5), 15.0)] {
        let mut ride = Ride::new(rate, Vec3::ZERO);
        let path = |time: f32| Pose::new(Vec3::ZERO, Quat::from_rotation_y(0.75 * time));
        ride.play(2.0, path, |_| {});
        let seat = ride.seat();
        ride.play(2.0 + seconds, path, |ride| {
            let spin = ride.world.state(ride.deck).unwrap().angular_velocity;
            assert!(spin.distance(Vec3::Y * 0.75) < 1e-3, "{rate:?} {spin}");
        });
        let creep = ride.seat().distance(seat);
        assert!(creep < 5e-3 * seconds as f32 / 60.0, "{rate:?} {creep}");
    }
}

#[test]
fn a_lift_that_starts_or_stops_at_once_throws_nothing() {
    for rate in RATES {
        for moment in [0.5, 0.504, 0.509, 0.513] {
            let mut rising = Ride::new(rate, Vec3::ZERO);
            let look = |ride: &Ride| assert!(ride.hop() < 4e-3, "{rate:?} {moment} {}", ride.hop());
            rising.play(1.5, |time| shifted(Vec3::Y * 2.0 * (time - moment).max(0.0)), look);
            assert!(rising.velocity().distance(Vec3::Y * 2.0) < 1e-3);
            assert!(rising.seat().distance(SEAT) < 1e-3, "{rate:?} {}", rising.seat());

            let mut sinking = Ride::new(rate, Vec3::NEG_Y * 2.0);
            sinking.play(1.0, |time| shifted(Vec3::NEG_Y * 2.0 * time.min(moment)), look);
            assert_eq!(sinking.velocity(), Vec3::ZERO);
            assert_eq!(sinking.world.pose(sinking.deck).unwrap().position.y, -2.0 * moment);
        }
    }
}

#[test]
fn a_deck_that_is_no_longer_moved_stands_at_its_last_pose() {
    for rate in RATES {
        let mut ride = Ride::new(rate, Vec3::X);
        ride.play(0.508, |time| shifted(Vec3::X * time), |_| {});
        let (last, end) = (shifted(Vec3::X * ride.clock as f32), ride.clock + 2.0 / 60.0);
        while ride.clock < end {
            let seconds = ride.next_frame();
            ride.world.advance(seconds).unwrap();
            assert_eq!(ride.world.drawn_pose(ride.deck), Ok(last));
        }
        assert_eq!((ride.world.pose(ride.deck), ride.velocity()), (Ok(last), Vec3::ZERO));
        ride.world.advance(2.0).unwrap();
        assert!(ride.world.state(ride.cargo).unwrap().asleep);
    }
}

#[test]
fn one_move_arrives_with_the_next_step_and_a_jump_is_not_overshot() {
    for rate in RATES {
        let mut ride = Ride::new(rate, Vec3::ZERO);
        ride.world.advance(0.507).unwrap();
        let goal = Pose::new(Vec3::Z * 0.02, Quat::IDENTITY);
        ride.world.move_to(ride.deck, goal).unwrap();
        while ride.world.advance(1.0 / rate.0) == Ok(0) {}
        assert_eq!(ride.world.pose(ride.deck), Ok(goal));

        let path = |time: f32| shifted(Vec3::Z * if time < 0.3 { 0.02 } else { 1.0 });
        ride.play(0.4, path, |ride| {
            assert!(ride.world.pose(ride.deck).unwrap().position.z <= 1.0, "{rate:?}");
        });
        assert_eq!(ride.world.pose(ride.deck), Ok(path(1.0)));
    }
}

#[test]
fn a_bob_hangs_straight_under_a_node_that_is_followed_at_any_rate() {
    for rate in RATES {
        let (mut frames, velocity) = (Ride::new(rate, Vec3::ZERO), Vec3::X * 3.0);
        let mut world = World::new();
        let trolley = Body::kinematic().with_velocity(velocity);
        let mut trolley = MatrixBody::new(&mut world, Affine3A::IDENTITY, trolley).unwrap();
        let bob = world.add(ball(0.1).with_position(Vec3::NEG_Y).with_velocity(velocity)).unwrap();
        world.add_joint(Joint::ball(bob, Some(trolley.body()), Vec3::ZERO)).unwrap();
        while frames.clock < 2.0 {
            let seconds = frames.next_frame();
            let place = velocity * frames.clock as f32;
            trolley.follow(&mut world, Affine3A::from_translation(place), seconds as f32).unwrap();
            world.advance(seconds).unwrap();
            let offset = world.drawn_pose(bob).unwrap().position - place;
            assert!(offset.distance(Vec3::NEG_Y) < 2e-3, "{rate:?} {offset}");
        }
    }
}

#[test]
fn a_path_goes_on_bit_for_bit_after_a_copy_and_allocates_nothing() {
    let path = |time: f32| Pose::new(Vec3::X * time.sin(), Quat::from_rotation_y(time * 0.3));
    let mut ride = Ride::new((90.0, 0.5), Vec3::ZERO);
    ride.world.add(slab(1.0).with_position(Vec3::NEG_Y * 9.0)).unwrap();
    ride.play(1.0, path, |_| {});
    #[cfg(not(feature = "serde"))]
    let world = ride.world.clone();
    #[cfg(feature = "serde")]
    let world = bincode::deserialize(&bincode::serialize(&ride.world).unwrap()).unwrap();
    ride.random = Random::new(6);
    let mut copy = Ride { world, random: Random::new(6), ..ride };
    copy.play(2.0, path, |_| {});
    assert_eq!(allocation_counter::measure(|| ride.play(2.0, path, |_| {})).count_total, 0);
    assert_eq!(bits(&copy.world), bits(&ride.world));
}
