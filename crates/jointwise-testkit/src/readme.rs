//! The whole programs that the manual shows are examples, which CI builds.

#[track_caller]
fn assert_shows(page: &str, example: &str) {
    let program: Vec<&str> = example.lines().skip_while(|line| !line.starts_with("use ")).collect();
    let page: Vec<&str> = page.lines().collect();
    assert!(page.windows(program.len()).any(|lines| lines == program));
}

#[test]
fn the_readme_shows_the_crowd_example_as_it_is() {
    let example = include_str!("../../jointwise-assets/examples/crowd.rs");
    assert_shows(include_str!("../../../README.md"), example);
}

#[test]
fn the_tutorial_shows_the_first_hero_as_it_is() {
    let example = include_str!("../../../examples/bevy/examples/first_hero.rs");
    assert_shows(include_str!("../../../docs/animator.md"), example);
}
