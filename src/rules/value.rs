//! The kinds of value that an option takes.

use std::fmt;

use crate::runtime::error::{quote, suggest};

/// An option's value as text or Python gives it, before the option has checked it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    None,
    Flag(bool),
    Number(i64),
    Word(String),
    Set(Vec<i64>),
}

impl Value {
    pub fn parse(text: &str) -> Self {
        let numbers: Result<Vec<i64>, _> = text.split('+').map(str::parse).collect();
        match (text.to_ascii_lowercase().as_str(), numbers) {
            ("none", _) => Self::None,
            ("true", _) => Self::Flag(true),
            ("false", _) => Self::Flag(false),
            (_, Ok(numbers)) if numbers.len() == 1 => Self::Number(numbers[0]),
            (_, Ok(numbers)) => Self::Set(numbers),
            _ => Self::Word(text.to_owned()),
        }
    }

    fn refuse<T>(&self, wanted: &str) -> Result<T, String> {
        let given = match self {
            Self::Word(word) => quote(word),
            Self::Set(numbers) if numbers.is_empty() => "an empty set".to_owned(),
            Self::Set(numbers) if numbers.len() > 16 => format!("{} numbers", numbers.len()),
            _ => self.to_string(),
        };
        Err(format!("must be {wanted}, not {given}"))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Set(set) if set.is_empty() => f.write_str("none"),
            Self::Flag(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => f.write_str(word),
            Self::Set(set) => {
                f.write_str(&set.iter().map(i64::to_string).collect::<Vec<_>>().join("+"))
            }
        }
    }
}

/// The values that one option accepts, stored as a `T`.
pub(super) trait Domain<T> {
    fn describe(&self) -> String;
    fn read(&self, value: &Value) -> Result<T, String>;
    fn write(&self, stored: T) -> Value;
}

pub(super) struct Flag;

impl Domain<bool> for Flag {
    fn describe(&self) -> String {
        "true or false".to_owned()
    }

    fn read(&self, value: &Value) -> Result<bool, String> {
        match value {
            Value::Flag(flag) => Ok(*flag),
            _ => value.refuse(&self.describe()),
        }
    }

    fn write(&self, stored: bool) -> Value {
        Value::Flag(stored)
    }
}

/// A whole number between two bounds, both included.
pub(super) struct Between(pub i64, pub i64);

impl<T: TryFrom<i64> + Into<i64>> Domain<T> for Between {
    fn describe(&self) -> String {
        format!("a whole number from {} to {}", self.0, self.1)
    }

    fn read(&self, value: &Value) -> Result<T, String> {
        let number = match *value {
            Value::Number(n) if (self.0..=self.1).contains(&n) => T::try_from(n).ok(),
            _ => None,
        };
        number.map_or_else(|| value.refuse(&Domain::<T>::describe(self)), Ok)
    }

    fn write(&self, stored: T) -> Value {
        Value::Number(stored.into())
    }
}

/// A whole number between two bounds, or no limit at all.
pub(super) struct Limit(pub u32, pub u32);

impl Domain<Option<u32>> for Limit {
    fn describe(&self) -> String {
        format!("a whole number from {} to {}, or none", self.0, self.1)
    }

    fn read(&self, value: &Value) -> Result<Option<u32>, String> {
        match *value {
            Value::None => Ok(None),
            Value::Number(n) if (self.0.into()..=self.1.into()).contains(&n) => Ok(Some(n as u32)),
            _ => value.refuse(&self.describe()),
        }
    }

    fn write(&self, stored: Option<u32>) -> Value {
        stored.map_or(Value::None, |number| Value::Number(number.into()))
    }
}

/// The seed counts that capture: a set from 1 to 15.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CaptureCounts(pub(super) u16);

impl CaptureCounts {
    pub(crate) const NONE: Self = Self(0);

    pub(crate) const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether a pit with this many seeds can be captured.
    #[inline]
    pub fn contains(self, seeds: u8) -> bool {
        u32::from(self.0) >> seeds.min(16) & 1 == 1
    }

    /// The smallest and the largest, if every count between them is in the set.
    #[inline]
    pub(crate) fn as_range(self) -> Option<(u8, u8)> {
        let counts = u32::from(self.0);
        ((counts + (1 << self.smallest())) & counts == 0).then(|| (self.smallest(), self.largest()))
    }

    /// 16 for the empty set.
    #[inline]
    pub(crate) fn smallest(self) -> u8 {
        self.0.trailing_zeros() as u8
    }

    /// 1 for the empty set.
    #[inline]
    pub(crate) fn largest(self) -> u8 {
        (self.0 | 2).ilog2() as u8
    }
}

pub(super) struct Counts;

impl Domain<CaptureCounts> for Counts {
    fn describe(&self) -> String {
        "a set of numbers from 1 to 15, or none".to_owned()
    }

    fn read(&self, value: &Value) -> Result<CaptureCounts, String> {
        let counts = match value {
            Value::Number(count) => std::slice::from_ref(count),
            Value::Set(counts) => counts,
            Value::None => &[],
            _ => return value.refuse(&self.describe()),
        };
        if counts.iter().any(|count| !(1..=15).contains(count)) {
            return value.refuse(&self.describe());
        }
        Ok(CaptureCounts(counts.iter().fold(0, |set, count| set | 1 << count)))
    }

    fn write(&self, stored: CaptureCounts) -> Value {
        Value::Set((1..=15).filter(|&count| stored.contains(count)).map(i64::from).collect())
    }
}

/// One of a few named choices.
pub(super) struct Words<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Domain<T> for Words<T> {
    fn describe(&self) -> String {
        format!("one of {}", self.0.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", "))
    }

    fn read(&self, value: &Value) -> Result<T, String> {
        let word = value.to_string();
        if let Some((_, choice)) = self.0.iter().find(|choice| choice.0 == word) {
            return Ok(*choice);
        }
        let hint = suggest(&word, self.0.iter().map(|choice| choice.0));
        let refusal = value.refuse(&self.describe());
        refusal.map_err(|text| if hint.ends_with('?') { format!("{text}; {hint}") } else { text })
    }

    fn write(&self, stored: T) -> Value {
        let named = self.0.iter().find(|choice| choice.1 == stored);
        Value::Word(named.expect("every choice has a name").0.to_owned())
    }
}
