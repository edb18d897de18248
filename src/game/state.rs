//! A position without its rules, and the tests that end a game.

use crate::game::board::{Board, MoveSet, Played, Row, Won};
use crate::game::outcome::{Outcome, Player, Reason};
use crate::rules::{Leftovers, Rules};
use crate::{Error, Result};

const MOST_ONE_SIDED_REPEATS: u32 = 1000;

/// A position from the side of the player to move. It is small enough to copy in a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub board: Board,
    /// The mover's captured seeds, then the opponent's.
    pub won: Won,
    pub player: Player,
}

/// What a game's past adds to a position. The default is no past at all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Past {
    pub plies: u32,
    /// Plies since a seed last left the board.
    pub quiet: u32,
    /// The position has occurred as often as the rules allow.
    pub repeated: bool,
}

impl Past {
    /// The plies until the nearer ply limit ends the game; `u32::MAX` if there is none.
    #[inline(always)]
    pub fn plies_to_limit(self, rules: &Rules) -> u32 {
        let left = |limit: Option<u32>, spent| limit.map_or(u32::MAX, |n| n.saturating_sub(spent));
        left(rules.max_plies, self.plies).min(left(rules.max_quiet_plies, self.quiet))
    }
}

/// Whether a game goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// With its legal moves, of which there is at least one.
    Ongoing(MoveSet),
    Over(Reason),
}

impl Status {
    /// The legal moves; none once the game is over.
    #[inline(always)]
    pub fn legal(self) -> MoveSet {
        if let Self::Ongoing(legal) = self { legal } else { MoveSet::EMPTY }
    }

    #[inline(always)]
    pub fn ending(self) -> Option<Reason> {
        if let Self::Over(reason) = self { Some(reason) } else { None }
    }

    #[inline(always)]
    pub fn is_over(self) -> bool {
        matches!(self, Self::Over(_))
    }

    /// The legal moves, or an error that says why the game is over.
    #[inline]
    pub fn require_ongoing(self) -> Result<MoveSet> {
        match self {
            Self::Ongoing(legal) => Ok(legal),
            Self::Over(reason) => Err(Error::IllegalMove(format!("the game is over ({reason})"))),
        }
    }
}

impl State {
    pub fn start(rules: &Rules) -> Self {
        let row =
            |first: u8| Row::from_pits((0..rules.pits).map(|i| rules.seeds_at_start(first + i)));
        let won = [-rules.komi, rules.komi].map(|komi| komi.max(0).cast_unsigned());
        Self { board: Board { own: row(0), other: row(rules.pits) }, won, player: Player::South }
    }

    /// The mover's captured seeds, less the opponent's.
    #[inline(always)]
    pub fn lead(&self) -> i32 {
        i32::from(self.won[0]) - i32::from(self.won[1])
    }

    /// The moves that the rules allow, even if the game has ended for another reason.
    #[inline(always)]
    pub fn legal_moves(&self, rules: &Rules) -> MoveSet {
        self.board.legal_moves(rules, self.won)
    }

    /// Those of `moves` that capture a pit for the mover. A grand slam may still take nothing.
    #[inline(always)]
    pub fn capturing(&self, rules: &Rules, moves: MoveSet) -> MoveSet {
        self.board.capturing(rules, self.won, moves)
    }

    /// What a legal move does.
    #[inline(always)]
    pub fn played(&self, rules: &Rules, pit: u8) -> Played {
        self.board.play(rules, self.won, pit)
    }

    /// Plays a legal move.
    #[inline(always)]
    pub fn play(&self, rules: &Rules, pit: u8) -> Self {
        let played = self.played(rules, pit);
        let (mover, opponent) = (self.won[0] + played.gain, self.won[1] + played.forfeited);
        if played.again {
            Self { board: played.board, won: [mover, opponent], player: self.player }
        } else {
            Self { board: played.board, won: [opponent, mover], player: self.player.other() }
        }
    }

    #[inline(always)]
    pub fn status(&self, rules: &Rules, past: Past) -> Status {
        if rules.stop_at_majority && self.won[0].max(self.won[1]) > rules.total_seeds() / 2 {
            return Status::Over(Reason::Majority);
        }
        if rules.shortcuts.has_early_endings {
            if self.board.meets_end_if(rules, self.won) {
                return Status::Over(Reason::Condition);
            }
            if rules.max_plies.is_some_and(|limit| past.plies >= limit) {
                return Status::Over(Reason::PlyLimit);
            }
        }
        match self.board.later_status(rules, self.won, past.repeated) {
            Status::Ongoing(_)
                if rules.max_quiet_plies.is_some_and(|limit| past.quiet >= limit) =>
            {
                Status::Over(Reason::QuietLimit)
            }
            status => status,
        }
    }

    /// The outcome of a game that ends here for any reason but resignation.
    #[inline]
    pub fn settle(&self, rules: &Rules, reason: Reason) -> Outcome {
        let share = self.board.share_out(rules, reason);
        let seeds = self.by_seat([self.won[0] + share[0], self.won[1] + share[1]]);
        Outcome::by_count(rules, seeds, reason)
    }

