//! Unknown extensions in a merge. One that may hold an index stays only where no index has moved.

use std::collections::BTreeSet;

use serde_json::Value;

use super::GltfBuilder;
use crate::Error;
use crate::gltf::json;

/// The extensions that are left out of a copy's own elements and, for a model's first copy, out of
/// those that its copies share.
pub(super) fn dropped(builder: &GltfBuilder, copy: usize) -> BTreeSet<&str> {
    let placement = &builder.copies[copy];
    let unknown = &builder.unknown[placement.source];
    if copy > 0 {
        return unknown.indexing.iter().map(String::as_str).collect();
    }
    let clips = placement.model.clips().len();
    let animations_stay = builder.animations.iter().all(|animation| animation.channels.is_empty())
        && builder.kept_clips.iter().copied().take(clips).eq((0..clips).map(|clip| (0, clip)));
    let of_animations = unknown.of_animations.iter().filter(|_| !animations_stay);
    of_animations.chain(&unknown.of_buffers).map(String::as_str).collect()
}

pub(super) fn strip(element: &mut Value, dropped: &BTreeSet<&str>) {
    if !dropped.is_empty() {
        json::for_each_extensions(element, |all| {
            all.retain(|name, _| !dropped.contains(name.as_str()))
        });
    }
}

/// Whether `pointer` leads into one of `dropped`.
pub(super) fn leads_into(pointer: &str, dropped: &BTreeSet<&str>) -> bool {
    pointer
        .split("/extensions/")
        .skip(1)
        .any(|rest| dropped.contains(rest.split('/').next().unwrap_or(rest)))
}

/// One for each model that loses some.
pub(super) fn warnings(builder: &GltfBuilder) -> impl Iterator<Item = Error> {
    let mut lost = vec![BTreeSet::new(); builder.models.len()];
    for (copy, placement) in builder.copies.iter().enumerate() {
        lost[placement.source].extend(dropped(builder, copy));
    }
    builder.models.iter().zip(lost).filter(|it| !it.1.is_empty()).map(|(model, names)| {
        let message = format!(
            "unknown extensions are left out where their indices would point at the wrong thing: {}",
            Vec::from_iter(names).join(", ")
        );
        let help = "they stay in the first copy of the first model, and in a model that is baked alone";
        Error::unsupported(message).with_help(help).in_file(model.0.document.file())
    })
}
