//! Rules as text: a preset, then `option=value` pairs apart by spaces or commas.

use std::fmt;
use std::str::FromStr;

use super::presets::{preset, presets};
use super::{OptionSpec, Options, Rules, Value};
use crate::runtime::error::quote;
use crate::{Error, Result};

const LONGEST_TEXT: usize = 10_000;

impl Options {
    /// Reads each option, but leaves them unchecked as a whole: more changes may follow.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if text.len() > LONGEST_TEXT {
            let message = format!("rules are at most {LONGEST_TEXT} bytes long: {}", quote(text));
            return Err(Error::Rules(message));
        }
        let tight = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let separator = |c: char| c == ',' || c.is_whitespace();
        let mut words = tight.split(separator).filter(|word| !word.is_empty()).peekable();
        if words.peek().is_none() {
            return Err(Error::Rules("the rules are empty: name a preset, such as abapa".into()));
        }
        let mut options = match words.next_if(|word| !word.contains('=')) {
            Some(name) => preset(name)?,
            None => Self::default(),
        };
        let mut given = Vec::new();
        for word in words {
            let Some((name, value)) = word.split_once('=') else {
                return Err(Error::Rules(format!(
                    "expected option=value, not {}: the preset comes first, and a set is \
                     written as in capture_on=2+3",
                    quote(word)
                )));
            };
            OptionSpec::named(name)?.set(&mut options, &Value::parse(value))?;
            if given.contains(&name) {
                return Err(Error::Rules(format!("{name} is given twice")));
            }
            given.push(name);
        }
        Ok(options)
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
        // Rules that older releases can read keep the text that those gave them.
        let named = presets().filter(|preset| self.is_wider() || !preset.options.is_wider());
        let nearest = named.min_by_key(|preset| self.differences(&preset.options).count());
        let nearest = nearest.expect("there are presets");
        f.write_str(nearest.name)?;
        self.differences(&nearest.options)
            .try_for_each(|option| write!(f, " {}={}", option.name, (option.get)(self)))
    }
}
