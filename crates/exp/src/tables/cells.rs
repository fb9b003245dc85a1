//! Rows as types: each field is a column, and is written and read by its own name.

use std::fmt;
use std::path::Path;

use super::sheet::{Sheet, unreadable};
use crate::{Error, ErrorKind, Result};

/// A setting's label in each of the study's columns: the variant and the swept keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(pub Vec<String>);

impl std::ops::Deref for Labels {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

/// A row of a file, with the names of its cells.
pub struct Line<'a> {
    columns: &'a [String],
    cells: &'a [String],
    study: &'a [String],
}

impl Line<'_> {
    fn cell(&self, column: &str) -> Option<&str> {
        self.columns.iter().position(|name| name == column).map(|at| self.cells[at].as_str())
    }
}

/// A value that fills one column or several. `name` is that of its field.
pub trait Cells: Sized {
    fn columns(name: &str, _study: &[String], columns: &mut Vec<String>) {
        columns.push(name.to_owned());
    }

    fn write(&self, cells: &mut Vec<String>);

    fn read(name: &str, line: &Line) -> Result<Self>;
}

macro_rules! plain_cells {
    ($($type:ty),*) => {$(
        impl Cells for $type {
            fn write(&self, cells: &mut Vec<String>) {
                cells.push(self.to_string());
            }

            fn read(name: &str, line: &Line) -> Result<Self> {
                let problem = |problem| Error::new(ErrorKind::Content, problem);
                let cell = line.cell(name).ok_or_else(|| problem(format!("it has no column {name}")))?;
                let unfit = || problem(format!("`{cell}` does not belong in the column {name}"));
                cell.parse().map_err(|_| unfit())
            }
        }
    )*};
}

plain_cells!(String, bool, u64, usize, f32, f64, Rounded<2>, Rounded<3>, Rounded<4>);

/// Empty where undefined. A folder of an earlier release may lack the whole column.
impl<T: Cells> Cells for Option<T> {
    fn write(&self, cells: &mut Vec<String>) {
        match self {
            Some(value) => value.write(cells),
            None => cells.push(String::new()),
        }
    }

    fn read(name: &str, line: &Line) -> Result<Self> {
        if line.cell(name).is_none_or(str::is_empty) {
            return Ok(None);
        }
        T::read(name, line).map(Some)
    }
}

impl Cells for Labels {
    fn columns(_: &str, study: &[String], columns: &mut Vec<String>) {
        columns.extend_from_slice(study);
    }

    fn write(&self, cells: &mut Vec<String>) {
        cells.extend_from_slice(self);
    }

    fn read(_: &str, line: &Line) -> Result<Self> {
        line.study.iter().map(|column| String::read(column, line)).collect::<Result<_>>().map(Self)
    }
}

/// A number that is written with this many decimals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounded<const DECIMALS: usize>(pub f64);

impl<const DECIMALS: usize> fmt::Display for Rounded<DECIMALS> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.DECIMALS$}", self.0)
    }
}

impl<const DECIMALS: usize> std::str::FromStr for Rounded<DECIMALS> {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// Makes the fields of a struct its columns. A field that is itself a row adds its own.
macro_rules! columns {
    ($row:ty { $($field:ident: $type:ty),* $(,)? }) => {
        impl Cells for $row {
            fn columns(_: &str, study: &[String], columns: &mut Vec<String>) {
                $(<$type>::columns(stringify!($field), study, columns);)*
            }

            fn write(&self, cells: &mut Vec<String>) {
                $(self.$field.write(cells);)*
            }

            fn read(_: &str, line: &Line) -> crate::Result<Self> {
                Ok(Self { $($field: Cells::read(stringify!($field), line)?),* })
            }
        }
    };
}
pub(super) use columns;

/// Declares structs that are rows.
macro_rules! rows {
    ($($(#[$about:meta])* $row:ident { $($(#[$note:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $row { $($(#[$note])* pub $field: $type),* }

        columns!($row { $($field: $type),* });
    )*};
}
pub(super) use rows;

impl Sheet {
    /// `study` names the columns of [`Labels`].
    pub fn of<R: Cells>(rows: &[R], study: &[String]) -> Self {
        let mut sheet = Self::default();
        R::columns("", study, &mut sheet.columns);
        for row in rows {
            let mut cells = Vec::with_capacity(sheet.columns.len());
            row.write(&mut cells);
            sheet.rows.push(cells);
        }
        sheet
    }

    /// The rows of this sheet, which was read from `path`.
    pub(crate) fn typed<R: Cells>(&self, path: &Path, study: &[String]) -> Result<Vec<R>> {
        let read = |(number, cells): (usize, &Vec<String>)| {
            R::read("", &Line { columns: &self.columns, cells, study })
                .map_err(|error| unreadable(path, error.within(format!("line {number}"))))
        };
        (2..).zip(&self.rows).map(read).collect()
    }
}

impl Labels {
    /// The same with the labels of these `keys` left empty.
    pub(crate) fn without(&self, columns: &[String], keys: &[String]) -> Self {
        let kept = |(label, column): (&String, _)| {
            if keys.contains(column) { String::new() } else { label.clone() }
        };
        Self(self.iter().zip(columns).map(kept).collect())
    }
}
