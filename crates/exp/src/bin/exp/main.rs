//! The `exp` command: arguments in, library calls, text out. Results go to standard output, and
//! progress to standard error.

/// A line on standard error. Unlike `eprintln!`, it survives a closed pipe.
macro_rules! say {
    ($($message:tt)*) => {
        _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($message)*) + "\n").as_bytes())
    };
}

mod bench;
mod cli;
mod evaluate;
mod input;
mod inspect;
mod nearest;
mod repeat;
mod run;
mod terminal;
mod vectors;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use exp::ErrorKind;

fn main() -> ExitCode {
    let mut out = io::BufWriter::new(io::stdout());
    let result = cli::Cli::parse().run(&mut out);
    let Err(error) = result.and(out.flush().map_err(Into::into)) else { return ExitCode::SUCCESS };
    // A reader such as `head` has all that it wants.
    if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    say!("error: {error}");
    ExitCode::FAILURE
}
