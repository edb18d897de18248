//! Conditions: the small expressions in which house rules are written.

mod expression;
mod names;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

pub(crate) use names::{Facts, Name, Subject};
use parse::{Parsed, parse};

/// A condition's answers are remembered if it has no more names than this, of no more bits in all.
const KEY_NAMES: usize = 4;
const KEY_BITS: u8 = 16;
/// The two bits of a remembered answer.
const KNOWN: u8 = 2;
const HOLDS: u8 = 1;

/// A house rule's expression, such as `pit != 0`. It prints in its one spelling.
///
/// Each distinct condition is kept for as long as the program runs, so that rules stay `Copy`.
#[derive(Clone, Copy)]
pub struct Condition(&'static Compiled);

struct Compiled {
    parsed: Parsed,
    /// `None` if the condition reads a row, or too many names for a table of its answers.
    key: Option<Key>,
    /// By key, four to a byte, filled in as they are asked for.
    answers: OnceLock<Box<[AtomicU8]>>,
}

/// How the values of a condition's names are packed into one number.
struct Key {
    /// Each name's index in the facts, and the lowest of its bits.
    fields: [(u8, u8); KEY_NAMES],
    bits: u8,
}

impl Key {
    fn new(parsed: &Parsed) -> Option<Self> {
        let always_zero = Name::all().count() as u8;
        let mut key = Self { fields: [(always_zero, 0); KEY_NAMES], bits: 0 };
        let names = Name::all().filter(|&name| parsed.names >> name as u8 & 1 == 1);
        for (field, name) in names.enumerate() {
            *key.fields.get_mut(field)? = (name as u8, key.bits);
            key.bits += name.bits();
        }
        (key.bits <= KEY_BITS && !parsed.reads_rows).then_some(key)
    }

    #[inline(always)]
    fn of(&self, facts: &Facts) -> usize {
        let field = |&(name, shift): &(u8, u8)| {
            usize::from(facts.numbers[usize::from(name) % facts.numbers.len()]) << shift
        };
        self.fields.iter().map(field).sum()
    }
}

impl Condition {
    /// The error follows the option's name in a message.
    pub(super) fn read(text: &str, subject: Subject) -> Result<Self, String> {
        static KEPT: Mutex<BTreeMap<&str, Condition>> = Mutex::new(BTreeMap::new());
        let parsed = parse(text, subject)?;
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&condition) = kept.get(parsed.text.as_str()) {
            return Ok(condition);
        }
        let compiled = Compiled { key: Key::new(&parsed), parsed, answers: OnceLock::new() };
        let condition = Self(Box::leak(Box::new(compiled)));
        kept.insert(condition.text(), condition);
        Ok(condition)
    }

    pub(crate) fn text(self) -> &'static str {
        &self.0.parsed.text
    }

    /// Whether it has any of these names in it.
    #[inline(always)]
    pub(crate) fn names_any(self, names: &[Name]) -> bool {
        self.0.parsed.names & names.iter().fold(0, |set, &name| set | 1 << name as u8) != 0
    }

    pub(super) fn reads_rows(self) -> bool {
        self.0.parsed.reads_rows
    }

    #[inline(always)]
    pub(crate) fn holds(self, facts: &Facts) -> bool {
        if let (Some(key), Some(answers)) = (&self.0.key, self.0.answers.get()) {
            let key = key.of(facts);
            let answer = answers[key / 4].load(Relaxed) >> (key % 4 * 2);
            if answer & KNOWN != 0 {
                return answer & HOLDS != 0;
            }
        }
        self.work_out(facts)
    }

    #[inline(never)]
    fn work_out(self, facts: &Facts) -> bool {
        let holds = self.0.parsed.expression.value(facts) != 0;
        if let Some(key) = &self.0.key {
            let blank = || (0..=(1 << key.bits) / 4).map(|_| AtomicU8::new(0)).collect();
            let (answers, key) = (self.0.answers.get_or_init(blank), key.of(facts));
            answers[key / 4].fetch_or((KNOWN | u8::from(holds)) << (key % 4 * 2), Relaxed);
        }
        holds
    }
}

impl PartialEq for Condition {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Condition {}

impl Hash for Condition {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text().hash(hasher);
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}
