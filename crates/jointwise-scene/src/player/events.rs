//! `[[event]]`: reading the tables into a schedule.

use jointwise::glam::Vec3;
use jointwise::{Parenting, Unparenting};

use crate::file::At;
use crate::file::event::{EventTable, Mode, Op};
use crate::file::transform::Parts;
use crate::file::values::seconds;
use crate::graph::{Nodes, SceneGraph};
use crate::problem::{Result, Span};

#[derive(Debug, Clone)]
pub struct Event {
    pub time: f64,
    pub op: Op,
    pub nodes: Nodes,
    pub action: Action,
    /// The node's name.
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum Action {
    Set(Parts),
    Move(Move),
    Impulse { impulse: Vec3, point: Option<Vec3> },
}

/// A change of parent, or of parent inverse.
#[derive(Debug, Clone)]
pub enum Move {
    Parent(Nodes, Parenting),
    Unparent(Unparenting),
    ClearInverse,
    ApplyInverse,
}

/// The scene's events by time, and those of one time in file order. Triggers are left to the
/// characters: they move nothing at once, so nothing has to be solved at their times.
pub fn schedule(tables: &[At<EventTable>], scene: &SceneGraph) -> Result<Vec<Event>> {
    let events = tables.iter().filter_map(|table| Event::new(table, scene).transpose());
    let mut events = events.collect::<Result<Vec<_>>>()?;
    events.sort_by(|a, b| a.time.total_cmp(&b.time));
    Ok(events)
}

impl Event {
    fn new(table: &At<EventTable>, scene: &SceneGraph) -> Result<Option<Self>> {
        table.check_keys()?;
        let (op, nodes) = (table.op.value, scene.resolve(&table.node)?);
        let needs = |what| table.op.problem(format!("the op `{op}` needs {what}"));
        let action = match op {
            Op::Set => {
                let (location, rotation) = (table.location.as_deref(), table.rotation.as_deref());
                let scale = table.scale.as_deref();
                let parts = Parts::new(location.copied(), rotation.copied(), scale.copied());
                if parts.is_empty() {
                    return Err(needs("a `location`, a `rotation` or a `scale`"));
                }
                Action::Set(parts)
            }
            Op::Parent => {
                let parent = table.parent.as_ref().ok_or_else(|| needs("a `parent`"))?;
                Action::Move(Move::Parent(
                    scene.resolve_for(parent, &nodes)?,
                    parenting(table.mode)?,
                ))
            }
            Op::Unparent => Action::Move(Move::Unparent(unparenting(table.mode)?)),
            Op::ClearInverse => Action::Move(Move::ClearInverse),
            Op::ApplyInverse => Action::Move(Move::ApplyInverse),
            Op::Impulse => Action::Impulse {
                impulse: table.impulse.ok_or_else(|| needs("an `impulse`"))?.vec3(),
                point: table.point.map(|point| point.vec3()),
            },
            Op::Trigger => return Ok(None),
        };
        let time = seconds(table.time, "time")?;
        Ok(Some(Self { time, op, nodes, action, span: table.node.span }))
    }
}

fn parenting(mode: Option<At<Mode>>) -> Result<Parenting> {
    let Some(mode) = mode else { return Ok(Parenting::KeepWorld) };
    match mode.value {
        Mode::KeepWorld => Ok(Parenting::KeepWorld),
        Mode::Inverse => Ok(Parenting::Inverse),
        Mode::KeepTransform => Ok(Parenting::KeepTransform),
        Mode::NoInverse => Ok(Parenting::NoInverse),
        Mode::KeepTransformNoInverse => Ok(Parenting::KeepTransformNoInverse),
        Mode::Clear => Err(mode.problem("`clear` is not a mode of `parent`").help(
            "choose from `keep_world`, `inverse`, `keep_transform`, `no_inverse`, \
             `keep_transform_no_inverse`",
        )),
    }
}

fn unparenting(mode: Option<At<Mode>>) -> Result<Unparenting> {
    let Some(mode) = mode else { return Ok(Unparenting::KeepWorld) };
    match mode.value {
        Mode::KeepWorld => Ok(Unparenting::KeepWorld),
        Mode::Clear => Ok(Unparenting::Clear),
        Mode::KeepTransform => Ok(Unparenting::KeepTransform),
        other => Err(mode
            .problem(format!("`{other}` is not a mode of `unparent`"))
            .help("choose from `keep_world`, `clear`, `keep_transform`")),
    }
}
