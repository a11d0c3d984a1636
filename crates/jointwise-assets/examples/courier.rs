//! In a crowd that stands idle on a slope, one character fades into a walk, is carried by the clip's
//! own travel while its feet take it uphill, and picks up a parcel on the way.

use jointwise::crowd::{
    Character, Crowd, GroundPlane, IkDescription, LayerId, RootMotionMode, SocketDescription,
    Terrain,
};
use jointwise::glam::{Affine3A, Vec3, vec3};
use jointwise::math::invert_affine;
use jointwise::{Layer, Transform};

const STEP: f32 = 1.0 / 60.0;
/// Metres up for each metre along z.
const SLOPE: f32 = 0.1;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut figure = jointwise_assets::Model::open("examples/models/figure.glb")?.describe()?;
    figure.root_motion = RootMotionMode::Move;
    figure.ik.push(IkDescription::feet("feet", "Hips", &["LeftFoot", "RightFoot"]));
    figure.sockets.push(SocketDescription::new("grip", "RightHand", Transform::IDENTITY));
    let figure = Character::new(figure)?;
    let clip = |name| figure.clip(name).map(|clip| Layer::new(clip, 0.0).looping());
    let (idle, walk) = clip("Idle").zip(clip("WalkAhead")).ok_or("no such clip")?;
    let (hips, grip) = figure.node("Hips").zip(figure.node("grip")).ok_or("no such node")?;

    let mut crowd = Crowd::new(&figure);
    crowd.set_terrain(Terrain::Plane(GroundPlane::new(Vec3::ZERO, vec3(0.0, 1.0, -SLOPE))))?;
    let row: Vec<_> = (0..20).map(|x| Affine3A::from_translation(Vec3::X * x as f32)).collect();
    let everyone = crowd.spawn_each(&row)?;
    crowd.play_each(&everyone, LayerId::BASE, &[idle; 20])?;
    let courier = everyone[7];
    crowd.fade_to(courier, LayerId::BASE, walk, 0.3)?;

    let mut parcel = Affine3A::from_translation(vec3(6.7, 1.0, 1.0));
    let mut in_hand = None;
    for frame in 0..180 {
        crowd.update(STEP)?;
        let hand = crowd.world(courier, grip)?;
        if frame == 60 {
            // Held where it is, so that it does not jump.
            in_hand = Some(invert_affine(hand)? * parcel);
        }
        if let Some(offset) = in_hand {
            parcel = hand * offset;
        }
    }
    println!("the courier's hips are at {:.2}", crowd.world(courier, hips)?.translation);
    println!("the parcel is at {:.2}", parcel.translation);
    Ok(())
}
