//! Games from spreadsheets: rows under named columns, and the slips of rows without a header.

use super::draft::Draft;
use super::scan::{Scanner, Token, is_space};
use super::score::Score;
use super::{DASHES, tags};
use crate::runtime::error::quote;

/// In the order in which they part a row's cells: a cell may hold the later ones.
const DELIMITERS: [char; 3] = ['\t', ';', ','];

/// How the names begin of columns in which `23-24` is a result, rather than a season or a date.
const RESULT_COLUMNS: [&str; 6] = ["res", "rés", "score", "outcome", "final", "seeds"];

/// A game in a table or in JSON, which the caller has parsed.
pub(crate) struct Row {
    pub line: usize,
    pub moves: String,
    /// Each other column's name and value.
    pub cells: Vec<(String, String)>,
}

impl Row {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.moves.len() + self.cells.iter().map(|cell| 100 + cell.1.len()).sum::<usize>()
    }

    /// Its other cells become tags. A position among them is its start, and a result closes it.
    pub(super) fn draft(&self, number: usize, first_pit: Option<u8>) -> Result<Draft<'_>, String> {
        let mut draft = Draft::numbered(number);
        let cells = self.cells.iter().map(|(name, value)| (name, value.trim_matches(is_space)));
        let (mut tags, mut score) = (Vec::new(), None);
        for (name, value) in cells.filter(|cell| !cell.1.is_empty()) {
            let (mut name, lower) = (tags::name_for(name), name.to_lowercase());
            let is_final = ["final", "end", "last"].iter().any(|word| lower.contains(word));
            if let Some(start) = position(value).filter(|_| !is_final && name != "FEN")
                && draft.start.replace((start, self.line)).is_some()
            {
                return Err("two columns hold a position: keep only the starting one".into());
            }
            let is_named = RESULT_COLUMNS.iter().any(|word| lower.starts_with(word));
            match Score::parse(value) {
                // Such as -1 or South: a tag that the game does not follow. `1-O` is a slip.
                None if name == "Result" && !value.trim_start_matches(DASHES).contains(DASHES) => {
                    name = lower;
                }
                Some(found) if is_named || matches!(found, Score::Points(_)) => {
                    score = score.or(Some(found));
                }
                _ => {}
            }
            tags.push(Token::Tag(name, value.replace(['\n', '\r'], " ")));
        }
        let mut scanner = Scanner::new(&self.moves, self.line, first_pit);
        let mut is_blank = score.is_none();
        while let Some(token) = scanner.next()? {
            is_blank = false;
            draft.add(token, self.line)?;
        }
        if draft.plies.iter().all(|ply| !ply.is_numbered) {
            check_cells(&self.moves, 0).map_err(|fault| format!("among the moves, {fault}"))?;
        }
        if is_blank {
            return Err("there are no moves: write * for a game that has none".into());
        }
        draft.is_a_short_row = draft.plies.len() <= 2 && score.is_none();
        tags.into_iter().try_for_each(|tag| draft.add(tag, self.line))?;
        if tags::value(&draft.tags, "Result").is_none() {
            draft.score = draft.score.or(score);
        }
        Ok(draft)
    }
}

/// The cell as a starting position, if that is all that it holds.
fn position(cell: &str) -> Option<&str> {
    let mut scanner = Scanner::new(cell, 1, None);
    let Ok(Some(Token::Start(start))) = scanner.next() else { return None };
    let has_mover = start.is_empty() || start.contains(['S', 'N', 's', 'n']);
    (has_mover && scanner.rest.is_empty()).then_some(start)
}

