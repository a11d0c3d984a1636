use jointwise::glam::Vec3;
use jointwise_assets::Model;
use jointwise_testkit::Gltf;

use crate::clips::LOOPS;
use crate::gait::{JOG, RUN, WALK};

const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/models/figure.glb");

#[test]
fn the_committed_file_is_what_the_generator_makes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figure.glb");
    super::figure().unwrap().save(&path).unwrap();

    let [made, kept] = [path.as_path(), COMMITTED.as_ref()].map(|path| Model::open(path).unwrap());
    let names = |model: &Model| -> Vec<String> {
        let nodes = model.rig().nodes().map(|node| model.rig().name(node).unwrap());
        nodes.chain(model.clips().iter().map(|clip| clip.name())).map(Into::into).collect()
    };
    assert_eq!(names(&made), names(&kept));
    let binds = made.skins()[0].inverse_binds.iter().zip(&kept.skins()[0].inverse_binds);
    binds.for_each(|(made, kept)| assert!(made.abs_diff_eq(*kept, 1e-5)));
    let [made, kept] = [made, kept].map(|model| model.meshes().unwrap());
    assert_eq!(made.len(), kept.len());
    for (made, kept) in made.iter().zip(&kept).map(|(made, kept)| (&made.mesh, &kept.mesh)) {
        assert_eq!((&made.triangles, &made.material), (&kept.triangles, &kept.material));
        assert_eq!((&made.joints, &made.weights), (&kept.joints, &kept.weights));
        let near = |a: &[Vec3], b: &[Vec3]| a.iter().zip(b).all(|(a, b)| a.distance(*b) < 1e-4);
        assert!(near(&made.positions, &kept.positions) && near(&made.normals, &kept.normals));
    }

    let [made, kept] = [path.as_path(), COMMITTED.as_ref()].map(Gltf::open);
    for (index, clip) in LOOPS.iter().enumerate() {
        for step in 0..=clip.steps {
            let time = f64::from(clip.seconds) * step as f64 / clip.steps as f64;
            let pairs =
                made.worlds(Some(index), time).into_iter().zip(kept.worlds(Some(index), time));
            pairs.for_each(|(made, kept)| assert!(made.abs_diff_eq(kept, 1e-4), "{}", clip.name));
        }
    }
}

#[test]
fn it_stands_on_the_ground_and_is_1_8_metres_tall() {
    let meshes = Model::open(COMMITTED).unwrap().meshes_at_rest().unwrap();
    let heights = meshes.iter().flat_map(|placed| &placed.mesh.positions).map(|point| point.y);
    let (low, high) =
        heights.fold((f32::MAX, f32::MIN), |(low, high), y| (low.min(y), high.max(y)));
    assert!(low.abs() < 1e-4 && (high - 1.8).abs() < 0.005, "from {low} to {high}");
}

#[test]
fn a_planted_foot_moves_with_the_ground() {
    let file = Gltf::open(COMMITTED);
    // The ground passes under a clip that stays in place.
    for (clip, gait, ground) in [(1, WALK, 1.0), (2, RUN, 1.0), (5, RUN, 0.0), (7, JOG, 0.0)] {
        let ball = |share: f32| {
            let time = f64::from(share * gait.stance * gait.seconds);
            let at = file.worlds(Some(clip), time)[file.node("LeftToe")].w_axis.truncate();
            at.as_vec3() + Vec3::Z * ground * gait.speed * time as f32
        };
        for percent in 25..=100 {
            let slip = ball(percent as f32 / 100.0).distance(ball(0.25));
            assert!(slip < 0.003, "clip {clip} slips {slip} m at {percent}% of its stance");
        }
    }
}
