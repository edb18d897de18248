//! [`Stream`] in every lane.

use fearless_simd::prelude::*;

use super::vector::{Vector, Width};
use crate::runtime::rng::Stream;

/// The generator's four words for the even lanes, then for the odd ones.
#[derive(Clone, Copy)]
pub(super) struct Streams<W: Width>([[W::Words; 4]; 2]);

impl<W: Width> Streams<W> {
    #[inline(always)]
    pub fn new(simd: W::Simd) -> Self {
        Self([[W::Words::splat(simd, 0); 4]; 2])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, stream: Stream) {
        for word in 0..4 {
            self.0[lane % 2][word].as_mut_slice()[lane % W::LANES / 2] = stream.0[word];
        }
    }

    /// `stream.draw().below(count)`.
    #[inline(always)]
    pub fn draw_below(&mut self, count: Vector<W>) -> Vector<W> {
        let mut draws = [self.0[0][0]; 2];
        for half in 0..2 {
            let [a, b, c, counter] = self.0[half];
            let out = a + b + counter;
            self.0[half] = [b ^ (b >> 5), c + (c << 3), ((c << 6) | (c >> 10)) + out, counter + 1];
            draws[half] = out;
        }
        count.scaled(draws)
    }
}
