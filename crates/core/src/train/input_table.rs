//! The input table while it trains: cut into panels, and perhaps held as 16-bit floats.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::Setup;
use super::input_stage::Panel;
use crate::Table;
use crate::kernel::{Block, Rows, dispatch, pack, unpack};

/// Half rows are moved in batches of about so many blocks.
const BLOCKS_AT_ONCE: usize = 1 << 16;

/// With half rows, they lie close together at the start of the table until this is dropped.
pub(super) struct InputTable<'a> {
    setup: &'a Setup,
    table: &'a mut Table,
    panels: Vec<Place>,
    /// The cells of one row, as it is held.
    stride: usize,
}

/// A panel's blocks of a row, and the first of the cells that hold them.
struct Place {
    columns: Range<usize>,
    first_cell: usize,
}

impl<'a> InputTable<'a> {
    /// It has `n_panels`, or at least one.
    pub fn new(setup: &'a Setup, table: &'a mut Table, n_panels: usize) -> Self {
        let (width, count) = (table.width(), n_panels.max(1));
        let blocks_per_cell = if setup.schedule.half_rows { 2 } else { 1 };
        let (mut panels, mut stride) = (Vec::new(), 0);
        for panel in 0..count {
            let columns = width * panel / count..width * (panel + 1) / count;
            let first_cell = stride;
            stride += columns.len().div_ceil(blocks_per_cell);
            panels.push(Place { columns, first_cell });
        }
        let mut input = Self { setup, table, panels, stride };
        if setup.schedule.half_rows {
            input.pack();
        }
        input
    }

    pub fn panels(&mut self) -> Vec<Panel<'_>> {
        let rows = Rows { stride: self.stride, ..self.table.rows() };
        let panel = |Place { columns, first_cell }: &Place| {
            let own = rows.panel(*first_cell..first_cell + columns.len());
            Panel::new(self.setup, own, columns.clone())
        };
        self.panels.iter().map(panel).collect()
    }

    /// The whole rows of a table with one panel.
    pub fn rows(&mut self) -> Rows<'_> {
        Rows { stride: self.stride, ..self.table.rows() }
    }

    fn batches(&self) -> Vec<Range<usize>> {
        let (n_rows, size) = (self.table.n_rows(), BLOCKS_AT_ONCE.div_ceil(self.table.width()));
        (0..n_rows).step_by(size).map(|first| first..n_rows.min(first + size)).collect()
    }

    /// From the first row on, so that each batch overwrites only what has been read.
    fn pack(&mut self) {
        let (width, stride, mut halves) = (self.table.width(), self.stride, Vec::new());
        for rows in self.batches() {
            let blocks: &mut [Block] = bytemuck::cast_slice_mut(self.table.bytes_mut());
            halves.resize(rows.len() * stride, Block::default());
            let whole = blocks[scaled(&rows, width)].par_chunks_mut(width);
            whole.zip(halves.par_chunks_mut(stride)).for_each(|(row, halves)| {
                dispatch!(self.setup.rules.set, simd => for Place { columns, first_cell } in &self.panels {
                    pack(simd, &cells(row)[columns.clone()], &cells(halves)[*first_cell..]);
                });
            });
            blocks[scaled(&rows, stride)].copy_from_slice(&halves);
        }
    }

    fn unpack(&mut self) {
        let (width, stride, mut halves) = (self.table.width(), self.stride, Vec::new());
        for rows in self.batches().into_iter().rev() {
            let blocks: &mut [Block] = bytemuck::cast_slice_mut(self.table.bytes_mut());
            blocks[scaled(&rows, stride)].clone_into(&mut halves);
            let whole = blocks[scaled(&rows, width)].par_chunks_mut(width);
            whole.zip(halves.par_chunks_mut(stride)).for_each(|(row, halves)| {
                dispatch!(self.setup.rules.set, simd => for Place { columns, first_cell } in &self.panels {
                    unpack(simd, &cells(halves)[*first_cell..], &cells(row)[columns.clone()]);
                });
            });
        }
    }
}

impl Drop for InputTable<'_> {
    fn drop(&mut self) {
        if self.setup.schedule.half_rows {
            self.unpack();
        }
    }
}

fn scaled(rows: &Range<usize>, stride: usize) -> Range<usize> {
    rows.start * stride..rows.end * stride
}

#[inline(always)]
fn cells(blocks: &mut [Block]) -> &[Cell<Block>] {
    Cell::from_mut(blocks).as_slice_of_cells()
}
