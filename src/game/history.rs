//! The positions that a game has left behind, indexed for finding repetitions.

use crate::game::state::{Past, State, Status};
use crate::runtime::memory::LONG_GAMES;
use crate::{Result, Rules};

const FIRST_BUCKETS: usize = 256;
/// After this many quiet plies a position's count is stored, so that counting stays quick however
/// often it recurs.
const LONG_QUIET: u32 = 256;

#[derive(Clone, Copy, Debug)]
struct Entry {
    state: State,
    quiet: u32,
    /// One more than the index of the previous entry in the same bucket; 0 for none.
    link: u32,
}

/// A stack of earlier positions that is also a chained hash table, newest first in each chain.
#[derive(Clone, Debug)]
pub(crate) struct History {
    entries: Vec<Entry>,
    buckets: Vec<u32>,
    /// By entry, how often its position had occurred. Valid only after [`LONG_QUIET`] quiet plies.
    counts: Vec<u32>,
}

impl Default for History {
    fn default() -> Self {
        Self { entries: Vec::new(), buckets: vec![0; FIRST_BUCKETS], counts: Vec::new() }
    }
}

#[inline(always)]
fn repeats(earlier: &State, state: &State) -> bool {
    earlier.board == state.board && earlier.player == state.player
}

#[inline(always)]
fn may_repeat(rules: &Rules, quiet: u32) -> bool {
    quiet >= rules.properties.shortest_cycle() && rules.repetitions.is_some()
}

/// The plies without a capture at `state`, given those one ply earlier, at `before`.
#[inline(always)]
pub(crate) fn quiet_after(before: &State, quiet: u32, state: &State) -> u32 {
    let captured = |state: &State| state.won[0] + state.won[1];
    if captured(before) == captured(state) { quiet + 1 } else { 0 }
}

