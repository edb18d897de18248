//! Gathering the parts of a run, and refusing the run as soon as it is clear that it cannot fit.

use crate::games::Labels;
use crate::runtime::memory::Need;
use crate::{Games, Result};

/// The per-game columns, and those that Python derives from them.
const BYTES_PER_GAME: f64 = 36.0;
/// After this many games, the mean length is known well enough to reserve room for every move.
const SAMPLE: usize = 256;

pub(super) struct Collector<'run> {
    pub games: Games,
    wanted: usize,
    labels: &'run Labels,
    way_out: &'run str,
}

impl<'run> Collector<'run> {
    pub fn new(wanted: usize, labels: &'run Labels, way_out: &'run str) -> Result<Self> {
        let (mut games, bytes) = (Games::default(), BYTES_PER_GAME * wanted as f64);
        let need = Need { what: &format!("{wanted} games"), bytes, way_out };
        need.check()?;
        games.reserve_games(&need, wanted)?;
        Ok(Self { games, wanted, labels, way_out })
    }

    pub fn append(&mut self, part: &Games) -> Result<()> {
        let Self { games, wanted, labels, way_out } = self;
        let (count, plies) = (games.len() + part.len(), games.moves.len() + part.moves.len());
        if plies > games.moves.capacity() {
            let expected = plies as f64 / count as f64 * *wanted as f64;
            let to_come = (expected - games.moves.len() as f64) * (1 + labels.row_bytes()) as f64;
            let what = &format!("{wanted} games with their moves");
            let need = Need { what, bytes: BYTES_PER_GAME * *wanted as f64 + to_come, way_out };
            need.check()?;
            let room =
                plies.max(if count < SAMPLE { 2 * plies } else { (1.05 * expected) as usize });
            need.reserve(&mut games.moves, room)?;
            labels.reserve(games, &need, room)?;
        }
        games.append(part);
        Ok(())
    }
}
