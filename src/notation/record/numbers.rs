//! Moves written as numbers, which look much like results.

use super::DASHES;
use super::scan::is_space;

pub(super) const HINT: &str =
    "if the moves are numbers, pass first_pit=0 or first_pit=1 to read_games";

/// What the last token was, as far as it tells moves from a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    MoveNumber,
    /// A move, but not one of a bare `6-5`.
    Move,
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
    if !word.split(DASHES).all(|part| part.len() == 1 && is_digits(part)) {
        return Ok(false);
    }
    let after = after.trim_start_matches(|c| c != '\n' && (is_space(c) || ",;\"".contains(c)));
    let ends_line = matches!(after.chars().next(), None | Some('\n' | '{'));
    if last == Last::MoveNumber || !ends_line || word.split(DASHES).count() > 2 {
        return Ok(true);
    }
    let is_points = word.contains('0') && word.contains('1');
    if last == Last::Other && is_points && first_pit == 0 {
        return Err(format!(
            "{word} may be a result or two moves: number the moves, or part them with spaces"
        ));
    }
    Ok(last == Last::Other && (first_pit == 0 || !word.contains('0')))
}
