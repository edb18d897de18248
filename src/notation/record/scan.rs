//! The tokens of a record.

use super::numbers::{self, Last};
use super::score::Score;
use super::{DASHES, DEEPEST_VARIATION, table, tags};
use crate::notation::Move;
use crate::notation::moves::first_move;
use crate::runtime::error::quote;

pub(super) enum Token<'a> {
    Tag(String, String),
    /// The position that opens a line of moves; empty for the usual one.
    Start(&'a str),
    Number(usize),
    Move(Move),
    /// Moves as digits, perhaps with dashes between, and the number of the first pit.
    Digits(&'a str, u8),
    /// The `+2` after a move.
    Gain(u8),
    Comment(&'a str),
    Score(Score),
}

pub(super) struct Scanner<'a> {
    text: &'a str,
    pub rest: &'a str,
    pub line: usize,
    /// The text from the start of this line.
    pub from_line_start: &'a str,
    /// The line breaks between the last token and the one before it.
    pub breaks: usize,
    at_line_start: bool,
    has_move_numbers: bool,
    first_pit: Option<u8>,
    last: Last,
}

pub(super) fn is_space(symbol: char) -> bool {
    // A byte-order mark is left wherever files were joined, and Ctrl-Z ends some DOS files.
    symbol.is_whitespace() || matches!(symbol, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The length of the position at the front of a line, sound or not.
fn position_length(text: &str) -> Option<usize> {
    if digits(text) == 0 {
        return None;
    }
    let word_end = |from: usize| text[from..].find(is_space).map_or(text.len(), |at| from + at);
    let dashed = text.find(|c: char| !c.is_ascii_digit() && !DASHES.contains(&c));
    let dashed = dashed.unwrap_or(text.len());
    if text[..dashed].matches(DASHES).count() >= 4 {
        return Some(dashed + usize::from(text[dashed..].starts_with(['S', 'N', 's', 'n'])));
    }
    let mut end = word_end(0);
    if !(text[..end].contains('/') && text[..end].contains(['S', 's', ','])) {
        return None;
    }
    // The captured seeds, the mover, and perhaps the move number.
    for field in 0..4 {
        let from = text.len() - text[end..].trim_start_matches([' ', '\t']).len();
        let to = word_end(from);
        if field < 3 || digits(&text[from..]) == to - from {
            end = to;
        }
    }
    Some(end)
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, line: usize, first_pit: Option<u8>) -> Self {
        let (breaks, at_line_start, last) = (0, true, Last::Other);
        Self {
            text,
            rest: text,
            from_line_start: text,
            has_move_numbers: false,
            line,
            breaks,
            at_line_start,
            first_pit,
            last,
        }
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<Token<'a>>, String> {
        self.breaks = 0;
        while let Some(symbol) = self.rest.chars().next() {
            let token = match symbol {
                ' ' => {
                    self.take(1);
                    continue;
                }
                '\n' => {
                    self.take(1);
                    self.from_line_start = self.rest;
                    (self.line, self.breaks, self.at_line_start) =
                        (self.line + 1, self.breaks + 1, true);
                    continue;
                }
                'a'..='h' | 'A'..='H' => {
                    let (chosen, length) = first_move(self.rest.as_bytes());
                    self.take(length);
                    self.last = Last::Move;
                    Some(Token::Move(chosen))
                }
                _ => match self.start() {
                    None => self.other(symbol)?,
                    start => start,
                },
            };
            if token.is_some() {
                self.at_line_start = false;
                return Ok(token);
            }
        }
        Ok(None)
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    /// Takes `word`, in any case, if it comes next on this line.
    fn take_word(&mut self, word: &str) -> bool {
        let rest = self.rest.trim_start_matches(|c| c != '\n' && (is_space(c) || c == ','));
        let found = rest.get(..word.len()).is_some_and(|front| front.eq_ignore_ascii_case(word));
        if found {
            self.rest = rest[word.len()..].trim_start_matches([' ', '\t']);
        }
        found
    }

    /// `<position> moves`, or the same as a UCI command.
    fn start(&mut self) -> Option<Token<'a>> {
        let may_open = |c: char| c.is_ascii_digit() || "pPsS".contains(c);
        if !self.at_line_start || !self.rest.starts_with(may_open) {
            return None;
        }
        let before = self.rest;
        if self.take_word("position") {
            self.take_word("fen");
        }
        let length = if self.take_word("startpos") { Some(0) } else { position_length(self.rest) };
        // `6-5-2-4-3` is moves, unless a mover follows.
        let is_moves = |&length: &usize| {
            self.first_pit.is_some()
                && length > 0
                && !self.rest[..length].contains(['S', 'N', 's', 'n', '/'])
        };
        let Some(length) = length.filter(|length| !is_moves(length)) else {
            self.rest = before;
            return None;
        };
        let start = Token::Start(self.take(length));
        self.take_word("moves");
        self.last = Last::Other;
        Some(start)
    }

    /// Anything but a move. `None` is what is skipped: spaces, punctuation, variations, remarks.
    fn other(&mut self, symbol: char) -> Result<Option<Token<'a>>, String> {
        let after = &self.rest[symbol.len_utf8()..];
        match symbol {
            '0'..='9' | '½' => return self.number(),
            '[' => {
                let (name, value, rest) = tags::read(self.rest)?;
                (self.rest, self.last) = (rest, Last::Other);
                return Ok(Some(Token::Tag(name, value)));
            }
            '{' => return Ok(Some(Token::Comment(self.comment()?))),
            '*' => {
                self.rest = after;
                return Ok(Some(Token::Score(Score::Open)));
            }
            '+' if digits(after) > 0 => {
                let gain = after[..digits(after)].parse().map_err(|_| self.unreadable())?;
                self.take(1 + digits(after));
                return Ok(Some(Token::Gain(gain)));
            }
            '(' => self.skip_variation()?,
            '#' | '%' if self.at_line_start && table::is_remark(self.rest) => {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            }
            '$' if digits(after) > 0 => self.rest = &after[digits(after)..],
            ';' if self.is_at_remark() => {
                return Err("the words after ; could be taken for moves: put a remark in \
                            {braces}"
                    .into());
            }
            ',' | ';' | '.' | '…' | '!' | '?' | '"' | '“' | '”' => self.rest = after,
            _ if is_space(symbol) => self.rest = after,
            _ => return Err(self.unreadable()),
        }
        Ok(None)
    }

    /// Whether the `;` that comes next opens a remark, as in chess, rather than parting moves.
    fn is_at_remark(&self) -> bool {
        let before = &self.text[..self.text.len() - self.rest.len()];
        let after = self.rest[1..].split([';', '\n', '{', '(', '[']).next().unwrap_or_default();
        let is_lower = |word: &str| word.len() > 1 && word.chars().all(char::is_lowercase);
        let last_word = before.trim_end().rsplit(|c: char| !c.is_alphabetic()).next();
        let stands_out =
            (before.ends_with(' ') || after.starts_with(' ')) && !last_word.is_some_and(is_lower);
        after.split(|c: char| !c.is_alphabetic()).any(|word| {
            word.contains(|c| !matches!(c, 'a'..='h' | 'A'..='H'))
                || (stands_out && (is_lower(word) || word.get(1..).is_some_and(is_lower)))
        })
    }

    /// A move number, a result, or moves as digits.
    fn number(&mut self) -> Result<Option<Token<'a>>, String> {
        if table::is_rounded(self.rest) {
            return Err("a spreadsheet has rounded these moves: format their column as text".into());
        }
        let (number, after) = self.rest.split_at(digits(self.rest));
        if after.starts_with("..") || after.starts_with('…') {
            // `4...` only says that North moves next.
            (self.rest, self.at_line_start, self.last) = (after, false, Last::MoveNumber);
            return Ok(None);
        }
        if let Some(first_pit) = self.first_pit.filter(|_| !self.has_move_numbers)
            && let Some(rest) = table::after_point_zero(self.rest, self.at_line_start)
        {
            (self.rest, self.last) = (rest, Last::Move);
            return Ok(Some(Token::Digits(number, first_pit)));
        }
        if let (Some(rest), Ok(number)) = (after.strip_prefix(['.', ')']), number.parse()) {
            self.has_move_numbers = true;
            (self.rest, self.last) = (rest, Last::MoveNumber);
            return Ok(Some(Token::Number(number)));
        }
        let is_part = |c: char| c.is_ascii_digit() || DASHES.contains(&c) || c == '/' || c == '½';
        let length = self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len());
        let (word, after) = self.rest.split_at(length);
        if let Some(first_pit) = self.first_pit
            && numbers::are_moves(word, after, first_pit, self.last)?
        {
            let is_bare = word.contains(DASHES) && self.last != Last::MoveNumber;
            (self.rest, self.last) = (after, if is_bare { Last::Dashed } else { Last::Move });
            return Ok(Some(Token::Digits(word, first_pit)));
        }
        let score = Score::parse(word).ok_or_else(|| self.unreadable())?;
        (self.rest, self.last) = (after, Last::Other);
        Ok(Some(Token::Score(score)))
    }

    /// A comment that runs into a tag, or into a comment on a later line, was left open.
    fn comment(&mut self) -> Result<&'a str, String> {
        let length = self.rest.find('}').map(|end| end + 1).filter(|&length| {
            !self.rest[..length]
                .lines()
                .skip(1)
                .any(|line| line.contains('{') || tags::starts(line))
        });
        let text = self.take(length.ok_or("a comment opens with { and is never closed")?);
        self.line += text.matches('\n').count();
        Ok(&text[1..text.len() - 1])
    }

    fn skip_variation(&mut self) -> Result<(), String> {
        let (opened_at, mut depth) = ((self.rest, self.line), 0);
        while let Some(at) = self.rest.find(['(', ')', '{', '\n']) {
            self.take(at);
            if self.rest.starts_with('{') {
                self.comment()?;
                continue;
            }
            match self.take(1) {
                "(" if depth == DEEPEST_VARIATION => {
                    return Err(format!("variations nest at most {DEEPEST_VARIATION} deep"));
                }
                "(" => depth += 1,
                ")" if depth == 1 => return Ok(()),
                ")" => depth -= 1,
                _ if tags::starts(self.rest) => break,
                _ => self.line += 1,
            }
        }
        (self.rest, self.line) = opened_at;
        Err("a variation opens with ( and is never closed".into())
    }

    #[cold]
    fn unreadable(&self) -> String {
        let word = self.rest.split(is_space).next().unwrap_or_default();
        if word.starts_with('#') && !table::is_remark(word) {
            let cell = word.split([',', ';']).next().unwrap_or_default();
            return format!("{} is a spreadsheet's error, where a move should be", quote(cell));
        }
        if digits(word) > 0 && self.first_pit.is_none() {
            return format!("cannot read {}: {}", quote(word), numbers::HINT);
        }
        format!(
            "cannot read {}: moves are pit letters, as in \"1. F f 2. B e\"; put a remark in \
             {{braces}}, or start its line with #",
            quote(word)
        )
    }
}