    /// +1, 0 or -1 for the player to move, in a game that ends here.
    #[inline]
    pub fn result(&self, rules: &Rules, reason: Reason) -> i8 {
        self.settle(rules, reason).result() * self.player.sign()
    }

    /// The mover's final seeds less the opponent's, in a game that ends here.
    #[inline]
    pub fn final_margin(&self, rules: &Rules, reason: Reason) -> i32 {
        let share = self.board.share_out(rules, reason);
        self.lead() + i32::from(share[0]) - i32::from(share[1])
    }

    pub fn resign(&self, rules: &Rules, loser: Player) -> Outcome {
        let mut seeds = self.by_seat(self.won);
        seeds[loser.other() as usize] += self.board.seeds();
        Outcome::new(rules, -loser.sign(), seeds, Reason::Resignation)
    }

    /// The position from one player's side, whoever is to move.
    #[inline]
    pub fn seen_by(&self, player: Player) -> Self {
        let Self { board, won: [own, other], .. } = *self;
        if self.player == player {
            *self
        } else {
            Self { board: board.turned(), won: [other, own], player }
        }
    }

    /// Turns a (mover, opponent) pair into (South, North), or back.
    #[inline]
    pub fn by_seat<T: Copy>(&self, pair: [T; 2]) -> [T; 2] {
        let mover = self.player as usize;
        [pair[mover], pair[1 - mover]]
    }

    /// Writes own pits, the opponent's pits, own captured seeds and the opponent's.
    #[inline(always)]
    pub fn write_observation(&self, observation: &mut [i8]) {
        let pits = observation.len() / 2 - 1;
        let (own, rest) = observation.split_at_mut(pits);
        let (other, won) = rest.split_at_mut(pits);
        own.copy_from_slice(&self.board.own.pits().map(u8::cast_signed)[..pits]);
        other.copy_from_slice(&self.board.other.pits().map(u8::cast_signed)[..pits]);
        (won[0], won[1]) = (self.won[0] as i8, self.won[1] as i8);
    }
}

impl Board {
    /// Whether the game ends when this board has occurred so many times.
    #[inline(always)]
    pub fn is_repeated(self, rules: &Rules, occurrences: u32) -> bool {
        if rules.ignore_one_sided_repeats && self.other.is_empty() {
            // A row can stay empty all the way round a cycle, which must still end.
            return occurrences >= MOST_ONE_SIDED_REPEATS;
        }
        rules.repetitions.is_some_and(|limit| occurrences >= limit)
    }

    /// How a game stands by its pits alone, under rules that have an endgame table.
    #[inline(always)]
    pub fn status(self, rules: &Rules) -> Status {
        if rules.properties.plays_freely && !(self.own.is_empty() | self.other.is_empty()) {
            return Status::Ongoing(self.occupied());
        }
        match self.meets_end_if(rules, Won::default()) {
            true => Status::Over(Reason::Condition),
            false => self.later_status(rules, Won::default(), false),
        }
    }

    #[inline(always)]
    fn meets_end_if(self, rules: &Rules, won: Won) -> bool {
        #[inline(never)]
        fn holds(board: Board, rules: &Rules, won: Won) -> bool {
            rules.end_if.is_some_and(|condition| condition.holds(&board.facts(rules, won)))
        }
        rules.end_if.is_some() && holds(self, rules, won)
    }

    /// The endings from `no_move` to `few_seeds`, in their order.
    #[inline(always)]
    fn later_status(self, rules: &Rules, won: Won, repeated: bool) -> Status {
        let moves = self.legal_moves(rules, won);
        if moves.is_empty() {
            return Status::Over(Reason::NoMove);
        }
        if repeated {
            return Status::Over(Reason::Repetition);
        }
        let sparse_below = rules.shortcuts.sparse_below;
        if sparse_below > 0 && self.seeds() < sparse_below {
            return self.sparse_status(rules, won, moves);
        }
        Status::Ongoing(moves)
    }

    fn sparse_status(self, rules: &Rules, won: Won, mut moves: MoveSet) -> Status {
        let (seeds, legal) = (self.seeds(), moves);
        if rules.three_seed_end && seeds == 3 && matches!(self.own.seeds(), 1 | 2) {
            Status::Over(Reason::ThreeSeeds)
        } else if rules.no_capture_end
            && seeds <= 2
            && moves.all(|pit| self.play(rules, won, pit).is_quiet())
        {
            Status::Over(Reason::NoCapture)
        } else if seeds < rules.min_seeds {
            Status::Over(Reason::FewSeeds)
        } else {
            Status::Ongoing(legal)
        }
    }

    /// What the mover and the opponent get of the seeds on the board when the game ends.
    #[inline]
    pub fn share_out(self, rules: &Rules, reason: Reason) -> [u8; 2] {
        let (own, other) = (self.own.seeds(), self.other.seeds());
        let (own, other) = if rules.misere { (other, own) } else { (own, other) };
        match (reason, rules.leftovers) {
            (Reason::NoMove, _) if rules.unfed_takes_rest && own.min(other) == 0 => [other, own],
            (Reason::NoMove, _) | (_, Leftovers::Owner) => [own, other],
            (_, Leftovers::Split) => [(own + other) / 2; 2],
            (_, Leftovers::Nobody) => [0, 0],
        }
    }
}
