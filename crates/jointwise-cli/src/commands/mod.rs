//! A module for each command, and what they share.

mod bake;
mod inspect;
mod mass;
pub mod open;
mod progress;
mod view;
mod watch;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use serde::Serialize;

pub use progress::Progress;

use crate::args::{Cli, Command};
use crate::file::SceneFile;
use crate::problem::{Problem, Result, Source};

/// Runs the process's command line.
pub fn run() -> ExitCode {
    let command = Cli::parse().command;
    jointwise_assets::clean_up_on_interrupt();
    let mut source = Source::default();
    let outcome = match command {
        Command::Bake(args) => bake::run(&args, &mut source),
        Command::Inspect(args) => inspect::run(&args, &mut source),
        Command::Mass(args) => mass::run(&args, &mut source),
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

/// The JSON Schema of the scene file.
pub fn schema() -> String {
    // Draft 7 is the newest that editors' TOML support reads, and TOML has no null.
    let settings = schemars::generate::SchemaSettings::draft07();
    let settings = settings.with_transform(schemars::transform::RecursiveTransform(without_null));
    format!("{:#}", settings.into_generator().into_root_schema_for::<SceneFile>().as_value())
}

fn without_null(schema: &mut schemars::Schema) {
    for key in ["type", "enum", "anyOf"] {
        let Some(choices) = schema.get_mut(key).and_then(|list| list.as_array_mut()) else {
            continue;
        };
        choices.retain(|choice| !choice.is_null() && choice != "null" && choice["type"] != "null");
        if let ("type", [only]) = (key, choices.as_slice()) {
            let only = only.clone();
            schema.insert(key.into(), only);
        }
    }
}

/// Writes to standard error, without colours unless that is a terminal.
pub fn tell(text: &str) {
    // With standard error closed there is nobody left to tell.
    _ = writeln!(anstream::stderr(), "{text}");
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Problem::new(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    print(|out| {
        serde_json::to_writer(&mut *out, document)?;
        writeln!(out)
    })
}

/// Ends the process as the argument parser does, with status 2.
pub fn wrong_call(message: &str) -> ! {
    Cli::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit()
}
