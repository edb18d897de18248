//! Rules as text: a preset, then `option=value` pairs apart by spaces or commas. A value
//! may be in quotes, as a condition with spaces must be.

use std::fmt;
use std::str::FromStr;

use super::presets::{preset, presets};
use super::{OPTIONS, OptionSpec, Options, Rules, Value};
use crate::runtime::error::quote;
use crate::{Error, Result};

const LONGEST_TEXT: usize = 10_000;
/// A word processor turns straight quotes into curly ones.
const QUOTES: [char; 7] = ['"', '\'', '“', '”', '„', '‘', '’'];
/// Releases added options in groups. These begin the groups after Awalé's own, in the table.
const FIRST_OF_GROUPS: [&str; 2] = ["stores", "layout"];
/// The largest `capture_on` count before house rules.
const LARGEST_EARLY_COUNT: u8 = 15;

fn is_separator(symbol: char) -> bool {
    symbol == ',' || symbol.is_whitespace()
}

/// The word at the front of `text`, and what follows its `=` if it has one.
fn split_name(text: &str) -> (&str, Option<&str>) {
    let end = text.find(|symbol| symbol == '=' || is_separator(symbol)).unwrap_or(text.len());
    (&text[..end], text[end..].trim_start().strip_prefix('=').map(str::trim_start))
}

/// The value at the front of `text`, and the text from the next option on.
fn split_value<'a>(option: &OptionSpec, text: &'a str) -> Result<(Value, &'a str)> {
    let name = option.name;
    if let Some(quoted) = text.strip_prefix(QUOTES) {
        let unclosed = || Error::Rules(format!("the quotes after {name}= are never closed"));
        let (value, rest) = quoted.split_once(QUOTES).ok_or_else(unclosed)?;
        return Ok(((option.parse)(value), rest.trim_start_matches(is_separator)));
    }
    let (value, rest) = text.split_at(text.find(is_separator).unwrap_or(text.len()));
    let (value, rest) = ((option.parse)(value), rest.trim_start_matches(is_separator));
    let goes_on = match split_name(rest) {
        (next, Some(after)) => !next.starts_with(char::is_alphabetic) || after.starts_with('='),
        (next, None) => !next.is_empty(),
    };
    if (option.is_condition)() && goes_on {
        return Err(Error::Rules(format!(
            "a condition with spaces or commas goes in quotes, as in {name}=\"pits > 4\": here \
             {name} is followed by {}",
            quote(text)
        )));
    }
    Ok((value, rest))
}

impl Options {
    /// Reads each option, but leaves them unchecked as a whole: more changes may follow.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if text.len() > LONGEST_TEXT {
            let message = format!("rules are at most {LONGEST_TEXT} bytes long: {}", quote(text));
            return Err(Error::Rules(message));
        }
        let mut rest = text.trim_start_matches(is_separator);
        let mut options = match split_name(rest) {
            ("", None) => {
                let message = "the rules are empty: name a preset, such as abapa";
                return Err(Error::Rules(message.into()));
            }
            (name, None) => {
                rest = rest[name.len()..].trim_start_matches(is_separator);
                preset(name)?
            }
            _ => Self::default(),
        };
        let mut given = Vec::new();
        while !rest.is_empty() {
            let (name, after) = split_name(rest);
            let after = after.ok_or_else(|| {
                Error::Rules(format!(
                    "expected option=value, not {}: the preset comes first, and a set or a list \
                     is written as in capture_on=2+3",
                    quote(name)
                ))
            })?;
            let option = OptionSpec::named(name)?;
            let value;
            (value, rest) = split_value(option, after)?;
            option.set(&mut options, &value)?;
            if given.contains(&name) {
                return Err(Error::Rules(format!("{name} is given twice")));
            }
            given.push(name);
        }
        Ok(options)
    }

    /// The latest group of options that it uses: 0 for Awalé's own, 1 for the wider family's and 2
    /// for house rules.
    fn group(&self) -> usize {
        if self.capture_on.largest() > LARGEST_EARLY_COUNT {
            return FIRST_OF_GROUPS.len();
        }
        let Some(last) = self.changed().last() else { return 0 };
        let later = OPTIONS.iter().rev().take_while(|option| option.name != last);
        FIRST_OF_GROUPS.len() - later.filter(|it| FIRST_OF_GROUPS.contains(&it.name)).count()
    }

    /// Whether it goes beyond the options of Awalé itself.
    pub(crate) fn is_wider(&self) -> bool {
        self.group() > 0
    }
}

impl FromStr for Rules {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(Options::parse(text)?)
    }
}

/// The nearest preset and the differences from it, so that equal rules give equal text.
impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Stored settings are compared as text, so a later preset never renames earlier rules.
        let group = self.group();
        let named = presets().filter(|preset| preset.options.group() <= group);
        let nearest = named.min_by_key(|preset| self.differences(&preset.options).count());
        let nearest = nearest.expect("there are presets");
        f.write_str(nearest.name)?;
        self.differences(&nearest.options)
            .try_for_each(|option| write!(f, " {}={}", option.name, (option.get)(self)))
    }
}
