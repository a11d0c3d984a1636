//! From a description to a [`Character`]: names become ids, and clips are packed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::analysis::Analysis;
use super::bounds::Boxes;
use super::build_ik::{solvers, unanimated_joints};
use super::character::{AnimationLayer, Character, Palette, Parts, RootMotion};
use super::description::{
    CharacterDescription, Exposed, LayerDescription, ReferencePose, RootMotionMode,
    SocketDescription,
};
use super::levels::Levels;
use super::machine::{Context, Cues, Machine, Names, Number};
use super::springs::WeightedSprings;
use crate::clip::{Mask, Mix, Mixer, ModelSpace, MorphSet, Reference};
use crate::rig::from_rows;
use crate::{Clip, ClipSet, Error, NodeId, Poses, Rig, Skin};

impl Character {
    /// Checks the description, and packs its clips.
    ///
    /// # Errors
    /// If a name belongs to nothing or to several things, a clip or skin is for another rig, two clips
    /// of a blend space are at one point, or a solver cannot be built. The error says in which part.
    pub fn new(mut description: CharacterDescription) -> Result<Self, Error> {
        let analysis = Analysis::new(&mut description)?;
        Self::assemble(&description, analysis, ClipSet::new)
    }

    /// The one way to a character, from a description or from a file. The description's clips are in
    /// place, and `pack` makes the set of them.
    pub(super) fn assemble(
        description: &CharacterDescription,
        Analysis { motions, gaits }: Analysis,
        pack: impl FnOnce(&Rig, &[Clip]) -> Result<ClipSet, Error>,
    ) -> Result<Self, Error> {
        check_nodes(description)?;
        let (rig, names) = with_sockets(description)?;
        let mut rest = Poses::new(&rig, 1);
        let mut solvers = solvers(description, &names, &mut rest)?;
        let cues = Cues::new(&description.clips);
        let layer_names = layer_names(&description.layers)?;
        let context = Context {
            description,
            clips: &clip_indices(&description.clips),
            layers: &layer_names,
            curves: &cues.curve_names,
            gaits: &gaits,
            mask: &|subtrees| mask(subtrees, &names, &rig),
        };
        let machine = Machine::new(&context)?;
        for (solver, ik) in solvers.iter_mut().zip(&description.ik) {
            let weight = machine.weight(&ik.weight, context.curves);
            solver.weight = weight.map_err(within("the solver", &ik.name))?;
        }
        let mut layers = vec![AnimationLayer::base()];
        for layer in &description.layers {
            let built = AnimationLayer::new(layer, &machine, &context, &rig);
            layers.push(built.map_err(within("the layer", &layer.name))?);
        }
        let by_default = description.root_motion != RootMotionMode::Off;
        let mode = if by_default { description.root_motion } else { RootMotionMode::Move };
        let root_motion = motions.map(|motions| RootMotion { mode, by_default, motions });
        for layer in layers.iter_mut().filter(|layer| layer.mixer.reference().is_none()) {
            let (mask, node) =
                (&layer.mixer.mask, root_motion.as_ref().map(|it| it.motions.node()));
            layer.root_weight =
                node.map_or(0.0, |node| mask.as_ref().map_or(1.0, |it| it.weight(node)));
        }
        let CharacterDescription { clips, skins, sockets, morphs, morph_joints, .. } = description;
        let skin_ranges = skins.iter().scan(0, |end, skin| {
            let start = std::mem::replace(end, *end + skin.joints().len());
            Some(start..*end)
        });
        let exposed = exposed_nodes(&description.exposed, &names, &rig)?;
        let springs = WeightedSprings::new(description, (&rig, &names), &machine, context.curves)?;
        let swung = springs.as_ref().map_or(&[][..], |it| it.springs.joints());
        let unanimated_joints = unanimated_joints(&solvers, &layers, swung, clips);
        let levels =
            Levels::new(&description.lods, &names, &rig, &solvers, swung, &unanimated_joints)?;
        let packed = pack(&rig, clips)?;
        Ok(Self(Arc::new(Parts {
            levels: levels.sampling(&packed),
            clips: packed,
            morphs: MorphSet::new(morphs, clips).carried_by(morph_joints),
            cues,
            machine,
            root_motion,
            sockets: sockets.iter().map(|it| names.find(&it.name)).collect::<Result<_, _>>()?,
            curves_drive_layers: layers.iter().any(|it| matches!(it.driver, Number::Curve(_))),
            unanimated_joints,
            layers,
            layer_names,
            solvers,
            springs,
            skin: palette(Skin::concatenated(skins), &mut rest)?,
            skin_ranges: skin_ranges.collect(),
            exposed: palette(Skin::unbound(&exposed), &mut rest)?,
            boxes: Boxes::new(&description.boxes, skins, &mut rest)?,
            rig,
        })))
    }
}