/// Whether a line is a remark, and not a row that begins with a spreadsheet's error. Those are
/// such as `#DIV/0!`, `#N/A` and `#¿NOMBRE?`, or `###` where a column is too narrow.
pub(super) fn is_remark(line: &str) -> bool {
    let Some(rest) = line.strip_prefix('#') else { return line.starts_with('%') };
    let (cell, after) = rest.split_at(rest.find(['\t', ';', ',', '\n']).unwrap_or(rest.len()));
    let cell = cell.trim_end_matches(|c| c == '"' || is_space(c));
    let is_shouted = cell.contains(char::is_uppercase)
        && !cell.contains(|c: char| c.is_lowercase() || is_space(c));
    let is_error = is_shouted && (cell.ends_with(['!', '?']) || cell.contains('/') || cell == "NV");
    let is_cut = cell.len() > 1
        && cell.bytes().all(|byte| byte == b'#')
        && after.lines().next().is_some_and(|cells| cells.contains(char::is_alphanumeric));
    !is_error && !is_cut
}

/// Whether `text` begins with a long number as a spreadsheet rounds it: `6.62511E+20`.
pub(super) fn is_rounded(text: &str) -> bool {
    let Some(decimals) = text.get(1..).and_then(|rest| rest.strip_prefix(['.', ','])) else {
        return text.get(1..3) == Some("E+");
    };
    let after = decimals.trim_start_matches(|c: char| c.is_ascii_digit());
    after.len() < decimals.len() && (after.starts_with("E+") || after.starts_with("e+"))
}

/// What follows a cell such as `6.0`, as pandas writes whole numbers in a column with padding.
pub(super) fn after_point_zero(text: &str, opens_line: bool) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(".0")?;
    // There it may be move 1, from pit 0. The next cell tells.
    if opens_line && text.starts_with("1.") {
        after_point_zero(rest.strip_prefix(DELIMITERS)?, false)?;
    }
    (rest.is_empty() || rest.starts_with(DELIMITERS) || rest.starts_with(['\n', '"']))
        .then_some(rest)
}

/// How many cells are empty at the front of every row, as when a table begins in column B.
pub(super) fn margin(text: &str) -> usize {
    let rows = text.lines().filter(|line| line.contains(char::is_alphanumeric) && !is_remark(line));
    let mut margins = rows.map(|row| cells(row).take_while(|cell| cell.is_empty()).count());
    match (margins.next(), margins.next()) {
        (Some(first @ 1..), Some(second)) => margins.fold(first.min(second), usize::min),
        _ => 0,
    }
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    let delimiter = DELIMITERS.into_iter().find(|&delimiter| row.contains(delimiter));
    let is_blank = |c| c == '"' || is_space(c);
    // A row that is all in quotes is one cell, whose own commas part the moves.
    let is_one_cell = row.starts_with('"')
        && !row.trim_matches(is_blank).contains('"')
        && row.trim_end().ends_with('"');
    let mut is_quoted = false;
    let parts = row.split(move |c| {
        is_quoted ^= !is_one_cell && c == '"';
        !is_quoted && Some(c) == delimiter
    });
    parts.map(move |cell| cell.trim_matches(is_blank))
}

/// Refuses a row without a header whose cells cannot all be its moves, in order.
pub(super) fn check_cells(row: &str, margin: usize) -> Result<(), String> {
    if !DELIMITERS.iter().any(|&delimiter| row.contains(delimiter)) {
        return Ok(());
    }
    let row = row.split(['{', '(']).next().unwrap_or_default();
    let mut filled: Vec<_> = cells(row).enumerate().filter(|cell| !cell.1.is_empty()).collect();
    filled.pop_if(|last| Score::parse(last.1).is_some());
    if filled.len() < 2 {
        return Ok(());
    }
    if let Some((hole, _)) = (margin..).zip(&filled).find(|(due, cell)| cell.0 > *due) {
        return Err(format!("cell {} is empty, but moves follow it: is one missing?", hole + 1));
    }
    let is_a_game = |cell: &str| {
        cell.trim_end_matches(".0").matches(|c: char| c.is_ascii_digit()).count() > 2
            && !cell.contains(|c: char| c.is_alphabetic() || DASHES.contains(&c))
    };
    match filled.iter().find(|cell| is_a_game(cell.1)) {
        Some((_, game)) => Err(format!(
            "{} is a list of moves, so the other cells may not be: add a header, and name that \
             column moves",
            quote(game)
        )),
        None => Ok(()),
    }
}
