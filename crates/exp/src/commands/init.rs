//! `exp init`: the example configs, for those who have the program without its repository.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use embed_core::files::write_atomically;

const EXAMPLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

pub fn run(dir: &Path, out: &mut dyn Write) -> Result<()> {
    for (path, content) in EXAMPLES.iter().map(|(name, text)| (dir.join(name), text.as_bytes())) {
        if !path.exists() {
            write_atomically(&path, |file| file.write_all(content))?;
        } else if !std::fs::read(&path).is_ok_and(|own| own == content) {
            say!("Kept {}, which differs from the example", path.display());
        }
    }
    let first = super::quoted(dir.join("configs").join("sg_ns.toml"));
    Ok(writeln!(
        out,
        "The examples are in configs and experiments. Next:\n  {} {first}",
        super::own_name()
    )?)
}
