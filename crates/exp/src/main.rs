//! The `exp` command: config, plan, trials, CSV, plots.

/// A line on standard error. Unlike `eprintln!`, it survives a closed pipe.
macro_rules! say {
    ($($message:tt)*) => {
        _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($message)*) + "\n").as_bytes())
    };
}

mod catalogue;
mod commands;
mod config;
mod data;
mod export;
mod folders;
mod models;
mod plan;
mod report;
mod results;
mod runner;
mod scoring;
mod sheet;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Raise this with any change that alters a default, a model's bytes or a score.
const METHOD_VERSION: u32 = 1;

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
    say!("error: {error:#}");
    ExitCode::FAILURE
}
