//! `jointwise view`.

use super::Result;
use super::output::Console;
use super::page::{build, check_output, open_browser, report};
use crate::args::View;

pub fn run(args: &View, console: &mut Console) -> Result<()> {
    check_output(args)?;
    let (page, _) = build(args, console)?;
    page.save(&args.output)?;
    report(&args.output)?;
    if args.open {
        open_browser(args, console);
    }
    Ok(())
}
