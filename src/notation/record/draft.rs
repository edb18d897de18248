//! Gathering tokens into games, not yet played.
//!
//! A game with tags runs until the next one. Without tags a game is a line, unless its move
//! numbers carry on.

use std::collections::BTreeMap;

use super::scan::{Scanner, Token};
use super::score::Score;
use super::{DASHES, MOST_PLIES, MOST_TAGS, Source, numbers, table, tags};
use crate::notation::Move;
use crate::runtime::error::quote;
use crate::runtime::memory::Growing;
use crate::{Error, Result};

pub(super) const ONE_GAME: Growing = Growing { what: "this game", way_out: "cut it short" };

#[derive(Clone, Copy)]
pub(super) struct Ply {
    pub chosen: Move,
    pub gain: Option<u8>,
    pub line: usize,
    /// A move number stands before it.
    pub is_numbered: bool,
    /// It is a digit that stands right after another.
    pub touches_the_last: bool,
}

impl Ply {
    fn is_upper_case(&self) -> bool {
        matches!(self.chosen, Move::Letter(b'A'..=b'Z') | Move::Square { north: false, .. })
    }
}

#[derive(Default)]
pub(super) struct Draft<'a> {
    /// From 1, in the file.
    pub number: usize,
    pub tags: Vec<(String, String)>,
    pub tag_lines: Vec<usize>,
    /// A position before the moves, and its line.
    pub start: Option<(&'a str, usize)>,
    pub plies: Vec<Ply>,
    pub comments: BTreeMap<usize, String>,
    /// The result after the moves.
    pub score: Option<Score>,
    pub last_line: usize,
    /// The first move number that is out of step, and its line.
    pub misnumbered: Option<(String, usize)>,
    /// The last move number, and how many plies came before it.
    numbered: Option<(usize, usize)>,
    /// A table's row of a move or two, whose tags do not show that it is a whole game.
    pub is_a_short_row: bool,
    has_move_one: bool,
    /// The text from the start of the line that holds its first move.
    first_row: &'a str,
}

impl<'a> Draft<'a> {
    pub fn numbered(number: usize) -> Self {
        Self { number, ..Self::default() }
    }

    fn has_moves(&self) -> bool {
        !self.plies.is_empty() || self.score.is_some() || self.start.is_some()
    }

    fn is_empty(&self) -> bool {
        self.tags.is_empty() && !self.has_moves()
    }

    /// Whether it is the first line of a list, or nothing shows that it begins a game.
    pub fn may_be_a_part(&self) -> bool {
        let begins = self.has_move_one || self.start.is_some();
        (self.tags.is_empty() || self.is_a_short_row) && (self.number == 1 || !begins)
    }

    /// Whether the plies from this one on are at most a turn for each player.
    fn is_one_move_from(&self, first: usize) -> bool {
        let turns = self.plies[first..].chunk_by(|a, b| a.is_upper_case() == b.is_upper_case());
        self.plies.len() - first <= 2 || turns.take(3).count() == 2
    }

    /// Where the next game's tags began, if `name` comes again on `line` in a game with no moves,
    /// and the widest gap since it first came is an earlier one.
    fn first_foreign_tag(&self, name: &str, line: usize) -> Option<usize> {
        let first = self.tag_index(name).filter(|_| !self.has_moves())?;
        let gap = |at: usize| self.tag_lines.get(at).unwrap_or(&line) - self.tag_lines[at - 1];
        let widest = (first + 1..=self.tags.len()).max_by_key(|&at| gap(at))?;
        (gap(widest) > 1 && widest < self.tags.len()).then_some(widest)
    }

    /// Notes a move number, and whether it follows the last.
    fn number(&mut self, number: usize, line: usize) {
        let plies = self.plies.len();
        let from_the_start = self.start.is_none() && tags::value(&self.tags, "FEN").is_none();
        let fault = match self.numbered {
            _ if plies == 0 && number == 1 => None,
            Some((last, before)) if before == plies => Some(format!("move {last} has no pit")),
            // Not every move need have a number, and North's may have South's again.
            Some((last, before)) => (number.checked_sub(last))
                .is_none_or(|step| step != 1 && step != (plies - before) / 2)
                .then(|| format!("move {number} follows move {last}")),
            None => {
                let is_game_number = self.tags.is_empty() && plies == 0;
                (from_the_start && !is_game_number && number != 1 + plies / 2)
                    .then(|| format!("the first move number is {number}"))
            }
        };
        self.misnumbered = self.misnumbered.take().or(fault.map(|fault| (fault, line)));
        self.has_move_one |= number == 1;
        self.numbered = Some((number, plies));
    }

