//! Telling a title from the first game, so that a game with a slip in it is never skipped.

use super::read::Reading;
use super::scan::{Scanner, Token, is_space};
use super::score::Score;
use super::{DASHES, LONGEST_TITLE, Source, numbers, table, tags};
use crate::Result;
use crate::runtime::error::quote;

/// What parts the cells of a table.
const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    offset: usize,
    text: &'a str,
}

/// The number of the line where the games begin, and the text from there.
pub(super) fn skip<'a>(
    text: &'a str,
    reading: Reading,
    source: Source,
) -> Result<(usize, &'a str)> {
    let pits = reading.rules.unwrap_or_default().pits;
    let lines = text.split_inclusive('\n').zip(1..).scan(0, |end, (line, number)| {
        let offset = std::mem::replace(end, *end + line.len());
        Some(Line { number, offset, text: line.trim_matches(is_space) })
    });
    let lines = lines.filter(|line| !line.text.is_empty() && !table::is_remark(line.text));
    let lines: Vec<Line> = lines.take(LONGEST_TITLE + 1).collect();
    let tagged = lines.iter().any(|line| tags::starts(line.text));
    let has_digit_moves = reading.first_pit.is_some();
    let is_a_game = |&Line { text, .. }: &Line| {
        begins_a_game(text, pits)
            || holds_a_game(text, pits, has_digit_moves)
            || (!tagged && (is_mostly_moves(text, pits) || has_a_result(text)))
    };
    if let Some(first) = lines.iter().position(is_a_game) {
        let row = first_row(&lines[..first], lines[first].text).filter(|_| !tagged);
        let first = row.unwrap_or(lines[first]);
        return Ok((first.number, &text[first.offset..]));
    }
    let Some(&Line { number, text, .. }) = lines.first() else { return Ok((1, "")) };
    let has_letters = text.contains(char::is_alphabetic);
    let hint =
        if has_letters { "expected OGN, or moves such as \"F f B e\"" } else { numbers::HINT };
    let fault = format!(
        "{} is not a game, and none follows within {LONGEST_TITLE} lines: {hint}",
        quote(text)
    );
    Err(source.error(number, fault))
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split(DELIMITERS).map(|cell| cell.trim_matches(|c| is_space(c) || c == '"'))
}

/// What follows a table's header is a row, whatever it holds.
fn first_row<'a>(title: &[Line<'a>], game: &str) -> Option<Line<'a>> {
    let columns = cells(game).count();
    let is_header = |line: &Line| {
        cells(line.text).any(|cell| cell.eq_ignore_ascii_case("moves"))
            || (columns > 1 && cells(line.text).count() == columns)
    };
    let rows = &title[title.iter().position(is_header)? + 1..];
    rows.iter().find(|line| line.text.contains(char::is_alphanumeric)).copied()
}

fn has_a_result(line: &str) -> bool {
    let is_points = |word| matches!(Score::parse(word), Some(Score::Points(_)));
    let is_seeds = |cell| matches!(Score::parse(cell), Some(Score::Seeds(_)));
    cells(line).any(|cell| is_seeds(cell) || cell.split(is_space).any(is_points))
}

/// Whether moves stand anywhere in it, as in `Game 1: F f B e`.
fn holds_a_game(line: &str, pits: u8, has_digit_moves: bool) -> bool {
    let is_pits = |word: &str| !word.is_empty() && word.chars().all(|c| is_pit(c, pits));
    let is_digits = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<&str> = words.collect();
    let is_no_word = |word: &&str| match word.as_bytes() {
        [_, b'1' | b'2', _, b'1' | b'2'] => word.chars().step_by(2).all(|c| is_pit(c, pits)),
        bytes if is_pits(word) => {
            let rises = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
            bytes.len() >= 8 || bytes.windows(2).any(rises)
        }
        bytes => bytes.len() >= 8 && has_digit_moves && is_digits(word),
    };
    // `A b` but not `A-B`, and any three pits.
    let letters: Vec<&str> = words.iter().copied().filter(|word| !is_digits(word)).collect();
    let is_lone_pit = |word: &&str| word.len() == 1 && is_pits(word);
    let is_reply = |pair: &[&str]| pair.iter().all(is_lone_pit) && pair[0] < "a" && pair[1] >= "a";
    let is_lone_digit = |word: &&str| word.len() == 1 && is_digits(word);
    let is_position = |word: &str| word.matches(DASHES).count() >= 6 && word.ends_with(['S', 'N']);
    words.iter().any(is_no_word)
        || letters.windows(2).any(is_reply)
        || letters.windows(3).any(|run| run.iter().all(is_lone_pit))
        || ((has_digit_moves || letters.is_empty())
            && words.windows(3).any(|run| run.iter().all(is_lone_digit)))
        || line.split(is_space).any(is_position)
        || line.split(':').flat_map(cells).enumerate().any(|(index, cell)| {
            let is_short_game = index > 0 && cell.len() > 1 && begins_a_game(cell, pits);
            let is_one_move =
                is_pits(cell) && cell.len() == 2 && is_reply(&[&cell[..1], &cell[1..]]);
            is_short_game || is_one_move || (has_digit_moves && is_numbers(cell))
        })
}

/// Digits without a letter, which are not a date.
fn is_numbers(cell: &str) -> bool {
    let groups = cell.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
    let is_date = !cell.contains(is_space) && groups.clone().count() == 3 && cell.len() >= 8;
    groups.count() > 0 && !is_date && !cell.contains(char::is_alphabetic)
}

fn is_pit(symbol: char, pits: u8) -> bool {
    symbol.is_ascii_alphabetic() && symbol.to_ascii_lowercase() as u8 - b'a' < pits
}

/// Signs that no title shows.
fn begins_a_game(line: &str, pits: u8) -> bool {
    let opens_with_position =
        matches!(Scanner::new(line, 1, None).next(), Ok(Some(Token::Start(_))));
    if tags::starts(line) || line.starts_with(['{', '#']) || opens_with_position {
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
