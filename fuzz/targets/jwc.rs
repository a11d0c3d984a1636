#![no_main]

use jointwise::crowd::LayerId;
use jointwise::glam::Affine3A;
use jointwise::{Character, Crowd, Layer};
use jointwise_assets::Model;
use jointwise_testkit::{Random, jwc};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Character::from_bytes(bytes).map_err(|error| error.to_string());
    // With the checksum repaired, damage reaches the readers of the sections.
    let file = jwc::join(&jwc::sections(bytes));
    if let Ok(character) = Character::from_bytes(&file).map_err(|error| error.to_string()) {
        play(&character);
        jointwise_fuzz::use_model(Model::from_bytes("fuzz.jwc", file));
    }
});

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, limit: usize, seed: u32| {
    let mut random = Random::new(seed.into());
    let damaged = jwc::damaged(&bytes[..size], &mut random);
    if random.chance(0.5) || damaged.len() > limit {
        return libfuzzer_sys::fuzzer_mutate(bytes, size, limit);
    }
    bytes[..damaged.len()].copy_from_slice(&damaged);
    damaged.len()
});

/// Drives a character through its states, its levels of detail and its first clips.
fn play(character: &Character) {
    let mut crowd = Crowd::new(character);
    crowd.keep_bounds(true);
    let id = crowd.spawn(Affine3A::IDENTITY).expect("a character spawns");
    let steps = [(0.0, 0.5), (0.1, 2.3), (0.02, -1.0), (1.5, 1.0), (3600.0, 0.3), (0.1, 0.0)];
    for (step, (seconds, value)) in steps.into_iter().cycle().take(12).enumerate() {
        for parameter in character.parameters() {
            crowd.set_parameter(id, parameter, value).expect("any finite value will do");
        }
        for trigger in character.triggers().filter(|_| step == 3) {
            crowd.trigger(id, trigger).expect("a trigger can be set");
        }
        if let Some(clip) = step.checked_sub(6).filter(|&clip| clip < character.clips().len()) {
            let layer = Layer::new(clip, 0.0).looping();
            crowd.fade_to(id, LayerId::BASE, layer, 0.05).expect("any clip plays");
        }
        crowd.set_lod(id, step / 4 % character.lod_count()).expect("it has that level");
        crowd.update(seconds).expect("no character can make an update fail");
        let matrices = crowd.skin_matrices(id).expect("it is still there");
        let mut numbers = matrices.as_flattened().iter().chain(crowd.all_morph_weights());
        assert!(numbers.all(|number| number.is_finite()));
    }
}
