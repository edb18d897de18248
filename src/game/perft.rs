//! Counting move sequences, to check the rules against other programs.

use rayon::prelude::*;

use crate::game::board::MoveSet;
use crate::game::state::{Past, State};
use crate::runtime::Signal;
use crate::{Error, Position, Result, Rules, Runner};

/// Bounds the recursion; only a line of forced moves can be counted this deep.
const MAX_DEPTH: u64 = 1000;
/// The tree is opened until it has this many branches to share among threads.
const BRANCHES: usize = 2000;

/// The number of move sequences of exactly `depth` plies. Endings that need a history do not apply.
pub fn perft(position: &Position, depth: u64, runner: &mut Runner) -> Result<u64> {
    if depth > MAX_DEPTH {
        return Err(Error::Argument(format!("depth must be from 0 to {MAX_DEPTH}, not {depth}")));
    }
    let rules = &position.rules;
    let (mut branches, mut depth) = (vec![position.state], depth);
    while depth > 0 && branches.len() < BRANCHES {
        let children = |state: State| moves(rules, &state).map(move |pit| state.play(rules, pit));
        branches = branches.into_iter().flat_map(children).collect();
        depth -= 1;
    }
    runner.run(|signal| {
        let counts = branches.par_iter().map(|state| count(rules, state, depth, signal));
        let total = counts.inspect(|&found| signal.advance(found as usize)).sum();
        signal.check().map(|()| total)
    })
}

#[inline(always)]
fn moves(rules: &Rules, state: &State) -> MoveSet {
    state.status(rules, Past::default()).legal()
}

fn count(rules: &Rules, state: &State, depth: u64, signal: &Signal) -> u64 {
    let legal = moves(rules, state);
    match depth {
        0 => 1,
        1 => legal.len() as u64,
        2 => legal.map(|pit| moves(rules, &state.play(rules, pit)).len() as u64).sum(),
        _ if signal.stopped() => 0,
        _ => legal.map(|pit| count(rules, &state.play(rules, pit), depth - 1, signal)).sum(),
    }
}
