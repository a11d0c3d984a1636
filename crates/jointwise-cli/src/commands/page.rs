//! What `view` does with a page, watching or not: builds it, tells of it, and opens it.

use std::path::Path;
use std::process::{Command, Stdio};

use super::open::show_warnings;
use super::output::{print, tell};
use crate::args::View;
use crate::player::Solo;
use crate::problem::{Problem, Result, Source};
use crate::scene::Files;
use crate::view::Page;

/// Plays the input, and packs it for a page.
pub fn build(args: &View, files: &mut Files, source: &mut Source) -> Result<Vec<u8>> {
    let solo = args.clip.as_deref().map_or(Solo::First, Solo::Named);
    let mut player = args.input.open_quietly(solo, files, source)?;
    let mut warnings = show_warnings(&mut player, source);
    let mut page = match args.input.is_scene() {
        true => Page::of_scene(&mut player)?,
        false => Page::of_model(&files.open(&args.input.file)?, &player, files)?,
    };
    warnings.extend(show_warnings(&mut player, source));
    page.warnings = warnings;
    page.title = args.input.file.file_name().unwrap_or_default().to_string_lossy().into();
    page.pack()
}

pub fn report(output: &Path) -> Result<()> {
    // A pipe may be standard output itself, where a report would end up in the page.
    let Some(file) = output.metadata().ok().filter(|file| file.is_file()) else { return Ok(()) };
    let megabytes = file.len() as f64 / 1e6;
    print(|out| writeln!(out, "Wrote {} ({megabytes:.2} MB)", output.display()))
}

/// With the program that `BROWSER` names, or else the system's choice. The page is there either
/// way, so a failure is a warning.
pub fn open_browser(output: &Path, source: &Source) {
    let usual = match std::env::consts::OS {
        "windows" => "explorer",
        "macos" => "open",
        _ => "xdg-open",
    };
    let browser = std::env::var_os("BROWSER").filter(|browser| !browser.is_empty());
    let mut browser = Command::new(browser.unwrap_or(usual.into()));
    browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // A group of its own, so that the Ctrl-C that ends a watch leaves the browser open.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut browser, 0);
    let opened = std::path::absolute(output).and_then(|page| browser.arg(page).spawn());
    if let Err(cause) = opened {
        let help = format!("open `{}` by hand, or name a program in `BROWSER`", output.display());
        let problem = format!("cannot start `{}`: {cause}", browser.get_program().display());
        tell(&source.warning(&Problem::new(problem).help(help), true));
    }
}
