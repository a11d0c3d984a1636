//! A module for each command, and what they share.

mod bake;
mod characters;
mod clip;
mod inspect;
mod json;
mod mass;
mod open;
mod output;
mod pack;
mod page;
mod view;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::args::{Cli, Command, FileKind};
use output::{Console, print};

type Result<T> = std::result::Result<T, jointwise_scene::Error>;

/// Runs the process's command line.
pub fn run() -> ExitCode {
    let mut console = Console::new(
        std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json"),
    );
    let command = Cli::try_parse().unwrap_or_else(|error| console.wrong_call(&error)).command;
    #[cfg(unix)]
    crate::signals::install();
    let mut status = ExitCode::SUCCESS;
    let outcome = match command {
        Command::Bake(args) => bake::run(&args, &mut console),
        Command::Clip(args) => clip::edit(&args, &mut console).map(|code| status = code),
        Command::Inspect(args) => inspect::run(&args, &mut console),
        Command::Mass(args) => mass::run(&args, &mut console),
        Command::Pack(args) => pack::run(&args, &mut console),
        Command::Retarget(args) => clip::retarget(&args, &mut console).map(|code| status = code),
        Command::View(args) if args.watch => watch::run(&args, &mut console),
        Command::View(args) => view::run(&args, &mut console),
        Command::Schema { kind } => {
            let schema = match kind {
                None => jointwise_scene::schema(),
                Some(FileKind::Scene) => jointwise_scene::scene_schema(),
                Some(FileKind::Character) => jointwise_scene::character_schema(),
            };
            print(|out| writeln!(out, "{schema}"))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "jointwise", &mut script);
            print(|out| out.write_all(&script))
        }
    };
    outcome.map_or_else(
        |error| {
            console.fail(&error);
            ExitCode::FAILURE
        },
        |()| status,
    )
}
