//! The kinds of value that an option takes.

use std::fmt;

use super::condition::{Condition, Subject};
use super::{MAX_PITS, MAX_SEEDS};
use crate::runtime::error::{quote, suggest};

/// An option's value as text or Python gives it, before the option has checked it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    None,
    Flag(bool),
    Number(i64),
    Word(String),
    /// A set, or a list.
    Set(Vec<i64>),
    Condition(Condition),
}

impl Value {
    fn parse(text: &str) -> Self {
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
            Self::Set(numbers) if numbers.len() > 16 => {
                let (least, most) = (numbers.iter().min(), numbers.iter().max());
                let [least, most] = [least, most].map(|number| number.unwrap_or(&0));
                format!("{} numbers from {least} to {most}", numbers.len())
            }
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
                match NAMED_SETS.iter().find(|named| named.1.members().eq(set.iter().copied())) {
                    Some((word, _)) => f.write_str(word),
                    None => set.iter().map(i64::to_string).collect::<Vec<_>>().join("+").fmt(f),
                }
            }
            Self::Condition(condition) => write!(f, "\"{condition}\""),
        }
    }
}

/// The values that one option accepts, stored as a `T`.
pub(super) trait Domain<T> {
    fn describe(&self) -> String;
    fn read(&self, value: &Value) -> Result<T, String>;
    fn write(&self, stored: T) -> Value;

    fn parse(&self, text: &str) -> Value {
        Value::parse(text)
    }

    fn is_condition(&self) -> bool {
        false
    }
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

/// The seed counts that capture: a set from 1 to 126.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CaptureCounts([u64; 2]);

const NAMED_SETS: [(&str, CaptureCounts); 2] =
    [("even", CaptureCounts::EVEN), ("any", CaptureCounts::of((1 << (MAX_SEEDS + 1)) - 2))];

impl CaptureCounts {
    pub(crate) const NONE: Self = Self::of(0);
    pub(super) const EVEN: Self = Self::of(u128::MAX / 3 - 1);

    /// From a bit for each count.
    pub(super) const fn of(bits: u128) -> Self {
        Self([bits as u64, (bits >> 64) as u64])
    }

    pub(crate) const fn bits(self) -> u128 {
        self.0[0] as u128 | (self.0[1] as u128) << 64
    }

    pub(crate) const fn is_empty(self) -> bool {
        self.bits() == 0
    }

    /// Whether a pit with this many seeds can be captured.
    pub fn contains(self, seeds: u8) -> bool {
        usize::from(seeds) <= MAX_SEEDS && self.takes(seeds)
    }

    /// [`Self::contains`] for a count that is on a board, and so below 128.
    #[inline(always)]
    pub(crate) fn takes(&self, seeds: u8) -> bool {
        self.0[usize::from(seeds >> 6 & 1)] >> (seeds & 63) & 1 == 1
    }

    pub(super) fn members(self) -> impl Iterator<Item = i64> {
        (self.smallest()..=self.largest()).filter(move |&count| self.takes(count)).map(i64::from)
    }

    /// Whether it has every count from its smallest to its largest.
    pub(crate) fn is_range(self) -> bool {
        self.bits().count_ones() + u32::from(self.smallest()) == u32::from(self.largest()) + 1
    }

    /// 128 for the empty set.
    pub(crate) const fn smallest(self) -> u8 {
        self.bits().trailing_zeros() as u8
    }

    /// 1 for the empty set.
    pub(crate) const fn largest(self) -> u8 {
        (self.bits() | 2).ilog2() as u8
    }
}

pub(super) struct Counts;

impl Domain<CaptureCounts> for Counts {
    fn describe(&self) -> String {
        format!("a set of numbers from 1 to {MAX_SEEDS}, even, any or none")
    }

    fn read(&self, value: &Value) -> Result<CaptureCounts, String> {
        let counts = match value {
            Value::Number(count) => std::slice::from_ref(count),
            Value::Set(counts) => counts,
            Value::None => &[],
            Value::Word(word) if let Some(named) = NAMED_SETS.iter().find(|it| it.0 == word) => {
                return Ok(named.1);
            }
            _ => return value.refuse(&self.describe()),
        };
        if counts.iter().any(|count| !(1..=MAX_SEEDS as i64).contains(count)) {
            return value.refuse(&self.describe());
        }
        Ok(CaptureCounts::of(counts.iter().fold(0, |set, count| set | 1 << count)))
    }

    fn write(&self, stored: CaptureCounts) -> Value {
        Value::Set(stored.members().collect())
    }
}

/// The seeds in each pit at the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    counts: [u8; 2 * MAX_PITS],
    len: u8,
}

impl Layout {
    /// South's row, then North's.
    pub fn counts(&self) -> &[u8] {
        &self.counts[..self.len.into()]
    }
}

pub(super) struct Seeds;

impl Domain<Option<Layout>> for Seeds {
    fn describe(&self) -> String {
        format!("a count from 0 to {MAX_SEEDS} for each pit, or none")
    }

    fn read(&self, value: &Value) -> Result<Option<Layout>, String> {
        let is_count = |count: &i64| (0..=MAX_SEEDS as i64).contains(count);
        match value {
            Value::None => Ok(None),
            Value::Set(given) if given.len() <= 2 * MAX_PITS && given.iter().all(is_count) => {
                let counts = std::array::from_fn(|pit| given.get(pit).map_or(0, |&n| n as u8));
                Ok(Some(Layout { counts, len: given.len() as u8 }))
            }
            _ => value.refuse(&self.describe()),
        }
    }

    fn write(&self, stored: Option<Layout>) -> Value {
        let counts = |layout: Layout| layout.counts().iter().map(|&count| count.into()).collect();
        stored.map(counts).map_or(Value::None, Value::Set)
    }

    /// The counts may also be apart by dashes, as in a position.
    fn parse(&self, text: &str) -> Value {
        let counts: Result<Vec<i64>, _> = text.split('-').map(str::parse).collect();
        counts.map_or_else(|_| Value::parse(text), Value::Set)
    }
}

impl Domain<Option<Condition>> for Subject {
    fn describe(&self) -> String {
        "a condition, or none".to_owned()
    }

    fn read(&self, value: &Value) -> Result<Option<Condition>, String> {
        let text = match value {
            Value::None => return Ok(None),
            Value::Word(text) => text,
            // It may have been read for an option that has other names.
            Value::Condition(condition) => condition.text(),
            Value::Flag(true) => "True",
            Value::Flag(false) => "False",
            _ => return value.refuse("the text of a condition, or none"),
        };
        Condition::read(text, *self).map(Some)
    }

    fn write(&self, stored: Option<Condition>) -> Value {
        stored.map_or(Value::None, Value::Condition)
    }

    fn parse(&self, text: &str) -> Value {
        match Value::parse(text) {
            plain @ (Value::None | Value::Flag(_)) => plain,
            _ => Value::Word(text.to_owned()),
        }
    }

    fn is_condition(&self) -> bool {
        true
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
