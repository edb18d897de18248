//! One byte per game. A mask is a vector whose bytes are -1 or 0.
//!
//! Everything in `lanes` that touches a vector is `#[inline(always)]` and avoids closures: only
//! code inlined into the dispatched function is compiled for the chosen instruction set. Debug
//! builds keep the largest functions apart, which saves minutes of compiling.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};

use fearless_simd::{i8x16, prelude::*};

pub(super) const MOST_LANES: usize = 64;

/// An instruction set, and how many games share a vector.
pub(super) trait Width: Copy {
    const LANES: usize;
    type Simd: Simd;
    type Unsigned: SimdInt<Self::Simd, Element = u8, ByteVector = Self::Unsigned>;
    type Mask: SimdMask<Self::Simd, Element = i8, Ints = Self::Signed> + Select<Self::Signed>;
    type Signed: SimdInt<
            Self::Simd,
            Element = i8,
            Block = i8x16<Self::Simd>,
            Mask = Self::Mask,
            ByteVector = Self::Unsigned,
        >;
    type Words: SimdInt<Self::Simd, Element = u16, ByteVector = Self::Unsigned>;

    /// Interleaves within every sixteen lanes, which takes one instruction for each result.
    fn interleave(a: Self::Signed, b: Self::Signed) -> (Self::Signed, Self::Signed);
}

macro_rules! width {
    ($name:ident, $lanes:literal, $unsigned:ident $mask:ident $signed:ident $words:ident, $halves:path) => {
        #[derive(Clone, Copy)]
        pub(super) struct $name<S>(PhantomData<S>);

        impl<S: Simd> Width for $name<S> {
            const LANES: usize = $lanes;
            type Simd = S;
            type Unsigned = fearless_simd::$unsigned<S>;
            type Mask = fearless_simd::$mask<S>;
            type Signed = fearless_simd::$signed<S>;
            type Words = fearless_simd::$words<S>;

            #[inline(always)]
            fn interleave(a: Self::Signed, b: Self::Signed) -> (Self::Signed, Self::Signed) {
                let (a, b) = (a.split(), b.split());
                let (first, second) = ($halves(a.0, b.0), $halves(a.1, b.1));
                (first.0.combine(second.0), first.1.combine(second.1))
            }
        }
    };
}

width!(Lanes32, 32, u8x32 mask8x32 i8x32 u16x16, i8x16::interleave);
#[cfg(any(test, target_arch = "x86_64"))]
width!(Lanes64, 64, u8x64 mask8x64 i8x64 u16x32, Lanes32::<S>::interleave);

#[derive(Clone, Copy)]
pub(super) struct Vector<W: Width>(pub W::Signed);

macro_rules! operators {
    ($($trait:ident $method:ident)*) => {$(
        impl<W: Width> $trait for Vector<W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(Add add Sub sub BitAnd bitand BitOr bitor BitXor bitxor);

impl<W: Width> Vector<W> {
    #[inline(always)]
    pub fn splat(simd: W::Simd, byte: u8) -> Self {
        Self(W::Signed::splat(simd, byte as i8))
    }

    /// This byte in every lane, at the same instruction set as `self`.
    #[inline(always)]
    pub fn all(self, byte: u8) -> Self {
        Self::splat(self.0.token(), byte)
    }

    /// The first of these bytes, one to a lane.
    #[inline(always)]
    pub fn with_bytes(self, bytes: &[i8; MOST_LANES]) -> Self {
        Self(W::Signed::from_slice(self.0.token(), &bytes[..W::LANES]))
    }

    /// A table for [`Self::look_up`].
    #[inline(always)]
    pub fn table(simd: W::Simd, entries: &[i8; 16]) -> Self {
        Self(W::Signed::block_splat(i8x16::from_slice(simd, entries)))
    }

    /// An index above 15 gives zero or the entry at its low four bits, by instruction set.
    #[inline(always)]
    pub fn look_up(self, index: Self) -> Self {
        Self(self.0.swizzle_dyn_within_blocks(index.0.bitcast::<W::Unsigned>()))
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
    pub fn unsigned_min(self, other: Self) -> Self {
        Self(self.0.bitcast::<W::Unsigned>().min(other.0.bitcast::<W::Unsigned>()).bitcast())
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
        Self(W::Mask::from_vector(self.0).select(if_set.0, if_clear.0))
    }

    /// A bit per lane of this mask.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        W::Mask::from_vector(self.0).to_bitmask()
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.bits() != 0
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> u8 {
        self.0.as_slice()[lane % W::LANES] as u8
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, byte: u8) {
        self.0.as_mut_slice()[lane % W::LANES] = byte as i8;
    }

    /// Each byte times a fraction of 65,536: those of the even lanes, then of the odd ones.
    #[inline(always)]
    pub fn scaled(self, [even, odd]: [W::Words; 2]) -> Self {
        // Vectors cannot multiply bytes, so the even and the odd bytes are multiplied as words.
        let words = self.0.bitcast::<W::Words>();
        let (even, odd) =
            (high_product::<W>(words & 0xff, even), high_product::<W>(words & 0xff00, odd));
        Self((even | odd & 0xff00).bitcast())
    }

    /// The high four bits of each byte, and the low four.
    #[inline(always)]
    pub fn halves(self) -> [Self; 2] {
        [self.shifted_down(4), self & self.all(15)]
    }

    #[inline(always)]
    pub fn shifted_down(self, bits: u32) -> Self {
        Self((self.0.bitcast::<W::Unsigned>() >> bits).bitcast())
    }
}

#[inline(always)]
fn high_product<W: Width>(mut words: W::Words, factors: W::Words) -> W::Words {
    // Compilers turn this loop into one instruction.
    for i in 0..W::LANES / 2 {
        words[i] = ((u32::from(factors[i]) * u32::from(words[i])) >> 16) as u16;
    }
    words
}
