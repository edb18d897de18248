//! Solving a game without cycles that is too large to tabulate: a search down into a table.
//!
//! Nobody knows beforehand how hard a game is, so the work goes in rounds. After each, the table
//! and the store of proofs grow in step with the search. No proof is lost between rounds.

mod proofs;
mod prover;

use std::path::PathBuf;

use proofs::Proofs;
use prover::{Shared, Successor, ToStore};

use super::index::board_count;
use super::{Bounds, TablePlan, Tablebase, ending_value, require_has_table};
use crate::game::board::Board;
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::{Error, Position, Result};

/// The table gains a seed count once the search has cost this many positions for each of its boards.
const POSITIONS_PER_BOARD: u64 = 10;
/// Most proofs are quicker to find again than to fetch from a larger store.
const POSITIONS_PER_PROOF: u64 = 16;
const FIRST_ROUND: u64 = 1 << 12;
/// A round adds this part of the positions searched so far.
const ROUND_PART: u64 = 4;
/// The part of a round that goes to tightening each open bound, in case the search is stopped.
const TIGHTENING_PART: u64 = 128;

/// The value of each move of one position, as far as it has been proved.
pub(crate) struct Solution {
    table: Tablebase,
    path: Option<PathBuf>,
    proofs: Proofs,
    root: Board,
    moves: Vec<Successor>,
    /// Positions searched.
    searched: u64,
}

impl Solution {
    /// Nothing is proved yet. The rules must have no cycles; `path` keeps the table.
    pub fn new(position: &Position, path: Option<PathBuf>) -> Result<Self> {
        let (rules, root) = (position.rules, position.state.board);
        require_has_table(&rules)?;
        if rules.properties.has_cycles() {
            return Err(Error::Rules(format!("the search needs stores, and \"{rules}\" has none")));
        }
        TablePlan { path: path.clone(), ..TablePlan::new(rules, 0) }.estimate()?;
        let moves = root.status(&rules).legal();
        Ok(Self {
            table: Tablebase::empty(rules),
            path,
            proofs: Proofs::new(rules.row_len(), root.seeds())?,
            root,
            moves: moves
                .map(|pit| Successor::new(&rules, ToStore::of(&rules), root, pit))
                .collect(),
            searched: 0,
        })
    }

    /// What is proved of each legal move, with what it captures included.
    pub fn moves(&self) -> impl Iterator<Item = (u8, Bounds)> {
        self.moves.iter().map(|next| (next.pit, next.worth()))
    }

    pub fn bounds(&self) -> Bounds {
        let best =
            |a: Bounds, b: Bounds| Bounds { low: a.low.max(b.low), high: a.high.max(b.high) };
        let ending = || {
            let (rules, root) = (&self.table.rules, self.root);
            let reason = root.status(rules).ending().expect("a board without moves has ended");
            Bounds::exactly(ending_value(rules, root, reason))
        };
        self.moves().map(|(_, bounds)| bounds).reduce(best).unwrap_or_else(ending)
    }

    pub fn is_finished(&self) -> bool {
        self.moves.iter().all(Successor::is_known)
    }

    /// Works for one round, on the current pool.
    pub fn advance(&mut self, signal: &Signal) -> Result<()> {
        self.grow(signal)?;
        let round = FIRST_ROUND.max(self.searched / ROUND_PART);
        for index in 0..self.moves.len() {
            for guess in [i8::MIN, i8::MAX] {
                self.walk(index, (guess, i8::MIN), round / TIGHTENING_PART, signal)?;
            }
        }
        // The position's own value comes first: the likeliest best move, and that no other beats it.
        let (end, mut order) = (self.searched + round, Vec::from_iter(0..self.moves.len()));
        order.sort_by_key(|&index| std::cmp::Reverse(self.moves[index].worth().high));
        for only_best in [true, false] {
            for &index in &order {
                let floor = if only_best { self.bounds().low } else { i8::MIN };
                // A player's proof is short where they lead, so these steps stay cheap until the last.
                self.walk(index, (0, floor), end.saturating_sub(self.searched), signal)?;
            }
        }
        Ok(())
    }

    /// Tests a move at `guess`, and then step by step towards its value, for about `budget`
    /// positions or until it cannot beat `floor`. One side's proofs often cost far more, and a
    /// bisection would need several.
    fn walk(
        &mut self,
        index: usize,
        (guess, floor): (i8, i8),
        budget: u64,
        signal: &Signal,
    ) -> Result<()> {
        let (next, end) = (&mut self.moves[index], self.searched + budget);
        while !next.is_known() && next.worth().high > floor && self.searched < end {
            let Bounds { low, high } = next.worth();
            let shared = Shared::new(&self.table, &self.proofs, end - self.searched, signal)?;
            self.searched += shared.test(next, guess.clamp(low.max(floor) + 1, high).into())?;
        }
        Ok(())
    }

    /// Grows the proofs and the table in step with the search, each within half of the free memory.
    fn grow(&mut self, signal: &Signal) -> Result<()> {
        let (rules, way_out) = (self.table.rules, "free some memory");
        let fits = |bytes: f64| Need { what: "", bytes: 2.0 * bytes, way_out }.check().is_ok();
        while POSITIONS_PER_PROOF * self.proofs.capacity() < self.searched
            && fits(2.0 * self.proofs.bytes())
        {
            self.proofs.double(signal)?;
        }
        self.table.refresh()?;
        for seeds in self.table.levels.len() as u8..=self.root.seeds() {
            let plan = TablePlan { path: self.path.clone(), ..TablePlan::new(rules, seeds) };
            let (boards, estimate) = (board_count(rules.row_len(), seeds), plan.estimate()?);
            let bytes = estimate.memory_bytes as f64;
            let is_worthwhile = POSITIONS_PER_BOARD * boards <= self.searched.max(FIRST_ROUND);
            if estimate.boards > 0 && !(is_worthwhile && fits(bytes)) {
                break;
            }
            plan.extend(&mut self.table, &Need { what: "the table", bytes, way_out }, signal)?;
        }
        Ok(())
    }
}
