//! The options that change a model and not only its clips.

use std::collections::{HashMap, HashSet};

use jointwise::clip::RootMotion;
use jointwise::retarget::without_namespace;
use jointwise::{NodeId, Rig};
use jointwise_assets::Model;

use super::ClipOptions;
use crate::joint_map::NodeNames;
use crate::problem::{Problem, Result};

/// What ends a prefix that is no namespace, as in `CC_Base_`, `DEF-` or `Bip01 `.
const SEPARATORS: [char; 4] = ['_', '-', ' ', '.'];

/// `model` without the nodes to remove, and in its new unit and axes.
pub fn mended(
    mut model: Model,
    options: &ClipOptions,
    warnings: &mut Vec<Problem>,
) -> Result<Model> {
    if !options.remove.is_empty() {
        let names = NodeNames::new(model.rig());
        let nodes = options.remove.iter().map(|name| names.find(name, "the model"));
        model = noted(model.without_nodes(&nodes.collect::<Result<Vec<_>>>()?)?, warnings);
        if model.rig().is_empty() {
            return Err(Problem::new("no node would be left"));
        }
    }
    if options.scale.is_some() || options.z_up {
        model = noted(model.with_space(options.scale.unwrap_or(1.0), options.z_up)?, warnings);
    }
    if options.strip_prefix {
        model = noted(model.with_names(&stripped(&model, warnings))?, warnings);
    }
    Ok(model)
}

/// Takes the warnings of a change.
pub fn noted(model: Model, warnings: &mut Vec<Problem>) -> Model {
    warnings.extend(model.warnings().iter().cloned().map(Problem::from));
    model
}

/// `model`, with a node above its skeleton if the options ask for one called `root` and it has none.
/// Any other name that it lacks is more likely a slip.
pub fn with_root(
    model: Model,
    options: &ClipOptions,
    warnings: &mut Vec<Problem>,
) -> Result<Model> {
    let rig = model.rig();
    let is_root = |name: &str| without_namespace(name).eq_ignore_ascii_case("root");
    let has_one = rig.nodes().any(|node| rig.name(node).is_ok_and(is_root));
    let Some(name) = options.root.as_ref().filter(|name| is_root(name) && !has_one) else {
        return Ok(model);
    };
    let skin = model.skins().iter().max_by_key(|skin| skin.joints.len());
    let travelling =
        || model.clips().iter().find_map(|clip| RootMotion::travelling_node(rig, clip));
    let Some(top) = skin.and_then(|skin| common_ancestor(rig, &skin.joints)).or_else(travelling)
    else {
        return Ok(model);
    };
    warnings.push(Problem::new(format!("a node `{name}` is added above `{}`", rig.name(top)?)));
    Ok(noted(model.with_node_above(top, name)?, warnings))
}

/// The lowest node that is, or is above, each of `joints`.
fn common_ancestor(rig: &Rig, joints: &[NodeId]) -> Option<NodeId> {
    let mut held = HashMap::<_, _>::from_iter(joints.iter().map(|&joint| (joint, 1)));
    let all = held.len();
    for node in Vec::from_iter(rig.nodes()).into_iter().rev() {
        let count = held.get(&node).copied().unwrap_or(0);
        if count == all {
            return Some(node);
        }
        if let Ok(Some(parent)) = rig.parent(node) {
            *held.entry(parent).or_default() += count;
        }
    }
    None
}

/// The nodes that have a prefix, each with its name without that.
fn stripped(model: &Model, warnings: &mut Vec<Problem>) -> Vec<(NodeId, String)> {
    let rig = model.rig();
    let names = Vec::from_iter(rig.nodes().filter_map(|node| Some((node, rig.name(node).ok()?))));
    let has_namespaces = names.iter().any(|&(_, name)| without_mixamo(name) != name);
    let shared = if has_namespaces { "" } else { shared_prefix(model) };
    let mut taken = HashSet::<&str>::from_iter(names.iter().map(|&(_, name)| name));
    let (mut new, mut clash) = (Vec::new(), None);
    for (node, name) in names {
        let bare = without_mixamo(name.strip_prefix(shared).unwrap_or(name));
        if bare != name && !bare.is_empty() {
            match taken.insert(bare) {
                true => new.push((node, bare.to_owned())),
                false => _ = clash.get_or_insert((name, bare)),
            }
        }
    }
    match clash {
        Some((name, bare)) => warnings.push(Problem::new(format!(
            "`{name}` keeps its prefix, since `{bare}` is another node"
        ))),
        None if new.is_empty() => warnings.push(Problem::new("the nodes have no prefix to strip")),
        None => {}
    }
    new
}

/// Without a namespace, or what is left of Mixamo's once a tool has dropped or replaced the colon.
fn without_mixamo(name: &str) -> &str {
    let name = without_namespace(name);
    let rest = name.strip_prefix("mixamorig");
    rest.map_or(name, |rest| rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == '_'))
}

/// The longest that ends in a separator, that four in five joints have, and that leaves them words.
fn shared_prefix(model: &Model) -> &str {
    let rig = model.rig();
    let skin = model.skins().iter().max_by_key(|skin| skin.joints.len());
    let joints = skin.map_or_else(|| rig.nodes().collect(), |skin| skin.joints.clone());
    let mut counts = HashMap::new();
    for name in joints.iter().filter_map(|&joint| rig.name(joint).ok()) {
        let ends = name.match_indices(SEPARATORS).take(4).map(|(at, _)| name.split_at(at + 1));
        for (prefix, _) in ends.filter(|(_, rest)| rest.starts_with(char::is_alphabetic)) {
            *counts.entry(prefix).or_insert(0) += 1;
        }
    }
    let common =
        counts.into_iter().filter(|&(_, count)| count > 1 && 5 * count >= 4 * joints.len());
    common.map(|(prefix, _)| prefix).max_by_key(|prefix| prefix.len()).unwrap_or_default()
}
