#![no_main]

use jointwise::Crowd;
use jointwise::glam::Affine3A;
use jointwise_scene::{CharacterFile, OpenOptions, Severity};

const FIGURE: &[u8] = include_bytes!("../../examples/models/figure.glb");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| run_character(bytes));
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, limit: usize, seed: u32| {
    jointwise_fuzz::mutate(bytes, size, limit, seed)
});

/// Drives a character, whose only model can be the example figure, through short steps and long.
fn run_character(bytes: &[u8]) {
    let options = OpenOptions::new().resolver(|path| match path {
        "models/figure.glb" => Ok(FIGURE.to_vec()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    });
    let file = CharacterFile::from_bytes_with("hero.character.toml", bytes, &options);
    let Ok(file) = file.map_err(|error| error.render(Severity::Error, false)) else { return };
    let (hero, description) = (file.character(), file.description());
    let mut crowd = Crowd::new(hero);
    let id = crowd.spawn(Affine3A::IDENTITY).expect("a character spawns");
    let steps = [(0.0, 0.5), (0.1, 2.3), (0.02, -1.0), (1.5, 1.0), (3600.0, 0.3), (0.1, 0.0)];
    for (step, (seconds, value)) in steps.into_iter().enumerate() {
        for (name, _) in &description.parameters {
            let parameter = hero.parameter(name).expect("a parameter is found by its name");
            crowd.set_parameter(id, parameter, value).expect("any finite value will do");
        }
        for name in description.triggers.iter().skip(step % 2).step_by(2) {
            let trigger = hero.trigger(name).expect("a trigger is found by its name");
            crowd.trigger(id, trigger).expect("a trigger can be set");
        }
        crowd.update(seconds).expect("no character can make an update fail");
        let matrices = crowd.skin_matrices(id).expect("it is still there");
        assert!(matrices.as_flattened().iter().all(|number| number.is_finite()));
    }
}
