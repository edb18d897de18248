//! Writing OGN.

use std::fmt::Write;

use super::replay::opens_a_move;
use super::score::{ENDINGS, Score};
use super::tags::{self, ABAPA, ROSTER, SETUP, START_COMMENT};
use super::{LONGEST_LINE, MOST_PLIES, MOST_TAGS, Record};
use crate::notation::letter;
use crate::runtime::error::quote;
use crate::{Error, Player, Position, Reason, Result, Rules};

const LINE_WIDTH: usize = 79;

impl Record {
    /// The game as OGN. `Result`, `FEN`, `Rules` and `Ending` come from the game, not its tags.
    ///
    /// Refuses a game, a tag or a comment that could not be read back.
    pub fn to_ogn(&self) -> Result<String> {
        if self.game.moves().len() > MOST_PLIES {
            return Err(Error::Argument(format!(
                "a record has at most {MOST_PLIES} plies, and this game has {}: keep it with \
                 Games.save",
                self.game.moves().len()
            )));
        }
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
            let fault = if !tags::is_name(name) {
                "its name must be letters, digits, underscores and inner hyphens"
            } else if name.eq_ignore_ascii_case(START_COMMENT) {
                "it is written from the comment at ply 0"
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
        let tag = tag.and_then(Score::parse);
        let Some(outcome) = self.game.outcome() else {
            let kept = tag.filter(|score| score.leaves_open(&self.game));
            return (kept.unwrap_or(Score::Open).to_string(), captured);
        };
        let kept = tag.filter(|score| score.describes(&self.game, &outcome));
        let seeds = if let Some(Score::Seeds(seeds)) = kept { seeds } else { outcome.final_seeds };
        let text = kept.unwrap_or(Score::Seeds(seeds)).to_string();
        let chosen = matches!(outcome.reason, Reason::Agreement | Reason::Resignation);
        (text, if chosen { captured } else { seeds })
    }

    fn header(&self, own: Vec<(String, String)>, result: &str) -> Vec<(String, String)> {
        let (rules, start) = (*self.game.rules(), self.game.start());
        let usual = rules == Rules::default();
        let family = variant_name(&rules);
        let variant = tags::value(&own, "Variant").unwrap_or(&family);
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
            self.comment(0),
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

    /// On one line, and never empty.
    fn comment(&self, ply: usize) -> Option<String> {
        let words: Vec<&str> = self.comments.get(&ply)?.split_whitespace().collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    fn write_moves(&self, lines: &mut Wrapped, last_totals: [u8; 2]) {
        let history = &self.game.history;
        let totals = history.states().skip(1).map(|at| at.by_seat(at.won)).chain([last_totals]);
        let (mut number, mut previous, mut word) = (0, None, String::new());
        for (((before, totals), &pit), ply) in
            history.states().zip(totals).zip(self.game.moves()).zip(1..)
        {
            let mover = before.player;
            word.clear();
            if opens_a_move(previous, mover) {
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
            if let Some(comment) = self.comment(ply) {
                lines.push(&format!("{{{comment}}}"));
            }
            previous = Some(mover);
        }
    }
}

/// `Kalah` for the rules that are written as changes to `kalah`, and so on through the wider family.
fn variant_name(rules: &Rules) -> String {
    if *rules == Rules::default() {
        return ABAPA.into();
    }
    let text = if rules.is_wider() { rules.to_string() } else { String::new() };
    let base = text.split(' ').next().unwrap_or_default();
    match Rules::presets().find(|preset| preset.0 == base && preset.1.is_wider()) {
        Some(_) => base[..1].to_uppercase() + &base[1..],
        None => "Oware".into(),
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
