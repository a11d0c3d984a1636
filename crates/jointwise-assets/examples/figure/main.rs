//! Makes the character of the examples from nothing, with [`GltfBuilder`]:
//!
//! ```sh
//! cargo run -p jointwise-assets --example figure -- examples/models/figure.glb
//! ```

mod body;
mod clips;
mod gait;
mod loft;
mod skeleton;
#[cfg(test)]
mod tests;

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::Quat;
use jointwise_assets::{Error, GltfBuilder, Keys, NodeRef};

use clips::{LOOPS, Loop};
use skeleton::Skeleton;

fn main() -> Result<(), Error> {
    figure()?.save(std::env::args_os().nth(1).unwrap_or("figure.glb".into()))
}

fn figure() -> Result<GltfBuilder, Error> {
    let (mut gltf, rest) = (GltfBuilder::new(), Skeleton::at_rest());
    let mut nodes: Vec<NodeRef> = Vec::new();
    for joint in &rest.joints {
        nodes.push(gltf.add_node(&joint.name, joint.parent.map(|index| nodes[index]), joint.basis));
    }
    let body = gltf.add_node("Body", None, Transform::IDENTITY);
    let mesh = gltf.add_mesh(body::meshes(&rest))?;
    gltf.set_mesh(body, mesh);
    let binds: Vec<_> = rest.joints.iter().map(|joint| rest.world(&joint.name).inverse()).collect();
    gltf.set_skin(body, &nodes, &binds)?;
    for clip in &LOOPS {
        add_clip(&mut gltf, clip, &rest, &nodes)?;
    }
    Ok(gltf)
}

fn add_clip(
    gltf: &mut GltfBuilder,
    clip: &Loop,
    rest: &Skeleton,
    nodes: &[NodeRef],
) -> Result<(), Error> {
    let phases = (0..=clip.steps).map(|step| step as f32 / clip.steps as f32);
    let times = gltf.add_times(phases.clone().map(|phase| phase * clip.seconds).collect())?;
    let mut poses = vec![rest.clone(); clip.steps + 1];
    poses.iter_mut().zip(phases).for_each(|(pose, phase)| (clip.pose)(pose, phase));
    let animation = gltf.add_animation(clip.name);
    let travel = Keys::Location(poses.iter().map(|pose| pose.joints[0].basis.location).collect());
    gltf.add_channel(animation, nodes[0], times, Interpolation::Linear, travel)?;
    for (joint, &node) in nodes.iter().enumerate() {
        let turns: Vec<Quat> = poses.iter().map(|pose| pose.joints[joint].basis.rotation).collect();
        if turns.iter().any(|&turn| turn != rest.joints[joint].basis.rotation) {
            gltf.add_channel(animation, node, times, Interpolation::Linear, Keys::Rotation(turns))?;
        }
    }
    Ok(())
}
