//! A glTF character becomes a crowd that walks and looks at one point. The README shows this program.

use jointwise::crowd::{Character, Crowd, IkDescription, LayerId};
use jointwise::{Goal, Layer, glam::Affine3A, glam::vec3};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut figure = jointwise_assets::Model::open("examples/models/figure.glb")?.describe()?;
    figure.ik.push(IkDescription::aim("gaze", "Neck", "Head"));
    let figure = Character::new(figure)?;
    let (walk, gaze) = figure.clip("Walk").zip(figure.effector("gaze")).ok_or("no such name")?;

    let mut crowd = Crowd::new(&figure);
    for x in (0..1000).map(|index| index as f32) {
        let walker = crowd.spawn(Affine3A::from_translation(vec3(x, 0.0, 0.0)))?;
        crowd.play(walker, LayerId::BASE, Layer::new(walk, x * 0.01).looping())?;
        crowd.set_goal(walker, gaze, Goal::at(vec3(500.0, 2.0, 900.0)))?;
    }
    crowd.update(1.0 / 60.0)?;
    println!("{} characters, {} matrices", crowd.len(), crowd.all_skin_matrices()?.len());
    Ok(())
}
