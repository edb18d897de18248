//! Moves written as numbers: telling them from results, and how they count the pits.

use super::DASHES;
use super::draft::Ply;
use super::scan::is_space;
use crate::notation::{Move, letter};
use crate::{Player, Position, Stores};

pub(super) const HINT: &str =
    "if the moves are numbers, pass first_pit=0 or first_pit=1 to read_games";

/// What the last token was, as far as it tells moves from a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    MoveNumber,
    Move,
    /// Moves such as `6-5`, with no move number before them.
    Dashed,
    Other,
}

/// Whether `word`, of digits and dashes, is moves. If not, it can only be a result.
pub(super) fn are_moves(
    word: &str,
    after: &str,
    first_pit: u8,
    last: Last,
) -> Result<bool, String> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    if is_digits(word) {
        return Ok(true);
    }
    // No board has a pit beyond 16, even when they are counted round it.
    let is_pit = |part: &str| is_digits(part) && part.parse().is_ok_and(|pit: u8| pit <= 16);
    if !word.split(DASHES).all(is_pit) {
        return Ok(false);
    }
    let after = after.trim_start_matches(|c| c != '\n' && (is_space(c) || ",;\"".contains(c)));
    let ends_line = matches!(after.chars().next(), None | Some('\n' | '{'));
    if last == Last::MoveNumber || !ends_line || word.split(DASHES).count() > 2 {
        return Ok(true);
    }
    if word.split(DASHES).any(|part| part.len() > 1) {
        return Ok(last == Last::Dashed);
    }
    let is_points = word.contains('0') && word.contains('1');
    if last != Last::Move && is_points && first_pit == 0 {
        return Err(format!(
            "{word} may be a result or two moves: number the moves, or part them with spaces"
        ));
    }
    Ok(last != Last::Move && (first_pit == 0 || !word.contains('0')))
}

/// Turns numbers that count round the board, as in `6 12 2 11`, into letters, and says whether it
/// did. Numbers that all lie within one row count in the mover's own, and are left as they are.
pub(super) fn count_round_the_board(
    plies: &mut Vec<Ply>,
    start: &Position,
) -> Result<bool, String> {
    let Some(&Ply { chosen: Move::Digit { first, .. }, .. }) = plies.first() else {
        return Ok(false);
    };
    // `12` is one number after a digit that stands alone. Elsewhere, as in `66 25 12`, it is two.
    let words = || plies.chunk_by(|_, next| next.touches_the_last);
    let is_spaced = words().all(|word| word.len() <= 2) && words().any(|word| word.len() == 1);
    let mut is_apart = is_spaced && start.player() == Player::North;
    let mut numbers = Vec::new();
    for word in words() {
        is_apart |= word.len() == 1;
        for ply in word {
            let Move::Digit { digit, .. } = ply.chosen else { return Ok(false) };
            match numbers.last_mut() {
                Some((tens @ 1, _)) if is_apart && word.len() == 2 && ply.touches_the_last => {
                    *tens = 10 + digit;
                }
                _ => numbers.push((digit, *ply)),
            }
        }
    }
    let pits = start.rules().pits;
    let (row_end, board_end) = (first + pits - 1, first + 2 * pits - 1);
    let highest = numbers.iter().fold(0, |highest, number| number.0.max(highest));
    let mover_s_row =
        first + start.player() as u8 * pits..first + (start.player() as u8 + 1) * pits;
    if highest <= row_end || (highest < 10 && !mover_s_row.contains(&numbers[0].0)) {
        return Ok(false);
    }
    if start.rules().stores != Stores::None {
        return Err(format!(
            "{highest} is beyond one row, and some programs that count round the board count the \
             stores too: number each row from {first} to {row_end}, or use letters"
        ));
    }
    if let Some((number, _)) = numbers.iter().find(|pit| !(first..=board_end).contains(&pit.0)) {
        return Err(format!(
            "there is no pit {number}: with first_pit={first}, each row runs from {first} to \
             {row_end}, or the whole board to {board_end}"
        ));
    }
    let lettered = numbers.into_iter().map(|(number, ply)| {
        let owner = if number > row_end { Player::North } else { Player::South };
        Ply { chosen: Move::Letter(letter(owner, (number - first) % pits) as u8), ..ply }
    });
    *plies = lettered.collect();
    Ok(true)
}
