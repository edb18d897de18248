//! Rule sets: the options, the presets and their text form.

mod condition;
mod describe;
mod options;
mod presets;
mod properties;
mod shortcuts;
mod sowing;
mod text;
mod value;
mod variants;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::LazyLock;

pub use condition::Condition;
pub(crate) use condition::{Facts, Name};
pub(crate) use describe::listed;
pub use options::{
    AllowGrandSlam, CaptureOpposite, CaptureSide, Chain, EmptyRow, FirstSeed, GrandSlam, Leftovers,
    Options, Stores,
};
pub(crate) use options::{OPTIONS, OptionSpec};
pub(crate) use presets::presets;
pub(crate) use properties::{MoveKind, Properties};
use shortcuts::Shortcuts;
pub(crate) use sowing::{OTHER_ROW, Place, STORE};
pub(crate) use value::Value;
pub use value::{CaptureCounts, Layout};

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
    total_seeds: u8,
    pub(crate) properties: Properties,
    pub(crate) shortcuts: Shortcuts,
}

impl Rules {
    /// Checks each option, and that they fit together.
    pub fn new(mut options: Options) -> Result<Self> {
        let given = options;
        for option in given.differences(&Options::ABAPA) {
            option.set(&mut options, &(option.get)(&given))?;
        }
        let total_seeds = options.checked_total().map_err(Error::Rules)?;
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
        let properties = Properties::of(&options);
        Ok(Self {
            options,
            total_seeds,
            properties,
            shortcuts: Shortcuts::new(&options, properties),
        })
    }

    /// Every preset, with its name.
    pub fn presets() -> impl Iterator<Item = (&'static str, Self)> {
        presets().map(|preset| (preset.name, Self::new(preset.options).expect("a valid preset")))
    }

    /// The seeds in the game, on the board or captured.
    #[inline]
    pub fn total_seeds(&self) -> u8 {
        self.total_seeds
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

impl Options {
    /// The seeds in a pit at the start, counting South's pits and then North's.
    pub(crate) fn seeds_at_start(&self, pit: u8) -> u8 {
        self.layout.map_or(self.seeds_per_pit, |layout| layout.counts()[usize::from(pit)])
    }

    /// The seeds in the game, or what is wrong with its start.
    fn checked_total(&self) -> Result<u8, String> {
        let Self { pits, seeds_per_pit, layout, komi, .. } = *self;
        if let Some(len) = layout.map(|it| it.counts().len()).filter(|&n| n != 2 * pits as usize) {
            let fix = match len {
                4.. if len % 2 == 0 => format!(": set pits={}", len / 2),
                _ => String::new(),
            };
            return Err(format!(
                "with pits={pits}, layout needs {} counts, not {len}{fix}",
                2 * pits
            ));
        }
        let on_board: usize = (0..2 * pits).map(|pit| usize::from(self.seeds_at_start(pit))).sum();
        let total = on_board + usize::from(komi.unsigned_abs());
        if total > MAX_SEEDS {
            let board = match layout {
                Some(_) => "the counts of layout".to_owned(),
                None => format!("pits={pits} and seeds_per_pit={seeds_per_pit}"),
            };
            let extra = if komi == 0 { String::new() } else { format!(", with komi={komi},") };
            Err(format!("{board}{extra} make {total} seeds, and the most is {MAX_SEEDS}"))
        } else if on_board == 0 {
            Err("layout must have at least one seed".to_owned())
        } else if total >= 2 * on_board {
            Err(format!("komi={komi} must be fewer seeds than the {on_board} on the board"))
        } else {
            Ok(total as u8)
        }
    }
}

impl Default for Rules {
    fn default() -> Self {
        static ABAPA: LazyLock<Rules> =
            LazyLock::new(|| Rules::new(Options::ABAPA).expect("abapa is valid"));
        *ABAPA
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
