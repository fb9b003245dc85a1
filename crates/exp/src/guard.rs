//! No output may be an input.

use std::path::{Path, PathBuf};

use crate::Result;

/// Where a path leads, through links, even if its last parts do not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or(path.to_owned());
    let resolved =
        |start: &Path| Some(start.canonicalize().ok()?.join(absolute.strip_prefix(start).ok()?));
    absolute.ancestors().find_map(resolved).unwrap_or(absolute.clone())
}

/// Refuses an `output` that is one of the `inputs` by any name, or lies in a folder that is one.
pub fn check_apart<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    for input in inputs {
        let (shown, read) = (output.display(), input.display());
        if input.is_dir() {
            ensure!(
                !real_path(output).starts_with(real_path(input)),
                "{shown} would lie inside {read}, which this command reads; write somewhere else"
            );
        } else if output.is_file() && input.is_file() {
            ensure!(
                !same_file::is_same_file(output, input)?,
                "{shown} would overwrite {read}, which this command reads; write somewhere else"
            );
        }
    }
    Ok(())
}