impl History {
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.buckets.truncate(FIRST_BUCKETS);
        self.buckets.fill(0);
    }

    /// The position before each ply.
    pub fn states(&self) -> impl ExactSizeIterator<Item = &State> {
        self.entries.iter().map(|entry| &entry.state)
    }

    /// Makes sure that `more` pushes cannot run out of memory. A short game is not checked.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        let len = self.len() + more;
        let fits =
            len <= FIRST_BUCKETS || len <= self.entries.capacity().min(self.buckets.capacity());
        if fits { Ok(()) } else { self.reserve_long(more) }
    }

    #[cold]
    fn reserve_long(&mut self, more: usize) -> Result<()> {
        let (held, mut buckets) = (self.buckets.len(), self.buckets.len());
        while buckets < self.len() + more {
            buckets *= 4;
        }
        LONG_GAMES.reserve_one_of_many(&mut self.entries, more)?;
        LONG_GAMES.reserve_one_of_many(&mut self.buckets, buckets - held)
    }

    /// Records a position as a move is played from it.
    #[inline(always)]
    pub fn push(&mut self, state: &State) {
        self.push_after(self.quiet_plies(state), state);
    }

    #[inline(always)]
    fn push_after(&mut self, quiet: u32, state: &State) {
        if self.len() == self.buckets.len() {
            self.grow();
        }
        if quiet >= LONG_QUIET {
            self.store_count(state, quiet);
        }
        let bucket = self.bucket(state);
        self.entries.push(Entry { state: *state, quiet, link: self.buckets[bucket] });
        self.buckets[bucket] = self.len() as u32;
    }

    #[cold]
    fn store_count(&mut self, state: &State, quiet: u32) {
        self.counts.resize(self.len(), 0);
        self.counts.push(self.occurrences(state, quiet));
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<State> {
        let entry = self.entries.pop()?;
        let bucket = self.bucket(&entry.state);
        self.buckets[bucket] = entry.link;
        Some(entry.state)
    }

    /// How the game stands at `state`, the position that follows the recorded ones.
    #[inline(always)]
    pub fn status(&self, rules: &Rules, state: &State) -> Status {
        state.status(rules, self.past(rules, state))
    }

    #[inline(always)]
    pub fn past(&self, rules: &Rules, state: &State) -> Past {
        self.past_after(rules, [].into_iter(), state, self.quiet_plies(state))
    }

    /// The past of a `state` that follows the recorded positions and then those of `line`.
    #[inline(always)]
    pub fn past_after<'a>(
        &self,
        rules: &Rules,
        line: impl ExactSizeIterator<Item = &'a State>,
        state: &State,
        quiet: u32,
    ) -> Past {
        let plies = (self.len() + line.len()) as u32;
        let repeated = may_repeat(rules, quiet) && {
            let in_line = line.filter(|earlier| repeats(earlier, state)).count() as u32;
            state.board.is_repeated(rules, in_line + self.occurrences(state, quiet))
        };
        Past { plies, quiet, repeated }
    }

    #[inline(always)]
    pub fn quiet_plies(&self, state: &State) -> u32 {
        self.entries.last().map_or(0, |last| quiet_after(&last.state, last.quiet, state))
    }

    /// Counts `state` itself too. Nothing before the last capture can match.
    #[inline]
    fn occurrences(&self, state: &State, quiet: u32) -> u32 {
        let (mut link, mut count) = (self.buckets[self.bucket(state)], 1);
        while link > (self.len() as u32).saturating_sub(quiet) {
            let entry = &self.entries[link as usize - 1];
            if repeats(&entry.state, state) {
                if entry.quiet >= LONG_QUIET {
                    return count + self.counts[link as usize - 1];
                }
                count += 1;
            }
            link = entry.link;
        }
        count
    }

    #[inline(always)]
    fn bucket(&self, state: &State) -> usize {
        (((state.board.hash_bits() >> 32) * self.buckets.len() as u64) >> 32) as usize
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets.fill(0);
        self.buckets.resize(4 * self.buckets.len(), 0);
        for index in 0..self.len() {
            let bucket = self.bucket(&self.entries[index].state);
            self.entries[index].link =
                std::mem::replace(&mut self.buckets[bucket], index as u32 + 1);
        }
    }
}

/// The positions that a search has added to a game's, which it need not copy.
pub(crate) struct Line<'a> {
    game: &'a History,
    added: &'a mut History,
}

impl<'a> Line<'a> {
    pub fn new(game: &'a History, buffer: &'a mut History) -> Self {
        buffer.clear();
        Self { game, added: buffer }
    }

    /// The plies from the root.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.added.len()
    }

    #[inline(always)]
    pub fn push(&mut self, state: &State, past: Past) {
        self.added.push_after(past.quiet, state);
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        self.added.pop();
    }

    /// The past of the position that follows the line.
    #[inline(always)]
    pub fn past(&self, rules: &Rules, state: &State) -> Past {
        let quiet = if self.len() == 0 { self.game } else { &*self.added }.quiet_plies(state);
        let repeated = may_repeat(rules, quiet) && self.is_repeated(rules, state, quiet, 0);
        Past { plies: (self.game.len() + self.len()) as u32, quiet, repeated }
    }

    /// The past of a position one ply further, whose parent has not been pushed.
    #[inline(always)]
    pub fn past_of_child(&self, rules: &Rules, parent: &State, past: Past, child: &State) -> Past {
        let quiet = quiet_after(parent, past.quiet, child);
        let repeated = may_repeat(rules, quiet)
            && self.is_repeated(rules, child, quiet, repeats(parent, child).into());
        Past { plies: past.plies + 1, quiet, repeated }
    }

    #[inline]
    fn is_repeated(&self, rules: &Rules, state: &State, quiet: u32, also: u32) -> bool {
        let in_game = self.game.occurrences(state, quiet.saturating_sub(self.len() as u32)) - 1;
        state.board.is_repeated(rules, in_game + self.added.occurrences(state, quiet) + also)
    }
}
