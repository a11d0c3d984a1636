//! An animator with the rest of Bevy and of the plugin.

use bevy_ecs::entity_disabling::Disabled;
use bevy_jointwise::{Batches, CrowdMember, IkGoal, Parenting, ParentingCommands};
use bevy_math::Vec3;

use super::*;
use crate::common::{assert_near, assert_same, stretched};
use crate::copies::{clone_tree, copy_world};
use crate::figure::{load_clips, true_world};

#[test]
fn clocks_and_fades_stand_while_it_is_paused_or_disabled() {
    let (mut app, _, guard) = app_with(GUARD);
    let [steady, paused, disabled] = [(); 3].map(|()| spawn(&mut app, &guard));
    for figure in [&steady, &paused, &disabled] {
        animator(&mut app, figure.root).go_to("walk", 0.5);
    }
    app.frames(10);
    animator(&mut app, paused.root).speed = 0.0;
    app.insert(disabled.root, Disabled);
    app.frames(6);
    assert!(app.world().get::<Transform>(disabled.joint("Hips")).is_some());
    let expected = app.global(steady.joint("LeftFoot"));

    animator(&mut app, paused.root).speed = 2.0;
    app.world_mut().entity_mut(disabled.root).remove::<Disabled>();
    app.frames(3);
    assert_same(app.global(paused.joint("LeftFoot")), expected);
    app.frames(3);
    assert_same(app.global(disabled.joint("LeftFoot")), expected);
    assert_eq!(app.refusals(), []);
}

#[test]
fn a_new_animator_starts_anew_and_the_last_to_leave_takes_its_crowd_along() {
    let (mut app, _, guard) = app_with(GUARD);
    let [inserted, overwritten] = [(); 2].map(|()| walker(&mut app, &guard));
    *animator(&mut app, overwritten.root) = Animator::new(guard.clone());
    app.update();
    app.insert(inserted.root, Animator::new(guard.clone()));
    app.frames(3);
    assert_plays(&app, &inserted, "Idle", 3);
    assert_plays(&app, &overwritten, "Idle", 3);

    app.world_mut().despawn(overwritten.root);
    app.world_mut().entity_mut(inserted.root).remove::<Animator>();
    app.frames(2);
    assert!(app.world().get::<Transform>(inserted.joint("Hips")).is_some());
    assert_plays(&app, &inserted, "Idle", 3);
    assert_eq!((app.world().resource::<Batches>().crowds, app.refusals()), (0, vec![]));
}

#[test]
fn a_clone_and_a_saved_copy_go_on_with_their_own_props_and_targets() {
    let (mut app, _, guard) = app_with(GUARD);
    let figure = walker(&mut app, &guard);
    let lever = Vec3::new(-0.3, 1.3, 0.3);
    let target = app.spawn((Transform::from_translation(lever), ChildOf(figure.root)));
    let prop = app.spawn((Name::new("Prop"), Transform::IDENTITY));
    animator(&mut app, figure.root).set_goal("reach", target);
    animator(&mut app, figure.root).attach(prop, "grip");
    app.frames(2);

    let (mut loaded, _folder, _guard) = app_with(GUARD);
    let saved = copy_world(&mut app, &mut loaded)[&figure.root];
    let clone = clone_tree(&mut app, figure.root);
    for (app, root) in [(&mut app, clone), (&mut loaded, saved)] {
        app.edit(root).translation.x = 7.0;
        app.frames(5);
        let (place, copy) = (app.global(root), Figure::find_under(app, root));
        let hand = place * true_world("LeftHand", clip_index("Walk"), 17.0 * FRAME);
        let grip = hand.transform_point3(Vec3::Y * -0.1);
        assert_near(app.position(app.descendant(root, "Prop")), grip, 1e-4);
        assert_near(app.position(copy.joint("RightHand")), place.transform_point3(lever), 1e-3);
        assert_eq!(app.world().get::<Children>(copy.joint("LeftHand")).unwrap().len(), 1);
        assert_eq!(animator(app, root).parameter("speed"), Some(2.0));
        assert_eq!(app.refusals(), []);
    }
}

#[test]
fn goals_parent_inverses_and_riders_work_on_it_and_do_not_restart_it() {
    let (mut app, _, guard) = app_with(GUARD);
    let figure = walker(&mut app, &guard);
    let (hand, step) = (figure.joint("LeftHand"), Vec3::new(2.1, 0.35, 1.2));
    let cup = app.spawn(stretched());
    let grip = app.global(hand).inverse() * stretched().compute_affine();
    app.command(cup, |it| _ = it.parent_to(hand, Parenting::KeepWorld));
    app.insert(figure.joint("LeftFoot"), IkGoal::two_bone(step));
    let [rider, member] = [(); 2].map(|()| Figure::spawn(&mut app, Transform::IDENTITY));
    let clips = CrowdMember::new(load_clips(&mut app));
    app.insert(rider.root, (Animator::new(guard), ChildOf(figure.joint("Head"))));
    app.insert(member.root, (clips, ChildOf(figure.joint("Hips"))));
    app.frames(5);

    let expected =
        app.global(figure.root) * true_world("LeftHand", clip_index("Walk"), 15.0 * FRAME);
    assert_same(app.global(cup), expected * grip);
    assert_near(app.position(figure.joint("LeftFoot")), step, 1e-4);
    assert_same(app.global(rider.root), app.global(figure.joint("Head")));
    assert_plays(&app, &rider, "Idle", 5);
    assert_plays(&app, &member, "Idle", 5);
    assert_eq!(app.refusals(), []);
}

#[cfg(feature = "physics")]
#[test]
fn a_ragdoll_takes_over_and_gives_back() {
    use bevy_jointwise::Ragdoll;
    let (mut app, _, guard) = app_with(GUARD);
    let figure = walker(&mut app, &guard);
    app.insert(figure.root, Ragdoll::new(70.0).activated());
    app.frames(40);
    assert!(app.position(figure.joint("Head")).y < 0.5);
    app.insert(figure.root, Ragdoll::new(70.0));
    app.frames(2);
    assert_plays(&app, &figure, "Walk", 52);
    assert_eq!(app.refusals(), []);
}

#[test]
fn one_at_a_level_of_detail_is_posed_in_every_third_frame_and_always_in_its_place() {
    let (mut app, _, character) = app_with(&format!("{GUARD}lod = [{{ every = 3 }}]"));
    let [near, far] = [(); 2].map(|()| spawn(&mut app, &character));
    for figure in [&near, &far] {
        animator(&mut app, figure.root).set_parameter("speed", 2.0);
    }
    animator(&mut app, far.root).lod = 1;
    app.frames(5);
    let mut posed = 0;
    for frame in 0..12 {
        for figure in [&near, &far] {
            app.insert(figure.root, Transform::from_xyz(frame as f32, 0.0, 0.0));
        }
        app.frames(1);
        let [near, far] = [&near, &far].map(|figure| app.position(figure.joint("LeftFoot")));
        assert!(near.distance(far) < 0.2);
        posed += usize::from(near.distance(far) < 1e-5);
    }
    assert_eq!((posed, app.refusals()), (4, vec![]));
    animator(&mut app, far.root).lod = 2;
    app.frames(1);
    assert_eq!(app.refusals().len(), 1);
}
