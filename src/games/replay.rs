//! Replaying games from borrowed columns. Users can write to their arrays, so all is checked.

use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::game::board::MoveSet;
use crate::game::history::History;
use crate::game::position::checked_state;
use crate::game::state::State;
use crate::game::state::Status;
use crate::runtime::Signal;
use crate::runtime::memory::Growing;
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

const STARTS: Growing = Growing { what: "the starts", way_out: "use fewer games at a time" };

pub(crate) fn write_start(position: &Position, rows: &mut Vec<i8>) -> Result<()> {
    STARTS.reserve(rows, start_row_len(&position.rules))?;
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
    STARTS.reserve(&mut starts, rows.len())?;
    for row in rows {
        starts.push(read(row)?);
    }
    Ok(starts)
}

/// Each game's id.
#[derive(Clone, Copy)]
pub(crate) enum Ids<'a> {
    CountingFrom(i64),
    Listed(&'a [i64]),
}

/// The columns of [`Games`](crate::Games), borrowed, with what is needed to replay them.
pub(crate) struct GamesRef<'a> {
    pub rules: Rules,
    pub ids: Ids<'a>,
    /// One for all games, or one each.
    pub starts: Vec<State>,
    pub result: &'a [i8],
    pub final_seeds: &'a [[i16; 2]],
    pub plies: &'a [i32],
    pub reason: &'a [i8],
    pub moves: &'a [i8],
    /// Where each game's moves begin, and where the last one's end. Empty without moves.
    pub offsets: &'a [i64],
}

impl<'a> GamesRef<'a> {
    /// Refuses columns that do not fit together. Every other method relies on this.
    pub fn checked(self) -> Result<Self> {
        let (count, offsets) = (self.len(), self.offsets);
        let ids = if let Ids::Listed(ids) = self.ids { ids.len() } else { count };
        if [ids, self.result.len(), self.final_seeds.len(), self.reason.len()] != [count; 4] {
            return Err(uneven_lengths());
        }
        let ends = (offsets.len(), offsets.first(), offsets.last());
        let spans_moves = ends == (count + 1, Some(&0), Some(&(self.moves.len() as i64)));
        if !(offsets.is_empty() || spans_moves && offsets.is_sorted()) {
            return Err(corrupt("the offsets do not span the moves"));
        }
        if ![1, count].contains(&self.starts.len()) {
            return Err(corrupt("there is neither one start nor one per game"));
        }
        Ok(self)
    }

    /// Call it before any method that replays.
    pub fn with_moves(self) -> Result<Self> {
        let lacking =
            || Error::Argument("these games were played without keeping their moves".into());
        (!self.offsets.is_empty()).then_some(self).ok_or_else(lacking)
    }

    pub fn len(&self) -> usize {
        self.plies.len()
    }

    #[inline]
    pub fn id(&self, game: usize) -> i64 {
        match self.ids {
            Ids::CountingFrom(first) => first.wrapping_add(game as i64),
            Ids::Listed(ids) => ids[game],
        }
    }

