//! Rows that live in memory, in a mapped file, or in the model that training started from.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use embed_core::{Result, Table};

use crate::compression::Coded;

/// A mapped file, or the content of a compressed one.
pub type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

#[allow(unsafe_code)]
pub fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the map is only read, and relies on nobody changing the file in place while it is
    // open. We replace files by renaming, which leaves an open one as it was.
    Ok(Arc::new(unsafe { memmap2::Mmap::map(file) }?))
}

/// The rows of `own`, and after them those of `rest`, which are read only when asked for.
pub struct Matrix {
    pub own: Table,
    pub rest: Rest,
}

#[derive(Clone)]
pub enum Rest {
    None,
    File(Bytes, Range<usize>),
    Inherited(Arc<Matrix>),
    Coded(Coded),
}

impl From<Table> for Matrix {
    fn from(own: Table) -> Self {
        Self { own, rest: Rest::None }
    }
}

impl Matrix {
    pub fn in_file(bytes: &Bytes, place: Range<usize>, dim: usize) -> Result<Self> {
        Ok(Self { own: Table::zeros(0, dim)?, rest: Rest::File(bytes.clone(), place) })
    }

    pub fn dim(&self) -> usize {
        self.own.dim()
    }

    pub fn n_rows(&self) -> usize {
        self.own.n_rows()
            + match &self.rest {
                Rest::None => 0,
                Rest::File(_, place) => place.len() / (4 * self.dim()),
                Rest::Inherited(matrix) => matrix.n_rows(),
                Rest::Coded(coded) => coded.n_rows(),
            }
    }

    /// Bytes, since the floats of a fastText file are not aligned.
    pub fn row_bytes(&self, row: u32) -> Cow<'_, [u8]> {
        match (row.checked_sub(self.own.n_rows() as u32), &self.rest) {
            (Some(row), Rest::File(bytes, place)) => (**bytes).as_ref()
                [place.start + row as usize * 4 * self.dim()..][..4 * self.dim()]
                .into(),
            (Some(row), Rest::Inherited(matrix)) => matrix.row_bytes(row),
            (Some(row), Rest::Coded(coded)) => {
                bytemuck::cast_slice(&coded.row(row)).to_vec().into()
            }
            _ => bytemuck::cast_slice(self.own.row(row as usize)).into(),
        }
    }

    pub fn row(&self, row: u32) -> Vec<f32> {
        bytemuck::pod_collect_to_vec(&self.row_bytes(row))
    }

    pub fn add_to(&self, row: u32, sum: &mut [f32]) {
        let bytes = self.row_bytes(row);
        sum.iter_mut()
            .zip(bytes.as_chunks().0)
            .for_each(|(sum, &bytes)| *sum += f32::from_le_bytes(bytes));
    }

    pub fn prefetch(&self, row: u32) {
        if self.coded().is_none() {
            let bytes = self.row_bytes(row);
            (0..bytes.len())
                .step_by(64)
                .take(8)
                .for_each(|line| embed_core::kernel::prefetch(&bytes, line));
        }
    }

    pub fn coded(&self) -> Option<&Coded> {
        if let Rest::Coded(coded) = &self.rest { Some(coded) } else { None }
    }
}

impl Clone for Matrix {
    fn clone(&self) -> Self {
        let own = Table::from_view(self.own.view()).expect("there is memory for a copy");
        Self { own, rest: self.rest.clone() }
    }
}

#[test]
fn offsets_pass_32_bits() {
    let (row, dim) = (8_589_935, 500);
    let file = tempfile::tempfile().unwrap();
    file.set_len(4 * dim as u64 * (row as u64 + 1)).unwrap();
    let mut writer = &file;
    std::io::Seek::seek(&mut writer, std::io::SeekFrom::End(-4)).unwrap();
    std::io::Write::write_all(&mut writer, &7f32.to_le_bytes()).unwrap();
    let bytes = map(&file).unwrap();
    let matrix = Matrix::in_file(&bytes, 0..(*bytes).as_ref().len(), dim).unwrap();
    assert_eq!(matrix.row(row).last(), Some(&7.0));
}
