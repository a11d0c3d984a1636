//! What an animation channel animates.

use super::json::At;
use super::{ANIMATION_POINTER, Document, List, VISIBILITY};
use crate::Result;

/// Nodes go by the file's index.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Target {
    Transform(usize, Property),
    Weights(usize),
    /// One of a node's morph weights.
    Weight(usize, usize),
    Visible(usize),
    /// Any other JSON pointer.
    Pointer(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
}

impl Target {
    const PATHS: [&str; 4] = ["translation", "rotation", "scale", "weights"];

    /// `None` for a channel that glTF says to ignore: one with no node, or an unknown extension's.
    pub fn read(document: &Document, target: At<'_>) -> Result<Option<Self>> {
        if let Some(extension) = target.extension(ANIMATION_POINTER) {
            return Self::read_pointer(document, extension.require("pointer")?).map(Some);
        }
        let Some(node) = target.get("node") else { return Ok(None) };
        let node = document.index(List::Nodes, node)?;
        let path = target.require("path")?;
        if target.get("extensions").is_some() && !Self::PATHS.contains(&path.text()?) {
            return Ok(None);
        }
        Ok(Self::of_node(node, Self::PATHS[path.one_of(&Self::PATHS)?]))
    }

    fn read_pointer(document: &Document, at: At<'_>) -> Result<Self> {
        let pointer = at.text()?;
        let of_node = match List::of_pointer(pointer) {
            Some((list, index, _)) if index >= document.count(list) => {
                return Err(
                    at.error(format!("`{pointer}` points past the end of `{}`", list.path()))
                );
            }
            Some((List::Nodes, node, rest)) => Self::of_node(node, rest.trim_start_matches('/')),
            _ => None,
        };
        Ok(of_node.unwrap_or_else(|| Self::Pointer(pointer.to_owned())))
    }

    fn of_node(node: usize, path: &str) -> Option<Self> {
        match path {
            "translation" => Some(Self::Transform(node, Property::Translation)),
            "rotation" => Some(Self::Transform(node, Property::Rotation)),
            "scale" => Some(Self::Transform(node, Property::Scale)),
            "weights" => Some(Self::Weights(node)),
            "extensions/KHR_node_visibility/visible" => Some(Self::Visible(node)),
            _ => {
                let written = path.strip_prefix("weights/")?;
                let target = written.parse().ok().filter(|n: &usize| n.to_string() == written)?;
                Some(Self::Weight(node, target))
            }
        }
    }

    /// The node that it belongs to, unless it is just any pointer.
    pub fn node(&self) -> Option<usize> {
        match *self {
            Self::Transform(node, _)
            | Self::Weights(node)
            | Self::Weight(node, _)
            | Self::Visible(node) => Some(node),
            Self::Pointer(_) => None,
        }
    }

    /// The same property of another node.
    pub fn on_node(&self, node: usize) -> Self {
        match *self {
            Self::Transform(_, property) => Self::Transform(node, property),
            Self::Weights(_) => Self::Weights(node),
            Self::Weight(_, target) => Self::Weight(node, target),
            Self::Visible(_) => Self::Visible(node),
            Self::Pointer(_) => self.clone(),
        }
    }

    /// Its JSON pointer, unless a plain channel can say it.
    pub fn pointer(&self) -> Option<String> {
        match self {
            Self::Transform(..) | Self::Weights(_) => None,
            Self::Weight(node, target) => Some(format!("/nodes/{node}/weights/{target}")),
            Self::Visible(node) => Some(format!("/nodes/{node}/extensions/{VISIBILITY}/visible")),
            Self::Pointer(pointer) => Some(pointer.clone()),
        }
    }

    /// The channel's `path`.
    pub fn path(&self) -> &'static str {
        match self {
            Self::Transform(_, property) => Self::PATHS[*property as usize],
            Self::Weights(_) => "weights",
            _ => "pointer",
        }
    }
}
