//! What an agent is asked, and what it answers.

use super::evaluator::Query;
use super::verdict::Verdict;
use crate::game::board::MoveSet;
use crate::game::history::History;
use crate::game::state::{Past, State};
use crate::rules::MAX_PITS;
use crate::runtime::rng::{Draw, GameKey, Substream};
use crate::{Game, Position, Reason, Rules};

/// A game that waits for a move, with its randomness for this ply.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub rules: &'a Rules,
    pub state: State,
    /// The positions before `state`.
    pub history: &'a History,
    /// The move played from each of those.
    pub moves: &'a [u8],
    pub key: GameKey,
    pub draw: Draw,
    pub request: Request,
}

/// What is wanted beyond a move.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request {
    /// The labels matter more than the move, so no cheap search may stand in for a full one.
    pub full_search: bool,
    /// [`Analysis::move_scores`] and [`Analysis::move_results`].
    pub all_moves: bool,
    /// The best move matters more than varied games, so a search adds no noise that was not set.
    pub best_play: bool,
}

impl Request {
    /// For a position that is asked about by itself.
    pub fn advice(all_moves: bool) -> Self {
        Self { full_search: true, all_moves, best_play: true }
    }
}

impl<'a> Turn<'a> {
    pub fn of(game: &'a Game, key: GameKey, draw: Draw) -> Self {
        Self {
            rules: game.rules(),
            state: game.state,
            history: &game.history,
            moves: game.moves(),
            key,
            draw,
            request: Request::default(),
        }
    }

    /// Where the game started.
    pub fn start(&self) -> Position {
        Position { rules: *self.rules, state: *self.history.states().next().unwrap_or(&self.state) }
    }

    pub fn legal(&self) -> MoveSet {
        self.history.status(self.rules, &self.state).legal()
    }

    pub fn past(&self) -> Past {
        self.history.past(self.rules, &self.state)
    }

    pub(super) fn query(&self) -> Query {
        let past = self.past();
        let legal = self.state.status(self.rules, past).legal();
        Query { state: self.state, legal, plies_to_limit: past.plies_to_limit(self.rules) }
    }

    /// Randomness beyond the draw.
    pub fn substream(&self) -> Substream {
        self.key.substream(self.history.len())
    }
}

/// An agent's move, and what it thinks of the position.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// The move it plays, as an index in the mover's row.
    pub pit: u8,
    /// From -1 to 1 for the mover. NaN from an agent that does not judge positions.
    pub value: f32,
    /// A share for each pit, summing to 1 over the legal moves.
    pub policy: [f32; MAX_PITS],
    /// The moves that it expects after `pit`.
    pub replies: Vec<u8>,
    /// The moves that its search made, or its simulations.
    pub nodes: u64,
    /// How many plies ahead it looked.
    pub depth: u32,
    /// The margin in seeds, captures included, that it expects for the mover; or NaN.
    pub score: f32,
    /// The result is certain, and is `value`.
    pub proven: bool,
    /// From [`Agent::analyse_all_moves`](crate::Agent::analyse_all_moves), `score` after each move.
    /// NaN for a move that is illegal or was not searched.
    pub move_scores: [f32; MAX_PITS],
    /// Likewise, `value` after each move.
    pub move_results: [f32; MAX_PITS],
    /// Its labels are worth recording.
    pub(crate) searched: bool,
}

/// NaN equals NaN here, since it means that there is no figure.
impl PartialEq for Analysis {
    fn eq(&self, other: &Self) -> bool {
        let figures = |it: &Self| {
            let arrays = [it.policy, it.move_scores, it.move_results].into_iter().flatten();
            arrays.chain([it.value, it.score]).map(|figure| (!figure.is_nan()).then_some(figure))
        };
        let facts = |it: &Self| (it.pit, it.nodes, it.depth, it.proven);
        facts(self) == facts(other)
            && self.replies == other.replies
            && figures(self).eq(figures(other))
    }
}

impl Analysis {
    /// No move, no policy and no value.
    pub(crate) const BLANK: Self = Self {
        pit: 0,
        value: f32::NAN,
        policy: [0.0; MAX_PITS],
        replies: Vec::new(),
        nodes: 0,
        depth: 0,
        score: f32::NAN,
        proven: false,
        move_scores: [f32::NAN; MAX_PITS],
        move_results: [f32::NAN; MAX_PITS],
        searched: false,
    };

    /// The labels of a position where the game is over.
    pub(crate) fn of_ending(rules: &Rules, state: &State, reason: Reason) -> Self {
        let (value, score) = (state.result(rules, reason), state.final_margin(rules, reason));
        Self { value: value.into(), score: score as f32, proven: true, ..Self::BLANK }
    }

    /// Brings the scores within what a table proves, and gives the results that it makes certain.
    pub(super) fn correct_by(&mut self, verdict: Option<Verdict>, turn: &Turn) {
        let Some(verdict) = verdict else { return };
        let within = |score: f32, [low, high]: [i32; 2]| score.clamp(low as f32, high as f32);
        self.score = within(self.score, verdict.margins);
        if let Some(result) = verdict.result() {
            (self.value, self.proven) = (result as f32, true);
        }
        for pit in turn.legal().filter(|_| turn.request.all_moves) {
            let index = usize::from(pit);
            self.move_scores[index] = within(self.move_scores[index], verdict.move_margins[index]);
            if let Some(result) = verdict.move_result(pit) {
                self.move_results[index] = result as f32;
            }
        }
    }

    /// An even choice among `moves`.
    pub(crate) fn unsearched(moves: MoveSet, draw: Draw) -> Self {
        let share = 1.0 / moves.len() as f32;
        let policy = std::array::from_fn(|pit| if moves.contains(pit as u8) { share } else { 0.0 });
        Self { pit: moves.pick(draw), policy, ..Self::BLANK }
    }
}
