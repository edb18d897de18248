//! A search that keeps its table from move to move, and says what it finds as it goes.

use super::root::Pass;
use super::score::{is_decisive, lead};
use super::{AlphaBeta, Buffers};
use crate::agents::{Strategy, Turn};
use crate::runtime::Signal;
use crate::runtime::rng::{Draw, GameKey};
use crate::{Game, Result};

const ENTRY_BYTES: usize = 8;

/// The state of a search so far.
pub(crate) struct Report {
    pub depth: u32,
    /// In seeds, for the mover.
    pub lead: f32,
    /// The player who leads is certain to win.
    pub decisive: bool,
    pub nodes: u64,
    /// Starts with the best move.
    pub line: Vec<u8>,
}

impl Report {
    fn of(pass: &Pass) -> Self {
        let pit = pass.best.pick(Draw(0));
        let line = [&[pit], &pass.replies[usize::from(pit)][..]].concat();
        let Pass { depth, score, nodes, .. } = *pass;
        Self { depth, lead: lead(score), decisive: pass.proven && is_decisive(score), nodes, line }
    }
}

pub(crate) struct EngineSearch(Buffers);

impl EngineSearch {
    pub fn new(megabytes: usize) -> Result<Self> {
        let mut buffers = Buffers::default();
        buffers.table.reset(megabytes.saturating_mul(1 << 20) / ENTRY_BYTES)?;
        Ok(Self(buffers))
    }

    /// Shows `report` each finding, the final one last. A stop from `signal` ends the search,
    /// and is no error.
    pub fn search(
        &mut self,
        settings: &AlphaBeta,
        game: &Game,
        signal: &Signal,
        mut report: impl FnMut(Report),
    ) -> Result<()> {
        settings.validate(game.rules())?;
        game.status.require_ongoing()?;
        self.0.table.age();
        let turn = Turn::of(game, GameKey::new(0, 0), Draw(0));
        let show = |pass: &Pass| report(Report::of(pass));
        settings.deepen(&mut self.0, &turn, signal, show).map(drop)
    }
}
