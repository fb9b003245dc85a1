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

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use crate::ErrorKind;
use clap::Parser;

/// Runs the command and returns its exit status. `arguments` begin with its name as it was typed,
/// and `program` is the file that starts it again, on a cluster or in a race.
pub fn main(arguments: Vec<OsString>, program: &Path) -> u8 {
    let cli = match cli::Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let invocation =
        Invocation { typed: arguments.first().cloned().unwrap_or("exp".into()), program };
    let mut out = io::BufWriter::new(io::stdout());
    let result = cli.run(&invocation, &mut out);
    let Err(error) = result.and(out.flush().map_err(Into::into)) else { return 0 };
    // A reader such as `head` has all that it wants.
    if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) {
        return 0;
    }
    say!("error: {error}");
    1
}

/// How the user started this program.
struct Invocation<'a> {
    typed: OsString,
    program: &'a Path,
}

impl Invocation<'_> {
    /// What to type for the next command.
    fn name(&self) -> String {
        // Whoever came through cargo has no `exp` on their path.
        if std::env::var("CARGO_PKG_NAME").is_ok_and(|package| package == "exp") {
            "cargo run -q -p exp --".into()
        } else {
            crate::quoted(&self.typed)
        }
    }
}
