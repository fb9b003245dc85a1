//! Rows of SIMD blocks, and weighted sums over them.

use std::any::TypeId;
use std::cell::Cell;

use fearless_simd::{Fallback, f32x16, prelude::*};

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
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn new(blocks: &'a mut [Block], width: usize) -> Self {
        Self { cells: Cell::from_mut(blocks).as_slice_of_cells(), width }
    }

    #[inline(always)]
    pub fn row(self, row: u32) -> Row<'a> {
        &self.cells[self.place(row, 0)..][..self.width]
    }

    /// A 32-bit row cannot overflow this, and checking would cost the kernels a twentieth.
    #[inline(always)]
    fn place(self, row: u32, column: usize) -> usize {
        (row as usize).wrapping_mul(self.width).wrapping_add(column)
    }

    /// `N` blocks of a row.
    #[inline(always)]
    pub fn span<const N: usize>(self, row: u32, from: usize) -> Row<'a> {
        let start = self.place(row, from);
        &self.cells[start..start.wrapping_add(N)]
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

pub(super) trait Fused<S: Simd> {
    /// `self * factor + addend`, rounded once.
    fn fma(self, factor: impl SimdInto<f32x16<S>, S>, addend: impl SimdInto<f32x16<S>, S>) -> Self;
}

impl<S: Simd> Fused<S> for f32x16<S> {
    #[inline(always)]
    fn fma(self, factor: impl SimdInto<Self, S>, addend: impl SimdInto<Self, S>) -> Self {
        // Inlined into every kernel, the emulation would take a minute to compile.
        #[inline(never)]
        fn portable(a: [f32; LANES], b: [f32; LANES], c: [f32; LANES]) -> [f32; LANES] {
            std::array::from_fn(|lane| a[lane].mul_add(b[lane], c[lane]))
        }
        let simd = self.token();
        let (factor, addend): (Self, Self) = (factor.simd_into(simd), addend.simd_into(simd));
        if TypeId::of::<S>() == TypeId::of::<Fallback>() {
            Self::load_array(simd, portable(self.to_array(), factor.to_array(), addend.to_array()))
        } else {
            self.mul_add_precise(factor, addend)
        }
    }
}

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

    #[inline(always)]
    fn span<const N: usize>(self, table: Rows<'_>, from: usize) -> Row<'_> {
        if let Some(upcoming) = self.upcoming {
            table.prefetch::<N>(upcoming, from);
        }
        table.span::<N>(self.row, from)
    }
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

/// Sets `sum` to the weighted sum of the given rows.
#[inline(always)]
pub(crate) fn gather<S: Simd>(
    simd: S,
    sum: Row,
    table: Rows,
    weighted: impl Iterator<Item = Weighted> + Clone,
) {
    #[inline(always)]
    fn span<S: Simd, const N: usize>(
        simd: S,
        sum: Row,
        table: Rows,
        weighted: impl Iterator<Item = Weighted>,
        from: usize,
    ) {
        let mut sums = [f32x16::splat(simd, 0.0); N];
        for term in weighted {
            let row = term.span::<N>(table, from);
            for column in 0..N {
                sums[column] = load(simd, &row[column]).fma(term.weight, sums[column]);
            }
        }
        for (cell, value) in sum[from..][..N].iter().zip(&sums) {
            store(cell, *value);
        }
    }
    for from in (0..table.width).step_by(8) {
        with_const!(N = (table.width - from).min(8), if N <= 8 => {
            span::<S, N>(simd, sum, table, weighted.clone(), from)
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
    #[inline(always)]
    fn span<S: Simd, const N: usize>(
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
            let row = term.span::<N>(table, from);
            for column in 0..N {
                store(&row[column], changes[column].fma(term.weight, load(simd, &row[column])));
            }
        }
    }
    for from in (0..table.width).step_by(8) {
        with_const!(N = (table.width - from).min(8), if N <= 8 => {
            span::<S, N>(simd, change, table, weighted.clone(), from)
        });
    }
}
