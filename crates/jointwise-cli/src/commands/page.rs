//! What `view` does with a page, watching or not: builds it, tells of it, and opens it.

use std::path::{Path, PathBuf};

use jointwise_scene::{Error, ErrorKind, Page, SceneOptions};

use super::Result;
use super::output::{Console, print, shown};
use crate::args::View;
use crate::progress;

/// Refuses an output that could not be written, before anything is read.
pub fn check_output(args: &View) -> Result<()> {
    Page::check_path(&args.output, std::slice::from_ref(&args.input.file))
}

/// Plays the input into a page. Returns that, and the files that it was made from.
pub fn build(args: &View, console: &mut Console) -> Result<(Page, Vec<PathBuf>)> {
    let scene =
        args.input.open(SceneOptions::new().for_baking(true), args.clip.as_deref(), console)?;
    Page::check_path(&args.output, scene.inputs())?;
    let page = scene.page_with(progress::bar())?;
    console.warn(page.warnings());
    Ok((page, scene.inputs().to_vec()))
}

pub fn report(output: &Path) -> Result<()> {
    // A pipe may be standard output itself, where a report would end up in the page.
    let Some(file) = output.metadata().ok().filter(|file| file.is_file()) else { return Ok(()) };
    let megabytes = file.len() as f64 / 1e6;
    print(|out| writeln!(out, "Wrote {} ({megabytes:.2} MB)", shown(output)))
}

/// With the program that `BROWSER` names, or else the system's choice. The page is there either
/// way, so a failure is a warning.
pub fn open_browser(View { input, output, .. }: &View, console: &mut Console) {
    if let Err(cause) = opener::open_browser(std::path::absolute(output).unwrap_or(output.clone()))
    {
        let help = format!("open `{}` by hand, or name a program in `BROWSER`", output.display());
        let problem = format!("cannot open the browser: {cause}");
        console.warn(&[Error::new(ErrorKind::Io, &input.file, problem).with_help(help)]);
    }
}
