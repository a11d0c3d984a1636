//! A `[[joint]]`, checked.

use jointwise::Limit;
use jointwise::glam::Vec3;

use crate::file::At;
use crate::file::joint::{JointKind, JointTable};
use crate::problem::{Locate, Result, Span};

pub struct JointDescription {
    pub kind: JointKind,
    /// A unit vector, in the world at time 0.
    pub axis: Vec3,
    /// Of a hinge or a ball joint, about `axis`.
    pub limit: Option<Limit>,
    /// Of a slider or a distance joint, in metres.
    pub range: Option<[f32; 2]>,
    pub length: Option<f32>,
    /// In rad/s and its bound in N·m, or in m/s and newtons.
    pub motor: Option<(f32, f32)>,
    /// In Hz, and its damping ratio.
    pub spring: Option<(f32, f32)>,
    pub friction: f32,
    /// A force and a torque.
    pub breaks_at: [Option<f32>; 2],
    pub collides: bool,
    pub span: Span,
}

impl JointDescription {
    pub fn new(table: &At<JointTable>) -> Result<Self> {
        let kind = table.kind.unwrap_or(JointKind::Ball);
        check_keys(table, kind)?;
        check_pairs(table, kind)?;
        let axis = table.axis.map_or(Ok(Vec3::Y), |axis| {
            let unit = axis.vec3().as_dvec3().try_normalize().map(|unit| unit.as_vec3());
            unit.ok_or_else(|| axis.problem("`axis` must not be zero"))
        })?;
        let amount = |given: Option<At<f32>>, key| given.map(|at| at.not_negative(key)).transpose();
        let positive = |given: Option<At<f32>>, key| given.map(|at| at.positive(key)).transpose();
        let most = amount(table.torque, "torque")?.or(amount(table.force, "force")?);
        let damping = amount(table.damping, "damping")?.unwrap_or(0.0);
        let is_linear = matches!(kind, JointKind::Slider | JointKind::Distance);
        let speed = table.speed.map(|speed| if is_linear { *speed } else { speed.to_radians() });
        let length = if table.frequency.is_some() { amount } else { positive };
        Ok(Self {
            kind,
            axis,
            limit: if is_linear { None } else { limit(table, axis)? },
            range: if is_linear { range(table, kind)? } else { None },
            length: length(table.length, "length")?,
            motor: speed.map(|speed| (speed, most.unwrap_or(f32::MAX))),
            spring: positive(table.frequency, "frequency")?.map(|hertz| (hertz, damping)),
            friction: amount(table.friction, "friction")?.unwrap_or(0.0),
            breaks_at: [
                positive(table.break_force, "break_force")?,
                positive(table.break_torque, "break_torque")?,
            ],
            collides: table.collide.unwrap_or(kind == JointKind::Distance),
            span: table.bodies.span,
        })
    }

    /// Whether it is a distance joint whose length nothing lets change.
    pub fn is_rod(&self) -> bool {
        let is_free = self.range.is_some() || self.spring.is_some() || self.motor.is_some();
        self.kind == JointKind::Distance && !is_free
    }
}

fn span<T>(given: Option<At<T>>) -> Option<Span> {
    given.map(|at| at.span)
}

