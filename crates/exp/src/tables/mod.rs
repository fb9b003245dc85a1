//! The tables of a results folder, as types and as CSV files.

mod cells;
pub(crate) mod readable;
mod rows;
mod sheet;

use std::path::Path;

pub use cells::{Cells, Labels, Rounded};
pub use rows::*;
pub use sheet::Sheet;
pub(crate) use sheet::cell;

use crate::{Error, ErrorKind, Result};

/// The column that names variants and outside models.
pub const VARIANT: &str = "variant";
pub(crate) const RUNS_FILE: &str = "runs.csv";
/// The whole config, beside the tables.
pub(crate) const CONFIG_FILE: &str = "resolved.toml";

macro_rules! tables {
    (always { $($always:ident: $first:ty,)* } if_any { $($if_any:ident: $second:ty,)* }) => {
        /// Each field is the file of its name. `docs/studies.md` describes them.
        #[derive(Clone, Debug, Default)]
        pub struct Tables {
            /// The variant and the swept keys.
            pub columns: Vec<String>,
            $(pub $always: Vec<$first>,)*
            $(pub $if_any: Vec<$second>,)*
        }

        impl Tables {
            pub(crate) const ALWAYS_WRITTEN: &[&str] = &[$(concat!(stringify!($always), ".csv")),*];

            pub fn read(folder: &Path) -> Result<Self> {
                let columns = study_columns(folder)?;
                Ok(Self {
                    $($always: read(folder, concat!(stringify!($always), ".csv"), &columns)?,)*
                    $($if_any: read_if_present(folder, concat!(stringify!($if_any), ".csv"), &columns)?,)*
                    columns,
                })
            }

            /// Each table that is written, with its file name.
            pub fn sheets(&self) -> Vec<(&'static str, Sheet)> {
                let mut sheets = vec![$((concat!(stringify!($always), ".csv"), Sheet::of(&self.$always, &self.columns))),*];
                $(if !self.$if_any.is_empty() {
                    sheets.push((concat!(stringify!($if_any), ".csv"), Sheet::of(&self.$if_any, &self.columns)));
                })*
                sheets
            }
        }
    };
}

tables! {
    always {
        runs: RunRow,
        scores: ScoreRow,
        loss: LossRow,
        summary: SummaryRow,
    }
    if_any {
        differences: DifferenceRow,
        summary_beside: SummaryRow,
        differences_beside: DifferenceRow,
        stability: StabilityRow,
        epochs: EpochRow,
        moved: MovedRow,
        shared: SharedRow,
        best: BestRow,
        tuning: TuningRow,
        map: MapRow,
    }
}

impl Tables {
    /// Only the tables that say which models a folder has, which are quick to read.
    pub(crate) fn read_models(folder: &Path) -> Result<Self> {
        let columns = study_columns(folder)?;
        Ok(Self {
            runs: read(folder, RUNS_FILE, &columns)?,
            best: read_if_present(folder, "best.csv", &columns)?,
            columns,
            ..Self::default()
        })
    }

    pub fn has_variants(&self) -> bool {
        self.columns.first().is_some_and(|column| column == VARIANT)
    }
}

/// They stand between the trial and the seed.
fn study_columns(folder: &Path) -> Result<Vec<String>> {
    let path = folder.join(RUNS_FILE);
    let columns = Sheet::read(&path)?.columns;
    match columns.iter().position(|column| column == "seed") {
        Some(seed @ 1..) => Ok(columns[1..seed].to_vec()),
        _ => Err(sheet::unreadable(
            &path,
            Error::new(ErrorKind::Content, "expected the columns trial and seed"),
        )),
    }
}

fn read<R: Cells>(folder: &Path, name: &str, columns: &[String]) -> Result<Vec<R>> {
    let path = folder.join(name);
    Sheet::read(&path)?.typed(&path, columns)
}

fn read_if_present<R: Cells>(folder: &Path, name: &str, columns: &[String]) -> Result<Vec<R>> {
    if folder.join(name).exists() { read(folder, name, columns) } else { Ok(Vec::new()) }
}
