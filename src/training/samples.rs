//! Self-play games, turned into positions with what they proved to be worth.

use crate::agents::Turn;
use crate::agents::alphabeta::guided::Guidance;
use crate::agents::alphabeta::score::lead;
use crate::agents::alphabeta::{AlphaBeta, Budget, Buffers};
use crate::game::board::{Board, MoveSet};
use crate::game::state::Status;
use crate::network::inputs::limit_step;
use crate::runtime::Signal;
use crate::runtime::rng::GameKey;
use crate::{Game, Network, Options, Player, Result, Rules};

/// A task starts games until it has done this much work, counted in moves searched.
const TASK_WORK: u64 = 42_000;
/// What it takes to start a search and to learn its position.
const PLY_WORK: u64 = 14;
const LONGEST_GAME: u32 = 400;
const LONGEST_OPENING: f64 = 12.0;
/// The chance of a random move after the opening.
const EXPLORATION: f64 = 0.08;
/// The λ of TD(λ): how far a target trusts the next ply's target over its own search.
const LAMBDA: f32 = 0.85;
/// Small endgames are long and soon learnt, so this share of the games stops before them.
const SHORTENED: f64 = 0.3;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub board: Board,
    /// The mover's share of the board's seeds, less the opponent's.
    pub worth: f32,
    /// The same for the seeds already captured.
    pub lead: i8,
    /// +1, 0 or -1 for the mover.
    pub result: i8,
    pub limit_step: u8,
    pub legal: MoveSet,
    pub best: u8,
}

#[derive(Default)]
pub(super) struct Played {
    pub games: usize,
    pub samples: Vec<Sample>,
}

/// Played to the end, a board's worth does not depend on the seeds already captured. A distant
/// ply limit is brought nearer, so that some games meet it.
fn rules_to_learn_from(rules: &Rules) -> Result<Rules> {
    Rules::new(Options {
        stop_at_majority: false,
        max_plies: rules.max_plies.map(|limit| limit.min(LONGEST_GAME)),
        max_quiet_plies: rules.max_quiet_plies.map(|limit| limit.min(LONGEST_GAME / 2)),
        ..**rules
    })
}

/// One task's games.
pub(super) fn play(
    rules: &Rules,
    network: &Network,
    depth: u32,
    key: GameKey,
    buffers: &mut Buffers,
    signal: &Signal,
) -> Result<Played> {
    let rules = rules_to_learn_from(rules)?;
    let search = AlphaBeta {
        network: Some(network.clone()),
        guidance: Guidance::TRAINING,
        ..AlphaBeta::new(Budget { depth: Some(depth), ..Budget::default() })
    };
    let (mut stream, mut random) = (key.stream(), key.substream(0));
    let (mut played, mut work, mut guess) = (Played::default(), 0, 0);
    // For each ply of the current game, its mover and whether a best move was played.
    let mut plies: Vec<(Player, bool)> = Vec::new();
    while work < TASK_WORK {
        let (mut game, opening) = (Game::new(rules), (random.unit() * LONGEST_OPENING) as usize);
        let fewest_seeds = if random.unit() < SHORTENED { rules.total_seeds() / 6 } else { 0 };
        while let Status::Ongoing(legal) = game.status
            && plies.len() < LONGEST_GAME as usize
            && game.state.board.seeds() > fewest_seeds
        {
            signal.check()?;
            let turn = Turn::of(&game, key, stream.draw());
            let (score, best, nodes) = search.search_once(
                buffers,
                &turn,
                guess * i32::from(game.state.player.sign()),
                signal,
            )?;
            guess = score * i32::from(game.state.player.sign());
            let explores = plies.len() < opening || random.unit() < EXPLORATION;
            let pit = if explores { legal.pick(turn.draw) } else { best };
            played.samples.push(Sample {
                board: game.state.board,
                worth: lead(score) - game.state.lead() as f32,
                lead: game.state.lead() as i8,
                result: 0,
                limit_step: limit_step(turn.past().plies_to_limit(&rules)),
                legal,
                best,
            });
            plies.push((game.state.player, pit == best));
            work += nodes + PLY_WORK;
            game.advance(pit);
        }
        let first = played.samples.len() - plies.len();
        let margin = game.outcome().map(|outcome| f32::from(outcome.margin()));
        set_targets(&mut played.samples[first..], &plies, margin);
        plies.clear();
        // Some rules end every game before its first move.
        work += PLY_WORK;
        played.games += 1;
    }
    Ok(played)
}

/// Moves each search's estimate towards those that followed it. They are blended from South's side,
/// since an extra move keeps the mover. A game that was cut short has no `final_margin`.
fn set_targets(samples: &mut [Sample], plies: &[(Player, bool)], final_margin: Option<f32>) {
    let (mut next, mut last) = (final_margin, final_margin);
    for (sample, &(player, played_best)) in samples.iter_mut().zip(plies).rev() {
        let (sign, lead) = (f32::from(player.sign()), f32::from(sample.lead));
        let searched = sign * (lead + sample.worth);
        let gap = next.filter(|_| played_best).map_or(0.0, |next| next - searched);
        let target = *next.insert(searched + LAMBDA * gap);
        sample.worth = sign * target - lead;
        sample.result = (sign * *last.get_or_insert(target)).round().clamp(-1.0, 1.0) as i8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extra_move_keeps_the_sign_of_the_target() {
        let blank = Sample {
            board: Game::new(Rules::default()).state.board,
            worth: 0.0,
            lead: 0,
            result: 0,
            limit_step: 0,
            legal: MoveSet::EMPTY,
            best: 0,
        };
        let mut samples = [blank; 3];
        let plies = [(Player::North, true), (Player::South, true), (Player::South, true)];
        set_targets(&mut samples, &plies, Some(10.0));
        let wanted = [-10.0 * LAMBDA.powi(3), 10.0 * LAMBDA.powi(2), 10.0 * LAMBDA];
        assert!(samples.iter().zip(wanted).all(|(it, worth)| (it.worth - worth).abs() < 1e-4));
        assert_eq!(samples.map(|sample| sample.result), [-1, 1, 1]);
    }
}