    #[inline]
    fn push(&mut self, chosen: Move, line: usize, touches_the_last: bool) -> Result<(), String> {
        if self.plies.len() == MOST_PLIES {
            return Err(format!("a game has at most {MOST_PLIES} plies"));
        }
        let is_numbered = self.numbered.is_some_and(|last| last.1 == self.plies.len());
        self.plies.push(Ply { chosen, gain: None, line, is_numbered, touches_the_last });
        Ok(())
    }

    /// Whether a result before any move is more likely two moves, as in `1. 6-5`.
    fn may_be_two_moves(&self, score: Score) -> bool {
        let (is_numbered, is_bare) = (self.numbered.is_some(), self.tags.is_empty());
        self.plies.is_empty()
            && match score {
                Score::Seeds([0, 0]) | Score::Points(-1 | 1) => is_numbered && is_bare,
                Score::Seeds([0..=8, 0..=8]) => is_numbered || (is_bare && self.start.is_none()),
                _ => false,
            }
    }

    fn tag_index(&self, name: &str) -> Option<usize> {
        self.tags.iter().position(|tag| tag.0.eq_ignore_ascii_case(name))
    }

    /// Whether `token`, after this many line breaks, belongs to the next game.
    #[inline]
    fn ends_before(&self, token: &Token, breaks: usize) -> bool {
        let since_number = |(_, before): (usize, usize)| self.plies.len() - before;
        match token {
            // A game with no moves shows only by a tag that comes again.
            Token::Tag(name, _) => {
                let comes_again = |index| breaks > 1 || (index == 0 && self.tags.len() > 1);
                self.has_moves() || self.tag_index(name).is_some_and(comes_again)
            }
            _ if breaks == 0 || !self.has_moves() => false,
            Token::Start(_) => true,
            Token::Comment(_) | Token::Gain(_) | Token::Score(_) => false,
            _ if self.score.is_some() && self.tags.is_empty() => true,
            Token::Number(number) if !self.tags.is_empty() => *number == 1,
            Token::Number(number) => !self.numbered.is_some_and(|last| {
                last.0 == number.wrapping_sub(1) && self.is_one_move_from(last.1)
            }),
            Token::Move(_) | Token::Digits(..) if !self.tags.is_empty() => false,
            Token::Digits(..) => self.numbered.map(since_number) != Some(0),
            Token::Move(chosen) => match (self.numbered.map(since_number), self.plies.last()) {
                (Some(0), _) => false,
                (Some(1), Some(last)) => !matches!(
                    (last.chosen, chosen),
                    (Move::Letter(b'A'..=b'Z'), Move::Letter(b'a'..=b'z'))
                ),
                _ => true,
            },
        }
    }

    #[inline]
    pub fn add(&mut self, token: Token<'a>, line: usize) -> Result<(), String> {
        self.last_line = line;
        match token {
            Token::Move(_) | Token::Digits(..) | Token::Number(_) if self.score.is_some() => {
                return Err("there are moves after the result".into());
            }
            Token::Move(chosen) => self.push(chosen, line, false)?,
            Token::Digits(word, first) => {
                for (at, byte) in word.split(DASHES).flat_map(|part| part.bytes().enumerate()) {
                    self.push(Move::Digit { digit: byte - b'0', first }, line, at > 0)?;
                }
            }
            // The games of a list may be numbered themselves.
            Token::Number(number) if self.is_empty() && number != 1 && number != self.number => {
                return Err(format!(
                    "a game begins at move {number}: if it goes on from the line above, the move \
                     numbers must follow each other"
                ));
            }
            Token::Number(number) => self.number(number, line),
            Token::Gain(gain) => {
                self.plies.last_mut().ok_or("a gain comes before any move")?.gain = Some(gain);
            }
            Token::Comment(text) => add_words(&mut self.comments, self.plies.len(), text),
            Token::Score(score) if self.may_be_two_moves(score) => {
                return Err(format!("{score} stands where moves should: {}", numbers::HINT));
            }
            Token::Score(score) if self.score.is_some_and(|first| first != score) => {
                let hint = format!(": {}", numbers::HINT);
                let hint = if self.plies.is_empty() { hint.as_str() } else { "" };
                return Err(format!("the game has two results{hint}"));
            }
            Token::Score(score) => self.score = Some(score),
            Token::Start(text) => self.start = Some((text, line)),
            Token::Tag(name, _) if self.tag_index(&name).is_some() => {
                return Err(format!("the tag {} is given twice", quote(&name)));
            }
            Token::Tag(..) if self.tags.len() == MOST_TAGS => {
                return Err(format!("a game has at most {MOST_TAGS} tags"));
            }
            Token::Tag(name, value) if name == tags::START_COMMENT && value.contains('}') => {
                return Err(format!("the tag {name} is a comment, which cannot hold }}"));
            }
            Token::Tag(name, value) => {
                self.tags.push((name, value));
                self.tag_lines.push(line);
            }
        }
        Ok(())
    }
}

