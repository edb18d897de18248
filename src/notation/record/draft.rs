//! Gathering tokens into games, not yet played.
//!
//! A game with tags runs until the next one. Without tags a game is a line, unless its move
//! numbers carry on.

use std::collections::BTreeMap;

use super::scan::{Scanner, Token};
use super::score::Score;
use super::{MOST_PLIES, MOST_TAGS, Source};
use crate::notation::Move;
use crate::runtime::error::quote;
use crate::{Error, Result};

pub(super) struct Ply {
    pub chosen: Move,
    pub gain: Option<u8>,
    pub line: usize,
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
    /// The last move number, and how many plies came before it.
    numbered: Option<(usize, usize)>,
}

impl<'a> Draft<'a> {
    fn has_moves(&self) -> bool {
        !self.plies.is_empty() || self.score.is_some() || self.start.is_some()
    }

    fn is_empty(&self) -> bool {
        self.tags.is_empty() && !self.has_moves()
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
            Token::Number(number) => !self
                .numbered
                .is_some_and(|last| last.0 == number.wrapping_sub(1) && since_number(last) <= 2),
            Token::Move(_) if !self.tags.is_empty() => false,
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
    fn add(&mut self, token: Token<'a>, line: usize) -> Result<(), String> {
        self.last_line = line;
        match token {
            Token::Move(_) | Token::Number(_) if self.score.is_some() => {
                return Err("there are moves after the result".into());
            }
            Token::Move(_) if self.plies.len() == MOST_PLIES => {
                return Err(format!("a game has at most {MOST_PLIES} plies"));
            }
            Token::Move(chosen) => self.plies.push(Ply { chosen, gain: None, line }),
            // The games of a list may be numbered themselves.
            Token::Number(number) if self.is_empty() && number != 1 && number != self.number => {
                return Err(format!(
                    "a game begins at move {number}: if it goes on from the line above, the move \
                     numbers must follow each other"
                ));
            }
            Token::Number(number) => self.numbered = Some((number, self.plies.len())),
            Token::Gain(gain) => {
                self.plies.last_mut().ok_or("a gain comes before any move")?.gain = Some(gain);
            }
            Token::Comment(text) => {
                for word in text.split_whitespace() {
                    let comment = self.comments.entry(self.plies.len()).or_default();
                    comment.extend([if comment.is_empty() { "" } else { " " }, word]);
                }
            }
            Token::Score(score) if self.score.is_some_and(|first| first != score) => {
                return Err("the game has two results".into());
            }
            Token::Score(score) => self.score = Some(score),
            Token::Start(text) => self.start = Some((text, line)),
            Token::Tag(name, _) if self.tag_index(&name).is_some() => {
                return Err(format!("the tag {} is given twice", quote(&name)));
            }
            Token::Tag(..) if self.tags.len() == MOST_TAGS => {
                return Err(format!("a game has at most {MOST_TAGS} tags"));
            }
            Token::Tag(name, value) => {
                self.tags.push((name, value));
                self.tag_lines.push(line);
            }
        }
        Ok(())
    }
}

pub(super) struct Drafts<'a> {
    scanner: Scanner<'a>,
    source: Source<'a>,
    open: Draft<'a>,
}

impl<'a> Drafts<'a> {
    pub fn new(text: &'a str, line: usize, source: Source<'a>) -> Self {
        Self {
            scanner: Scanner::new(text, line),
            source,
            open: Draft { number: 1, ..Draft::default() },
        }
    }

    pub fn next(&mut self) -> Result<Option<Draft<'a>>> {
        while let Some(token) = self.scanner.next().map_err(|fault| self.unreadable(fault))? {
            let finished =
                self.open.ends_before(&token, self.scanner.breaks).then(|| self.finish());
            let added = self.open.add(token, self.scanner.line);
            added.map_err(|fault| self.error(self.open.number, fault))?;
            if finished.is_some() {
                return Ok(finished);
            }
        }
        Ok((!self.open.is_empty()).then(|| self.finish()))
    }

    fn finish(&mut self) -> Draft<'a> {
        let plies = Vec::with_capacity(self.open.plies.len().min(256));
        let next = Draft { number: self.open.number + 1, plies, ..Draft::default() };
        std::mem::replace(&mut self.open, next)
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
