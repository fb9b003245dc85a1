//! `exp init`: the example configs, for those who have the program without its repository.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use embed_core::files::write_atomically;
use include_dir::{Dir, include_dir};

static EXAMPLES: [(&str, Dir); 2] = [
    ("configs", include_dir!("$CARGO_MANIFEST_DIR/../../configs")),
    ("experiments", include_dir!("$CARGO_MANIFEST_DIR/../../experiments")),
];
const EDITOR_SETTINGS: &[u8] = include_bytes!("../../../../.taplo.toml");

pub fn run(dir: &Path, out: &mut dyn Write) -> Result<()> {
    let examples = EXAMPLES.iter().flat_map(|(folder, files)| {
        files.files().map(move |file| (dir.join(folder).join(file.path()), file.contents()))
    });
    for (path, content) in examples.chain([(dir.join(".taplo.toml"), EDITOR_SETTINGS)]) {
        if !path.exists() {
            write_atomically(&path, |file| file.write_all(content))?;
        } else if !std::fs::read(&path).is_ok_and(|own| own == content) {
            say!("Kept {}, which differs from the example", path.display());
        }
    }
    let first = super::quoted(dir.join("configs").join("sg_ns.toml"));
    Ok(writeln!(
        out,
        "The examples are in {}. Next:\n  {} {first}",
        dir.display(),
        super::own_name()
    )?)
}
