//! Endgame tables: the value of every board up to a seed count, exact or between proven bounds.

mod batch;
mod board_set;
mod build;
mod column;
mod folder;
mod format;
mod index;
mod search;
mod solver;
mod unsow;

use std::fmt;

pub use build::TablePlan;
use column::{Bytes, Column};
use format::{Coding, Kind};
use index::index_of;
pub(crate) use search::Solution;

use crate::game::board::{Board, MoveSet, Played, Won};
use crate::game::state::State;
use crate::rules::{AllowGrandSlam, GrandSlam, Leftovers, Options, listed};
use crate::runtime::Signal;
use crate::runtime::memory::Need;
use crate::{Error, Position, Reason, Result, Rules};

/// Rules that have a table never read the captured seeds.
const UNREAD: Won = [0; 2];

/// What is proven about the mover's seeds minus the opponent's, over the seeds still on the board,
/// with best play to the very end and no earlier history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The mover can force at least this.
    pub low: i8,
    /// The opponent can hold the mover to this.
    pub high: i8,
}

impl Bounds {
    const fn exactly(value: i8) -> Self {
        Self { low: value, high: value }
    }

    /// What a move that nets so many seeds, and leads to these bounds, is worth to its player.
    #[inline(always)]
    fn before_move(self, net: i8, again: bool) -> Self {
        let Self { low, high } = self;
        if again {
            Self { low: net.wrapping_add(low), high: net.wrapping_add(high) }
        } else {
            Self { low: net.wrapping_sub(high), high: net.wrapping_sub(low) }
        }
    }
}

/// The boards of one seed count.
struct Level {
    values: Column,
    coding: Coding,
    moves: Option<Column>,
}

impl Level {
    /// Checks that the columns are the ones that belong here.
    fn new(rules: &Rules, seeds: u8, values: Column, moves: Option<Column>) -> Result<Self> {
        let level = Self { values, coding: Coding::new(rules, seeds), moves };
        for (Column { header, bytes, .. }, kind) in level.columns().zip([Kind::Values, Kind::Moves])
        {
            if (header.kind, header.seeds) != (kind, seeds) {
                return Err(bytes.damaged("it holds another part of a table"));
            }
            if essentials(&header.rules) != essentials(rules) {
                let fault = format!("it is for the rules \"{}\", not \"{rules}\"", header.rules);
                return Err(bytes.damaged(&fault));
            }
        }
        Ok(level)
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        [&self.values].into_iter().chain(&self.moves)
    }
}

/// The [`Bounds`] of every board with at most some number of seeds.
///
/// ```
/// use awale::{Position, Rules, Runner, TablePlan};
///
/// let rules: Rules = "awari pits=3 seeds_per_pit=2".parse()?;
/// let table = TablePlan::new(rules, 12).build(&mut Runner::new(None)?)?;
/// let start = table.probe(&Position::start(rules))?;
/// assert_eq!(start.low, start.high);
/// # Ok::<(), awale::Error>(())
/// ```
pub struct Tablebase {
    rules: Rules,
    /// By seed count.
    levels: Vec<Level>,
}

impl Tablebase {
    fn empty(rules: Rules) -> Self {
        Self { rules, levels: Vec::new() }
    }

    /// The rules it was built for.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// It holds every board with at most this many seeds.
    #[inline]
    pub fn max_seeds(&self) -> u8 {
        self.levels.len().saturating_sub(1) as u8
    }

    /// Whether its rules make `low` and `high` equal on every board.
    pub fn is_exact(&self) -> bool {
        has_exact_values(&self.rules)
    }

    /// Whether it holds what a perfect player needs.
    pub fn is_playable(&self) -> bool {
        self.levels.iter().all(|level| level.moves.is_some())
    }

    /// Refuses rules that differ from its own in an option that could change a value.
    pub fn require_serves(&self, rules: &Rules) -> Result<()> {
        require_has_table(rules)?;
        let (ours, theirs) = (essentials(&self.rules), essentials(rules));
        if ours == theirs {
            return Ok(());
        }
        let names: Vec<&str> = ours.differences(&theirs).map(|option| option.name).collect();
        Err(Error::Rules(format!(
            "a table for \"{}\" does not serve \"{rules}\": they differ in {}",
            self.rules,
            names.join(", ")
        )))
    }

