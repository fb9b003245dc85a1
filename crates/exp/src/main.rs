//! The `exp` command: config, plan, trials, CSV, plots.

mod commands;
mod config;
mod data;
mod export;
mod plan;
mod report;
mod results;
mod runner;
mod scoring;
mod sheet;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let mut out = io::BufWriter::new(io::stdout());
    let result = commands::Cli::parse().run(&mut out);
    let Err(error) = result.and(out.flush().map_err(Into::into)) else { return ExitCode::SUCCESS };
    // A reader such as `head` has all that it wants.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}
