//! Games held in arrays: a start and moves each. Users can write to those, so all is checked.

use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::board::MoveSet;
use crate::history::History;
use crate::memory::Need;
use crate::parallel::{Signal, map_in_order};
use crate::position::checked_state;
use crate::state::State;
use crate::{Error, Game, Player, Position, Reason, Result, Rules};

const GAMES_PER_PART: usize = 512;

pub(crate) fn corrupt(fault: impl std::fmt::Display) -> Error {
    Error::CorruptData(format!("the games' arrays do not fit together: {fault}"))
}

pub(crate) fn uneven_lengths() -> Error {
    corrupt("their lengths differ")
}

/// The length of a stored start: the numbers of a position's text, then 0 for South or 1 for North.
pub(crate) fn start_row_len(rules: &Rules) -> usize {
    2 * rules.row_len() + 3
}

fn room_for_starts(count: usize) -> Need<'static> {
    let bytes = (count * size_of::<State>()) as f64;
    Need { what: "the starts", bytes, way_out: "use fewer games at a time" }
}

pub(crate) fn write_start(position: &Position, rows: &mut Vec<i8>) -> Result<()> {
    let width = start_row_len(&position.rules);
    room_for_starts(rows.len() / width).grow(rows, width)?;
    let counts = position.pits().into_iter().chain(position.captured());
    rows.extend(counts.map(|count| count as i8).chain([position.player() as i8]));
    Ok(())
}

pub(crate) fn read_starts(rules: &Rules, rows: &[i8]) -> Result<Vec<State>> {
    let read = |row: &[i8]| match row {
        [pits @ .., south, north, player @ (0 | 1)] => {
            let player = [Player::South, Player::North][*player as usize];
            checked_state(rules, pits, Some([*south, *north]), player).map_err(corrupt)
        }
        _ => Err(corrupt("a start has no player to move")),
    };
    let (rows, mut starts) = (rows.chunks(start_row_len(rules)), Vec::new());
    room_for_starts(rows.len()).reserve(&mut starts, rows.len())?;
    for row in rows {
        starts.push(read(row)?);
    }
    Ok(starts)
}

/// Borrowed games.
pub(crate) struct Stored<'a> {
    pub rules: Rules,
    /// One for all games, or one each.
    starts: Vec<State>,
    moves: &'a [i8],
    /// Where each game's moves begin, and where the last one's end.
    offsets: &'a [i64],
}

impl<'a> Stored<'a> {
    pub fn new(rules: Rules, starts: &[i8], moves: &'a [i8], offsets: &'a [i64]) -> Result<Self> {
        let starts = read_starts(&rules, starts)?;
        let spans_moves =
            offsets.first() == Some(&0) && offsets.last() == Some(&(moves.len() as i64));
        if !spans_moves || !offsets.is_sorted() {
            return Err(corrupt("the offsets do not span the moves"));
        }
        if ![1, offsets.len() - 1].contains(&starts.len()) {
            return Err(corrupt("there is neither one start nor one per game"));
        }
        Ok(Self { rules, starts, moves, offsets })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The index of a game's first move; `len()` gives the number of all moves.
    #[inline]
    pub fn offset(&self, game: usize) -> usize {
        self.offsets[game] as usize
    }

    #[inline]
    pub fn start(&self, game: usize) -> State {
        self.starts[game.min(self.starts.len() - 1)]
    }

    #[inline]
    pub fn moves(&self, game: usize) -> &'a [i8] {
        &self.moves[self.offset(game)..self.offset(game + 1)]
    }

    /// Shows `visit` each ply's number, state, legal moves and move. Returns the final state.
    #[inline(always)]
    pub fn replay(
        &self,
        game: usize,
        mut visit: impl FnMut(usize, &State, MoveSet, u8),
    ) -> Result<State> {
        let mut state = self.start(game);
        for (ply, &pit) in self.moves(game).iter().enumerate() {
            let (legal, pit) = (state.board.legal_moves(&self.rules), pit as u8);
            if !legal.contains(pit) {
                return Err(corrupt(format!("the move at ply {ply} of game {game} is illegal")));
            }
            visit(ply, &state, legal, pit);
            state = state.play(&self.rules, pit);
        }
        Ok(state)
    }