/// Before sockets are added, which could give a stray id a node.
pub(super) fn check_nodes(description: &CharacterDescription) -> Result<(), Error> {
    let CharacterDescription { rig, clips, skins, morphs, .. } = description;
    for clip in clips {
        let nodes: Vec<_> = clip.tracks().iter().map(|track| track.node()).collect();
        rig.check_nodes(&nodes).map_err(within("the clip", clip.name()))?;
    }
    for (index, skin) in skins.iter().enumerate() {
        rig.check_nodes(skin.joints()).map_err(|error| error.within(format!("skin {index}")))?;
    }
    for (node, weights) in morphs {
        let name = rig.name(*node).map_err(|error| error.within("the morph targets"))?;
        if !weights.iter().all(|weight| weight.is_finite()) {
            return Err(Error::not_finite(format!("a morph weight of {}", quoted(name))));
        }
    }
    Ok(())
}

/// Of several with one name, the first.
pub(super) fn clip_indices(clips: &[Clip]) -> HashMap<String, u32> {
    let mut indices = HashMap::new();
    for (index, clip) in clips.iter().enumerate() {
        indices.entry(clip.name().to_owned()).or_insert(index as u32);
    }
    indices
}

/// The rig that the character has.
pub(super) fn with_sockets(description: &CharacterDescription) -> Result<(Rig, NodeNames), Error> {
    let mut rig = description.rig.clone();
    let names = NodeNames::with_sockets(&mut rig, &description.sockets)?;
    Ok((rig, names))
}

/// Says in which part of the description an error lies.
pub(super) fn within(part: &str, name: &str) -> impl FnOnce(Error) -> Error {
    move |error| error.within(format!("{part} {}", quoted(name)))
}

pub(super) fn quoted(name: &str) -> String {
    format!("`{}`", name.escape_debug())
}

/// Each name's node, or `None` where several have it.
pub(super) struct NodeNames(HashMap<String, Option<NodeId>>);

impl NodeNames {
    pub(super) fn new(rig: &Rig) -> Result<Self, Error> {
        let mut names = Self(HashMap::new());
        for node in rig.nodes() {
            let entry = names.0.entry(rig.name(node)?.into());
            entry.and_modify(|only| *only = None).or_insert(Some(node));
        }
        Ok(names)
    }

    /// Adds the sockets to `rig`.
    fn with_sockets(rig: &mut Rig, sockets: &[SocketDescription]) -> Result<Self, Error> {
        let mut names = Self::new(rig)?;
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

    pub(super) fn find(&self, name: &str) -> Result<NodeId, Error> {
        match self.0.get(name) {
            Some(&Some(node)) => Ok(node),
            Some(None) => Err(Error::invalid(quoted(name), "is the name of several nodes")),
            None => Err(Error::invalid(quoted(name), "is not the name of any node")),
        }
    }
}

pub(super) fn check_unique<'a>(
    part: &str,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::invalid(quoted(name), format!("is the name of several {part}"))),
        None => Ok(()),
    }
}

fn exposed_nodes(exposed: &Exposed, names: &NodeNames, rig: &Rig) -> Result<Vec<NodeId>, Error> {
    match exposed {
        Exposed::All => Ok(rig.nodes().collect::<BTreeSet<_>>().into_iter().collect()),
        Exposed::Named(nodes) => {
            let find = |name| names.find(name).map_err(|error| error.within("the exposed nodes"));
            nodes.iter().map(|name| find(name)).collect()
        }
    }
}

fn layer_names(layers: &[LayerDescription]) -> Result<Names, Error> {
    let base = String::from("base");
    let all = || std::iter::once(&base).chain(layers.iter().map(|layer| &layer.name));
    check_unique("layers", all())?;
    let mut names = Names::default();
    for name in all() {
        names.add(name);
    }
    Ok(names)
}

fn mask(subtrees: &[(String, f32)], names: &NodeNames, rig: &Rig) -> Result<Option<Mask>, Error> {
    let mut mask = Mask::default();
    for (name, weight) in subtrees {
        for node in rig.subtree(names.find(name)?)? {
            mask.set(node, *weight)?;
        }
    }
    Ok((!subtrees.is_empty()).then_some(mask))
}

impl AnimationLayer {
    fn base() -> Self {
        let (mixer, driver) = (Mixer::new(Mix::Replace, None), Number::Fixed(1.0));
        Self { mixer, model_space: None, driver, root_weight: 0.0, first_weight: 1.0 }
    }

    fn new(
        layer: &LayerDescription,
        machine: &Machine,
        context: &Context<'_>,
        rig: &Rig,
    ) -> Result<Self, Error> {
        let mix = match (&layer.reference, layer.additive) {
            (ReferencePose::Start, false) => Mix::Blend,
            (_, false) => return Err(Error::invalid("a reference", "is for an additive layer")),
            (ReferencePose::Start, true) => Mix::Add(Reference::Start),
            (ReferencePose::Rest, true) => Mix::Add(Reference::Rest),
            (ReferencePose::Clip(name), true) => {
                Mix::Add(Reference::Clip(context.clip(name)? as usize))
            }
        };
        let mixer = Mixer::new(mix, (context.mask)(&layer.mask)?);
        let model_space = layer.model_space.then(|| ModelSpace::new(rig, &mixer)).transpose()?;
        let (first_weight, driver) = match machine.weight(&layer.weight, context.curves)? {
            Number::Fixed(weight) => (weight, Number::Fixed(1.0)),
            driver => (1.0, driver),
        };
        Ok(Self { mixer, model_space, driver, root_weight: 0.0, first_weight })
    }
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
