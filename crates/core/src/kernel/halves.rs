//! Rows of 16-bit floats, which halve what the input stage fetches. Two blocks share a cell, and
//! every instruction set rounds to the nearest.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as x86;

use fearless_simd::{f32x16, prelude::*};
use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

use super::rows::{LANES, Row, load, store};

type Halves = [u16; LANES];

#[inline(always)]
fn place(row: Row, block: usize) -> *mut Halves {
    row[block / 2].as_ptr().cast::<Halves>().wrapping_add(block % 2)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn is<S: Simd, Token: 'static>() -> bool {
    std::any::TypeId::of::<S>() == std::any::TypeId::of::<Token>()
}

#[inline(always)]
pub(super) fn load_halves<S: Simd>(simd: S, row: Row, block: usize) -> f32x16<S> {
    // SAFETY: the place is one half of a cell, and any bits are valid numbers.
    let halves = unsafe { place(row, block).read() };
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a value of either token proves that the processor has these instructions.
    unsafe {
        if is::<S, fearless_simd::Avx512>() {
            return f32x16::load_array(
                simd,
                bytemuck::cast(x86::_mm512_cvtph_ps(bytemuck::cast(halves))),
            );
        }
        if is::<S, fearless_simd::Avx2>() {
            let [low, high]: [x86::__m128i; 2] = bytemuck::cast(halves);
            return f32x16::load_array(
                simd,
                bytemuck::cast([x86::_mm256_cvtph_ps(low), x86::_mm256_cvtph_ps(high)]),
            );
        }
    }
    let mut values = [0.0; LANES];
    halves.reinterpret_cast::<f16>().convert_to_f32_slice(&mut values);
    f32x16::load_array(simd, values)
}

#[inline(always)]
fn narrowed<S: Simd>(values: [f32; LANES]) -> Halves {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `load_halves`; the caller holds a vector, and so a token.
    unsafe {
        const NEAREST: i32 = x86::_MM_FROUND_TO_NEAREST_INT;
        if is::<S, fearless_simd::Avx512>() {
            return bytemuck::cast(x86::_mm512_cvtps_ph::<NEAREST>(bytemuck::cast(values)));
        }
        if is::<S, fearless_simd::Avx2>() {
            let [low, high]: [x86::__m256; 2] = bytemuck::cast(values);
            let mut low = x86::_mm256_cvtps_ph::<NEAREST>(low);
            let mut high = x86::_mm256_cvtps_ph::<NEAREST>(high);
            // An empty barrier: on Zen, converting straight into memory takes 60% longer.
            std::arch::asm!(
                "/* {} {} */",
                inout(xmm_reg) low,
                inout(xmm_reg) high,
                options(pure, nomem, nostack, preserves_flags)
            );
            return bytemuck::cast([low, high]);
        }
    }
    let mut halves = [0; LANES];
    halves.reinterpret_cast_mut::<f16>().convert_from_f32_slice(&values);
    halves
}

#[inline(always)]
pub(super) fn store_halves<S: Simd>(row: Row, block: usize, value: f32x16<S>) {
    // SAFETY: the place is one half of a cell, which may be written through a shared reference.
    unsafe { place(row, block).write(narrowed::<S>(value.to_array())) }
}

/// Rounds a row into half as many cells.
#[inline(always)]
pub(crate) fn pack<S: Simd>(simd: S, row: Row, halves: Row) {
    for (block, cell) in row.iter().enumerate() {
        store_halves(halves, block, load(simd, cell));
    }
}

#[inline(always)]
pub(crate) fn unpack<S: Simd>(simd: S, halves: Row, row: Row) {
    for (block, cell) in row.iter().enumerate() {
        store(cell, load_halves(simd, halves, block));
    }
}

#[test]
fn every_instruction_set_rounds_to_the_nearest() {
    use super::{InstructionSet, Rows, dispatch};
    let mut random = crate::random::Key::new(1, "halves").stream();
    let values: Vec<f32> =
        (0..48 * 100).map(|at| random.normal() as f32 * 0.5f32.powi(at % 30 - 3)).collect();
    let expected: Vec<f32> =
        values.iter().map(|&value| f16::from_f32_const(value).to_f32_const()).collect();
    for set in InstructionSet::available() {
        let mut blocks: Vec<super::Block> = bytemuck::pod_collect_to_vec(&values);
        let (rows, halves) = (Rows::new(&mut blocks, 3), vec![Default::default(); 2]);
        dispatch!(set, simd => for row in 0..100 {
            pack(simd, rows.row(row), &halves);
            unpack(simd, &halves, rows.row(row));
        });
        assert_eq!(bytemuck::cast_slice::<_, f32>(&blocks), expected);
    }
}
