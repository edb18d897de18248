//! Rule sets: the options, the presets and their text form.

mod options;
mod presets;
mod properties;
mod text;
mod value;
mod variants;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

pub use options::{
    AllowGrandSlam, CaptureOpposite, CaptureSide, Chain, EmptyRow, GrandSlam, Leftovers, Options,
    Stores,
};
pub(crate) use options::{OPTIONS, OptionSpec};
pub(crate) use presets::presets;
pub(crate) use properties::Properties;
pub use value::CaptureCounts;
pub(crate) use value::Value;

use crate::game::board::Shortcuts;
use crate::{Error, Result};

/// With no more seeds than this, every count fits in a signed byte.
pub(crate) const MAX_SEEDS: usize = 126;
pub(crate) const MAX_PITS: usize = 8;

/// Evaluates an expression with the number of pits as a constant: `by_pits!(n, PITS => f::<PITS>())`.
macro_rules! by_pits {
    ($pits:expr, $name:ident => $body:expr) => {
        by_pits!($pits, $name => $body, 2 3 4 5 6 7 8)
    };
    ($pits:expr, $name:ident => $body:expr, $($each:literal)*) => {
        match $pits {
            $($each => {
                const $name: usize = $each;
                $body
            })*
            _ => unreachable!("rules are validated"),
        }
    };
}

pub(crate) use by_pits;

/// A valid rule set. Its [`Options`] read as fields.
///
/// ```
/// let rules: awale::Rules = "awale_es chain=any".parse()?;
/// assert_eq!((rules.pits, rules.chain), (6, awale::Chain::Any));
/// # Ok::<(), awale::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Rules {
    options: Options,
    pub(crate) properties: Properties,
    pub(crate) shortcuts: Shortcuts,
}

impl Rules {
    /// Checks each option, and that they fit together.
    pub fn new(mut options: Options) -> Result<Self> {
        for option in OPTIONS {
            let value = (option.get)(&options);
            option.set(&mut options, &value)?;
        }
        let Options { pits, seeds_per_pit, .. } = options;
        let total = 2 * usize::from(pits) * usize::from(seeds_per_pit);
        if total > MAX_SEEDS {
            return Err(Error::Rules(format!(
                "pits={pits} and seeds_per_pit={seeds_per_pit} make {total} seeds, and the most \
                 is {MAX_SEEDS}"
            )));
        }
        if options.repetitions.or(options.max_quiet_plies).or(options.max_plies).is_none() {
            return Err(Error::Rules(
                "a game under these rules could never end: set repetitions, max_quiet_plies or \
                 max_plies"
                    .into(),
            ));
        }
        if options.capture_on.is_empty()
            && options.stores == Stores::None
            && options.capture_opposite == CaptureOpposite::None
        {
            return Err(Error::Rules(
                "with capture_on=none no seed could ever be captured: set stores or \
                 capture_opposite, or give capture_on a count"
                    .into(),
            ));
        }
        Ok(Self {
            options,
            properties: Properties::of(&options),
            shortcuts: Shortcuts::new(&options),
        })
    }

    /// Every preset, with its name.
    pub fn presets() -> impl Iterator<Item = (&'static str, Self)> {
        presets().map(|preset| (preset.name, Self::new(preset.options).expect("a valid preset")))
    }

    /// The seeds in the game, on the board or captured.
    #[inline]
    pub fn total_seeds(&self) -> u8 {
        2 * self.pits * self.seeds_per_pit
    }

    /// `pits`, as a length.
    #[inline]
    pub(crate) fn row_len(&self) -> usize {
        usize::from(self.pits)
    }

    /// The numbers in an observation: both rows, and both players' captured seeds.
    #[inline]
    pub(crate) fn observation_len(&self) -> usize {
        2 * self.row_len() + 2
    }

    /// Refuses something, named by `what`, that was made under other rules.
    pub(crate) fn require_same(&self, other: &Self, what: &str) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(Error::Rules(format!("{what} is under the rules \"{other}\", not \"{self}\"")))
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::new(Options::default()).expect("abapa is valid")
    }
}

impl Deref for Rules {
    type Target = Options;

    #[inline]
    fn deref(&self) -> &Options {
        &self.options
    }
}

impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        self.options == other.options
    }
}

impl Eq for Rules {}

impl Hash for Rules {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.options.hash(hasher);
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rules(\"{self}\")")
    }
}
