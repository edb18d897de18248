//! One game under any rules, from its board up to a [`Game`]: a position with its history.

pub(crate) mod board;
pub(crate) mod history;
pub(crate) mod illegal;
pub(crate) mod matches;
pub(crate) mod observations;
pub(crate) mod outcome;
pub(crate) mod perft;
pub(crate) mod position;
pub(crate) mod state;

use crate::game::history::History;
use crate::game::illegal::check_move;
use crate::game::state::{State, Status};
use crate::{Error, Outcome, Player, Position, Reason, Result, Rules};

/// A game in progress, or finished.
///
/// ```
/// let mut game = awale::Game::new("awale_ci".parse()?);
/// game.play(5)?.play_text("f B")?;
/// assert_eq!(game.notation(), "FfB");
/// # Ok::<(), awale::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Game {
    rules: Rules,
    pub(crate) state: State,
    pub(crate) history: History,
    pub(crate) status: Status,
    moves: Vec<u8>,
    resigned: Option<Player>,
}

impl Game {
    /// A game at the usual start.
    pub fn new(rules: Rules) -> Self {
        Self::from_position(Position::start(rules))
    }

    /// A game that starts at `start`, under its rules.
    pub fn from_position(start: Position) -> Self {
        let (Position { rules, state }, status) = (start, start.status());
        Self { rules, state, history: History::default(), status, moves: vec![], resigned: None }
    }

    /// The rules it is played under.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The position now.
    pub fn position(&self) -> Position {
        Position { rules: self.rules, state: self.state }
    }

    /// The position it started at.
    pub fn start(&self) -> Position {
        Position { rules: self.rules, state: *self.history.states().next().unwrap_or(&self.state) }
    }

    /// The moves so far, each as an index in its player's row.
    pub fn moves(&self) -> &[u8] {
        &self.moves
    }

    /// The pits that may be played; none once the game has ended.
    pub fn legal_moves(&self) -> impl Iterator<Item = u8> + use<> {
        self.status.legal()
    }

    /// `None` while the game runs.
    pub fn outcome(&self) -> Option<Outcome> {
        self.status.ending().map(|reason| match self.resigned {
            Some(loser) => self.state.resign(&self.rules, loser),
            None => self.state.settle(&self.rules, reason),
        })
    }

    /// Plays the mover's pit with this index.
    pub fn play(&mut self, pit: u8) -> Result<&mut Self> {
        self.advance(check_move(&self.rules, &self.state, self.status, pit.into())?);
        Ok(self)
    }

    /// Takes back a resignation or an agreement if there is one, else the last move.
    pub fn undo(&mut self) -> Result<&mut Self> {
        if !matches!(self.status, Status::Over(Reason::Agreement | Reason::Resignation)) {
            let nothing = || Error::IllegalMove("there is no move to undo".into());
            self.state = self.history.pop().ok_or_else(nothing)?;
            self.moves.pop();
        }
        self.resigned = None;
        self.status = self.history.status(&self.rules, &self.state);
        Ok(self)
    }

    /// Ends the game as a loss for `player`. The winner gets the board.
    pub fn resign(&mut self, player: Player) -> Result<&mut Self> {
        self.status.require_ongoing()?;
        (self.status, self.resigned) = (Status::Over(Reason::Resignation), Some(player));
        Ok(self)
    }

    /// Ends the game by agreement. The board is shared by `leftovers`.
    pub fn agree(&mut self) -> Result<&mut Self> {
        self.status.require_ongoing()?;
        self.status = Status::Over(Reason::Agreement);
        Ok(self)
    }

    /// The game as it stood after this many plies; `None` if it has fewer.
    pub fn at(&self, ply: usize) -> Option<Self> {
        if ply == self.moves.len() {
            return Some(self.clone());
        }
        let mut earlier = Self::from_position(self.start());
        self.moves.get(..ply)?.iter().for_each(|&pit| earlier.advance(pit));
        Some(earlier)
    }

    /// Roughly the memory that a game of this many plies takes.
    pub(crate) const fn bytes(plies: usize) -> usize {
        2_000 + 50 * plies
    }

    /// Refuses a game, called `name`, that still runs or has other rules.
    pub(crate) fn finished_under(&self, rules: &Rules, name: &str) -> Result<&Self> {
        rules.require_same(&self.rules, name)?;
        if !self.status.is_over() {
            let message = format!("{name} is not finished: play on, resign or agree");
            return Err(Error::Argument(message));
        }
        Ok(self)
    }

    /// Repeats a stored ending that the players chose. Other endings follow from the moves.
    pub(crate) fn close(&mut self, reason: Option<Reason>, result: i8) -> Result<&mut Self> {
        match reason {
            Some(Reason::Agreement) => self.agree(),
            Some(Reason::Resignation) if result > 0 => self.resign(Player::North),
            Some(Reason::Resignation) => self.resign(Player::South),
            _ => Ok(self),
        }
    }

    /// Plays a move that is known to be legal.
    #[inline]
    pub(crate) fn advance(&mut self, pit: u8) {
        self.history.push(&self.state);
        self.moves.push(pit);
        self.state = self.state.play(&self.rules, pit);
        self.status = self.history.status(&self.rules, &self.state);
    }
}

impl PartialEq for Game {
    fn eq(&self, other: &Self) -> bool {
        self.start() == other.start()
            && self.moves == other.moves
            && self.outcome() == other.outcome()
    }
}

impl Eq for Game {}