/// Refuses a key that this kind of joint would ignore.
fn check_keys(table: &JointTable, kind: JointKind) -> Result<()> {
    use JointKind::{Ball, Distance, Fixed, Hinge, Slider};
    let keys: [(_, _, &[JointKind]); 13] = [
        ("min", span(table.min), &[Hinge, Slider, Distance]),
        ("max", span(table.max), &[Hinge, Slider, Distance]),
        ("speed", span(table.speed), &[Hinge, Slider, Distance]),
        ("torque", span(table.torque), &[Hinge]),
        ("force", span(table.force), &[Slider, Distance]),
        ("swing", span(table.swing), &[Ball]),
        ("twist", span(table.twist), &[Ball]),
        ("other_anchor", span(table.other_anchor), &[Distance]),
        ("length", span(table.length), &[Distance]),
        ("frequency", span(table.frequency), &[Distance, Slider]),
        ("damping", span(table.damping), &[Distance, Slider]),
        ("axis", span(table.axis), &[Ball, Hinge, Slider, Fixed]),
        ("break_torque", span(table.break_torque), &[Ball, Hinge, Slider, Fixed]),
    ];
    for (key, span, owners) in keys {
        let Some(span) = span.filter(|_| !owners.contains(&kind)) else { continue };
        let owners: Vec<_> = owners.iter().map(|owner| format!("`kind = \"{owner}\"`")).collect();
        let help = match (key, kind) {
            ("torque", Slider | Distance) => "its motor is bounded by `force`".into(),
            ("force", Hinge) => "its motor is bounded by `torque`".into(),
            ("axis", _) => "it runs from `anchor` to `other_anchor`".into(),
            ("break_torque", _) => "it holds no torque: use `break_force`".into(),
            _ => format!("`{key}` goes with {}", owners.join(" or ")),
        };
        return Err(span.problem(format!("a {kind} joint takes no `{key}`")).help(help));
    }
    Ok(())
}

/// Refuses a key that lacks its companion, or that another rules out.
fn check_pairs(table: &At<JointTable>, kind: JointKind) -> Result<()> {
    let (has_motor, has_spring) = (table.speed.is_some(), table.frequency.is_some());
    let is_free = has_motor || table.min.or(table.max).is_some();
    let is_loose = kind == JointKind::Distance && table.other_anchor.is_none();
    let faults = [
        (span(table.torque), !has_motor, "`torque` bounds a motor, which needs a `speed`"),
        (span(table.force), !has_motor, "`force` bounds a motor, which needs a `speed`"),
        (span(table.damping), !has_spring, "`damping` is a spring's, which needs a `frequency`"),
        (span(table.frequency), has_motor, "a joint has a spring or a motor, not both"),
        (
            span(table.length),
            is_free && !has_spring,
            "`length` is a rod's or a spring's; a rope's is its `max`",
        ),
        (
            Some(table.bodies.span),
            is_loose && table.bodies.len() == 1,
            "a distance joint on one body needs an `other_anchor` in the world",
        ),
    ];
    match faults.into_iter().find_map(|(span, holds, text)| Some((span.filter(|_| holds)?, text))) {
        Some((span, text)) => Err(span.problem(text)),
        None => Ok(()),
    }
}

fn range(table: &JointTable, kind: JointKind) -> Result<Option<[f32; 2]>> {
    let Some(given) = table.min.or(table.max) else { return Ok(None) };
    let mut least = f32::NEG_INFINITY;
    if kind == JointKind::Distance {
        least = table.min.map_or(Ok(0.0), |min| min.not_negative("min"))?;
        table.max.map(|max| max.positive("max")).transpose()?;
    }
    let min = table.min.map_or(least, |min| min.value);
    let max = table.max.map_or(f32::INFINITY, |max| max.value);
    if min > max {
        return Err(given.problem(format!("the range runs backwards, from {min} to {max}")));
    }
    Ok(Some([min, max]))
}

fn limit(table: &JointTable, axis: Vec3) -> Result<Option<Limit>> {
    if let Some(given) = table.min.or(table.max) {
        let min = table.min.map_or((given.value - 180.0).min(-180.0), |min| min.value);
        let max = table.max.map_or((given.value + 180.0).max(180.0), |max| max.value);
        return Limit::hinge(axis, min.to_radians(), max.to_radians()).map(Some).at(given.span);
    }
    let span = table.swing.map(|at| at.span).or(table.twist.map(|at| at.span));
    let swing = table.swing.map_or(180.0, |swing| swing.value).to_radians();
    let twist = table.twist.map_or([-180.0, 180.0], |twist| twist.0).map(f32::to_radians);
    span.map(|span| Limit::cone(axis, swing, twist).at(span)).transpose()
}
