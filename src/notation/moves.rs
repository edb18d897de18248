//! Moves as letters: upper case for South, lower case for North.

use crate::error::quote;
use crate::{Error, Player, Result, Rules};

pub(crate) fn letter(player: Player, pit: u8) -> char {
    char::from([b'A', b'a'][player as usize] + pit)
}

/// A move as a user gives it, not yet checked against a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    Index(i64),
    /// An ASCII letter.
    Letter(u8),
}

impl Move {
    /// The index in the mover's row.
    #[inline]
    pub fn index(self, rules: &Rules, mover: Player) -> Result<i64> {
        let byte = match self {
            Self::Index(index) => return Ok(index),
            Self::Letter(byte) => byte,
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

/// Reads letters, apart by spaces, commas or nothing.
pub(crate) fn parse_moves(text: &str) -> Result<Vec<Move>> {
    let symbols = text.chars().filter(|&c| c != ',' && !c.is_whitespace());
    symbols
        .map(|symbol| match symbol {
            'A'..='Z' | 'a'..='z' => Ok(Move::Letter(symbol as u8)),
            _ => Err(Error::Parse(format!(
                "cannot read {symbol:?} in the moves {}: write pit letters, as in \"F f B\"",
                quote(text)
            ))),
        })
        .collect()
}