    /// The game with this index, closed as its stored `reason` and `result` say.
    pub fn game(&self, index: usize, reason: i8, result: i8) -> Result<Game> {
        let mut game =
            Game::from_position(Position { rules: self.rules, state: self.start(index) });
        for &pit in self.moves(index) {
            game.play(pit as u8).map_err(corrupt)?;
        }
        game.close(Reason::from_code(reason), result).map_err(corrupt)?;
        match game.outcome() {
            Some(end) if (end.reason as i8, end.result()) == (reason, result) => Ok(game),
            _ => Err(corrupt("a game's moves do not lead to its stored ending")),
        }
    }

    /// Folds each run of games into a `T` on the current pool, and gives those to `sink` in order.
    pub fn fold_in_parts<T: Default + Send>(
        &self,
        signal: &Signal,
        add_game: impl Fn(usize, &mut T) -> Result<()> + Sync,
        sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let fold = |(): &mut (), part: usize| {
            let games = part * GAMES_PER_PART..self.len().min((part + 1) * GAMES_PER_PART);
            let mut folded = T::default();
            for game in games.clone() {
                signal.check()?;
                add_game(game, &mut folded)?;
            }
            signal.advance(games.len());
            Ok(folded)
        };
        map_in_order(self.len().div_ceil(GAMES_PER_PART), signal, fold, sink)
    }

    /// Checks that every game's moves are legal, and end it exactly as these columns say.
    pub fn verify(
        &self,
        result: &[i8],
        final_seeds: &[[i16; 2]],
        reason: &[i8],
        signal: &Signal,
    ) -> Result<()> {
        if [result.len(), final_seeds.len(), reason.len()] != [self.len(); 3] {
            return Err(uneven_lengths());
        }
        let verify_game = |game: usize, history: &mut History| {
            history.clear();
            let mut ran_on = false;
            let last = self.replay(game, |_, state, _, _| {
                ran_on |= history.standing(&self.rules, state).is_err();
                history.push(state);
            })?;
            let end = match history.standing(&self.rules, &last) {
                Err(reason) => Some(last.settle(&self.rules, reason)),
                // The players chose to stop, which is rare enough to take the slow way.
                Ok(_) => self.game(game, reason[game], result[game]).ok().and_then(|g| g.outcome()),
            };
            let found =
                end.map(|end| (end.result(), end.final_seeds.map(i16::from), end.reason as i8));
            if ran_on || found != Some((result[game], final_seeds[game], reason[game])) {
                return Err(corrupt(format!("the moves of game {game} do not lead to its ending")));
            }
            Ok(())
        };
        self.fold_in_parts(signal, verify_game, |_| Ok(()))
    }

    /// A hash of the start and the moves, for counting distinct games.
    pub fn fingerprint(&self, game: usize) -> u64 {
        let State { board, won, player } = self.start(game);
        let start = [board.own.0, board.other.0, u64::from(won[0]) << 1 | player as u64];
        let seed = xxh3_64(start.map(u64::to_le_bytes).as_flattened());
        xxh3_64_with_seed(bytemuck::cast_slice(self.moves(game)), seed)
    }

    /// Every game's fingerprint, made on the current pool.
    pub fn fingerprints(&self, signal: &Signal) -> Result<Vec<u64>> {
        let hash = |game| if signal.stopped() { 0 } else { self.fingerprint(game) };
        let hashes = (0..self.len()).into_par_iter().map(hash).collect();
        signal.check().map(|()| hashes)
    }
}

/// Copies the rows, of `width` bytes each, of the games with these indices into `out`.
pub(crate) fn gather(
    rows: &[u8],
    width: usize,
    offsets: &[i64],
    indices: &[i64],
    mut out: &mut [u8],
) -> Result<()> {
    let byte = |game: usize| usize::try_from(*offsets.get(game)?).ok()?.checked_mul(width);
    let mut copy = |game: usize| {
        let run = rows.get(byte(game)?..byte(game + 1)?)?;
        out.split_off_mut(..run.len()).map(|target| target.copy_from_slice(run))
    };
    let copied = indices.iter().try_for_each(|&game| copy(game as usize));
    copied.ok_or_else(|| corrupt("the offsets do not span the moves"))
}