    /// South's final seeds minus North's.
    #[inline]
    pub fn margin(&self, game: usize) -> i16 {
        self.final_seeds[game][0].wrapping_sub(self.final_seeds[game][1])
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
            let (legal, pit) = (state.legal_moves(&self.rules), pit as u8);
            if !legal.contains(pit) {
                return Err(corrupt(format!("the move at ply {ply} of game {game} is illegal")));
            }
            visit(ply, &state, legal, pit);
            state = state.play(&self.rules, pit);
        }
        Ok(state)
    }

    /// The game with this index.
    pub fn game(&self, index: usize) -> Result<Game> {
        let start = Position { rules: self.rules, state: self.start(index) };
        replay_game(start, self.moves(index), self.reason[index], self.result[index])
    }

    /// Folds each run of games into a `T` on the current pool, and gives those to `sink` in order.
    pub fn fold_in_parts<T: Default + Send>(
        &self,
        signal: &Signal,
        add_game: impl Fn(usize, &mut T) -> Result<()> + Sync,
        mut sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let fold = |part: usize| {
            let games = part * GAMES_PER_PART..self.len().min((part + 1) * GAMES_PER_PART);
            let mut folded = T::default();
            for game in games.clone() {
                signal.check()?;
                add_game(game, &mut folded)?;
            }
            signal.advance(games.len());
            Ok(folded)
        };
        let (parts, step) = (self.len().div_ceil(GAMES_PER_PART), 8 * rayon::current_num_threads());
        let mut folded = Vec::new();
        // The sink takes some parts while the next are folded, so only those are held.
        for first in (0..parts + step).step_by(step) {
            let next = (first..parts.min(first + step)).into_par_iter().with_max_len(1).map(fold);
            let drain = || folded.into_iter().try_for_each(&mut sink);
            let (drained, next) = rayon::join(drain, || next.collect::<Vec<Result<T>>>());
            folded = drained.and(next.into_iter().collect())?;
        }
        Ok(())
    }

    /// Checks that every game's moves are legal.
    pub fn check_moves(&self, signal: &Signal) -> Result<()> {
        let check =
            |game| signal.check().and_then(|()| self.replay(game, |_, _, _, _| {}).map(drop));
        (0..self.len()).into_par_iter().try_for_each(check)
    }

    /// Checks that every game's moves are legal, and end it exactly as these columns say.
    pub fn verify(&self, signal: &Signal) -> Result<()> {
        let Self { result, final_seeds, reason, .. } = *self;
        let verify_game = |game: usize, history: &mut History| {
            history.clear();
            let mut ran_on = false;
            let last = self.replay(game, |_, state, _, _| {
                ran_on |= history.status(&self.rules, state).is_over();
                history.push(state);
            })?;
            let end = match history.status(&self.rules, &last) {
                Status::Over(reason) => Some(last.settle(&self.rules, reason)),
                // The players chose to stop, which is rare enough to take the slow way.
                Status::Ongoing(_) => self.game(game).ok().and_then(|g| g.outcome()),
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
        self.line_fingerprint(game, usize::MAX)
    }

    /// The same for a game's first plies.
    fn line_fingerprint(&self, game: usize, plies: usize) -> u64 {
        let moves = self.moves(game);
        let State { board, won, player } = self.start(game);
        let start = [board.own.0, board.other.0, u64::from(won[0]) << 1 | player as u64];
        let seed = xxh3_64(start.map(u64::to_le_bytes).as_flattened());
        xxh3_64_with_seed(bytemuck::cast_slice(&moves[..plies.min(moves.len())]), seed)
    }

    /// For each of the first `games`, the fingerprints of its lines of these lengths.
    pub fn fingerprints(
        &self,
        games: usize,
        lengths: &[usize],
        signal: &Signal,
    ) -> Result<Vec<u64>> {
        let hash = |index: usize| match signal.stopped() {
            true => 0,
            false => self.line_fingerprint(index / lengths.len(), lengths[index % lengths.len()]),
        };
        let hashes = (0..games.min(self.len()) * lengths.len()).into_par_iter().map(hash).collect();
        signal.check().map(|()| hashes)
    }
}

/// A stored game, ended as its `reason` and `result` say.
pub(crate) fn replay_game(start: Position, moves: &[i8], reason: i8, result: i8) -> Result<Game> {
    let mut game = Game::from_position(start);
    game.history.reserve(moves.len())?;
    for &pit in moves {
        game.play(pit as u8).map_err(corrupt)?;
    }
    game.close(Reason::from_code(reason), result).map_err(corrupt)?;
    match game.outcome() {
        Some(end) if (end.reason as i8, end.result()) == (reason, result) => Ok(game),
        _ => Err(corrupt("a game's moves do not lead to its stored ending")),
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
