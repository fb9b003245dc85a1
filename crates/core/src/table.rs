//! A matrix whose rows start on cache lines and are padded with zeros to whole SIMD blocks.

use memmap2::MmapMut;
use ndarray::{ArrayView2, ArrayViewMut2, s};
use rayon::prelude::*;

use crate::kernel::{Block, LANES, Rows};
use crate::random::Key;
use crate::{Error, Result};

#[derive(Debug)]
pub struct Table {
    memory: MmapMut,
    n_rows: usize,
    dim: usize,
}

impl Table {
    pub fn zeros(n_rows: usize, dim: usize) -> Result<Self> {
        let bytes = n_rows.saturating_mul(dim.div_ceil(LANES)).saturating_mul(size_of::<Block>());
        if dim == 0 {
            return Err(Error::Invalid("a vector needs at least one number".into()));
        }
        let memory = MmapMut::map_anon(bytes).map_err(|cause| Error::OutOfMemory {
            n_rows,
            dim,
            bytes,
            cause,
        })?;
        // Rows are read at random, which small pages make slow. The hint may be declined.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self { memory, n_rows, dim })
    }

    /// Every row uniform within ±1/dim.
    pub fn seeded(n_rows: usize, dim: usize, seed: u64) -> Result<Self> {
        let mut table = Self::zeros(n_rows, dim)?;
        let key = Key::new(seed, "start");
        table
            .par_rows_mut()
            .enumerate()
            .for_each(|(row, values)| key.at(row as u64).add_start(values));
        Ok(table)
    }

    pub fn from_view(matrix: ArrayView2<f32>) -> Result<Self> {
        let mut table = Self::zeros(matrix.nrows(), matrix.ncols())?;
        table.view_mut().assign(&matrix);
        Ok(table)
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    pub fn dim(&self) -> usize {
        self.dim
    }

    /// Blocks in a row.
    pub(crate) fn width(&self) -> usize {
        self.dim.div_ceil(LANES)
    }

    fn stride(&self) -> usize {
        self.width() * LANES
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.memory)[row * self.stride()..][..self.dim]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let start = row * self.stride();
        &mut bytemuck::cast_slice_mut(&mut self.memory)[start..][..self.dim]
    }

    pub fn par_rows_mut(&mut self) -> impl IndexedParallelIterator<Item = &mut [f32]> {
        let (stride, dim) = (self.stride(), self.dim);
        let values: &mut [f32] = bytemuck::cast_slice_mut(self.bytes_mut());
        values.par_chunks_mut(stride).map(move |row| &mut row[..dim])
    }

    pub fn view(&self) -> ArrayView2<'_, f32> {
        let padded = ArrayView2::from_shape(
            (self.n_rows, self.stride()),
            bytemuck::cast_slice(self.bytes()),
        );
        padded.expect("the memory was sized for this shape").slice_move(s![.., ..self.dim])
    }

    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        let (shape, dim) = ((self.n_rows, self.stride()), self.dim);
        let padded = ArrayViewMut2::from_shape(shape, bytemuck::cast_slice_mut(self.bytes_mut()));
        padded.expect("the memory was sized for this shape").slice_move(s![.., ..dim])
    }

    /// The whole table, padding included.
    pub fn bytes(&self) -> &[u8] {
        &self.memory[..self.n_bytes()]
    }

    /// The padding of each row must stay zero.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let n_bytes = self.n_bytes();
        &mut self.memory[..n_bytes]
    }

    fn n_bytes(&self) -> usize {
        self.n_rows * self.width() * size_of::<Block>()
    }

    /// Makes room for this many rows after the last, which only [`Self::rows`] reaches.
    pub(crate) fn reserve(&mut self, n_spare: usize) -> Result<()> {
        if self.memory.len() < (self.n_rows + n_spare) * self.width() * size_of::<Block>() {
            let mut larger =
                Self { n_rows: self.n_rows, ..Self::zeros(self.n_rows + n_spare, self.dim)? };
            larger.bytes_mut().copy_from_slice(self.bytes());
            *self = larger;
        }
        Ok(())
    }

    pub fn is_finite(&self) -> bool {
        let values: &[f32] = bytemuck::cast_slice(self.bytes());
        values
            .par_chunks(1 << 16)
            .all(|part| part.iter().fold(true, |all, value| all & value.is_finite()))
    }

    pub(crate) fn blocks(&self, row: u32) -> &[Block] {
        &bytemuck::cast_slice(&self.memory)[row as usize * self.width()..][..self.width()]
    }

    pub(crate) fn rows(&mut self) -> Rows<'_> {
        let (width, dim) = (self.width(), self.dim);
        Rows { dim, ..Rows::new(bytemuck::cast_slice_mut(&mut self.memory), width) }
    }
}