    /// The bounds of a position's board.
    pub fn probe(&self, position: &Position) -> Result<Bounds> {
        self.require_serves(&position.rules)?;
        self.level(position.state.board.seeds())?.values.refresh()?;
        self.bounds(position.state.board)
    }

    /// The bounds of a board under rules that it serves. Too many seeds are an error, as is a
    /// damaged file.
    #[inline(always)]
    pub(crate) fn bounds(&self, board: Board) -> Result<Bounds> {
        let level = self.level(board.seeds())?;
        Ok(level.coding.decode(level.values.get(index_of(self.rules.row_len(), board))?))
    }

    /// The least and the most that the mover's final margin can be, played to the end with no
    /// history. `None` for a board with too many seeds.
    #[inline]
    pub(crate) fn margins(&self, state: &State) -> Result<Option<[i32; 2]>> {
        if state.board.seeds() > self.max_seeds() {
            return Ok(None);
        }
        let Bounds { low, high } = self.bounds(state.board)?;
        Ok(Some([low, high].map(|bound| state.lead() + i32::from(bound))))
    }

    #[inline(always)]
    fn level(&self, seeds: u8) -> Result<&Level> {
        self.levels.get(usize::from(seeds)).ok_or_else(|| self.too_many(seeds))
    }

    #[cold]
    pub(crate) fn too_many(&self, seeds: u8) -> Error {
        let most = self.max_seeds();
        Error::Argument(format!("the table holds boards of at most {most} seeds, not {seeds}"))
    }

    /// What a move is worth to the player who made it.
    #[inline(always)]
    fn value_of(&self, played: Played) -> Result<Bounds> {
        let net = played.gain as i8 - played.forfeited as i8;
        Ok(self.bounds(played.board)?.before_move(net, played.again))
    }

    /// Each legal move with its bounds; none where the board ends the game.
    pub(crate) fn move_bounds(&self, board: Board) -> Result<MoveBounds> {
        self.level(board.seeds())?;
        let legal = board.status(&self.rules).legal();
        let mut bounds = [Bounds::exactly(i8::MIN); _];
        for pit in legal {
            bounds[usize::from(pit)] = self.value_of(board.play(&self.rules, UNREAD, pit))?;
        }
        Ok(MoveBounds { legal, bounds })
    }

    /// The bounds of a position and of its moves. It refreshes only the files that it reads.
    pub(crate) fn probe_moves(&self, position: &Position) -> Result<(Bounds, MoveBounds)> {
        let (bounds, board) = (self.probe(position)?, position.state.board);
        let (legal, mut seen) = (board.status(&self.rules).legal(), 1u128 << board.seeds());
        for seeds in legal.map(|pit| board.play(&self.rules, UNREAD, pit).board.seeds()) {
            if seen >> seeds & 1 == 0 {
                self.level(seeds)?.values.refresh()?;
            }
            seen |= 1 << seeds;
        }
        Ok((bounds, self.move_bounds(board)?))
    }

    /// Moves that collect the board's `low` whichever of them is played, now and at every later
    /// turn. Keeping the value is not enough: a player could circle among equal moves.
    pub(crate) fn collecting_moves(&self, board: Board) -> Result<MoveSet> {
        let unplayable = || Error::Argument("the table was not built to be playable".into());
        let stored = self.level(board.seeds())?.moves.as_ref().ok_or_else(unplayable)?;
        let progress = MoveSet(stored.get(index_of(self.rules.row_len(), board))? as u8);
        let moves = self.move_bounds(board)?;
        let best = moves.greatest(moves.legal, |bounds| bounds.low);
        let captures = best.keep(|pit| !board.play(&self.rules, UNREAD, pit).is_quiet());
        // Where no best move makes progress or captures, even an endless cycle keeps the value.
        let safe = (best & progress).or_if_empty(captures).or_if_empty(best);
        Ok(moves.greatest(safe, |bounds| bounds.high))
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.levels.iter().flat_map(Level::columns)
    }

    /// Notices files that were written to since the last call. Call it before a run of look-ups.
    pub(crate) fn refresh(&self) -> Result<()> {
        self.columns().try_for_each(Column::refresh)
    }

