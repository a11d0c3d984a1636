//! A crowd of the hero's kind, who walk in circles and watch the hero.

use bevy::prelude::*;
use bevy_jointwise::{Animator, AnimatorGoal};

use crate::hero::Hero;

const COLUMNS: usize = 10;
const ROWS: usize = 6;
/// In metres.
const SPACING: f32 = 3.0;
/// How near the hero must be for a head to turn, in metres.
const SIGHT: f32 = 6.0;
/// The metres from the hero for each level of detail.
const DETAIL: f32 = 12.0;

#[derive(Component)]
pub struct Wanderer {
    /// In metres a second.
    speed: f32,
}

pub fn spawn(mut commands: Commands, hero: Single<(&WorldAssetRoot, &Animator), With<Hero>>) {
    let (scene, hero) = *hero;
    for index in 0..COLUMNS * ROWS {
        let (column, row) = ((index % COLUMNS) as f32, (index / COLUMNS) as f32);
        let place = Transform::from_xyz(SPACING * column - 13.0, 0.0, -SPACING * row - 4.0);
        let speed = [0.0, 0.8, 1.2, 0.0, 1.2, 2.0, 3.0][index % 7];
        let mut animator = Animator::new(hero.character().clone());
        animator.set_parameter("speed", speed);
        animator.skip(index as f32 * 0.37);
        commands.spawn((Wanderer { speed }, scene.clone(), animator, place));
    }
}

pub fn wander(
    time: Res<Time>,
    hero: Single<&Transform, (With<Hero>, Without<Wanderer>)>,
    mut crowd: Query<(&Wanderer, &mut Animator, &mut Transform)>,
) {
    let eyes = hero.translation + Vec3::Y * 1.6;
    for (wanderer, mut animator, mut transform) in &mut crowd {
        transform.rotate_y(wanderer.speed / (SPACING / 2.0) * time.delta_secs());
        let to_hero = hero.translation - transform.translation;
        animator.lod = ((to_hero.length() / DETAIL) as usize).min(2);
        let ahead = transform.local_z().dot(to_hero.normalize_or_zero());
        let interest = (SIGHT - to_hero.length()).min(2.0 * ahead).clamp(0.0, 1.0);
        animator.set_goal("look", AnimatorGoal::new(eyes).with_weight(interest));
        if interest == 1.0 && to_hero.length() < SIGHT / 2.0 {
            animator.trigger("wave");
        }
    }
}
