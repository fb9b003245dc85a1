//! Rows of SIMD blocks, and weighted sums over them.

use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{Fallback, f32x16, prelude::*};

use super::halves::{load_halves, store_halves};

pub(crate) const LANES: usize = 16;

/// One cache line of a row.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [f32; LANES]);

/// Cells let one example hold the same row twice.
pub(crate) type Row<'a> = &'a [Cell<Block>];

/// Mutable access to a table by the one thread that owns it.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub cells: &'a [Cell<Block>],
    /// Blocks in a row.
    pub width: usize,
    /// Blocks from one row to the next.
    pub stride: usize,
    /// Beyond so many numbers, a row has only zeros.
    pub dim: usize,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn new(blocks: &'a mut [Block], width: usize) -> Self {
        Self::of_cells(Cell::from_mut(blocks).as_slice_of_cells(), width)
    }

    #[inline(always)]
    pub fn of_cells(cells: &'a [Cell<Block>], width: usize) -> Self {
        Self { cells, width, stride: width, dim: width * LANES }
    }

    /// These blocks of every row.
    #[inline(always)]
    pub fn panel(self, columns: Range<usize>) -> Self {
        Self {
            cells: self.cells.get(columns.start..).unwrap_or_default(),
            width: columns.len(),
            ..self
        }
    }

    /// The rows from `first` on.
    #[inline(always)]
    pub fn skip(self, first: u32) -> Self {
        Self { cells: &self.cells[self.place(first, 0)..], ..self }
    }

    #[inline(always)]
    pub fn prefetch_row(self, row: u32) {
        (0..self.width).for_each(|column| self.prefetch::<1>(row, column));
    }

    #[inline(always)]
    pub fn row(self, row: u32) -> Row<'a> {
        &self.cells[self.place(row, 0)..][..self.width]
    }

    /// A 32-bit row cannot overflow this, and checking would cost the kernels a twentieth.
    #[inline(always)]
    pub(super) fn place(self, row: u32, column: usize) -> usize {
        (row as usize).wrapping_mul(self.stride).wrapping_add(column)
    }

    #[inline(always)]
    pub fn prefetch<const N: usize>(self, row: u32, from: usize) {
        for column in 0..N {
            prefetch(self.cells, self.place(row, from).wrapping_add(column));
        }
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, cell: &Cell<Block>) -> f32x16<S> {
    f32x16::load_array(simd, cell.get().0)
}

#[inline(always)]
pub(super) fn store<S: Simd>(cell: &Cell<Block>, value: f32x16<S>) {
    cell.set(Block(value.to_array()));
}

/// What one register holds of a block.
pub(super) type Register<S> = <<S as Simd>::f32s as SimdBase<S>>::Array;

pub(super) const fn registers_per_block<S: Simd>() -> usize {
    LANES / S::f32s::LEN
}

/// The same cells, register by register.
#[inline(always)]
#[allow(unsafe_code)]
pub(super) fn registers<S: Simd>(cells: &[Cell<Block>]) -> &[Cell<Register<S>>] {
    const { assert!(size_of::<Register<S>>() * registers_per_block::<S>() == size_of::<Block>()) };
    // SAFETY: a block and a register are both arrays of f32, the sizes fit as asserted, a block has
    // the higher alignment, and a cell has the layout of its content.
    unsafe {
        std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len() * registers_per_block::<S>())
    }
}

pub(super) trait Fused<S: Simd>: SimdFloat<S, Element = f32> {
    /// `self * factor + addend`, rounded once.
    #[inline(always)]
    fn fma(self, factor: impl SimdInto<Self, S>, addend: impl SimdInto<Self, S>) -> Self {
        // Inlined into every kernel, the emulation would take a minute to compile.
        #[inline(never)]
        fn portable(a: &[f32], b: &[f32], sums: &mut [f32]) {
            for ((a, b), sum) in a.iter().zip(b).zip(sums) {
                *sum = a.mul_add(*b, *sum);
            }
        }
        let simd = self.token();
        let (factor, mut addend): (Self, Self) = (factor.simd_into(simd), addend.simd_into(simd));
        if TypeId::of::<S>() == TypeId::of::<Fallback>() {
            portable(self.as_slice(), factor.as_slice(), addend.as_mut_slice());
            addend
        } else {
            self.mul_add_precise(factor, addend)
        }
    }
}

impl<S: Simd, V: SimdFloat<S, Element = f32>> Fused<S> for V {}

/// Starts loading the cache line of `items[index]`, which need not exist.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let line = items.as_ptr().wrapping_add(index).cast::<i8>();
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that accesses no memory, and all x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line);
    }
}

/// The items, each given to `fetch` so many places before its turn. A processor drops the
/// prefetches of a burst beyond some two dozen lines, so they must keep pace with the work.
#[inline(always)]
pub(crate) fn fetching_ahead<I: Iterator + Clone>(
    items: I,
    distance: usize,
    mut fetch: impl FnMut(I::Item),
) -> impl Iterator<Item = I::Item> {
    let mut later = items.clone();
    later.by_ref().take(distance).for_each(&mut fetch);
    items.inspect(move |_| {
        if let Some(item) = later.next() {
            fetch(item);
        }
    })
}

/// A row with its factor in a sum, and a row to prefetch meanwhile. Spreading prefetches through
/// the arithmetic hides them; a burst stalls.
#[derive(Clone, Copy)]
pub(crate) struct Weighted {
    pub row: u32,
    pub weight: f32,
    pub upcoming: Option<u32>,
}

