//! Building a table, one seed count after another, and what that will cost.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use super::column::Column;
use super::folder::Folder;
use super::format::{Coding, Header, Kind};
use super::index::board_count;
use super::solver::Solver;
use super::{Level, Tablebase, has_exact_values, require_has_table};
use crate::rules::MAX_SEEDS;
use crate::runtime::Signal;
use crate::runtime::memory::{Need, size_text};
use crate::{Error, Result, Rules, Runner};

/// Rough costs of a board on one core, for estimates only.
const EXACT_SECONDS: f64 = 0.3e-6;
const BOUNDS_SECONDS: f64 = 2e-6;
const PLAYABLE_SECONDS: f64 = 0.15e-6;

/// A table to build.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TablePlan {
    /// They must have no ply limit.
    pub rules: Rules,
    /// The table holds every board with at most this many seeds.
    pub max_seeds: u8,
    /// Also store what a perfect player needs to make progress.
    pub playable: bool,
    /// A folder to keep it in. Seed counts that are there already are not solved again.
    pub path: Option<PathBuf>,
}

/// What a build has left to do.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimate {
    pub boards: u128,
    pub memory_bytes: u128,
    pub disk_bytes: u128,
    pub core_seconds: f64,
}

pub(super) fn check_request(rules: &Rules, max_seeds: u8) -> Result<()> {
    if usize::from(max_seeds) > MAX_SEEDS {
        let message = format!("max_seeds must be at most {MAX_SEEDS}, not {max_seeds}");
        return Err(Error::Argument(message));
    }
    require_has_table(rules)
}

impl TablePlan {
    /// A table in memory, without moves.
    pub fn new(rules: Rules, max_seeds: u8) -> Self {
        Self { rules, max_seeds, playable: false, path: None }
    }

    fn folder(&self) -> Option<Folder<'_>> {
        self.path.as_deref().map(Folder)
    }

    /// The kinds of column to hold. A playable table stays playable when it is extended.
    fn kinds(&self) -> &'static [Kind] {
        let playable = self.playable || self.folder().is_some_and(Folder::is_playable);
        if playable { &[Kind::Values, Kind::Moves] } else { &[Kind::Values] }
    }

    /// The folder, if it holds all that is wanted of this seed count.
    fn stored(&self, kinds: &[Kind], seeds: u8) -> Option<Folder<'_>> {
        self.folder().filter(|folder| kinds.iter().all(|&kind| folder.has(kind, seeds)))
    }

    pub(crate) fn estimate(&self) -> Result<Estimate> {
        let Self { rules, max_seeds, .. } = *self;
        check_request(&rules, max_seeds)?;
        self.folder().map_or(Ok(()), |folder| folder.require_room_for(&rules))?;
        let (kinds, exact) = (self.kinds(), has_exact_values(&rules));
        let playable = kinds.contains(&Kind::Moves);
        let (mut estimate, mut held) = (Estimate::default(), 0);
        for seeds in 0..=max_seeds {
            let bytes: u128 =
                kinds.iter().map(|&kind| Header { kind, seeds, rules }.file_len()).sum();
            held += bytes;
            if self.stored(kinds, seeds).is_none() {
                let boards = board_count(rules.row_len(), seeds);
                let working = boards as f64 * Solver::bytes_per_board(&rules, playable);
                estimate.boards += u128::from(boards);
                estimate.disk_bytes += bytes;
                estimate.memory_bytes = held + working as u128;
            }
        }
        let each = if exact { EXACT_SECONDS } else { BOUNDS_SECONDS };
        let each = each + if playable { PLAYABLE_SECONDS } else { 0.0 };
        Ok(Estimate { core_seconds: estimate.boards as f64 * each, ..estimate })
    }

    /// Runs `job` with the memory that the build needs, unless it cannot fit.
    pub(crate) fn with_room<T>(&self, job: impl FnOnce(&Need) -> Result<T>) -> Result<T> {
        let Estimate { memory_bytes, disk_bytes, .. } = self.estimate()?;
        let (seeds, size) = (self.max_seeds, size_text(disk_bytes as f64));
        let what = format!("building a table of up to {seeds} seeds ({size} when finished)");
        let need = Need { what: &what, bytes: memory_bytes as f64, way_out: "use fewer seeds" };
        // A build can take hours, so its largest seed count is checked before the first is solved.
        need.check()?;
        job(&need)
    }

    /// Builds the table. If the runner is stopped, it holds the seed counts that were finished.
    pub fn build(&self, runner: &mut Runner) -> Result<Tablebase> {
        let mut table = Tablebase::empty(self.rules);
        let built = self.with_room(|need| {
            runner.run(|signal| {
                (0..=self.max_seeds).try_for_each(|_| self.extend(&mut table, need, signal))
            })
        });
        if built != Err(Error::Interrupted) || table.levels.is_empty() {
            built?;
        }
        let map = |path: &Path| {
            Tablebase::open_part(path, self.rules, table.max_seeds(), table.is_playable())
        };
        Ok(self.path.as_deref().map(map).transpose()?.unwrap_or(table))
    }

    /// Adds the next seed count.
    pub(super) fn extend(&self, table: &mut Tablebase, need: &Need, signal: &Signal) -> Result<()> {
        let (rules, seeds, kinds) = (self.rules, table.levels.len() as u8, self.kinds());
        let playable = kinds.contains(&Kind::Moves);
        if let Some(folder) = self.stored(kinds, seeds) {
            table.levels.push(folder.level(&rules, seeds, playable)?);
            return Ok(());
        }
        let solver = Solver::solve(table, seeds, playable, need, signal)?;
        let (coding, header) = (Coding::new(&rules, seeds), |kind| Header { kind, seeds, rules });
        let value = |index| coding.encode(solver.bounds(index));
        let values = Column::pack(header(Kind::Values), value, need, signal)?;
        let moves = solver.progress().map(|moves| {
            Column::pack(header(Kind::Moves), |at| moves[at].load(Relaxed).into(), need, signal)
        });
        let level = Level::new(&rules, seeds, values, moves.transpose()?)?;
        drop(solver);
        self.folder().map_or(Ok(()), |folder| folder.store(&level, signal))?;
        table.levels.push(level);
        Ok(())
    }
}
