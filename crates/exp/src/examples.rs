//! The example configs, for those who have the program without its repository.

use std::path::Path;

use embed_core::files::write_atomically;

use crate::{Lab, Result};

const EXAMPLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

impl Lab {
    /// Writes `configs`, `experiments` and a schema for editors. Files that exist are kept.
    pub fn write_examples(&self, folder: &Path) -> Result<()> {
        for (name, text) in EXAMPLES {
            let path = folder.join(name);
            if !path.exists() {
                write_atomically(&path, |file| file.write_all(text.as_bytes()))?;
            } else if !std::fs::read(&path).is_ok_and(|own| own == text.as_bytes()) {
                self.notice(format!("Kept {}, which differs from the example", path.display()));
            }
        }
        Ok(())
    }
}
