//! A game's plies in two bytes each, where a `History` takes forty.
//!
//! Thousands of histories would not fit in the cache. The log's fingerprints clear nearly every
//! position of being a repetition, and a history is replayed from it only for the rest.

use std::hint::select_unpredictable;

use crate::game::state::State;
use crate::{Game, Position, Rules};

const BLOCK: usize = 32;
/// Most games fit, and a longer one gives its memory back when it ends.
const USUAL_BLOCKS: usize = 8;
/// Past this many quiet plies, keeping the history up costs less than scanning the log.
pub(super) const LONGEST_SCAN: usize = 160;
const PIT_BITS: u16 = 7;

pub(super) const LOG_BYTES: usize = size_of::<Log>() + USUAL_BLOCKS * size_of::<Block>();

/// For each ply, the pit played and a fingerprint of the board that it was played on.
type Block = [u16; BLOCK];

pub(super) struct Log {
    /// The last plies, each at its number modulo the length.
    recent: Block,
    /// The present board's fingerprint.
    now: u16,
    /// A byte per row: the pits that have not been played since the last capture.
    unplayed: u16,
    len: usize,
    full_blocks: Vec<Block>,
    start: State,
    /// The first plies of the game, replayed.
    replay: Option<Box<Game>>,
}

#[inline(always)]
fn fingerprint(state: &State) -> u16 {
    (state.board.hash_bits() >> 48) as u16 & !PIT_BITS
}

#[inline(always)]
fn holds(block: &Block, wanted: u16) -> bool {
    // No early exit, so that this is a few vector instructions.
    block.iter().fold(false, |found, entry| found | (entry & !PIT_BITS == wanted))
}

#[inline(always)]
fn every_pit(rules: &Rules) -> u16 {
    0x0101 * ((1 << rules.pits) - 1)
}

impl Log {
    pub fn new(rules: &Rules, start: &State) -> Self {
        let full_blocks = Vec::with_capacity(USUAL_BLOCKS);
        Self {
            recent: [0; BLOCK],
            now: fingerprint(start),
            unplayed: every_pit(rules),
            len: 0,
            full_blocks,
            start: *start,
            replay: None,
        }
    }

    pub fn restart(&mut self, rules: &Rules, start: &State) {
        if self.full_blocks.capacity() != USUAL_BLOCKS {
            self.full_blocks = Vec::with_capacity(USUAL_BLOCKS);
        }
        self.full_blocks.clear();
        (self.now, self.unplayed) = (fingerprint(start), every_pit(rules));
        (self.len, self.start, self.replay) = (0, *start, None);
    }

    /// Roughly the memory that it holds beyond [`LOG_BYTES`].
    pub fn bytes(&self) -> usize {
        Self::bytes_at(self.len, self.replay.is_some())
    }

    /// Roughly the most memory that so many more plies can add, after `quiet` without a capture.
    pub fn growth(&self, rules: &Rules, quiet: u32, plies: usize, searched: bool) -> usize {
        let too_quiet = rules.repetitions.is_some() && quiet as usize + plies > LONGEST_SCAN;
        let replayed = searched || too_quiet || self.replay.is_some();
        Self::bytes_at(self.len + plies, replayed) - self.bytes()
    }

    /// Its vectors double as they grow.
    fn bytes_at(plies: usize, replayed: bool) -> usize {
        let room = plies.next_power_of_two();
        let blocks = (room / BLOCK).saturating_sub(USUAL_BLOCKS) * size_of::<Block>();
        blocks + if replayed { Game::bytes(room) } else { 0 }
    }

    /// A copy that can undo a step which fails.
    pub fn snapshot(&self) -> Self {
        Self { full_blocks: self.full_blocks.clone(), replay: None, ..*self }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Records a move that led to `state`, the last of `quiet` plies without a capture. Returns
    /// whether `state` is repeated, as in `Past`.
    #[inline(always)]
    pub fn push(&mut self, rules: &Rules, pit: u8, state: &State, quiet: u32) -> bool {
        let left = std::mem::replace(&mut self.now, fingerprint(state));
        self.recent[self.len % BLOCK] = left | u16::from(pit);
        self.len += 1;
        if self.len.is_multiple_of(BLOCK) {
            self.full_blocks.push(self.recent);
        }
        if !(rules.properties.cycles_play_every_pit && rules.properties.players_alternate) {
            return self.is_repeated(rules, state, quiet as usize);
        }
        // Since the players alternate, the parity of `quiet` tells the two rows apart.
        let unplayed = self.unplayed & !(1 << (u32::from(pit & 7) + 8 * (quiet & 1)));
        self.unplayed = select_unpredictable(quiet == 0, every_pit(rules), unplayed);
        self.unplayed == 0 && self.is_repeated(rules, state, quiet as usize)
    }

    #[inline(never)]
    fn is_repeated(&mut self, rules: &Rules, state: &State, quiet: usize) -> bool {
        let Some(limit) = rules.repetitions else { return false };
        (quiet > LONGEST_SCAN || self.may_have_occurred(rules, quiet, limit))
            && self.game(rules).history.past(rules, state).repeated
    }

    fn may_have_occurred(&self, rules: &Rules, quiet: usize, times: u32) -> bool {
        let (first, mut seen) = (self.len - quiet, holds(&self.recent, self.now));
        for block in &self.full_blocks[first / BLOCK..] {
            seen |= holds(block, self.now);
        }
        let stride = if rules.properties.players_alternate { 2 } else { 1 };
        let same_player = (first..self.len).rev().skip(stride - 1).step_by(stride);
        let earlier = same_player.filter(|&ply| self.entry(ply) & !PIT_BITS == self.now);
        seen && 1 + earlier.count() >= times as usize
    }

    fn entry(&self, ply: usize) -> u16 {
        self.full_blocks.get(ply / BLOCK).unwrap_or(&self.recent)[ply % BLOCK]
    }

    fn pit(&self, ply: usize) -> u8 {
        (self.entry(ply) & PIT_BITS) as u8
    }

    pub fn moves(&self) -> impl Iterator<Item = u8> {
        (0..self.len).map(|ply| self.pit(ply))
    }

    /// The game before its first move.
    pub fn first_game(&self, rules: &Rules) -> Game {
        Game::from_position(Position { rules: *rules, state: self.start })
    }

    /// The game so far, with its full history.
    pub fn game(&mut self, rules: &Rules) -> &Game {
        let mut game = self.replay.take().unwrap_or_else(|| Box::new(self.first_game(rules)));
        (game.moves().len()..self.len).for_each(|ply| game.advance(self.pit(ply)));
        self.replay.insert(game)
    }
}
