//! `jointwise view`.

use jointwise_assets::write_whole;

use super::page::{build, open_browser, report};
use crate::args::View;
use crate::problem::{Result, Source};
use crate::view::html;

pub fn run(args: &View, source: &mut Source) -> Result<()> {
    let mut files = args.input.files();
    let packed = build(args, &mut files, source)?;
    write_whole(&args.output, &files.inputs, |out| html::write(out, &packed, None))?;
    report(&args.output)?;
    if args.open {
        open_browser(&args.output, source);
    }
    Ok(())
}
