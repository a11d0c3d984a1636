//! Steering an animator by name, and hearing from it.

use bevy_jointwise::{AnimatorEvent, AnimatorGoal, AnimatorMessage, Animators, Batches};
use bevy_math::Vec3;

use super::*;
use crate::common::{assert_near, assert_refused, messages};
use crate::figure::true_world;

#[test]
fn parameters_and_triggers_steer_each_animator_of_one_crowd() {
    let (mut app, _, guard) = app_with(GUARD);
    let (idler, walker) = (spawn(&mut app, &guard), walker(&mut app, &guard));
    assert_plays(&app, &idler, "Idle", 10);
    assert_plays(&app, &walker, "Walk", 10);
    assert_eq!(animator(&mut app, idler.root).parameter("speed"), Some(0.25));

    let read = animator(&mut app, walker.root).clone();
    let base = read.layer("base").unwrap();
    assert_eq!((read.state(), read.parameter("speed")), (Some("walk"), Some(2.0)));
    assert_eq!(
        (base.previous.as_deref(), base.reason.as_deref()),
        (Some("idle"), Some("speed > 1"))
    );
    assert!((base.phase - 10.0 * FRAME).abs() < 1e-5);
    let effort = animator(&mut app, walker.root).curve("effort").unwrap();
    assert!((effort - 20.0 * FRAME).abs() < 1e-5);

    animator(&mut app, idler.root).trigger("greet");
    animator(&mut app, walker.root).go_to("greet", 0.0);
    app.frames(30);
    assert_plays(&app, &idler, "Wave", 30);
    assert_plays(&app, &walker, "Wave", 30);
    assert_eq!((app.world().resource::<Batches>().crowds, app.refusals()), (1, vec![]));

    let explain = move |animators: Animators| {
        animators.get(idler.root).map(|(crowd, id)| crowd.explain(id).unwrap())
    };
    let system = app.world_mut().register_system(explain);
    assert!(app.world_mut().run_system(system).unwrap().unwrap().contains("greet"));
}

#[test]
fn each_event_is_one_message_with_its_time() {
    let (mut app, _, guard) = app_with(GUARD);
    spawn(&mut app, &guard);
    let walker = walker(&mut app, &guard);
    let mut steps = Vec::new();
    for frame in 10..120 {
        for step in
            messages::<AnimatorMessage>(&mut app, 1).iter().filter(|it| it.is_marker("step"))
        {
            assert_eq!((step.entity, &*step.layer, step.weight), (walker.root, "base", 1.0));
            steps.push(((frame as f32 * FRAME + step.time) * 1e3).round());
        }
    }
    assert_eq!(steps, [260.0, 760.0, 1260.0, 1760.0]);
}

#[test]
fn a_clip_that_is_played_once_finishes_or_is_interrupted() {
    let (mut app, _, guard) = app_with(GUARD);
    let root = spawn(&mut app, &guard).root;
    let ends = |app: &mut App, frames| {
        let all = messages::<AnimatorMessage>(app, frames).into_iter();
        Vec::from_iter(all.filter(|it| it.name == "Run").map(|it| it.event))
    };
    animator(&mut app, root).play_once("base", "Run", 0.1);
    assert_eq!(ends(&mut app, 90), [AnimatorEvent::Finished]);
    animator(&mut app, root).play_once("base", "Run", 0.1);
    assert_eq!(ends(&mut app, 10), []);
    animator(&mut app, root).stop_once("base", 0.1);
    assert_eq!(ends(&mut app, 90), [AnimatorEvent::Interrupted]);
}

