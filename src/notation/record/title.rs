//! Telling a title from the first game, so that a game with a slip in it is never skipped.

use super::scan::{Scanner, Token, is_space};
use super::{LONGEST_TITLE, Source, tags};
use crate::Result;
use crate::runtime::error::quote;

/// The number of the line where the games begin, and the text from there.
pub(super) fn skip<'a>(text: &'a str, pits: u8, source: Source) -> Result<(usize, &'a str)> {
    let lines = text.split_inclusive('\n').map(|line| (line.len(), line.trim_matches(is_space)));
    let is_blank = |line: &str| line.is_empty() || line.starts_with(['#', '%']);
    let opening = lines.clone().filter(|line| !is_blank(line.1)).take(LONGEST_TITLE + 1);
    let tagged = opening.into_iter().any(|line| tags::starts(line.1));
    let (mut offset, mut title) = (0, Vec::new());
    for ((length, line), number) in lines.zip(1..) {
        if !is_blank(line) {
            if begins_a_game(line, pits) || (!tagged && is_mostly_moves(line, pits)) {
                return Ok((number, &text[offset..]));
            }
            title.push((number, line));
            if title.len() > LONGEST_TITLE {
                break;
            }
        }
        offset += length;
    }
    let Some(&(number, line)) = title.first() else { return Ok((1, "")) };
    let fault = format!(
        "{} is not a game, and none follows within {LONGEST_TITLE} lines: expected OGN, or moves \
         such as \"F f B e\"",
        quote(line)
    );
    Err(source.error(number, fault))
}

fn is_pit(symbol: char, pits: u8) -> bool {
    symbol.is_ascii_alphabetic() && symbol.to_ascii_lowercase() as u8 - b'a' < pits
}

/// Signs that no title shows.
fn begins_a_game(line: &str, pits: u8) -> bool {
    let opens_with_position = matches!(Scanner::new(line, 1).next(), Ok(Some(Token::Start(_))));
    if tags::starts(line) || line.starts_with('{') || opens_with_position {
        return true;
    }
    let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_moves = |word: &str| word.chars().all(|c| is_pit(c, pits) || c.is_ascii_digit());
    let is_one_case = |text: &str| {
        let letters = || text.chars().filter(|c| c.is_alphabetic());
        let all = |case: fn(char) -> bool| letters().all(|c| is_pit(c, pits) && case(c));
        letters().next().is_some() && (all(char::is_uppercase) || all(char::is_lowercase))
    };
    let opens_with_moves = match words.take(2).collect::<Vec<_>>()[..] {
        [first, ..] if first.len() >= 4 && is_one_case(first) => true,
        ["1", second] if line.starts_with("1.") => is_moves(second),
        [first, second] => [first, second].iter().all(|word| word.len() == 1 && is_moves(word)),
        _ => false,
    };
    // Words do not go upper case, lower case, upper case.
    let first = line.chars().filter(|c| c.is_alphabetic()).take(3).filter(|&c| is_pit(c, pits));
    let alternates = first.map(char::is_uppercase).eq([true, false, true]);
    opens_with_moves || alternates || is_one_case(line)
}

/// Above a list of moves, what could be a game is read as one, to be played or refused.
fn is_mostly_moves(line: &str, pits: u8) -> bool {
    let line = line.split(['{', '(']).next().unwrap_or_default();
    let count = |test: &dyn Fn(char) -> bool| line.chars().filter(|&c| test(c)).count();
    let (letters, strangers) =
        (count(&char::is_alphabetic), count(&|c| c.is_alphabetic() && !is_pit(c, pits)));
    if letters == 0 {
        // Moves as indices, but not a year or a date.
        return count(&|c| c.is_ascii_digit()) > 4 && !line.contains(['-', '/', '.']);
    }
    let is_word = line.chars().filter(|c| c.is_alphabetic()).skip(1).all(char::is_lowercase)
        && line.starts_with(char::is_uppercase)
        && letters > 2;
    strangers == 0 || (!is_word && (strangers == 1 || 5 * strangers < letters))
}
