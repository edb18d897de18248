//! A record's result, and the ending that it implies.

use std::fmt;

use super::DASHES;
use crate::{Game, Outcome, Player, Reason};

/// The values of the `Ending` tag, and who resigned in each.
pub(super) const ENDINGS: [(&str, Option<Player>); 3] = [
    ("Agreement", None),
    ("South resigns", Some(Player::South)),
    ("North resigns", Some(Player::North)),
];

/// A result as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Score {
    /// `*`
    Open,
    /// `10-25`
    Seeds([u8; 2]),
    /// `1-0`, `1/2-1/2` or `0-1`: +1, 0 or -1.
    Points(i8),
}

impl Score {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if matches!(text, "*" | "?" | "") {
            return Some(Self::Open);
        }
        let (south, north) = text.split_once(DASHES)?;
        Some(match (south.trim(), north.trim()) {
            ("1", "0") => Self::Points(1),
            ("0", "1") => Self::Points(-1),
            ("1/2", "1/2") | ("½", "½") => Self::Points(0),
            (south, north) => Self::Seeds([south.parse().ok()?, north.parse().ok()?]),
        })
    }

    fn result(self) -> Option<i8> {
        match self {
            Self::Open => None,
            Self::Seeds([south, north]) => Some(south.cmp(&north) as i8),
            Self::Points(result) => Some(result),
        }
    }

    /// Whether this is true of the outcome: its seeds, or its winner with the captured seeds alone
    /// (as Aualé writes a majority) or with none.
    pub fn describes(self, game: &Game, outcome: &Outcome) -> bool {
        let same_winner = self.result() == Some(outcome.result());
        match self {
            Self::Seeds(seeds) if seeds == outcome.final_seeds => true,
            Self::Seeds(seeds) => same_winner && seeds == game.position().captured(),
            _ => same_winner,
        }
    }

    /// Whether some way of sharing the board gives this result.
    fn is_within_reach(self, game: &Game) -> bool {
        let Self::Seeds([south, north]) = self else { return true };
        let captured = game.position().captured();
        south >= captured[0]
            && north >= captured[1]
            && south.saturating_add(north) <= game.rules().total_seeds()
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Open => f.write_str("*"),
            Self::Seeds([south, north]) => write!(f, "{south}-{north}"),
            Self::Points(result) => f.write_str(["0-1", "1/2-1/2", "1-0"][(result + 1) as usize]),
        }
    }
}

/// Ends a game that no rule ended, as its `Ending` tag or its score says, and checks the score.
///
/// Returns a doubt if only the winner agrees, and fails if not even that does.
pub(super) fn close(
    game: &mut Game,
    score: Score,
    ending: Option<&str>,
) -> Result<Option<String>, String> {
    let named =
        ENDINGS.iter().find(|known| ending.is_some_and(|e| e.eq_ignore_ascii_case(known.0)));
    if game.outcome().is_none() {
        let Some(loser) = named.map(|known| known.1).or_else(|| implied_loser(game, score)) else {
            return Ok(None);
        };
        match loser {
            Some(loser) => game.resign(loser),
            None => game.agree(),
        }
        .expect("the game still runs");
    }
    let outcome = game.outcome().expect("the game has ended");
    let resigned =
        (outcome.reason == Reason::Resignation).then(|| outcome.winner.map(Player::other));
    if let Some((name, Some(loser))) = named
        && resigned != Some(Some(*loser))
    {
        return Err(format!("the ending is \"{name}\", but the game was over: {outcome}"));
    }
    if score == Score::Open || score.describes(game, &outcome) {
        return Ok(None);
    }
    let ([south, north], rules) = (game.position().captured(), game.rules());
    let message = format!(
        "the result is written as {score}, but under \"{rules}\" the moves capture \
         {south}-{north} of {} seeds, and the nearest ending is: {outcome}",
        rules.total_seeds()
    );
    let plausible = score.result() == Some(outcome.result()) && score.is_within_reach(game);
    if plausible { Ok(Some(message)) } else { Err(message) }
}

/// Who resigned, `Some(None)` for an agreement, and `None` if the game goes on.
fn implied_loser(game: &Game, score: Score) -> Option<Option<Player>> {
    let (result, state, rules) = (score.result()?, game.state, game.rules());
    if score == Score::Seeds(state.settle(rules, Reason::Agreement).final_seeds) {
        return Some(None);
    }
    let likelier = if result > 0 { Player::North } else { Player::South };
    // A player may resign while ahead, and then lose with the larger count.
    let fits = |loser: &Player| score == Score::Seeds(state.resign(rules, *loser).final_seeds);
    Some([likelier, likelier.other()].into_iter().find(fits).or((result != 0).then_some(likelier)))
}
