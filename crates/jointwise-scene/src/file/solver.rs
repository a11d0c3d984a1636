//! What `[[ik]]` and `[[limit]]` mean, in a scene and in a character alike.

use jointwise::Limit;
use jointwise::glam::{Affine3A, Vec3};
use jointwise::ik::{self, SolverDescription};

use super::ik::{IkTable, LimitTable, SolverKind};
use super::{At, Name, Vector, Whole};
use crate::problem::{Locate, Problem, Result, Span};

/// The most `iterations`, and the most `restarts`.
const MOST_TRIES: usize = 10_000;

impl<Weight, Target> At<IkTable<Weight, Target>> {
    /// The solver that it names, or else the one that its keys call for.
    pub fn kind(&self) -> SolverKind {
        match (self.solver, &self.goals, &self.tips) {
            (Some(kind), ..) => *kind,
            (None, Some(_), _) => SolverKind::FullBody,
            (None, None, Some(_)) => SolverKind::Feet,
            (None, None, None) => SolverKind::TwoBone,
        }
    }

    /// The error for a key that it lacks.
    pub fn missing(&self, key: &str) -> Problem {
        self.problem(format!("the solver `{}` needs `{key}`", self.kind()))
    }

    /// At least one.
    pub fn tip_names(&self) -> Result<Vec<&Name>> {
        let (key, names): (_, Vec<_>) = match self.kind() {
            SolverKind::Feet => ("tips", self.tips.iter().flat_map(|tips| tips.iter()).collect()),
            SolverKind::FullBody => (
                "goals",
                self.goals.iter().flat_map(|goals| goals.iter()).map(|goal| &goal.tip).collect(),
            ),
            _ => ("tip", self.tip.iter().collect()),
        };
        if names.is_empty() { Err(self.missing(key)) } else { Ok(names) }
    }

    /// A warning for each key that is given, but means nothing to its solver.
    pub fn unused_keys(&self) -> Vec<Problem> {
        let kind = self.kind();
        use SolverKind::{Aim, Feet, FullBody, TwoBone};
        let is_chain = !matches!(kind, TwoBone | Aim | FullBody | Feet);
        let has_one_tip = !matches!(kind, FullBody | Feet);
        let mut unused = Vec::new();
        macro_rules! only_if {
        ($is_used:expr => $($key:ident),+) => {
            if !$is_used {
                $(unused.extend(self.$key.as_ref().map(|key| (stringify!($key), key.span)));)+
            }
        };
    }
        only_if!(has_one_tip => tip, target, pole);
        // What only spells out a default is no mistake.
        let is_matched = self.match_rotation.is_some_and(|matched| *matched);
        only_if!(is_chain || kind == TwoBone || !is_matched => match_rotation);
        only_if!(!matches!(kind, Aim | FullBody) || self.soft.is_some_and(|soft| *soft == 0.0) => soft);
        only_if!(is_chain || kind == FullBody => iterations);
        only_if!(is_chain || self.restarts.is_some_and(|restarts| restarts.0 == 0) => restarts);
        only_if!(is_chain => seed);
        only_if!(!matches!(kind, TwoBone | Feet) => stiffness);
        only_if!(kind == TwoBone => twist, middle);
        only_if!(kind == Aim => axis, up, up_axis);
        only_if!(kind == FullBody => goals, travel);
        only_if!(kind == Feet => tips, ground, floor, lock, lean);
        only_if!(matches!(kind, Aim | Feet) => easing);

        let warning = |(key, span): (&str, Span)| {
            span.problem(format!("the solver `{kind}` does not use `{key}`"))
        };
        unused.into_iter().map(warning).collect()
    }

