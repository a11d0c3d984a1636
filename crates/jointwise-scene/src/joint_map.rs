//! Map files: a TOML table of `"character's joint" = "motion's joint"`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jointwise::retarget::without_namespace;
use jointwise::{NodeId, Rig};
use jointwise_assets::plumbing::spellings;
use toml::de::{DeTable, DeValue};

use crate::error::Source;
use crate::file::{At, Name, syntax_problem};
use crate::files::Files;
use crate::limits;
use crate::problem::{Locate, Problem, Result, Span};

/// What a map file says. Its problems have their places in that file.
pub struct JointMap {
    source: Arc<Source>,
    /// In file order. An empty name on the right leaves the joint unmapped.
    entries: Vec<(Name, Name)>,
}

/// The map at a path from the file that is being read.
pub(crate) fn read(file: &At<String>, files: &mut Files) -> Result<JointMap> {
    let path = files.locate(file)?;
    files.text(&path).and_then(JointMap::parse).at(file.span)
}

impl JointMap {
    pub fn parse(source: Arc<Source>) -> Result<Self> {
        let entries = entries(&source.text).map_err(|problem| problem.within(&source))?;
        Ok(Self { source, entries })
    }

    /// Each joint of `target` that the file names, with its joint of `source`, if any.
    pub fn overrides(&self, target: &Rig, source: &Rig) -> Result<Vec<(NodeId, Option<NodeId>)>> {
        let (targets, sources) = (NodeNames::new(target), NodeNames::new(source));
        let mut seen = HashSet::new();
        let entry = |(ours, theirs): &(Name, Name)| {
            let joint = targets.find(ours, "the character").at(ours.span).map_err(|problem| {
                match sources.find(ours, "").is_ok() && targets.find(theirs, "").is_ok() {
                    true => {
                        problem.help("write the character's joint first, and then the motion's")
                    }
                    false => problem,
                }
            })?;
            if !seen.insert(joint) {
                return Err(ours.problem(format!("`{}` is mapped twice", target.name(joint)?)));
            }
            let partner = (!theirs.is_empty()).then(|| sources.find(theirs, "the motion"));
            // A top node such as `Armature` is in one export of a skeleton, and not in the next.
            let is_holder = **ours == **theirs && target.parent(joint)?.is_none();
            match partner.transpose() {
                Err(_) if is_holder => Ok(None),
                partner => Ok(Some((joint, partner.at(theirs.span)?))),
            }
        };
        let overrides: Result<_> =
            self.entries.iter().map(entry).filter_map(Result::transpose).collect();
        overrides.map_err(|problem| problem.within(&self.source))
    }
}

fn entries(text: &str) -> Result<Vec<(Name, Name)>> {
    const FORM: &str =
        "each line is `\"character's joint\" = \"motion's joint\"`, with both in quotes";
    limits::check_scene_text(text)?;
    let table = DeTable::parse(text).map_err(|error| syntax_problem(&error, text).help(FORM))?;
    let mut entries = Vec::new();
    for (key, value) in table.get_ref() {
        let ours = At { value: key.get_ref().to_string(), span: Span::from(key.span()) };
        let DeValue::String(theirs) = value.get_ref() else {
            return Err(ours
                .problem(format!("`{}` is not given a joint's name", *ours))
                .help(FORM));
        };
        entries.push((ours, At { value: theirs.to_string(), span: value.span().into() }));
    }
    entries.sort_by_key(|(ours, _)| ours.span);
    Ok(entries)
}

/// Finds a rig's nodes by name, or else by their names without a namespace such as `mixamorig1:`.
pub struct NodeNames<'a> {
    rig: &'a Rig,
    whole: HashMap<&'a str, NodeId>,
    /// `None` where several nodes have it.
    bare: HashMap<&'a str, Option<NodeId>>,
}

impl<'a> NodeNames<'a> {
    pub fn new(rig: &'a Rig) -> Self {
        let (mut whole, mut bare) = (HashMap::new(), HashMap::new());
        for node in rig.nodes() {
            let name = rig.name(node).unwrap_or_default();
            whole.entry(name).or_insert(node);
            bare.entry(without_namespace(name)).and_modify(|it| *it = None).or_insert(Some(node));
        }
        Self { rig, whole, bare }
    }

    /// Messages call the rig `owner`.
    pub fn find(&self, name: &str, owner: &str) -> Result<NodeId> {
        let spellings = spellings(name);
        let exact = spellings.iter().find_map(|name| self.whole.get(name.as_str()).copied());
        let bare = || spellings.iter().find_map(|name| *self.bare.get(without_namespace(name))?);
        exact.or_else(bare).ok_or_else(|| {
            let known = self.rig.nodes().filter_map(|node| self.rig.name(node).ok());
            Problem::new(format!("{owner} has no node called `{name}`")).suggest(name, known)
        })
    }
}
