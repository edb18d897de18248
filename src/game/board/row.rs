//! One row of pits in a 64-bit word.

use super::MoveSet;
use crate::rules::MAX_PITS;

const ONES: u64 = 0x0101_0101_0101_0101;

/// A byte per pit, the first pit lowest. No pit exceeds 126, so bytes never carry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Row(pub u64);

impl Row {
    #[inline]
    pub fn from_pits(pits: impl IntoIterator<Item = u8>) -> Self {
        Self(pits.into_iter().enumerate().fold(0, |row, (i, pit)| row | u64::from(pit) << (8 * i)))
    }

    /// The same count in every pit.
    #[inline]
    pub const fn filled(seeds: u8) -> Self {
        Self(ONES * seeds as u64)
    }

    /// The pits, then zeros.
    #[inline]
    pub fn pits(self) -> [u8; MAX_PITS] {
        self.0.to_le_bytes()
    }

    #[inline]
    pub fn pit(self, index: u8) -> u8 {
        self.0.wrapping_shr(8 * u32::from(index)) as u8
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn seeds(self) -> u8 {
        (self.0.wrapping_mul(ONES) >> 56) as u8
    }

    /// 1 in each pit that holds more than the same pit of `floor`, and 0 in the others.
    #[inline]
    pub fn ones_above(self, floor: Self) -> Self {
        Self(self.top_bits_above(floor) >> 7)
    }

    #[inline]
    fn top_bits_above(self, floor: Self) -> u64 {
        (self.0 + (Self::filled(0x7f).0 - floor.0)) & Self::filled(0x80).0
    }

    /// The pits that hold more than the same pit of `floor`.
    #[inline]
    pub fn above(self, floor: Self) -> MoveSet {
        let flags = self.top_bits_above(floor);
        // The product gathers each byte's top bit into the top byte.
        MoveSet((flags.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8)
    }
}

impl From<[u8; MAX_PITS]> for Row {
    #[inline(always)]
    fn from(pits: [u8; MAX_PITS]) -> Self {
        Self(u64::from_le_bytes(pits))
    }
}
