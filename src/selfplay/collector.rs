//! Gathering games in the order of their ids, and refusing them as soon as they clearly cannot fit.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use crate::games::Labels;
use crate::runtime::memory::Need;
use crate::{Games, Result};

/// The per-game columns, and those that Python derives from them.
const BYTES_PER_GAME: f64 = 36.0;
/// After this many games, the mean length is known well enough to reserve room for every move.
const SAMPLE: usize = 256;

/// The moves and labels of games that have been started, each by its index.
pub(crate) type Begun = BTreeMap<usize, Games>;

pub(crate) struct Collector {
    pub wanted: usize,
    pub labels: Labels,
    way_out: String,
    held: Mutex<Held>,
    /// Threads share it while they copy rows into `Held::games`, having let go of `held`. Whoever
    /// reads or moves those rows first takes it alone.
    copying: RwLock<()>,
}

#[derive(Default)]
struct Held {
    /// The unbroken run from the first game.
    games: Games,
    /// Finished games that wait for earlier ones, by the index of the first.
    waiting: BTreeMap<usize, Games>,
    begun: Begun,
}

impl Collector {
    pub(super) fn new(
        wanted: usize,
        labels: Labels,
        way_out: String,
        begun: Begun,
    ) -> Result<Self> {
        let (mut games, bytes) = (Games::default(), BYTES_PER_GAME * wanted as f64);
        let need = Need { what: &format!("{wanted} games"), bytes, way_out: &way_out };
        need.check()?;
        games.reserve_games(&need, wanted)?;
        let held = Mutex::new(Held { games, begun, ..Held::default() });
        Ok(Self { wanted, labels, way_out, held, copying: RwLock::default() })
    }

    /// Takes finished games from index `first` on. Returns how many that adds to the unbroken run.
    pub fn deliver(&self, first: usize, games: Games) -> Result<usize> {
        let (mut held, mut added) = (self.held(), 0);
        held.begun.remove(&first);
        held.waiting.insert(first, games);
        loop {
            let Held { games, waiting, .. } = &mut *held;
            let Some(mut next) = waiting.remove(&games.len()) else { return Ok(added) };
            self.make_room(games, &next)?;
            // The rows of moves are nine tenths of the bytes, so only their place is taken here.
            let moves = Rows::place(&mut games.moves, take(&mut next.moves));
            let labels = self.labels.iter().map(|(label, _)| label.column);
            let labels: Vec<_> =
                labels.map(|column| Rows::place(column(games), take(column(&mut next)))).collect();
            games.append(&next);
            added += next.len();
            let copying = self.copying.read();
            drop(held);
            // SAFETY: while `copying` is shared, no column is moved, read or dropped.
            unsafe {
                moves.copy();
                labels.iter().for_each(|rows| rows.copy());
            }
            drop(copying);
            held = self.held();
        }
    }

    /// The moves and labels that this game had when it was last left.
    pub fn begun(&self, index: usize) -> Option<Games> {
        self.held().begun.get(&index).cloned()
    }

    /// Keeps a game that was left unfinished.
    pub fn keep_begun(&self, index: usize, so_far: Games) {
        self.held().begun.insert(index, so_far);
    }

    pub fn is_full(&self) -> bool {
        self.held().games.len() == self.wanted
    }

    /// The index of every game that has been started, and its plies, moves and labels so far.
    pub fn progress(&self) -> (Vec<i64>, Games) {
        let held = self.held();
        drop(self.copying.write());
        let (mut indices, mut all) = (Vec::new(), Games::default());
        for (&first, games) in
            [(&0, &held.games)].into_iter().chain(&held.waiting).chain(&held.begun)
        {
            indices.extend(first as i64..(first + games.len()) as i64);
            all.append(games);
        }
        (indices, all)
    }

    /// The unbroken run from the first game. Nothing may be delivered after this.
    pub fn take(&self) -> Games {
        let mut held = self.held();
        drop(self.copying.write());
        take(&mut held.games)
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn make_room(&self, games: &mut Games, next: &Games) -> Result<()> {
        let Self { wanted, labels, way_out, .. } = self;
        let (count, plies) = (games.len() + next.len(), games.moves.len() + next.moves.len());
        if plies <= games.moves.capacity() {
            return Ok(());
        }
        let expected = plies as f64 / count as f64 * *wanted as f64;
        let to_come = (expected - games.moves.len() as f64) * (1 + labels.row_bytes()) as f64;
        let what = &format!("{wanted} games with their moves");
        let need = Need { what, bytes: BYTES_PER_GAME * *wanted as f64 + to_come, way_out };
        need.check()?;
        let room = plies.max(if count < SAMPLE { 2 * plies } else { (1.05 * expected) as usize });
        drop(self.copying.write());
        need.reserve(&mut games.moves, room)?;
        labels.reserve(games, &need, room)
    }
}

/// Rows that have a place at the end of a column, and are yet to be copied there.
struct Rows<T> {
    from: Vec<T>,
    to: *mut T,
}

impl<T: Copy> Rows<T> {
    fn place(column: &mut Vec<T>, from: Vec<T>) -> Self {
        let to = column.spare_capacity_mut()[..from.len()].as_mut_ptr().cast();
        // SAFETY: the line above checked the capacity. Nobody reads the new rows before `copy`.
        unsafe { column.set_len(column.len() + from.len()) };
        Self { from, to }
    }

    /// # Safety
    /// The column must not have been moved since [`Self::place`], nor be in use.
    unsafe fn copy(&self) {
        // SAFETY: `place` set these rows aside for this copy alone.
        unsafe { self.to.copy_from_nonoverlapping(self.from.as_ptr(), self.from.len()) }
    }
}
