//! From a description to a [`Character`]: names become ids, clips are packed, solvers are built.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use glam::Vec3;

use super::character::{AnimationLayer, Character, NamedSolver, Palette, Parts};
use super::description::{
    Amount, CharacterDescription, Exposed, IkDescription, LayerDescription, RootMotionMode,
    SocketDescription,
};
use crate::clip::{Channel, Mask, Mix, Mixer, Reference, RootMotionSet, checked_weight};
use crate::ik::{Limit, Solver, SolverKind};
use crate::rig::from_rows;
use crate::{Clip, ClipSet, Error, NodeId, Poses, Rig, Skin, math};

impl Character {
    /// Checks the description, and packs its clips.
    ///
    /// # Errors
    /// If a name belongs to no node or to several, two layers or solvers have one name, a clip or
    /// skin is for another rig, or a solver cannot be built. The error says in which part.
    pub fn new(description: CharacterDescription) -> Result<Self, Error> {
        let CharacterDescription {
            mut rig,
            mut clips,
            skins,
            sockets,
            layers,
            ik,
            limits,
            exposed,
            root_motion,
            boxes,
            ..
        } = description;
        // Before sockets are added, which could give a stray id a node, or pass for a foot.
        for clip in &clips {
            let nodes: Vec<_> = clip.tracks().iter().map(|track| track.node()).collect();
            rig.check_nodes(&nodes).map_err(within("the clip", clip.name()))?;
        }
        for (index, skin) in skins.iter().enumerate() {
            rig.check_nodes(skin.joints())
                .map_err(|error| error.within(format!("skin {index}")))?;
        }
        let root_motion = match root_motion {
            RootMotionMode::Off => None,
            mode => RootMotionSet::extract(&rig, &mut clips, Vec3::Y, |_| true)
                .map_err(|error| error.within("the root motion"))?
                .map(|motions| (mode, motions)),
        };
        let names = Names::with_sockets(&mut rig, &sockets)?;
        let mut rest = Poses::new(&rig, 1);
        let solvers = solvers(&ik, &limits, &names, &mut rest)?;
        let skin_ranges = skins.iter().scan(0, |end, skin| {
            let start = std::mem::replace(end, *end + skin.joints().len());
            Some(start..*end)
        });
        let exposed = exposed_nodes(&exposed, &names, &rig)?;
        Ok(Self(Arc::new(Parts {
            clips: ClipSet::new(&rig, &clips)?,
            root_motion,
            layers: animation_layers(&layers, &names, &rig)?,
            unanimated_joints: unanimated_joints(&solvers, &clips),
            solvers,
            skin: palette(Skin::concatenated(&skins), &mut rest)?,
            skin_ranges: skin_ranges.collect(),
            exposed: palette(Skin::unbound(&exposed), &mut rest)?,
            boxes: super::bounds::Boxes::new(&boxes, &skins, &mut rest)?,
            rig,
        })))
    }
}

/// Says in which part of the description an error lies.
fn within(part: &str, name: &str) -> impl FnOnce(Error) -> Error {
    move |error| error.within(format!("{part} {}", quoted(name)))
}

pub(super) fn quoted(name: &str) -> String {
    format!("`{}`", name.escape_debug())
}

/// Each name's node, or `None` where several have it.
struct Names(HashMap<String, Option<NodeId>>);

impl Names {
    /// Adds the sockets to `rig`.
    fn with_sockets(rig: &mut Rig, sockets: &[SocketDescription]) -> Result<Self, Error> {
        let mut names = Self(HashMap::new());
        for node in rig.nodes() {
            let entry = names.0.entry(rig.name(node)?.into());
            entry.and_modify(|only| *only = None).or_insert(Some(node));
        }
        for SocketDescription { name, parent, offset } in sockets {
            if names.0.contains_key(name) {
                let socket = format!("the socket {}", quoted(name));
                return Err(Error::invalid(socket, "has the name of another node"));
            }
            let socket = names.find(parent).and_then(|node| rig.add(name, Some(node), *offset));
            names.0.insert(name.clone(), Some(socket.map_err(within("the socket", name))?));
        }
        Ok(names)
    }

    fn find(&self, name: &str) -> Result<NodeId, Error> {
        match self.0.get(name) {
            Some(&Some(node)) => Ok(node),
            Some(None) => Err(Error::invalid(quoted(name), "is the name of several nodes")),
            None => Err(Error::invalid(quoted(name), "is not the name of any node")),
        }
    }
}

fn check_unique<'a>(part: &str, names: impl IntoIterator<Item = &'a String>) -> Result<(), Error> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::invalid(quoted(name), format!("is the name of several {part}"))),
        None => Ok(()),
    }
}

fn exposed_nodes(exposed: &Exposed, names: &Names, rig: &Rig) -> Result<Vec<NodeId>, Error> {
    match exposed {
        Exposed::All => Ok(rig.nodes().collect::<BTreeSet<_>>().into_iter().collect()),
        Exposed::Named(nodes) => {
            let find = |name| names.find(name).map_err(|error| error.within("the exposed nodes"));
            nodes.iter().map(|name| find(name)).collect()
        }
    }
}

