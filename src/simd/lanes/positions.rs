//! The game in each lane.

use super::Playout;
use super::boards::{Boards, LaneRules};
use super::random::Streams;
use super::seats::LaneSeats;
use super::style::Movers;
use super::vector::{Vector, Width};
use crate::Player;
use crate::game::board::{Board, Row};
use crate::game::state::State;

/// What a position holds beside its pits.
#[derive(Clone, Copy)]
pub(super) struct Counters<W: Width> {
    /// The mover's captured seeds, then the opponent's.
    pub won: [Vector<W>; 2],
    pub north: Vector<W>,
    /// Plies since a capture, up to 127.
    pub quiet: Vector<W>,
}

impl<W: Width> Counters<W> {
    /// One lane's position, for the single-board rules.
    #[inline(always)]
    pub fn state<const PITS: usize>(&self, boards: &Boards<W, PITS>, lane: usize) -> State {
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
pub(super) struct Positions<W: Width, const PITS: usize> {
    pub boards: Boards<W, PITS>,
    pub counters: Counters<W>,
    streams: Streams<W>,
}

impl<W: Width, const PITS: usize> Positions<W, PITS> {
    #[inline(always)]
    pub fn new(simd: W::Simd) -> Self {
        let zero = Vector::splat(simd, 0);
        Self {
            boards: Boards { own: [zero; PITS], other: [zero; PITS] },
            counters: Counters { won: [zero; 2], north: zero, quiet: zero },
            streams: Streams::new(simd),
        }
    }

    #[inline(always)]
    pub fn start(&mut self, lane: usize, Playout { state, stream, .. }: &Playout) {
        let (own, other) = (state.board.own.pits(), state.board.other.pits());
        for pit in 0..PITS {
            self.boards.own[pit].set(lane, own[pit]);
            self.boards.other[pit].set(lane, other[pit]);
        }
        self.counters.won[0].set(lane, state.won[0]);
        self.counters.won[1].set(lane, state.won[1]);
        self.counters.north.set(lane, (state.player as u8).wrapping_neg());
        self.counters.quiet.set(lane, 0);
        self.streams.set(lane, *stream);
    }

    /// Draws a move in each lane. Also gives the mask of lanes that have none.
    #[inline(always)]
    pub fn choose(
        &mut self,
        rules: &LaneRules<W>,
        seats: &mut LaneSeats<W>,
        step: usize,
    ) -> (Vector<W>, Vector<W>) {
        let mut moves = self.boards.legal_moves(rules);
        if rules.style.movers == Movers::Greedy {
            moves = self.boards.greediest(rules, moves, seats.greedy(step, self.counters.north));
        }
        let counts = moves.running_counts();
        let mut rank = self.streams.draw_below(counts[PITS - 1]);
        if rules.style.movers != Movers::Random {
            rank = seats.in_opening(step).select(seats.openings.draw_below(counts[PITS - 1]), rank);
        }
        let mut chosen = rank.all(PITS as u8 - 1);
        for pit in 0..PITS - 1 {
            chosen = chosen + counts[pit].exceeds(rank);
        }
        (chosen, counts[PITS - 1].is_zero())
    }

    #[inline(always)]
    pub fn play(&mut self, rules: &LaneRules<W>, chosen: Vector<W>) {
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
