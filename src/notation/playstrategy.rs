//! The positions and moves of playstrategy.org, which are laid out like those of chess.

use super::Move;
use crate::Rules;
use crate::runtime::error::quote;

/// Reads a move such as `d1e2`, or its origin alone, from the front of `text`, with its length.
#[inline]
pub(super) fn square_move(text: &[u8]) -> Option<(Move, usize)> {
    let square = |at: usize| match text.get(at..at + 2)? {
        &[file, rank @ (b'1' | b'2')] if file.is_ascii_alphabetic() => {
            Some(Move::Square { file: file.to_ascii_lowercase() - b'a', north: rank == b'2' })
        }
        _ => None,
    };
    // In `1.Ff2.Be` and `Ff10-25`, the digits belong to what follows.
    let ends = |at: usize| !matches!(text.get(at), Some(b'0'..=b'9' | b'.' | b'-' | b'/'));
    let origin = square(0)?;
    let length = if square(2).is_some() { 4 } else { 2 };
    (length == 4 || ends(2)).then_some((origin, length))
}

/// Turns `4S,4S/4S,4S 0 0 S 1` into the fields of this crate's own notation.
pub(super) fn position_fields<'a>(rules: &Rules, text: &'a str) -> Result<Vec<&'a str>, String> {
    let words: Vec<&str> = text.split_whitespace().take(6).collect();
    let ([board, south_won, north_won, mover] | [board, south_won, north_won, mover, _]) =
        words[..]
    else {
        return Err("PlayStrategy's form is the board, South's and North's captured seeds, S or \
                    N, then the move number"
            .into());
    };
    if let Some(number) = words.get(4).filter(|word| word.parse::<u32>().is_err()) {
        return Err(format!("{} is not a move number", quote(number)));
    }
    let (north, south) = board.split_once('/').ok_or("the two rows must be apart by /")?;
    let mut fields = row(rules, "South", south)?;
    fields.extend(row(rules, "North", north)?.iter().rev());
    fields.extend([south_won, north_won, mover]);
    Ok(fields)
}

/// When a game ends, that site adds each row to its owner's score, and leaves it on the board too.
/// `counts` are the pits, then the scores.
pub(super) fn take_back_rows(rules: &Rules, counts: &mut [u32]) {
    let sum = |counts: &[u32]| counts.iter().fold(0, |sum: u32, &count| sum.saturating_add(count));
    let (pits, scores) = counts.split_at_mut(2 * rules.row_len());
    let (south, north) = pits.split_at(rules.row_len());
    if sum(scores) == u32::from(rules.total_seeds())
        && let Some(south) = scores[0].checked_sub(sum(south))
        && let Some(north) = scores[1].checked_sub(sum(north))
    {
        scores.copy_from_slice(&[south, north]);
    }
}

fn row<'a>(rules: &Rules, owner: &str, text: &'a str) -> Result<Vec<&'a str>, String> {
    let wrong_length = || format!("{owner}'s row must have {} pits", rules.pits);
    let mut pits = Vec::new();
    for cell in text.split(',') {
        match (cell.strip_suffix(['S', 's']), cell.parse::<u8>()) {
            (Some(seeds), _) => pits.push(seeds),
            (None, Ok(empty @ 1..)) => pits.extend(std::iter::repeat_n("0", empty.into())),
            _ => return Err(format!("{} is neither seeds, as in 4S, nor empty pits", quote(cell))),
        }
        if pits.len() > rules.row_len() {
            return Err(wrong_length());
        }
    }
    if pits.len() == rules.row_len() { Ok(pits) } else { Err(wrong_length()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Position, Result};

    fn dashed(text: &str) -> Result<String> {
        Ok(Position::parse("abapa pits=3".parse()?, text)?.to_string())
    }

    #[test]
    fn norths_row_comes_first_and_reads_from_its_last_pit() -> Result<()> {
        assert_eq!(dashed("1S,2S,3S/2,4S 9 5 N 7")?, "0-0-4-3-2-1-9-5-N");
        assert!(dashed("1S,2S,3S/3,4S 9 5 N 7").is_err());
        Ok(())
    }

    #[test]
    fn a_finished_games_rows_are_not_counted_twice() -> Result<()> {
        assert_eq!(dashed("1S,2/2,2S 15 9 S")?, "0-0-2-0-0-1-13-8-S");
        Ok(())
    }

    #[test]
    fn a_move_number_or_a_score_after_a_letter_is_no_square() {
        assert_eq!(square_move(b"d1e2"), Some((Move::Square { file: 3, north: false }, 4)));
        assert_eq!([&b"f2.B"[..], b"f10-25", b"f1/2"].map(square_move), [None; 3]);
    }
}