fn animation_layers(
    descriptions: &[LayerDescription],
    names: &Names,
    rig: &Rig,
) -> Result<Vec<AnimationLayer>, Error> {
    let base = AnimationLayer {
        name: "base".into(),
        mixer: Mixer::new(Mix::Replace, None),
        first_weight: 1.0,
    };
    let mut layers = vec![base];
    for description in descriptions {
        let layer = animation_layer(description, names, rig);
        layers.push(layer.map_err(within("the layer", &description.name))?);
    }
    check_unique("layers", layers.iter().map(|layer| &layer.name))?;
    Ok(layers)
}

fn animation_layer(
    description: &LayerDescription,
    names: &Names,
    rig: &Rig,
) -> Result<AnimationLayer, Error> {
    let mut mask = Mask::default();
    for (name, weight) in &description.mask {
        for node in rig.subtree(names.find(name)?)? {
            mask.set(node, *weight)?;
        }
    }
    Ok(AnimationLayer {
        name: description.name.clone(),
        mixer: Mixer::new(
            if description.additive { Mix::Add(Reference::Start) } else { Mix::Blend },
            (!description.mask.is_empty()).then_some(mask),
        ),
        first_weight: match description.weight {
            Amount::Fixed(weight) => checked_weight(weight, || "the weight".into())?,
            Amount::Named(_) => 1.0,
        },
    })
}

fn solvers(
    descriptions: &[IkDescription],
    limits: &[(String, Limit)],
    names: &Names,
    rest: &mut Poses,
) -> Result<Vec<NamedSolver>, Error> {
    check_unique("solvers", descriptions.iter().map(|ik| &ik.name))?;
    let limits = limits
        .iter()
        .map(|(name, limit)| Ok((names.find(name)?, *limit)))
        .collect::<Result<Vec<_>, Error>>()
        .map_err(|error| error.within("the limits"))?;
    let mut solvers = Vec::<NamedSolver>::new();
    for ik in descriptions {
        let first = solvers.last().map_or(0, |solver| solver.effectors.end);
        let solver = named_solver(ik, first, &limits, names, rest);
        solvers.push(solver.map_err(within("the solver", &ik.name))?);
    }
    Ok(solvers)
}

fn named_solver(
    ik: &IkDescription,
    first_effector: usize,
    limits: &[(NodeId, Limit)],
    names: &Names,
    rest: &mut Poses,
) -> Result<NamedSolver, Error> {
    let mut description = ik.solver.resolved(|name| names.find(name))?;
    if let (SolverKind::Aim, Vec3::ZERO, &[tip]) =
        (description.kind, description.axis, &description.tips[..])
    {
        let into_tip = math::invert_affine(rest.world(0, tip)?)
            .map_err(|_| Error::invalid("the tip", "is scaled to zero, so it has no front"))?;
        description.axis = into_tip.transform_vector3(Vec3::Z);
        description.up_axis.get_or_insert(into_tip.transform_vector3(Vec3::Y));
    }
    let solver = Solver::new(rest.rig(), &description, limits)?;
    let mut leg_lengths = Vec::new();
    if let Solver::Feet(feet) = &solver {
        for leg in feet.legs() {
            let [hip, knee, ankle] = leg.joints().map(|joint| rest.world(0, joint));
            let knee = knee?.translation;
            leg_lengths.push(hip?.translation.distance(knee) + knee.distance(ankle?.translation));
        }
    }
    let effectors = first_effector..first_effector + description.tips.len();
    Ok(NamedSolver { name: ik.name.clone(), solver, effectors, leg_lengths })
}

fn unanimated_joints(solvers: &[NamedSolver], clips: &[Clip]) -> Vec<NodeId> {
    let is_animated = |node, channel| clips.iter().any(|clip| clip.track(node, channel).is_some());
    let mut joints = BTreeSet::new();
    for NamedSolver { solver, .. } in solvers {
        joints.extend(solver.joints().filter(|&joint| !is_animated(joint, Channel::Rotation)));
        if matches!(solver, Solver::Feet(_) | Solver::FullBody(_)) {
            let root = solver.joints().next();
            joints.extend(root.filter(|&root| !is_animated(root, Channel::Location)));
        }
    }
    joints.into_iter().collect()
}

fn palette(skin: Skin, rest: &mut Poses) -> Result<Palette, Error> {
    let mut rows = vec![[0.0; 12]; skin.joints().len()];
    rest.run(skin.write(&mut rows))?;
    if let Some(index) = rows.iter().position(|&rows| !from_rows(rows).is_finite()) {
        let name = quoted(rest.rig().name(skin.joints()[index])?);
        return Err(Error::not_finite(format!("the matrix of {name} at rest")));
    }
    Ok(Palette { skin, rest: rows.into_iter().map(from_rows).collect() })
}
