//! A module for each command, and what they share.

mod bake;
mod inspect;
mod mass;
mod open;
mod output;
mod page;
mod view;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::args::{Cli, Command};
use crate::file::schema;
use crate::problem::Source;
use output::{print, tell};

/// Runs the process's command line.
pub fn run() -> ExitCode {
    let command = Cli::parse().command;
    jointwise_assets::clean_up_on_interrupt();
    let mut source = Source::default();
    let outcome = match command {
        Command::Bake(args) => bake::run(&args, &mut source),
        Command::Inspect(args) => inspect::run(&args, &mut source),
        Command::Mass(args) => mass::run(&args, &mut source),
        Command::View(args) if args.watch => watch::run(&args, &mut source),
        Command::View(args) => view::run(&args, &mut source),
        Command::Schema => print(|out| writeln!(out, "{}", schema())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "jointwise", &mut script);
            print(|out| out.write_all(&script))
        }
    };
    outcome.map_or_else(
        |problem| {
            tell(&source.error(&problem, true));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
