//! How a game ended, and what it is worth.

use std::fmt;

use crate::rules::Rules;

/// A seat at the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Player {
    /// Moves first, and owns the upper-case pits.
    South,
    /// Owns the lower-case pits.
    North,
}

impl Player {
    /// The opponent.
    #[inline]
    pub fn other(self) -> Self {
        if self == Self::South { Self::North } else { Self::South }
    }

    /// +1 for South and -1 for North: turns South's view of a result into this player's.
    #[inline]
    pub(crate) fn sign(self) -> i8 {
        1 - 2 * self as i8
    }
}

/// A pit's name: upper case for South, lower case for North.
pub(crate) fn letter(player: Player, pit: u8) -> char {
    char::from([b'A', b'a'][player as usize] + pit)
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Why a game ended. The numbers are stored in datasets, and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// A player has captured more than half of the seeds.
    Majority,
    /// `max_plies` was reached.
    PlyLimit,
    /// The player to move has no legal move.
    NoMove,
    /// A position occurred `repetitions` times.
    Repetition,
    /// Three seeds are left, two in one row and one in the other.
    ThreeSeeds,
    /// At most two seeds are left, and no legal move captures.
    NoCapture,
    /// Fewer than `min_seeds` are on the board.
    FewSeeds,
    /// `max_quiet_plies` was reached.
    QuietLimit,
    /// The players chose to stop.
    Agreement,
    /// A player resigned.
    Resignation,
    /// `end_if` holds.
    Condition,
}

const REASONS: [(Reason, &str); 11] = [
    (Reason::Majority, "majority"),
    (Reason::PlyLimit, "ply_limit"),
    (Reason::NoMove, "no_move"),
    (Reason::Repetition, "repetition"),
    (Reason::ThreeSeeds, "three_seeds"),
    (Reason::NoCapture, "no_capture"),
    (Reason::FewSeeds, "few_seeds"),
    (Reason::QuietLimit, "quiet_limit"),
    (Reason::Agreement, "agreement"),
    (Reason::Resignation, "resignation"),
    (Reason::Condition, "condition"),
];

impl Reason {
    /// The reason with this number.
    pub fn from_code(code: i8) -> Option<Self> {
        REASONS.get(usize::try_from(code).ok()?).map(|entry| entry.0)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REASONS[*self as usize].1)
    }
}

/// The result of a finished game. Pairs are (South, North).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Outcome {
    /// `None` for a draw.
    pub winner: Option<Player>,
    /// Captured seeds plus each player's share of the board.
    pub final_seeds: [u8; 2],
    /// Why the game ended.
    pub reason: Reason,
    /// The winner's seeds beyond half of all seeds.
    surplus: u8,
}

impl Outcome {
    /// `result` is +1 if South won, 0 for a draw and -1 if North won.
    #[inline]
    pub(crate) fn new(rules: &Rules, result: i8, seeds: [u8; 2], reason: Reason) -> Self {
        let winner =
            (result != 0).then_some(if result > 0 { Player::South } else { Player::North });
        let winners_seeds = winner.map_or(0, |winner| seeds[winner as usize]);
        let surplus = winners_seeds.saturating_sub(rules.total_seeds() / 2);
        Self { winner, final_seeds: seeds, reason, surplus }
    }

    #[inline]
    pub(crate) fn by_count(rules: &Rules, seeds: [u8; 2], reason: Reason) -> Self {
        Self::new(rules, seeds[0].cmp(&seeds[1]) as i8, seeds, reason)
    }

    /// From stored columns, for the points and the bonus. Those do not depend on the reason.
    #[inline]
    pub(crate) fn for_scoring(rules: &Rules, result: i8, seeds: [i16; 2]) -> Self {
        Self::new(rules, result, seeds.map(|count| count as u8), Reason::Agreement)
    }

    /// +1 if South won, 0 for a draw, -1 if North won.
    #[inline]
    pub fn result(&self) -> i8 {
        self.winner.map_or(0, Player::sign)
    }

    /// South's final seeds minus North's.
    #[inline]
    pub fn margin(&self) -> i16 {
        i16::from(self.final_seeds[0]) - i16::from(self.final_seeds[1])
    }

    /// The Ivorian points: 12 for a win, 6 for a draw, 0 for a loss.
    #[inline]
    pub fn points(&self) -> [u8; 2] {
        [self.result(), -self.result()].map(|result| (6 + 6 * result) as u8)
    }

    /// The Ivorian bonus: the winner's final seeds beyond half of all seeds.
    #[inline]
    pub fn bonus(&self) -> [u8; 2] {
        [Player::South, Player::North]
            .map(|seat| self.surplus * u8::from(self.winner == Some(seat)))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([south, north], reason) = (self.final_seeds, self.reason);
        match self.winner {
            Some(winner) => write!(f, "{winner} wins, {south}-{north} ({reason})"),
            None => write!(f, "Draw, {south}-{north} ({reason})"),
        }
    }
}
