//! Writing OGN.

use std::fmt::Write;

use super::score::{ENDINGS, Score};
use super::tags::{self, ABAPA, ROSTER, SETUP};
use super::{LONGEST_LINE, MOST_TAGS, Record};
use crate::notation::letter;
use crate::runtime::error::quote;
use crate::{Error, Player, Position, Reason, Result, Rules};

const LINE_WIDTH: usize = 79;

impl Record {
    /// The game as OGN. `Result`, `FEN`, `Rules` and `Ending` come from the game, not its tags.
    ///
    /// Refuses a tag or a comment that could not be read back.
    pub fn to_ogn(&self) -> Result<String> {
        let own = self.checked_tags()?;
        self.check_comments()?;
        let (result, seeds) = self.result(tags::value(&own, "Result"));
        let mut text = String::new();
        for (name, value) in self.header(own, &result) {
            let value = value.replace('\\', "\\\\").replace('"', "\\\"");
            text.extend(["[", &name, " \"", &value, "\"]\n"]);
        }
        text.push('\n');
        let mut lines = Wrapped { line_start: text.len(), text };
        self.write_moves(&mut lines, seeds);
        if result != "*" || self.game.moves().is_empty() {
            lines.push(&result);
        }
        if lines.text.lines().any(|line| line.len() > LONGEST_LINE) {
            let message = format!("a tag or a comment has at most {LONGEST_LINE} bytes");
            return Err(Error::Argument(message));
        }
        Ok(lines.text + "\n")
    }

    /// The tags, with the known ones in their usual spelling.
    fn checked_tags(&self) -> Result<Vec<(String, String)>> {
        let most = MOST_TAGS - ROSTER.len() - SETUP.len();
        if self.tags.iter().filter(|tag| tags::known(&tag.0).is_none()).count() > most {
            return Err(Error::Argument(format!("a game has at most {most} tags of your own")));
        }
        let mut checked: Vec<(String, String)> = Vec::new();
        for (name, value) in &self.tags {
            let fault = if name.is_empty() || !name.chars().all(tags::is_name_character) {
                "its name must be letters, digits and underscores"
            } else if value.contains(['\n', '\r', '\0']) {
                "its value must be one line of text"
            } else if checked.iter().any(|tag| tag.0.eq_ignore_ascii_case(name)) {
                "another tag differs from it only in case"
            } else {
                checked.push((tags::known(name).unwrap_or(name).to_owned(), value.clone()));
                continue;
            };
            return Err(Error::Argument(format!("cannot write the tag {}: {fault}", quote(name))));
        }
        Ok(checked)
    }

    fn check_comments(&self) -> Result<()> {
        let plies = self.game.moves().len();
        self.comments.iter().try_for_each(|(&ply, comment)| {
            let fault = if ply > plies {
                format!("the game has {plies} plies")
            } else if comment.contains(['}', '\0']) {
                "OGN has no way to put } or NUL in a comment".into()
            } else {
                return Ok(());
            };
            Err(Error::Argument(format!("cannot write the comment at ply {ply}: {fault}")))
        })
    }

    /// The result's text, and the totals that the last move's gain counts up to. A result that was
    /// read in another form stays as it was while it is true.
    fn result(&self, tag: Option<&str>) -> (String, [u8; 2]) {
        let captured = self.game.position().captured();
        let Some(outcome) = self.game.outcome() else { return ("*".into(), captured) };
        let kept = tag.and_then(Score::parse).filter(|score| score.describes(&self.game, &outcome));
        let seeds = if let Some(Score::Seeds(seeds)) = kept { seeds } else { outcome.final_seeds };
        let text = kept.unwrap_or(Score::Seeds(seeds)).to_string();
        let chosen = matches!(outcome.reason, Reason::Agreement | Reason::Resignation);
        (text, if chosen { captured } else { seeds })
    }

    fn header(&self, own: Vec<(String, String)>, result: &str) -> Vec<(String, String)> {
        let (rules, start) = (*self.game.rules(), self.game.start());
        let usual = rules == Rules::default();
        let variant = tags::value(&own, "Variant").unwrap_or(if usual { ABAPA } else { "Oware" });
        let roster = ROSTER.map(|name| match name {
            "Variant" => variant,
            "Result" => result,
            _ => tags::value(&own, name).unwrap_or("?"),
        });
        let has = |name| tags::value(&own, name).is_some();
        let implied = usual && (variant == ABAPA || tags::variant_rules(variant) == Some(rules));
        let setup = [
            (has("FEN") || start != Position::start(rules)).then(|| start.to_string()),
            (has("Rules") || !implied).then(|| rules.to_string()),
            self.ending(tags::value(&own, "Ending")).map(str::to_owned),
        ];
        let values = roster.map(|value| Some(value.to_owned())).into_iter().chain(setup);
        let known = ROSTER.into_iter().chain(SETUP).zip(values);
        let mut header: Vec<_> =
            known.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
        header.extend(own.into_iter().filter(|tag| tags::known(&tag.0).is_none()));
        header
    }

    /// The `Ending` tag. One of the user's own stays, unless it would be read as an ending.
    fn ending<'a>(&self, tag: Option<&'a str>) -> Option<&'a str> {
        let loser = match self.game.outcome().map(|outcome| (outcome.reason, outcome.winner)) {
            Some((Reason::Agreement, _)) => None,
            Some((Reason::Resignation, winner)) => winner.map(Player::other),
            _ => return tag.filter(|tag| !ENDINGS.iter().any(|e| e.0.eq_ignore_ascii_case(tag))),
        };
        ENDINGS.iter().find(|ending| ending.1 == loser).map(|ending| ending.0)
    }

    fn write_moves(&self, lines: &mut Wrapped, last_totals: [u8; 2]) {
        let comment = |lines: &mut Wrapped, ply| {
            let words = self.comments.get(&ply).map(|text| text.split_whitespace());
            let words: Vec<&str> = words.into_iter().flatten().collect();
            if !words.is_empty() {
                lines.push(&format!("{{{}}}", words.join(" ")));
            }
        };
        comment(lines, 0);
        let history = &self.game.history;
        let totals = history.states().skip(1).map(|at| at.by_seat(at.won)).chain([last_totals]);
        let (mut number, mut previous, mut word) = (0, None, String::new());
        for (((before, totals), &pit), ply) in
            history.states().zip(totals).zip(self.game.moves()).zip(1..)
        {
            let mover = before.player;
            word.clear();
            if previous.is_none() || (mover == Player::South && previous != Some(mover)) {
                number += 1;
                let dots = if mover == Player::South { "." } else { "..." };
                write!(word, "{number}{dots} ").expect("a String takes any text");
            }
            word.push(letter(mover, pit));
            let gain = totals[mover as usize] - before.won[0];
            if gain > 0 {
                write!(word, "+{gain}").expect("a String takes any text");
            }
            lines.push(&word);
            comment(lines, ply);
            previous = Some(mover);
        }
    }
}

struct Wrapped {
    text: String,
    line_start: usize,
}

impl Wrapped {
    fn push(&mut self, word: &str) {
        let width = self.text.len() - self.line_start;
        if width > 0 && width + 1 + word.len() > LINE_WIDTH {
            self.text.push('\n');
            self.line_start = self.text.len();
        } else if width > 0 {
            self.text.push(' ');
        }
        self.text.push_str(word);
    }
}
