//! An agent's numeric settings as a table. Rust's checks, and Python's defaults, checks and
//! conversions, all follow from it.

use crate::{Error, Result};

/// A setting's value, or one end of its range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    None,
    Flag(bool),
    Whole(u64),
    Real(f64),
}

/// The type of a field that holds a setting.
pub(crate) trait Field: Sized {
    fn to_number(&self) -> Number;
    /// `None` for a number of another kind.
    fn from_number(number: Number) -> Option<Self>;
}

macro_rules! fields {
    ($($type:ty: $kind:ident;)*) => {$(
        impl Field for $type {
            fn to_number(&self) -> Number {
                Number::$kind(*self as _)
            }

            fn from_number(number: Number) -> Option<Self> {
                if let Number::$kind(value) = number { Some(value as _) } else { None }
            }
        }
    )*};
}

fields! { bool: Flag; u32: Whole; u64: Whole; usize: Whole; f32: Real; f64: Real; }

impl<T: Field> Field for Option<T> {
    fn to_number(&self) -> Number {
        self.as_ref().map_or(Number::None, T::to_number)
    }

    fn from_number(number: Number) -> Option<Self> {
        if number == Number::None { Some(None) } else { T::from_number(number).map(Some) }
    }
}

/// One row of an agent's table.
pub(crate) struct Setting<T> {
    pub name: &'static str,
    /// The lowest value and the highest.
    pub range: [Number; 2],
    pub get: fn(&T) -> Number,
    pub set: fn(&mut T, Number) -> Option<()>,
}

pub(crate) trait Settings: Sized + 'static {
    const TABLE: &'static [Setting<Self>];

    /// Refuses a setting outside its range. NaN is outside every range.
    fn check_ranges(&self) -> Result<()> {
        Self::TABLE.iter().try_for_each(|setting| match ((setting.get)(self), setting.range) {
            (Number::Whole(value), [Number::Whole(low), Number::Whole(high)]) => {
                require_within(setting.name, value, low, high)
            }
            // Most fields are `f32`, and a bound must still hold once it is rounded to that.
            (Number::Real(value), [Number::Real(low), Number::Real(high)]) => {
                require_within(setting.name, value as f32, low as f32, high as f32)
            }
            _ => Ok(()),
        })
    }
}

fn require_within<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    low: T,
    high: T,
) -> Result<()> {
    if low <= value && value <= high {
        return Ok(());
    }
    Err(Error::Argument(format!("{name} must be from {low} to {high}, not {value}")))
}

/// Implements [`Settings`] from rows such as `"noise" => noise: Real(0.0, 1.0);`.
macro_rules! settings {
    ($agent:ty { $($name:literal => $($field:ident).+: $kind:ident($low:expr, $high:expr);)* }) => {
        const _: () = {
            use $crate::agents::settings::{Field, Number, Setting, Settings};
            impl Settings for $agent {
                const TABLE: &'static [Setting<Self>] = &[$(Setting {
                    name: $name,
                    range: [Number::$kind($low), Number::$kind($high)],
                    get: |agent| agent.$($field).+.to_number(),
                    set: |agent, number| Field::from_number(number).map(|value| agent.$($field).+ = value),
                },)*];
            }
        };
    };
}

pub(crate) use settings;