    /// All but the floor. `find` gives the node of a name, and `parent` the one above a node.
    pub fn describe<Node: Clone>(
        &self,
        find: impl Fn(&Name) -> Result<Node>,
        parent: impl Fn(&Node) -> Option<Node>,
    ) -> Result<SolverDescription<Node>> {
        let root = self.root.as_ref().map(&find).transpose()?;
        let tips = self.tip_names()?.into_iter().map(&find).collect::<Result<Vec<_>>>()?;
        let root = root.or_else(|| match self.kind() {
            SolverKind::Aim => Some(tips[0].clone()),
            SolverKind::TwoBone => parent(&parent(&tips[0])?),
            _ => None,
        });
        let root = root.ok_or_else(|| self.missing("root"))?;
        let share = |given: Option<At<f32>>, key| given.map(|share| share.share(key)).transpose();
        let size =
            |given: Option<At<f32>>, key| given.map(|size| size.not_negative(key)).transpose();
        let stiffness = self.stiffness.iter().flat_map(|joints| joints.iter());
        let goals = self.goals.iter().flat_map(|goals| goals.iter());
        let mut solver = SolverDescription::new(algorithm(self.kind()), root, tips);
        solver.soft = share(self.soft, "soft")?.unwrap_or(0.0);
        solver.tolerance = size(self.tolerance, "tolerance")?;
        solver.iterations = tries(self.iterations, "iterations")?;
        solver.restarts = tries(self.restarts, "restarts")?.unwrap_or(0);
        solver.seed = self.seed.map_or(0, |seed| seed.0 as u64);
        solver.stiffness = stiffness
            .map(|joint| Ok((find(&joint.node)?, joint.value.share("value")?)))
            .collect::<Result<_>>()?;
        solver.middle = self.middle.as_ref().map(&find).transpose()?;
        solver.axis = self.axis.map_or(Vec3::Z, |axis| axis.vec3());
        solver.up = self.up.map_or(Vec3::ZERO, |up| up.vec3());
        solver.up_axis = self.up_axis.map(|axis| axis.vec3());
        solver.priorities = goals
            .map(|goal| Ok(size(goal.weight, "weight")?.unwrap_or(1.0)))
            .collect::<Result<_>>()?;
        solver.travel = share(self.travel, "travel")?;
        solver.lock = share(self.lock, "lock")?.unwrap_or(0.0);
        solver.easing = size(self.easing, "easing")?.unwrap_or(0.0);
        solver.lean = share(self.lean, "lean")?;
        Ok(solver)
    }
}

fn tries(given: Option<At<Whole>>, key: &str) -> Result<Option<u32>> {
    let check = |count: At<Whole>| match count.0 {
        ..=MOST_TRIES => Ok(count.0 as u32),
        _ => {
            Err(Problem::limit(format!("`{key}` is past the limit of {MOST_TRIES}"))).at(count.span)
        }
    };
    given.map(check).transpose()
}

fn algorithm(kind: SolverKind) -> ik::SolverKind {
    match kind {
        SolverKind::TwoBone => ik::SolverKind::TwoBone,
        SolverKind::Aim => ik::SolverKind::Aim,
        SolverKind::Dls => ik::SolverKind::Dls,
        SolverKind::Fabrik => ik::SolverKind::Fabrik,
        SolverKind::Ccd => ik::SolverKind::Ccd,
        SolverKind::FullBody => ik::SolverKind::FullBody,
        SolverKind::Feet => ik::SolverKind::Feet,
    }
}

/// The axis of a floor's node that points most nearly up.
pub fn upward_axis(world: Affine3A) -> Vec3 {
    let upness = |axis: Vec3| world.transform_vector3(axis).normalize_or_zero().y;
    let higher = |best, axis| if upness(axis) > upness(best) { axis } else { best };
    [Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z, Vec3::X, Vec3::NEG_X].into_iter().fold(Vec3::Y, higher)
}

impl LimitTable {
    pub fn limit(&self) -> Result<Limit> {
        let axis = |given: Option<Vector>, default| given.map_or(default, Vector::vec3);
        match (&self.hinge, &self.cone) {
            (Some(hinge), None) => {
                let [min, max] = [hinge.min.unwrap_or(-180.0), hinge.max.unwrap_or(180.0)];
                if min > max {
                    return Err(
                        hinge.problem(format!("`min` is {min}, which is above `max`, {max}"))
                    );
                }
                Limit::hinge(axis(hinge.axis, Vec3::X), min.to_radians(), max.to_radians())
                    .at(hinge.span)
            }
            (None, Some(cone)) => {
                let twist =
                    cone.twist.map_or([-180.0, 180.0], |twist| twist.0).map(f32::to_radians);
                let swing = cone.swing.unwrap_or(180.0).to_radians();
                Limit::cone(axis(cone.axis, Vec3::Y), swing, twist).at(cone.span)
            }
            _ => Err(self.node.problem(format!(
                "the limit of `{}` needs either a `hinge` or a `cone`",
                *self.node
            ))),
        }
    }
}
