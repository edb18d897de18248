//! A set of moves in a byte.

use std::ops::{BitAnd, Sub};

use crate::runtime::rng::Draw;

/// Bit `i` stands for the mover's pit `i`. Iterates from the first pit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MoveSet(pub u8);

/// Each set's members in order, then its size. Baseline x86-64 cannot count or select bits in
/// one instruction.
static MEMBERS: [[u8; 9]; 256] = {
    let mut table = [[0; 9]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (set, pit) = (index / 8, index % 8);
        if set >> pit & 1 == 1 {
            table[set][table[set][8] as usize] = pit as u8;
            table[set][8] += 1;
        }
        index += 1;
    }
    table
};

impl MoveSet {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub fn only(pit: u8) -> Self {
        Self(1 << pit)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn len(self) -> usize {
        MEMBERS[usize::from(self.0)][8].into()
    }

    #[inline]
    pub fn contains(self, pit: u8) -> bool {
        pit < 8 && self.0 >> pit & 1 == 1
    }

    #[inline]
    pub fn last_pit(self) -> Option<u8> {
        self.0.checked_ilog2().map(|pit| pit as u8)
    }

    /// The member that this draw chooses.
    #[inline]
    pub fn pick(self, draw: Draw) -> u8 {
        MEMBERS[usize::from(self.0)][draw.below(self.len()) & 7]
    }

    #[inline]
    pub fn keep(self, mut test: impl FnMut(u8) -> bool) -> Self {
        Self(self.fold(0, |set, pit| set | u8::from(test(pit)) << pit))
    }

    /// This set, unless nothing is left in it.
    #[inline]
    pub fn or_if_empty(self, fallback: Self) -> Self {
        if self.is_empty() { fallback } else { self }
    }

    /// Zero for each member, and minus infinity for the other pits.
    #[inline(always)]
    pub fn floors(self) -> [f32; 8] {
        let other = |pit: usize| (u32::from(self.0) & 1 << pit == 0) as u32;
        std::array::from_fn(|pit| f32::from_bits(other(pit) * f32::NEG_INFINITY.to_bits()))
    }

    /// Writes a flag per pit.
    #[inline(always)]
    pub fn write_mask(self, mask: &mut [bool]) {
        static MASKS: [[bool; 8]; 256] = {
            let (mut masks, mut at) = ([[false; 8]; 256], 0);
            while at < 8 * 256 {
                masks[at / 8][at % 8] = (at / 8) >> (at % 8) & 1 == 1;
                at += 1;
            }
            masks
        };
        mask.copy_from_slice(&MASKS[usize::from(self.0)][..mask.len()]);
    }
}

impl Iterator for MoveSet {
    type Item = u8;

    #[inline]
    fn next(&mut self) -> Option<u8> {
        (self.0 != 0).then(|| {
            let pit = self.0.trailing_zeros() as u8;
            self.0 &= self.0 - 1;
            pit
        })
    }
}

impl BitAnd for MoveSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for MoveSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
