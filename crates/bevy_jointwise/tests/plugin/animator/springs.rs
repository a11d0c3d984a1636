//! The springs of an animator's character.

use super::{animator, app_with, spawn};
use crate::common::{FRAME, Inspect};
use crate::springs::trail;

const TAILED: &str = r#"model = "../models/figure.glb"
node = [{ name = "tail", parent = "Hips" }, { name = "tuft", parent = "tail", location = [0, -2, 0] }]
spring = [{ root = "tail" }]
"#;

#[test]
fn a_tail_trails_as_the_closed_form_says_through_a_teleport() {
    let (mut app, _folder, handle) = app_with(TAILED);
    let root = spawn(&mut app, &handle).root;
    app.frames(3);
    let [tail, tuft] = ["tail", "tuft"].map(|name| app.descendant(root, name));
    for frame in 1..40 {
        app.edit(root).translation.x += FRAME;
        if frame == 6 {
            app.edit(root).translation.z += 0.3;
            animator(&mut app, root).teleport();
        }
        app.update();
        let behind = app.position(tail) - app.position(tuft);
        assert!((behind.x - trail(frame as f32 * FRAME)).abs() < 3e-4, "{behind} in frame {frame}");
        assert!(behind.z.abs() < 1e-4);
    }
}
