//! One byte per game. A mask is a vector whose bytes are -1 or 0.
//!
//! Everything in `lanes` that touches a vector is `#[inline(always)]` and avoids closures: only
//! code inlined into the dispatched function is compiled for the chosen instruction set.

use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};

use fearless_simd::{i8x16, i8x32, mask8x32, prelude::*, u8x32, u16x16};

pub(super) const LANES: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Vector<S: Simd>(pub i8x32<S>);

macro_rules! operators {
    ($($trait:ident $method:ident)*) => {$(
        impl<S: Simd> $trait for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(Add add Sub sub BitAnd bitand BitOr bitor BitXor bitxor);

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, byte: u8) -> Self {
        Self(i8x32::splat(simd, byte as i8))
    }

    /// This byte in every lane, at the same instruction set as `self`.
    #[inline(always)]
    pub fn all(self, byte: u8) -> Self {
        Self::splat(self.0.simd, byte)
    }

    /// A table for [`Self::look_up`].
    #[inline(always)]
    pub fn table(simd: S, entries: &[i8; 16]) -> Self {
        Self(i8x32::block_splat(i8x16::from_slice(simd, entries)))
    }

    /// An index above 15 gives zero or the entry at its low four bits, by instruction set.
    #[inline(always)]
    pub fn look_up(self, index: Self) -> Self {
        Self(self.0.swizzle_dyn_within_blocks(index.0.bitcast::<u8x32<S>>()))
    }

    #[inline(always)]
    pub fn equals(self, other: Self) -> Self {
        Self(self.0.simd_eq(other.0).to_vector())
    }

    /// A signed comparison.
    #[inline(always)]
    pub fn exceeds(self, other: Self) -> Self {
        Self(self.0.simd_gt(other.0).to_vector())
    }

    #[inline(always)]
    pub fn is_zero(self) -> Self {
        self.equals(self.all(0))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    /// Shifts each byte up, and sets its lowest bit where `mask` is set.
    #[inline(always)]
    pub fn push_bit(self, mask: Self) -> Self {
        self + self - mask
    }

    /// Zero where `mask` is set.
    #[inline(always)]
    pub fn unless(self, mask: Self) -> Self {
        Self(self.0 & !mask.0)
    }

    #[inline(always)]
    pub fn select(self, if_set: Self, if_clear: Self) -> Self {
        Self(mask8x32::from_vector(self.0).select(if_set.0, if_clear.0))
    }

    /// A bit per lane of this mask.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        mask8x32::from_vector(self.0).to_bitmask() as u32
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.bits() != 0
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> u8 {
        self.0.as_slice()[lane % LANES] as u8
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, byte: u8) {
        self.0.as_mut_slice()[lane % LANES] = byte as i8;
    }

    /// Each byte times a fraction of 65,536: those of the even lanes, then of the odd ones.
    #[inline(always)]
    pub fn scaled(self, [even, odd]: [u16x16<S>; 2]) -> Self {
        // There is no byte multiplication, so each byte has a word to itself, where it stands.
        let words = self.0.bitcast::<u16x16<S>>();
        let (even, odd) = (high_product(words & 0xff, even), high_product(words & 0xff00, odd));
        Self((even | odd & 0xff00).bitcast())
    }

    /// The high four bits of each byte, and the low four.
    #[inline(always)]
    pub fn halves(self) -> [Self; 2] {
        [Self((self.0.bitcast::<u8x32<S>>() >> 4).bitcast()), self & self.all(15)]
    }
}

#[inline(always)]
fn high_product<S: Simd>(mut words: u16x16<S>, factors: u16x16<S>) -> u16x16<S> {
    // Compilers turn this loop into one instruction.
    for i in 0..LANES / 2 {
        words[i] = ((u32::from(factors[i]) * u32::from(words[i])) >> 16) as u16;
    }
    words
}
