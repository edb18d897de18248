//! A record's result, and the ending that it implies.

use std::fmt;

use super::{DASHES, Doubt, OTHER_RULES};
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

    /// Whether this is a draw or a double forfeit that no ending of the running `game` gives.
    pub fn leaves_open(self, game: &Game) -> bool {
        let agreed = game.state.settle(game.rules(), Reason::Agreement);
        match self {
            Self::Seeds([0, 0]) => agreed.final_seeds != [0, 0],
            _ => self.result() == Some(0) && agreed.result() != 0 && self.is_within_reach(game),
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

/// Whether a `Result` tag gives neither player the game.
pub(crate) fn is_draw(result: &str) -> bool {
    Score::parse(result).and_then(Score::result) == Some(0)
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
/// `written` is `None` if the record has no result, not even `*`.
///
/// Returns a doubt, without its place, if only the winner agrees. Fails if not even that does.
pub(super) fn close(
    game: &mut Game,
    written: Option<Score>,
    ending: Option<&str>,
) -> Result<Option<Doubt>, String> {
    let score = written.unwrap_or(Score::Open);
    // Aualé keeps the tag when a game is played on, and changes only the result.
    let is_stale = written.is_some_and(|score| {
        score == Score::Open || game.outcome().is_some_and(|end| score.describes(game, &end))
    });
    let ending = ending.filter(|_| !is_stale);
    let named =
        ENDINGS.iter().find(|known| ending.is_some_and(|e| e.eq_ignore_ascii_case(known.0)));
    if game.outcome().is_none() {
        if named.is_none() && score.leaves_open(game) {
            let [south, north] = game.state.settle(game.rules(), Reason::Agreement).final_seeds;
            return Ok((score != Score::Seeds([0, 0])).then(|| Doubt {
                fault: format!(
                    "the result is written as {score}, but sharing the board gives {south}-{north}"
                ),
                advice: "Such a game is left unfinished, and keeps its Result tag.",
            }));
        }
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
    if plausible { Ok(Some(Doubt { fault: message, advice: OTHER_RULES })) } else { Err(message) }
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
    // Players stop once one has a majority, whatever the rules say, and nobody need resign.
    let has_lost = result != 0 && majority(game) != Some(likelier.other());
    Some([likelier, likelier.other()].into_iter().find(fits).or(has_lost.then_some(likelier)))
}

/// The player who has captured more than half of the seeds.
pub(super) fn majority(game: &Game) -> Option<Player> {
    let (captured, half) = (game.position().captured(), game.rules().total_seeds() / 2);
    [Player::South, Player::North].into_iter().find(|&player| captured[player as usize] > half)
}
