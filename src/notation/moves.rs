//! Moves as letters: upper case for South, lower case for North.

use std::fmt;
use std::str::FromStr;

use super::playstrategy::square_move;
use crate::game::illegal::check_move;
use crate::game::outcome::letter;
use crate::game::state::{State, Status};
use crate::runtime::error::quote;
use crate::runtime::memory::Growing;
use crate::{Error, Game, Player, Position, Result, Rules};

/// A move as a user gives it, not yet checked against a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    Index(i64),
    /// An ASCII letter.
    Letter(u8),
    /// A pit's number in the mover's row, counted from `first`.
    Digit {
        digit: u8,
        first: u8,
    },
    /// PlayStrategy's origin: a column from 0 at South's left, and a row.
    Square {
        file: u8,
        north: bool,
    },
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Letter(byte) => write!(f, "{}", char::from(byte)),
            Self::Digit { digit, .. } => write!(f, "{digit}"),
            Self::Square { file, north } => {
                write!(f, "{}{}", char::from(b'a' + file), 1 + u8::from(north))
            }
        }
    }
}

impl FromStr for Move {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match parse_moves(text)?[..] {
            [only] => Ok(only),
            ref moves => Err(Error::Parse(format!("expected one move, not {}", moves.len()))),
        }
    }
}

impl Game {
    /// The moves so far as letters, such as `FfB`.
    pub fn notation(&self) -> String {
        self.history.states().zip(self.moves()).map(|(at, &pit)| letter(at.player, pit)).collect()
    }

    /// Plays letters such as `F f B` or `FfB`: all of them, or none if one is illegal.
    pub fn play_text(&mut self, text: &str) -> Result<&mut Self> {
        self.play_all(&parse_moves(text)?)?;
        Ok(self)
    }

    #[inline]
    pub(crate) fn play_move(&mut self, chosen: Move) -> Result<()> {
        self.advance(chosen.checked(self.rules(), &self.state, self.status)?);
        Ok(())
    }

    pub(crate) fn play_all(&mut self, moves: &[Move]) -> Result<()> {
        self.history.reserve(moves.len())?;
        for (played, &chosen) in moves.iter().enumerate() {
            if let Err(error) = self.play_move(chosen) {
                (0..played).try_for_each(|_| self.undo().map(drop))?;
                return Err(match moves.len() {
                    1 => error,
                    count => Error::IllegalMove(format!("move {} of {count}: {error}", played + 1)),
                });
            }
        }
        Ok(())
    }
}

impl Position {
    pub(crate) fn play_move(&self, chosen: Move) -> Result<Self> {
        let pit = chosen.checked(&self.rules, &self.state, self.status())?;
        Ok(Self { state: self.state.play(&self.rules, pit), ..*self })
    }
}

impl Move {
    /// The index in the mover's row, if the move is legal.
    #[inline]
    fn checked(self, rules: &Rules, state: &State, status: Status) -> Result<u8> {
        status.require_ongoing()?;
        check_move(rules, state, status, self.index(rules, state.player)?)
    }

    /// The index in the mover's row.
    #[inline]
    pub fn index(self, rules: &Rules, mover: Player) -> Result<i64> {
        let byte = match self {
            Self::Index(index) => return Ok(index),
            Self::Letter(byte) => byte,
            Self::Digit { digit, first } if (first..first + rules.pits).contains(&digit) => {
                return Ok((digit - first).into());
            }
            Self::Digit { digit, first } => {
                return Err(Error::IllegalMove(format!(
                    "there is no pit {digit}: with first_pit={first}, each row runs from {first} \
                     to {}",
                    first + rules.pits - 1
                )));
            }
            Self::Square { file, .. } if file >= rules.pits => {
                let last = letter(Player::North, rules.pits - 1);
                let message = format!("there is no square {self}: columns run from a to {last}");
                return Err(Error::IllegalMove(message));
            }
            Self::Square { file, north: false } => b'A' + file,
            Self::Square { file, north: true } => b'a' + (rules.pits - 1 - file),
        };
        let (name, pit) = (char::from(byte), byte.to_ascii_lowercase() - b'a');
        if pit < rules.pits && name == letter(mover, pit) {
            return Ok(pit.into());
        }
        let row = format!("{} to {}", letter(mover, 0), letter(mover, rules.pits - 1));
        Err(Error::IllegalMove(if pit < rules.pits {
            format!("{name} is {}'s pit, but it is {mover}'s turn, with {row}", mover.other())
        } else {
            format!("there is no pit {name}: {mover}'s run from {row}")
        }))
    }
}

/// Reads letters or PlayStrategy's moves, apart by spaces, commas or nothing.
pub(crate) fn parse_moves(text: &str) -> Result<Vec<Move>> {
    let (mut moves, mut rest) = (Vec::new(), text);
    while let Some(symbol) = rest.chars().next() {
        let mut length = symbol.len_utf8();
        if symbol.is_ascii_alphabetic() {
            let chosen;
            (chosen, length) = first_move(rest.as_bytes());
            Growing { what: "these moves", way_out: "play fewer at a time" }
                .reserve(&mut moves, 1)?;
            moves.push(chosen);
        } else if symbol != ',' && !symbol.is_whitespace() {
            return Err(Error::Parse(format!(
                "cannot read {symbol:?} in the moves {}: write pit letters, as in \"F f B\"",
                quote(text)
            )));
        }
        rest = &rest[length..];
    }
    Ok(moves)
}

/// The move at the front of a text that starts with an ASCII letter, and its length.
#[inline]
pub(super) fn first_move(text: &[u8]) -> (Move, usize) {
    square_move(text).unwrap_or((Move::Letter(text[0]), 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        Game::new(Rules::default()).play_text(text).unwrap_err().to_string()
    }

    #[test]
    fn letters_and_squares_give_the_same_game() -> Result<()> {
        for text in ["FfB", " F, f\nB ", "f1c2 a2d1 b1", "f1 a2 B"] {
            assert_eq!(Game::new(Rules::default()).play_text(text)?.notation(), "FfB", "{text}");
        }
        Ok(())
    }

    #[test]
    fn a_move_that_cannot_be_played_says_why() {
        assert_eq!(refusal("a"), "a is North's pit, but it is South's turn, with A to F");
        assert_eq!(refusal("G"), "there is no pit G: South's run from A to F");
        assert_eq!(refusal("g1"), "there is no square g1: columns run from a to f");
        assert!(refusal("F;f").starts_with("cannot read ';'"));
        assert!("Ff".parse::<Move>().is_err());
    }

    #[test]
    fn if_one_move_is_illegal_none_is_played() {
        let mut game = Game::new(Rules::default());
        let fault = game.play_text("A a A").unwrap_err().to_string();
        assert_eq!(fault, "move 3 of 3: A is empty: play B, C, D, E or F");
        assert_eq!(game, Game::new(Rules::default()));
    }

    #[test]
    fn digits_count_from_the_first_pit() {
        let index = |digit| Move::Digit { digit, first: 1 }.index(&Rules::default(), Player::North);
        assert_eq!([0, 1, 6, 7].map(|digit| index(digit).ok()), [None, Some(0), Some(5), None]);
    }
}
