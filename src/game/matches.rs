//! The Ivorian match.

use crate::{Error, Game, Outcome, Result};

const GAMES_IN_A_MATCH: usize = 3;

/// Up to three games in a row. The first player is South in games one and three.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    outcomes: Vec<Outcome>,
}

impl Match {
    /// A match of one to three finished games under the same rules.
    pub fn new(games: &[Game]) -> Result<Self> {
        if !(1..=GAMES_IN_A_MATCH).contains(&games.len()) {
            let message = format!("a match has one to three games, not {}", games.len());
            return Err(Error::Argument(message));
        }
        for (game, number) in games.iter().zip(1..) {
            game.finished_under(games[0].rules(), &format!("game {number} of the match"))?;
        }
        Ok(Self { outcomes: games.iter().filter_map(Game::outcome).collect() })
    }

    /// Points plus bonus so far: the first player's, then the second's.
    pub fn totals(&self) -> [i32; 2] {
        [0, 1].map(|player| {
            let earned = self.outcomes.iter().enumerate().map(|(number, outcome)| {
                let seat = (player + number) % 2;
                i32::from(outcome.points()[seat] + outcome.bonus()[seat])
            });
            earned.sum()
        })
    }

    /// The first player's total minus the second's.
    pub fn advantage(&self) -> i32 {
        let [first, second] = self.totals();
        first - second
    }

    /// Whether all three games have been played.
    pub fn finished(&self) -> bool {
        self.outcomes.len() == GAMES_IN_A_MATCH
    }
}