#[test]
fn a_bad_call_is_refused_once_and_stops_no_other() {
    type Call = fn(&mut Animator);
    let calls: [(Call, &str); 11] = [
        (|it| it.set_parameter("sped", 1.0), "no parameter called `sped`"),
        (|it| it.set_parameter("speed", f32::NAN), "finite"),
        (|it| it.trigger("speed"), "no trigger called `speed`"),
        (|it| it.go_to("Walk", 0.0), "no state called `Walk`"),
        (|it| it.go_to("walk", -1.0), "must"),
        (|it| it.play_once("arms", "Wave", 0.0), "no layer called `arms`"),
        (|it| it.play_once("base", "wave", 0.0), "no clip called `wave`"),
        (|it| it.attach(Entity::PLACEHOLDER, "holster"), "no node called `holster`"),
        (|it| it.attach(Entity::PLACEHOLDER, "grip"), "does not exist"),
        (|it| it.set_goal("look", Vec3::Y), "no solver called `look`"),
        (|it| it.set_ground("feet", AnimatorGoal::new(Vec3::Y).for_tip(2)), "tip"),
    ];
    let (mut app, _, guard) = app_with(GUARD);
    for (call, words) in calls {
        let figure = spawn(&mut app, &guard);
        call(&mut animator(&mut app, figure.root));
        animator(&mut app, figure.root).trigger("greet");
        app.update();
        assert_refused(&mut app, figure.root, words);
        app.update();
        assert_eq!(app.refusals(), []);
        assert_plays(&app, &figure, "Wave", 2);
    }
}

#[test]
fn a_named_goal_follows_its_target_until_that_or_the_goal_is_gone() {
    let (mut app, _, guard) = app_with(GUARD);
    let figure = spawn(&mut app, &guard);
    let lever = app.spawn(Transform::IDENTITY);
    animator(&mut app, figure.root).set_goal("reach", lever);
    for x in [2.0, 9.0] {
        app.edit(figure.root).translation.x = x;
        app.edit(lever).translation = Vec3::new(x - 0.3, 1.3, 1.3);
        app.update();
        assert_near(app.position(figure.joint("RightHand")), app.position(lever), 1e-3);
    }
    animator(&mut app, figure.root).clear_goal("reach");
    app.update();
    assert_plays(&app, &figure, "Idle", 3);

    animator(&mut app, figure.root).set_goal("reach", lever);
    app.update();
    app.world_mut().despawn(lever);
    app.update();
    assert_refused(&mut app, figure.root, "does not exist");
    assert_plays(&app, &figure, "Idle", 5);
}

#[test]
fn a_solver_with_its_own_target_refuses_a_goal_and_keeps_that_target() {
    let own = GUARD.replace("tip = \"RightHand\"", "tip = \"RightHand\", target = \"Head\"");
    let (mut app, _, guard) = app_with(&own);
    let figure = spawn(&mut app, &guard);
    animator(&mut app, figure.root).set_goal("reach", Vec3::Y);
    app.update();
    assert_refused(&mut app, figure.root, "takes no goal");
    animator(&mut app, figure.root).clear_goal("reach");
    app.update();
    assert_eq!(app.refusals(), []);
    assert_near(app.position(figure.joint("RightHand")), app.position(figure.joint("Head")), 1e-3);
}

#[test]
fn each_foot_stands_on_its_ground() {
    let (mut app, _, guard) = app_with(GUARD);
    let figure = spawn(&mut app, &guard);
    animator(&mut app, figure.root).set_ground("feet", Vec3::Y * 0.05);
    animator(&mut app, figure.root).set_ground("feet", AnimatorGoal::new(Vec3::Y * 0.2).for_tip(1));
    app.update();
    for (foot, ground) in [("LeftFoot", 0.05), ("RightFoot", 0.2)] {
        let in_clip = true_world(foot, clip_index("Idle"), FRAME).translation.y;
        assert!((app.position(figure.joint(foot)).y - in_clip - ground).abs() < 1e-3, "{foot}");
    }
}

#[test]
fn a_locked_foot_holds_through_a_step_but_not_through_a_teleport() {
    let (mut app, _, guard) = app_with(&GUARD.replace("tips =", "lock = 0.3, tips ="));
    let [stepper, jumper] = [(); 2].map(|()| spawn(&mut app, &guard));
    for root in [stepper.root, jumper.root] {
        animator(&mut app, root).set_ground("feet", Vec3::ZERO);
    }
    app.frames(20);
    let stood = app.position(stepper.joint("LeftFoot"));
    for root in [stepper.root, jumper.root] {
        app.edit(root).translation.x += 0.05;
    }
    animator(&mut app, jumper.root).teleport();
    app.update();
    assert_near(app.position(stepper.joint("LeftFoot")), stood, 5e-3);
    assert_near(app.position(jumper.joint("LeftFoot")), stood + Vec3::X * 0.05, 5e-3);
}
