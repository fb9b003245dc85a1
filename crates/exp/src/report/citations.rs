//! The works that a methods paragraph cites.

use indexmap::IndexSet;

/// Above each entry: the names that it is cited for, and how the text cites it.
const WORKS: &str = include_str!("../../assets/references.bib");

/// The entries that have been cited.
#[derive(Default)]
pub struct Citations(IndexSet<&'static str>);

impl Citations {
    /// ` (Author, year)`, or nothing if we know no work for this method or data set.
    pub fn cite(&mut self, name: &str) -> String {
        let describe = |work: &'static str| {
            let (comment, entry) = work.strip_prefix("% ")?.split_once('\n')?;
            let (names, citation) = comment.split_once(" | ")?;
            names.split(' ').any(|known| known == name).then_some((citation, entry))
        };
        let Some((citation, entry)) = WORKS.split("\n\n").find_map(describe) else {
            return String::new();
        };
        self.0.insert(entry.trim_end());
        format!(" ({citation})")
    }

    pub fn bibtex(&self) -> String {
        self.0.iter().map(|entry| format!("{entry}\n")).collect::<Vec<_>>().join("\n")
    }
}
