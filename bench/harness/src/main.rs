//! `bench/run`: builds the packages that have a wanted row, runs them, and prints their rows.

mod chart;
mod package;

use std::error::Error;
use std::process::ExitCode;

use harness::Row;
use package::Package;

fn main() -> ExitCode {
    let (flags, filters): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with('-'));
    if filters.len() > 1 || flags.iter().any(|flag| flag != "--json") {
        eprintln!("usage: bench/run [FILTER] [--json]");
        return ExitCode::from(2);
    }
    match run(filters.first().map_or("", String::as_str), !flags.is_empty()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(filter: &str, json: bool) -> Result<(), Box<dyn Error>> {
    let mut packages = Package::find_all()?;
    packages.retain(|package| package.has_row_with(filter));
    if packages.is_empty() {
        return Err(format!("no row has `{filter}` in its name; see bench/*/rows").into());
    }
    let mut rows = Vec::new();
    for package in &packages {
        rows.extend(
            package.run(filter)?.into_iter().map(|row| (package.target_of(&row.name), row)),
        );
    }
    let chart = package::workspace().join("target/chart.svg");
    std::fs::write(&chart, chart::svg(&rows))?;
    eprintln!("drew {}", chart.display());
    if json {
        println!("{:#}", rows.iter().map(|(_, row)| row.to_json()).collect::<serde_json::Value>());
    } else {
        print_table(&rows);
    }
    Ok(())
}

fn print_table(rows: &[(Option<f64>, Row)]) {
    println!(
        "{:<20} {:>13} {:>13} {:>8} {:>12}  peer",
        "name", "peer ns", "ours ns", "ratio", "target"
    );
    for (target, row) in rows {
        let verdict =
            |target| format!("{target} {}", if row.ratio() >= target { "met" } else { "MISSED" });
        let (Row { name, peer, peer_ns, ours_ns }, target) =
            (row, target.map_or_else(String::new, verdict));
        println!(
            "{name:<20} {peer_ns:>13.2} {ours_ns:>13.2} {:>8.2} {target:>12}  {peer}",
            row.ratio()
        );
    }
}
