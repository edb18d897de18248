//! A batch of observations that a user gave, read a row at a time.

use std::fmt::Display;

use crate::game::board::{Board, Row};
use crate::game::position::checked_state;
use crate::game::state::State;
use crate::rules::MAX_SEEDS;
use crate::{Error, Player, Result, Rules};

/// Rows of own pits, the opponent's pits and, unless they are pits alone, both captured counts.
#[derive(Clone, Copy)]
pub(crate) struct Observations<'a> {
    rules: &'a Rules,
    values: &'a [i8],
    width: usize,
}

impl<'a> Observations<'a> {
    /// `values` holds rows of `width` numbers, one after another.
    pub fn new(rules: &'a Rules, values: &'a [i8], width: usize) -> Result<Self> {
        let pits = 2 * rules.row_len();
        if ![pits, pits + 2].contains(&width) || !values.len().is_multiple_of(width) {
            return Err(Error::Argument(format!(
                "under the rules \"{rules}\" an observation has {} numbers, not {width}",
                pits + 2
            )));
        }
        Ok(Self { rules, values, width })
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline]
    pub fn row(&self, index: usize) -> &'a [i8] {
        &self.values[index * self.width..][..self.width]
    }

    /// A row whose seeds add up to the rules' total, with South as the mover.
    #[inline]
    pub fn state(&self, index: usize) -> Result<State> {
        let (row, pits) = (self.row(index), 2 * self.rules.row_len());
        match row[pits..] {
            [own, other] if seeds(row) == Some(self.rules.total_seeds().into()) => {
                let won = [own, other].map(i8::cast_unsigned);
                Ok(State { board: board(&row[..pits]), won, player: Player::South })
            }
            _ => self.explained(index),
        }
    }

    pub fn states(self) -> impl ExactSizeIterator<Item = Result<State>> + 'a {
        (0..self.len()).map(move |index| self.state(index))
    }

    /// A row's pits, whatever they and the captured seeds add up to.
    #[inline]
    pub fn board(&self, index: usize) -> Result<Board> {
        let pits = &self.row(index)[..2 * self.rules.row_len()];
        match seeds(pits) {
            Some(0..=MAX_SEEDS) => Ok(board(pits)),
            Some(sum) => Err(bad_row(
                index,
                format_args!("the pits hold {sum} seeds, and the most is {MAX_SEEDS}"),
            )),
            None => Err(bad_row(index, "a count of seeds cannot be negative")),
        }
    }

    #[cold]
    fn explained(&self, index: usize) -> Result<State> {
        let (pits, won) = self.row(index).split_at(2 * self.rules.row_len());
        let won = won.try_into().map_err(|_| bad_row(index, "the captured seeds are missing"))?;
        checked_state(self.rules, pits, Some(won), Player::South)
            .map_err(|cause| bad_row(index, cause))
    }
}

/// An error about one row.
#[cold]
pub(crate) fn bad_row(index: usize, cause: impl Display) -> Error {
    Error::Argument(format!("obs[{index}]: {cause}"))
}

/// The sum, unless a count is negative.
#[inline]
fn seeds(counts: &[i8]) -> Option<usize> {
    let (sum, signs) = (counts.iter())
        .fold((0, 0), |(sum, signs), &n| (sum + usize::from(n.cast_unsigned()), signs | n));
    (signs >= 0).then_some(sum)
}

#[inline]
fn board(pits: &[i8]) -> Board {
    let row = |counts: &[i8]| Row::from_pits(counts.iter().map(|n| n.cast_unsigned()));
    let (own, other) = pits.split_at(pits.len() / 2);
    Board { own: row(own), other: row(other) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_read_back_or_refused_by_index() {
        let rules: Rules = "abapa pits=2".parse().unwrap();
        let values = [[1, 2, 3, 4, 5, 1], [1, 2, 3, 4, 5, 2], [-1, 4, 3, 4, 5, 1], [99; 6]];
        let rows = Observations::new(&rules, values.as_flattened(), 6).unwrap();
        let mut written = [0; 6];
        rows.state(0).unwrap().write_observation(&mut written);
        assert_eq!(written, values[0]);
        assert_eq!(rows.board(1), rows.board(0));
        let message = |index| rows.state(index).unwrap_err().to_string();
        assert!(message(1).starts_with("obs[1]: the seeds add up to 17"));
        assert!(message(2).starts_with("obs[2]: a count of seeds cannot be negative"));
        assert!(rows.board(2).is_err() && rows.board(3).is_err());
    }
}
