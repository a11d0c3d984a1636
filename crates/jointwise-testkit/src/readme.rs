//! The README's program is the `crowd` example, which CI runs.

#[test]
fn the_readme_shows_the_crowd_example_as_it_is() {
    let example = include_str!("../../jointwise-assets/examples/crowd.rs");
    let program: Vec<&str> = example.lines().skip_while(|line| !line.starts_with("use ")).collect();
    let readme: Vec<&str> = include_str!("../../../README.md").lines().collect();
    assert!(readme.windows(program.len()).any(|lines| lines == program));
}
