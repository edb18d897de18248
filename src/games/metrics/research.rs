//! The metrics of a game's shape, and of what its players thought of it.

use rayon::prelude::*;

use crate::Result;
use crate::games::replay::{GamesRef, uneven_lengths};
use crate::rules::MAX_PITS;
use crate::runtime::Signal;

pub(crate) const RESEARCH_METRICS: [&str; 5] =
    ["turns", "tree_size", "drama", "decided_at", "good_moves"];
/// A move is good if it scores within this many seeds of the best.
const GOOD: f32 = 0.5;

/// A row for each game, in millionths. Either label may be empty, and plies without it are skipped.
pub(crate) fn measure_research(
    games: &GamesRef,
    score: &[f32],
    move_scores: &[f32],
    signal: &Signal,
) -> Result<Vec<[i64; RESEARCH_METRICS.len()]>> {
    let (pits, rows) = (games.rules.row_len(), games.moves.len());
    if ![0, rows].contains(&score.len()) || ![0, rows * pits].contains(&move_scores.len()) {
        return Err(uneven_lengths());
    }
    let logs: [f64; MAX_PITS + 1] = std::array::from_fn(|moves| libm::log10(moves as f64));
    let measure = |game: usize| {
        signal.check()?;
        let (winner, plies) = (games.result[game], games.moves(game).len());
        let (mut turns, mut mover, mut tree_size) = (0.0, None, 0.0);
        let (mut drama, mut favoured_from, mut good_moves, mut judged) = (0f32, None, 0, 0);
        games.replay(game, |ply, state, legal, _| {
            turns += f64::from(mover.replace(state.player) != Some(state.player));
            tree_size += logs[legal.len()];
            let row = games.offset(game) + ply;
            if let Some(score) = score.get(row).filter(|score| !score.is_nan()) {
                let for_winner = score * f32::from(winner * state.player.sign());
                drama = drama.max(-for_winner);
                favoured_from = (for_winner > 0.0).then(|| favoured_from.unwrap_or(ply));
            }
            let scores = move_scores.get(row * pits..(row + 1) * pits).unwrap_or_default();
            let best = scores.iter().copied().fold(f32::NAN, f32::max);
            good_moves += scores.iter().filter(|&&score| score >= best - GOOD).count();
            judged += usize::from(!best.is_nan());
        })?;
        let decided_at = favoured_from.map_or(1.0, |ply| ply as f64 / plies as f64);
        let row =
            [turns, tree_size, drama.into(), decided_at, good_moves as f64 / judged.max(1) as f64];
        Ok(row.map(|value| (value * 1e6).round() as i64))
    };
    (0..games.len()).into_par_iter().map(measure).collect()
}