impl Weighted {
    #[inline(always)]
    pub fn new(row: u32, weight: f32) -> Self {
        Self { row, weight, upcoming: None }
    }

    /// The cells of `N` blocks, from a block that starts a cell.
    #[inline(always)]
    fn span<const N: usize, const HALVES: bool>(self, table: Rows<'_>, from: usize) -> Row<'_> {
        let (from, n_cells) = if HALVES { (from / 2, N.div_ceil(2)) } else { (from, N) };
        if let Some(upcoming) = self.upcoming {
            (0..n_cells).for_each(|cell| table.prefetch::<1>(upcoming, from.wrapping_add(cell)));
        }
        let start = table.place(self.row, from);
        &table.cells[start..start.wrapping_add(n_cells)]
    }
}

#[inline(always)]
fn load_block<S: Simd, const HALVES: bool>(simd: S, row: Row, block: usize) -> f32x16<S> {
    if HALVES { load_halves(simd, row, block) } else { load(simd, &row[block]) }
}

/// Runs `$body` with `$name` a constant equal to `$value` (1 to 10), so that its loops unroll into
/// registers, and returns the value. Constants that fail `$possible` are not compiled.
macro_rules! with_const {
    ($name:ident = $value:expr, if $possible:expr => $body:expr) => {
        with_const!($name = $value, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] if $possible => $body)
    };
    ($name:ident = $value:expr, [$($choice:literal),*] if $possible:expr => $body:expr) => {
        match $value {
            $($choice => {
                const $name: usize = $choice;
                if const { $possible } { $body } else { unreachable!() };
                $name
            })*
            _ => unreachable!(),
        }
    };
}
pub(super) use with_const;

/// How many blocks of a row fit in registers, beside a weight.
const fn span_blocks<S: Simd>() -> usize {
    if S::f32s::LEN == LANES { 8 } else { 7 }
}

/// The length of the next span. With halves, all but the last must end with a cell.
#[inline(always)]
fn next_span<S: Simd, const HALVES: bool>(n_left: usize) -> usize {
    let most = span_blocks::<S>();
    if HALVES && n_left > most { most - most % 2 } else { n_left.min(most) }
}

#[inline(always)]
pub(crate) fn copy_row(from: Row, to: Row) {
    to.iter().zip(from).for_each(|(to, from)| to.set(from.get()));
}

/// Sets `sum` to the weighted sum of the given rows.
#[inline(always)]
pub(crate) fn gather<S: Simd>(
    simd: S,
    sum: Row,
    table: Rows,
    weighted: impl Iterator<Item = Weighted> + Clone,
) {
    gather_from::<S, false>(simd, sum, table, weighted);
}

/// The same for a table that may hold 16-bit floats.
#[inline(always)]
pub(crate) fn gather_from<S: Simd, const HALVES: bool>(
    simd: S,
    sum: Row,
    table: Rows,
    weighted: impl Iterator<Item = Weighted> + Clone,
) {
    #[inline(always)]
    fn span<S: Simd, const N: usize, const HALVES: bool>(
        simd: S,
        sum: Row,
        table: Rows,
        weighted: impl Iterator<Item = Weighted>,
        from: usize,
    ) {
        let mut sums = [f32x16::splat(simd, 0.0); N];
        for term in weighted {
            let row = term.span::<N, HALVES>(table, from);
            for (column, sum) in sums.iter_mut().enumerate() {
                *sum = load_block::<S, HALVES>(simd, row, column).fma(term.weight, *sum);
            }
        }
        for (cell, value) in sum[from..][..N].iter().zip(&sums) {
            store(cell, *value);
        }
    }
    let mut from = 0;
    while from < table.width {
        from += with_const!(N = next_span::<S, HALVES>(table.width - from), if N <= span_blocks::<S>() => {
            span::<S, N, HALVES>(simd, sum, table, weighted.clone(), from)
        });
    }
}

/// Adds `change`, times each row's weight, to the given rows.
#[inline(always)]
pub(crate) fn scatter<S: Simd>(
    simd: S,
    change: Row,
    table: Rows,
    weighted: impl Iterator<Item = Weighted> + Clone,
) {
    scatter_to::<S, false>(simd, change, table, weighted);
}

/// The same for a table that may hold 16-bit floats.
#[inline(always)]
pub(crate) fn scatter_to<S: Simd, const HALVES: bool>(
    simd: S,
    change: Row,
    table: Rows,
    weighted: impl Iterator<Item = Weighted> + Clone,
) {
    #[inline(always)]
    fn span<S: Simd, const N: usize, const HALVES: bool>(
        simd: S,
        change: Row,
        table: Rows,
        weighted: impl Iterator<Item = Weighted>,
        from: usize,
    ) {
        let mut changes = [f32x16::splat(simd, 0.0); N];
        for (value, cell) in changes.iter_mut().zip(&change[from..][..N]) {
            *value = load(simd, cell);
        }
        for term in weighted {
            let row = term.span::<N, HALVES>(table, from);
            for column in 0..N {
                let moved =
                    changes[column].fma(term.weight, load_block::<S, HALVES>(simd, row, column));
                if HALVES {
                    store_halves(row, column, moved);
                } else {
                    store(&row[column], moved);
                }
            }
        }
    }
    let mut from = 0;
    while from < table.width {
        from += with_const!(N = next_span::<S, HALVES>(table.width - from), if N <= span_blocks::<S>() => {
            span::<S, N, HALVES>(simd, change, table, weighted.clone(), from)
        });
    }
}
