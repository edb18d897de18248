//! The game in each lane.

use fearless_simd::prelude::*;

use super::Playout;
use super::boards::{Boards, LaneRules};
use super::random::Streams;
use super::vector::Vector;
use crate::Player;
use crate::game::board::{Board, Row};
use crate::game::state::State;

/// What a position holds beside its pits.
#[derive(Clone, Copy)]
pub(super) struct Counters<S: Simd> {
    /// The mover's captured seeds, then the opponent's.
    pub won: [Vector<S>; 2],
    pub north: Vector<S>,
    /// Plies since a capture, up to 127.
    pub quiet: Vector<S>,
}

impl<S: Simd> Counters<S> {
    /// One lane's position, for the single-board rules.
    #[inline(always)]
    pub fn state<const PITS: usize>(&self, boards: &Boards<S, PITS>, lane: usize) -> State {
        let mut board = Board { own: Row(0), other: Row(0) };
        for pit in 0..PITS {
            board.own.0 |= u64::from(boards.own[pit].get(lane)) << (8 * pit);
            board.other.0 |= u64::from(boards.other[pit].get(lane)) << (8 * pit);
        }
        let player = if self.north.get(lane) == 0 { Player::South } else { Player::North };
        State { board, won: [self.won[0].get(lane), self.won[1].get(lane)], player }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Positions<S: Simd, const PITS: usize> {
    pub boards: Boards<S, PITS>,
    pub counters: Counters<S>,
    /// Random plies still to play before a greedy player takes over.
    opening: Vector<S>,
    streams: Streams<S>,
}

impl<S: Simd, const PITS: usize> Positions<S, PITS> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = Vector::splat(simd, 0);
        Self {
            boards: Boards { own: [zero; PITS], other: [zero; PITS] },
            counters: Counters { won: [zero; 2], north: zero, quiet: zero },
            opening: zero,
            streams: Streams::new(simd),
        }
    }

    #[inline(always)]
    pub fn start(&mut self, lane: usize, Playout { state, stream, .. }: &Playout, opening: u8) {
        let (own, other) = (state.board.own.pits(), state.board.other.pits());
        for pit in 0..PITS {
            self.boards.own[pit].set(lane, own[pit]);
            self.boards.other[pit].set(lane, other[pit]);
        }
        self.counters.won[0].set(lane, state.won[0]);
        self.counters.won[1].set(lane, state.won[1]);
        self.counters.north.set(lane, (state.player as u8).wrapping_neg());
        self.counters.quiet.set(lane, 0);
        self.opening.set(lane, opening);
        self.streams.set(lane, *stream);
    }

    /// Draws a move in each lane. Also gives the mask of lanes that have none.
    #[inline(always)]
    pub fn choose(&mut self, rules: &LaneRules<S>) -> (Vector<S>, Vector<S>) {
        let (mut moves, greedy) = (self.boards.legal_moves(rules), rules.style.greedy);
        if greedy != [false; 2] {
            let zero = self.opening.all(0);
            let south = zero.all(0xff * u8::from(greedy[0]));
            let north = zero.all(0xff * u8::from(greedy[1]));
            let lanes = self.counters.north.select(north, south) & self.opening.is_zero();
            moves = self.boards.greediest(rules, moves, lanes);
            self.opening = (self.opening - zero.all(1)).max(zero);
        }
        moves.pick(&mut self.streams)
    }

    #[inline(always)]
    pub fn play(&mut self, rules: &LaneRules<S>, chosen: Vector<S>) {
        let (played, Counters { won, north, quiet }) =
            (self.boards.play(rules, chosen), self.counters);
        let (mover, opponent) = (won[0] + played.gain, won[1] + played.forfeited);
        self.counters = Counters {
            won: [played.again.select(mover, opponent), played.again.select(opponent, mover)],
            north: north ^ played.again.is_zero(),
            quiet: quiet.saturating_add(quiet.all(1)) & played.gain.is_zero(),
        };
    }
}
