//! Ties: what the constraints of a body, or of a whole island, say of how it is to be solved.

use glam::Vec3;

use super::stacks::LEVEL;
use super::strain::Structure;
use crate::physics::joint_record::{JointRecord, UNLIMITED};
use crate::physics::state::{Manifold, Motion, SleepThreshold};

/// So many contacts that are not level wedge a body.
const WEDGING_PROPS: u32 = 3;

#[derive(Clone, Copy, Default)]
pub(super) struct Ties {
    /// The pairs of bodies that it could lose and stay in one piece.
    pub loops: u32,
    joints: Joints,
    /// Its contacts that push, and are not level.
    props: u32,
    /// Whether a motor or a kinematic body keeps it awake.
    pub is_stirred: bool,
    /// Whether something but gravity and steady forces may give it energy.
    pub is_driven: bool,
    /// Whether it is tied to, or near, a body that cannot give way.
    pub is_anchored: bool,
    /// Whether one of its constraints has no friction against some motion.
    may_coast: bool,
}

#[derive(Clone, Copy, Default)]
struct Joints {
    count: u32,
    /// Those that are ball joints with limits, that close a loop of joints, and that tie it to a body
    /// which cannot give way.
    limbs: u32,
    loops: u32,
    pins: u32,
    /// That of the largest.
    size: f32,
    sockets: Sockets,
    /// Whether one has yet to find its load, or may break under it.
    is_exacting: bool,
}

/// What a body's ball joints do to it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Sockets {
    #[default]
    None,
    Loose,
    Braked,
    Driven,
}

impl Ties {
    pub(super) fn of_joint(record: &JointRecord) -> Self {
        let is_driven = record.drive.max_force > 0.0;
        let sockets = match record.is_socket {
            false => Sockets::None,
            _ if is_driven => Sockets::Driven,
            _ if record.friction > 0.0 => Sockets::Braked,
            _ => Sockets::Loose,
        };
        let is_exacting = record.held == [Vec3::ZERO; 2] || record.may_break();
        let limbs = u32::from(record.is_socket && record.twist[1].min(record.swing) < UNLIMITED);
        Self {
            joints: Joints {
                count: 1,
                limbs,
                size: record.size,
                sockets,
                is_exacting,
                ..Joints::default()
            },
            is_stirred: record.drive.velocity != Vec3::ZERO,
            is_driven,
            may_coast: record.friction == 0.0,
            ..Self::default()
        }
    }

    /// `up` is a unit vector against gravity, or 0.
    #[inline(always)]
    pub(super) fn of_manifold(manifold: &Manifold, up: Vec3) -> Self {
        let grows = manifold.growth != 0.0;
        let may_coast = manifold.radii != [0.0; 2] || manifold.friction == 0.0;
        let props = u32::from(manifold.touching && manifold.normal.dot(up).abs() < LEVEL);
        Self { props, is_stirred: grows, is_driven: grows, may_coast, ..Self::default() }
    }

    /// Notes that its two bodies were in one island already.
    #[inline(always)]
    pub(super) fn close_loop(&mut self) {
        (self.loops, self.joints.loops) = (1, self.joints.count);
    }

    /// Notes that its other body cannot give way, and whether that `moves`.
    #[inline(always)]
    pub(super) fn anchor(&mut self, moves: bool) {
        (self.is_anchored, self.joints.pins) = (true, self.joints.count);
        self.is_stirred |= moves;
        self.is_driven |= moves;
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.loops += other.loops;
        self.props += other.props;
        self.is_stirred |= other.is_stirred;
        self.is_driven |= other.is_driven;
        self.is_anchored |= other.is_anchored;
        self.may_coast |= other.may_coast;
        if other.joints.count > 0 {
            let (own, other) = (&mut self.joints, other.joints);
            own.count += other.count;
            own.limbs += other.limbs;
            own.loops += other.loops;
            own.pins += other.pins;
            own.size = own.size.max(other.size);
            own.is_exacting |= other.is_exacting;
            own.sockets = own.sockets.max(other.sockets);
        }
    }

    pub(super) fn structure(&self) -> Structure {
        match self.joints {
            Joints { count: 0, .. } => Structure::Heap,
            Joints { count, limbs, size, .. } if limbs * 3 > count => Structure::Limbs { size },
            Joints { count: 1, .. } | Joints { loops: 0, pins: 0 | 1, is_exacting: false, .. } => {
                Structure::Machine
            }
            _ => Structure::Linkage,
        }
    }

    pub(super) fn sleep_threshold(&self, motion: &Motion) -> SleepThreshold {
        match self.joints.sockets {
            Sockets::Braked => SleepThreshold::BRAKED,
            _ if self.props >= WEDGING_PROPS => SleepThreshold::WEDGED,
            _ if self.may_coast && motion.rolling_resistance == 0.0 => SleepThreshold::COASTING,
            _ => SleepThreshold::STRICT,
        }
    }
}
