//! Self-play games, turned into boards with what they proved to be worth.

use rayon::prelude::*;

use crate::agents::Turn;
use crate::agents::alphabeta::pruning::Pruning;
use crate::agents::alphabeta::score::{finished, lead};
use crate::agents::alphabeta::{AlphaBeta, Budget, Buffers, Estimator};
use crate::game::board::Board;
use crate::game::state::Status;
use crate::network::abapa1::Network;
use crate::runtime::Signal;
use crate::runtime::rng::GameKey;
use crate::{Game, Result, Rules};

const LONGEST_OPENING: f64 = 16.0;
/// The chance of a random move after the opening.
const EXPLORATION: f64 = 0.04;
/// The λ of TD(λ): how far a target trusts the next ply's target over its own search.
const TRUST: f32 = 0.8;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub board: Board,
    /// The mover's share of the board's seeds, less the opponent's.
    pub worth: f32,
}

pub(super) fn play(
    network: &Network,
    depth: u32,
    games: usize,
    seed: u64,
    signal: &Signal,
) -> Result<Vec<Sample>> {
    // Played to the end, a board's worth does not depend on the seeds already captured.
    let rules: Rules = "abapa stop_at_majority=false".parse()?;
    let budget = Budget { depth: Some(depth), ..Budget::default() };
    let search = AlphaBeta { pruning: Pruning::TRAINING, ..AlphaBeta::new(budget) };
    let play_one = |buffers: &mut Buffers, id: usize| {
        let key = GameKey::new(seed, id as u64);
        let (mut game, mut stream, mut random) = (Game::new(rules), key.stream(), key.substream(0));
        let (opening, mut plies) = ((random.unit() * LONGEST_OPENING) as usize, Vec::new());
        let reason = loop {
            let legal = match game.status {
                Status::Ongoing(legal) => legal,
                Status::Over(reason) => break reason,
            };
            let turn = Turn::of(&game, key, stream.draw());
            buffers.table.reset(search.table_entries())?;
            let pass = search.deepen(Estimator::Abapa1(network), buffers, &turn, signal, |_| {})?;
            let explores = plies.len() < opening || random.unit() < EXPLORATION;
            let pit = if explores { legal } else { pass.best }.pick(turn.draw);
            plies.push((game.state, lead(pass.score), pass.best.contains(pit)));
            game.advance(pit);
        };
        let mut target = lead(finished(&rules, &game.state, reason));
        let samples = plies.into_iter().rev().map(|(state, searched, played_best)| {
            target = searched + if played_best { TRUST * (-target - searched) } else { 0.0 };
            Sample { board: state.board, worth: target - state.lead() as f32 }
        });
        Ok(samples.collect())
    };
    let games: Vec<Vec<Sample>> =
        (0..games).into_par_iter().map_init(Buffers::default, play_one).collect::<Result<_>>()?;
    Ok(games.concat())
}
