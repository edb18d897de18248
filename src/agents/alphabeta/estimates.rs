//! A network's recent outputs. Each pass of a search, and each move of a game, meets most of the
//! positions of the one before. A remembered output is the exact one, so play does not depend on it.

use super::score::Score;
use crate::game::board::MoveSet;
use crate::game::state::State;
use crate::network::inputs::limit_step;
use crate::network::{Activations, Inference};
use crate::rules::MAX_PITS;
use crate::runtime::memory::prefetch;
use crate::{Network, Result, Rules};

/// A larger memory would push the weights out of the processor's cache.
const MOST_ENTRIES: usize = 1 << 16;
/// Marks logits that nobody has asked for yet.
const UNKNOWN: i16 = i16::MIN;

/// In 64ths.
pub(super) type Logits = [i16; MAX_PITS];

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The position's hash, with the board's worth in place of its lowest 16 bits.
    hash_and_worth: u64,
    logits: Logits,
}

#[derive(Default)]
pub(super) struct Memory {
    entries: Vec<Entry>,
    /// The network that filled the entries, and the rules that decided the legal moves.
    source: Option<(Network, Rules)>,
    activations: Activations,
}

pub(super) struct Estimates<'a> {
    inference: Inference<'a>,
    entries: &'a mut [Entry],
    /// The latest position's entry, and whether `inference` has just seen that position.
    latest: (usize, bool),
    /// Logits are those of the legal moves, which can be kept only if the board decides them.
    keeps_logits: bool,
}

impl<'a> Estimates<'a> {
    /// For a search whose transposition table has this many entries.
    pub fn new(
        network: &'a Network,
        rules: &Rules,
        memory: &'a mut Memory,
        table_entries: usize,
    ) -> Result<Self> {
        let Memory { entries, source, activations } = memory;
        let size = (8 * table_entries).next_power_of_two().min(MOST_ENTRIES);
        if entries.len() < size
            || !source.as_ref().is_some_and(|it| it.0.is(network) && it.1 == *rules)
        {
            entries.clear();
            entries.resize(size, Entry::default());
            *source = Some((network.clone(), *rules));
        }
        Ok(Self {
            inference: Inference::new(network, activations)?,
            entries,
            latest: (0, false),
            keeps_logits: rules.properties.ignores_captured,
        })
    }

    /// A position's hash, and the index of its entry.
    #[inline(always)]
    fn locate(&self, state: &State, plies_to_limit: u32) -> (u64, usize) {
        let fold = |a: u64, b: u64| {
            let product = u128::from(a) * u128::from(b);
            product as u64 ^ (product >> 64) as u64
        };
        let rows = fold(
            state.board.own.0 ^ 0x9e37_79b9_7f4a_7c15,
            state.board.other.0 ^ 0xbf58_476d_1ce4_e5b9,
        );
        let hash = fold(rows ^ u64::from(limit_step(plies_to_limit)), 0x94d0_49bb_1331_11eb);
        (hash, hash as usize & (self.entries.len() - 1))
    }

    /// Starts to load a position's entry, so that this wait overlaps another.
    #[inline(always)]
    pub fn prefetch(&self, state: &State, plies_to_limit: u32) {
        prefetch(&self.entries[self.locate(state, plies_to_limit).1]);
    }

    /// What the seeds on the board are worth to the mover.
    #[inline(always)]
    pub fn worth(&mut self, state: &State, plies_to_limit: u32) -> Score {
        let (hash, index) = self.locate(state, plies_to_limit);
        let entry = &mut self.entries[index];
        let is_new = (entry.hash_and_worth ^ hash) >> 16 != 0;
        if is_new {
            let worth = self.inference.worth(state, plies_to_limit);
            entry.hash_and_worth = hash & !0xffff | u64::from(worth as u16);
            entry.logits[0] = UNKNOWN;
        }
        self.latest = (index, is_new);
        Score::from(entry.hash_and_worth as i16)
    }

    /// The logits of the position whose worth was the latest asked for.
    #[inline(always)]
    pub fn logits(&mut self, state: &State, plies_to_limit: u32, legal: MoveSet) -> Logits {
        let (entry, was_seen) = (&mut self.entries[self.latest.0], self.latest.1);
        if entry.logits[0] == UNKNOWN || !self.keeps_logits {
            if !was_seen {
                self.inference.worth(state, plies_to_limit);
            }
            entry.logits =
                self.inference.logits(legal).map(|logit| ((64.0 * logit) as i16).max(UNKNOWN + 1));
        }
        entry.logits
    }
}