pub(super) fn add_words(comments: &mut BTreeMap<usize, String>, ply: usize, text: &str) {
    for word in text.split_whitespace() {
        let comment = comments.entry(ply).or_default();
        comment.extend([if comment.is_empty() { "" } else { " " }, word]);
    }
}

pub(super) struct Drafts<'a> {
    scanner: Scanner<'a>,
    source: Source<'a>,
    open: Draft<'a>,
    /// The empty cells that every row begins with.
    margin: usize,
}

impl<'a> Drafts<'a> {
    pub fn new(text: &'a str, line: usize, first_pit: Option<u8>, source: Source<'a>) -> Self {
        Self {
            scanner: Scanner::new(text, line, first_pit),
            source,
            open: Draft::numbered(1),
            margin: table::margin(text),
        }
    }

    pub fn next(&mut self) -> Result<Option<Draft<'a>>> {
        while let Some(token) = self.scanner.next().map_err(|fault| self.unreadable(fault))? {
            let finished = if let Token::Tag(name, _) = &token
                && let Some(first) = self.open.first_foreign_tag(name, self.scanner.line)
            {
                Some(self.finish_before_tag(first))
            } else {
                self.open.ends_before(&token, self.scanner.breaks).then(|| self.finish())
            };
            let more = if let Token::Digits(word, _) = token { word.len() } else { 1 };
            ONE_GAME.reserve(&mut self.open.plies, more)?;
            if self.open.plies.is_empty() {
                self.open.first_row = self.scanner.from_line_start;
            }
            let added = self.open.add(token, self.scanner.line);
            added.map_err(|fault| self.error(self.open.number, fault))?;
            if let Some(draft) = finished {
                return self.checked(draft);
            }
        }
        if self.open.is_empty() {
            return self.require_a_game().map(|()| None);
        }
        let draft = self.finish();
        self.checked(draft)
    }

    /// A game with no tags and no move numbers is one line, and may be a spreadsheet's row.
    fn checked(&self, draft: Draft<'a>) -> Result<Option<Draft<'a>>> {
        if let (Some(ply), None, []) = (draft.plies.first(), draft.numbered, &draft.tags[..]) {
            let row = draft.first_row.lines().next().unwrap_or_default();
            table::check_cells(row, self.margin).map_err(|fault| {
                Error::Parse(format!("{}: {fault}", self.source.game_place(ply.line, draft.number)))
            })?;
        }
        Ok(Some(draft))
    }

    /// Text that is all in braces is more likely some other format than comments on no game.
    fn require_a_game(&self) -> Result<()> {
        if self.open.comments.is_empty() {
            return Ok(());
        }
        let fault = "there is no game, only text in {braces}, which is read as a comment";
        Err(self.source.error(self.open.last_line, fault.into()))
    }

    fn finish(&mut self) -> Draft<'a> {
        let plies = Vec::with_capacity(self.open.plies.len().min(256));
        let next = Draft { plies, ..Draft::numbered(self.open.number + 1) };
        let mut done = std::mem::replace(&mut self.open, next);
        if let Some((number, _)) = done.numbered.filter(|last| last.1 == done.plies.len())
            && let Some(Ply { chosen: Move::Digit { .. }, .. }) = done.plies.last()
        {
            let fault = format!("the last \"{number}.\" is read as a move number");
            done.misnumbered.get_or_insert((fault, done.last_line));
        }
        done
    }

    fn finish_before_tag(&mut self, first: usize) -> Draft<'a> {
        let mut done = self.finish();
        self.open.tags = done.tags.split_off(first);
        self.open.tag_lines = done.tag_lines.split_off(first);
        done.last_line = done.tag_lines[first - 1];
        done
    }

    /// What cannot be read may be the start of the next game.
    fn unreadable(&self, fault: String) -> Error {
        let new_line = self.scanner.breaks > 0 && self.open.tags.is_empty();
        let is_next = self.open.has_moves() && (new_line || self.scanner.rest.starts_with('['));
        self.error(self.open.number + usize::from(is_next), fault)
    }

    fn error(&self, game: usize, fault: String) -> Error {
        Error::Parse(format!("{}: {fault}", self.source.game_place(self.scanner.line, game)))
    }
}
