//! The hero: the keyboard sets its speed and triggers, and its clips carry it.

use bevy::prelude::*;
use bevy_jointwise::Animator;

/// In metres a second, as the character file's `speed` is.
const WALK: f32 = 1.2;
const RUN: f32 = 3.0;
/// In metres a second squared.
const ACCELERATION: f32 = 6.0;
/// In radians a second.
const TURN_RATE: f32 = 3.0;

#[derive(Component)]
pub struct Hero;

/// W walks, and with Shift runs. A and D turn, Space attacks, and E waves.
pub fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    hero: Single<(&mut Animator, &mut Transform), With<Hero>>,
) {
    use KeyCode::*;
    let (mut animator, mut transform) = hero.into_inner();
    let pace = if keys.any_pressed([ShiftLeft, ShiftRight]) { RUN } else { WALK };
    let wanted = if keys.any_pressed([KeyW, ArrowUp]) { pace } else { 0.0 };
    let speed = animator.parameter("speed").unwrap_or(0.0);
    let most = ACCELERATION * time.delta_secs();
    animator.set_parameter("speed", wanted.clamp(speed - most, speed + most));

    let held = |either| f32::from(keys.any_pressed(either));
    let left = held([KeyA, ArrowLeft]) - held([KeyD, ArrowRight]);
    transform.rotate_y(left * TURN_RATE * time.delta_secs());

    for (key, trigger) in [(Space, "attack"), (KeyE, "wave")] {
        if keys.just_pressed(key) {
            animator.trigger(trigger);
        }
    }
}