    pub(crate) fn verify(&self, signal: &Signal) -> Result<()> {
        self.columns().try_for_each(|column| column.verify(signal))
    }

    /// The bytes of its files.
    pub(crate) fn files(&self) -> impl Iterator<Item = &[u8]> {
        self.columns().map(|column| &*column.bytes)
    }

    /// The inverse of [`Self::files`].
    pub(crate) fn from_files(
        rules: Rules,
        files: &[impl AsRef<[u8]>],
        playable: bool,
    ) -> Result<Self> {
        let mut table = Self::empty(rules);
        let mut columns = files.iter().map(|file| {
            let (file, mut bytes) = (file.as_ref(), Vec::new());
            let way_out = "save it to a folder, which pickles by path";
            let need = Need { what: "this table", bytes: file.len() as f64, way_out };
            need.reserve(&mut bytes, file.len())?;
            bytes.extend_from_slice(file);
            Column::read(Bytes::Owned(bytes))
        });
        while let Some(values) = columns.next() {
            let moves = if playable { columns.next().transpose()? } else { None };
            table.levels.push(Level::new(&rules, table.levels.len() as u8, values?, moves)?);
        }
        Ok(table)
    }
}

/// Tables built with the same settings hold the same entries.
impl PartialEq for Tablebase {
    fn eq(&self, other: &Self) -> bool {
        let settings = |table: &Self| (table.rules, table.max_seeds(), table.is_playable());
        settings(self) == settings(other)
    }
}

impl fmt::Debug for Tablebase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tablebase({} seeds, \"{}\")", self.max_seeds(), self.rules)
    }
}

pub(crate) struct MoveBounds {
    pub legal: MoveSet,
    /// By pit. Below every value where the move is not legal.
    pub bounds: [Bounds; crate::rules::MAX_PITS],
}

impl MoveBounds {
    pub fn iter(&self) -> impl Iterator<Item = (u8, Bounds)> {
        self.legal.map(|pit| (pit, self.bounds[usize::from(pit)]))
    }

    fn greatest(&self, among: MoveSet, key: fn(Bounds) -> i8) -> MoveSet {
        let key = |pit: u8| key(self.bounds[usize::from(pit)]);
        let most = among.map(key).max();
        among.keep(|pit| Some(key(pit)) == most)
    }
}

fn ending_value(rules: &Rules, board: Board, reason: Reason) -> i8 {
    let [own, other] = board.share_out(rules, reason);
    own as i8 - other as i8
}

fn has_exact_values(rules: &Rules) -> bool {
    rules.leftovers != Leftovers::Owner || !rules.properties.has_cycles()
}

fn require_has_table(rules: &Rules) -> Result<()> {
    let obstacles = rules.without_tables();
    let Some(&(_, cause)) = obstacles.first() else { return Ok(()) };
    let names = obstacles.iter().filter(|obstacle| obstacle.1 == cause).map(|obstacle| obstacle.0);
    let names = listed(names, "and");
    let message = format!("the rules \"{rules}\" have no endgame table: with {names} set, {cause}");
    Err(Error::Rules(message))
}

/// The options, with one fixed choice wherever the choice cannot change a value.
fn essentials(rules: &Rules) -> Options {
    let usual = Options::default();
    let slams_are_played = rules.allow_grand_slam != AllowGrandSlam::Never;
    Options {
        seeds_per_pit: usual.seeds_per_pit,
        layout: usual.layout,
        komi: usual.komi,
        // Rules that have a table have no relays.
        relay_if: usual.relay_if,
        stop_at_majority: usual.stop_at_majority,
        repetitions: usual.repetitions,
        ignore_one_sided_repeats: usual.ignore_one_sided_repeats,
        grand_slam: if slams_are_played { rules.grand_slam } else { GrandSlam::NoCapture },
        // 0 and 1 are alike, since an empty board ends the game in any case.
        min_seeds: rules.min_seeds.max(1),
        // Half each and nothing each leave the same margin.
        leftovers: if rules.leftovers == Leftovers::Nobody {
            Leftovers::Split
        } else {
            rules.leftovers
        },
        ..**rules
    }
}
