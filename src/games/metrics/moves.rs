//! The metrics that need a game's moves.

use rayon::prelude::*;

use crate::game::board::{Filter, MoveSet};
use crate::game::state::State;
use crate::games::replay::GamesRef;
use crate::rules::Stores;
use crate::runtime::Signal;
use crate::{Result, Rules};

/// The columns of a [`MoveMetrics`].
pub(crate) const MOVE_METRICS: [&str; 10] = [
    "branching",
    "forced_moves",
    "captures",
    "lead_changes",
    "comebacks",
    "plies_to_decision",
    "grand_slam_available",
    "grand_slam_played",
    "feeding_forced",
    "laps",
];

pub(crate) type MoveMetrics = [i32; MOVE_METRICS.len()];

/// A mean over a game's plies is held in millionths.
const MILLION: u64 = 1_000_000;

/// Replays every game.
pub(crate) fn measure_moves(games: &GamesRef, signal: &Signal) -> Result<Vec<MoveMetrics>> {
    let mut rows = vec![MoveMetrics::default(); games.len()];
    rows.par_iter_mut().enumerate().try_for_each(|(game, row)| -> Result<()> {
        signal.check()?;
        let (rules, mut progress) = (&games.rules, Progress::default());
        let end = games.replay(game, |ply, state, legal, pit| {
            progress.position(rules, ply, state);
            progress.choice(rules, state, legal, pit);
        })?;
        let plies = games.moves(game).len();
        progress.position(rules, plies, &end);
        *row = progress.finish(plies, games.result[game]);
        Ok(())
    })?;
    Ok(rows)
}

#[derive(Default)]
struct Progress {
    legal_moves: u64,
    forced_moves: u64,
    captured: u8,
    captures: i32,
    /// Who last had more captured seeds: +1 for South, -1 for North, 0 for nobody yet.
    leader: i8,
    lead_changes: i32,
    decided_at: Option<usize>,
    slams_available: i32,
    slams_played: i32,
    feedings: i32,
    laps: i32,
}

impl Progress {
    #[inline(always)]
    fn position(&mut self, rules: &Rules, ply: usize, state: &State) {
        let captured = state.won[0] + state.won[1];
        if captured == self.captured {
            return;
        }
        self.captured = captured;
        self.captures += i32::from(ply > 0);
        let [south, north] = state.by_seat(state.won);
        let leader = south.cmp(&north) as i8;
        if leader != 0 {
            self.lead_changes += i32::from(leader == -self.leader);
            self.leader = leader;
        }
        if south.max(north) > rules.total_seeds() / 2 {
            self.decided_at.get_or_insert(ply);
        }
    }

    #[inline(always)]
    fn choice(&mut self, rules: &Rules, state: &State, legal: MoveSet, pit: u8) {
        let State { board, won, .. } = *state;
        self.legal_moves += legal.len() as u64;
        self.forced_moves += u64::from(legal.len() == 1);
        let round = 2 * rules.pits + u8::from(rules.stores != Stores::None);
        self.laps += i32::from(rules.handful(board.own.pit(pit)) >= round);
        let slams = board.grand_slams(rules, won, board.occupied());
        self.slams_available += i32::from(!slams.is_empty());
        self.slams_played += i32::from(slams.contains(pit));
        if board.other.is_empty() {
            let starves = |pit| {
                matches!(
                    board.barred_by(rules, won, pit),
                    Some(Filter::MustFeed | Filter::FeedWithLastSeed)
                )
            };
            self.feedings += i32::from((board.occupied() - legal).any(starves));
        }
    }

    fn finish(&self, plies: usize, result: i8) -> MoveMetrics {
        let divisor = plies.max(1) as u64;
        let per_ply = |count: u64| ((count * MILLION + divisor / 2) / divisor) as i32;
        let winner_trailed =
            result != 0 && (self.lead_changes > 0 || self.leader == -result.signum());
        [
            per_ply(self.legal_moves),
            per_ply(self.forced_moves),
            self.captures,
            self.lead_changes,
            winner_trailed.into(),
            self.decided_at.unwrap_or(plies) as i32,
            self.slams_available,
            self.slams_played,
            self.feedings,
            self.laps,
        ]
    }
}
