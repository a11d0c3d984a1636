//! Telling an asset that is still loading from one that will never come.

use std::collections::HashSet;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use bevy_animation::AnimationClip;
use bevy_asset::{Asset, AssetId, AssetServer, Assets, Handle, LoadState};
use bevy_ecs::prelude::*;

use crate::Reason;

/// Each clip, or why it failed. `None` while one of them may still come. `lost` holds those that
/// were removed, which otherwise look like a handle that is reserved.
pub(super) fn loaded_clips<'w>(
    world: &'w World,
    handles: &[Handle<AnimationClip>],
    lost: &HashSet<AssetId<AnimationClip>>,
) -> Option<Vec<Result<&'w AnimationClip, Reason>>> {
    let assets = world.get_resource::<Assets<AnimationClip>>();
    let mut clips = Vec::new();
    for (index, handle) in handles.iter().enumerate() {
        clips.push(match assets.and_then(|assets| assets.get(handle)) {
            Some(clip) => Ok(clip),
            None => {
                let cause = failure(world, handle, lost.contains(&handle.id()))?;
                Err(Reason::ClipNotLoaded { index, cause })
            }
        });
    }
    Some(clips)
}

/// Why a clip that is not among the assets will not come.
fn failure(world: &World, handle: &Handle<AnimationClip>, is_lost: bool) -> Option<String> {
    if !world.contains_resource::<Assets<AnimationClip>>() {
        return Some("the app has no `AnimationPlugin`".into());
    }
    let server = world.get_resource::<AssetServer>()?;
    match (server.load_state(handle), handle.path()) {
        // Bevy leaves a handle of the wrong type loading for ever.
        (LoadState::Loading, Some(path)) if path.label().is_none() && !has_clip_loader(server) => {
            Some(format!("`{path}` is a whole file; name a clip in it, as in `{path}#Animation0`"))
        }
        _ => why_absent(server, handle, is_lost),
    }
}

/// Why an asset that is not among the assets will not come. `None` if it still may.
pub(super) fn why_absent<A: Asset>(
    server: &AssetServer,
    handle: &Handle<A>,
    is_lost: bool,
) -> Option<String> {
    if handle.id() == AssetId::default() {
        return Some("it is the default handle, as one saved without a path becomes".into());
    }
    let removed = || "it was removed from the assets".into();
    match server.load_state(handle) {
        LoadState::Failed(error) => Some(error.to_string()),
        LoadState::Loaded => Some(removed()),
        LoadState::NotLoaded => is_lost.then(removed),
        LoadState::Loading => None,
    }
}

/// Whether the app can load a file that is one clip, or has said that it will be able to.
fn has_clip_loader(server: &AssetServer) -> bool {
    let loader = pin!(server.get_asset_loader_with_asset_type::<AnimationClip>());
    !matches!(loader.poll(&mut Context::from_waker(Waker::noop())), Poll::Ready(Err(_)))
}
