//! Labelled families of rule sets, for studies.

use super::{OptionSpec, Rules, Value};
use crate::{Error, Result};

const LARGEST_GRID: usize = 100_000;

type Change = (&'static OptionSpec, Value);

impl Rules {
    /// The rules after these changes, and the changes as text.
    fn changed(&self, changes: &[Change]) -> Result<(String, Self)> {
        let mut options = self.options;
        changes.iter().try_for_each(|(option, value)| option.set(&mut options, value))?;
        let pair = |(option, _): &Change| format!("{}={}", option.name, (option.get)(&options));
        let pairs: Vec<String> = changes.iter().map(pair).collect();
        let rules = Self::new(options)?;
        Ok((if pairs.is_empty() { rules.to_string() } else { pairs.join(" ") }, rules))
    }

    /// Every combination of the values; the last option changes fastest. Even with
    /// `skip_invalid`, one must be valid.
    pub(crate) fn grid(
        &self,
        axes: &[(&'static OptionSpec, Vec<Value>)],
        skip_invalid: bool,
    ) -> Result<Vec<(String, Self)>> {
        let mut cells: Vec<Vec<Change>> = vec![Vec::new()];
        for (option, values) in axes {
            if values.is_empty() {
                return Err(Error::Rules(format!("{} needs at least one value", option.name)));
            }
            if cells.len().saturating_mul(values.len()) > LARGEST_GRID {
                return Err(Error::Rules(format!("a grid has at most {LARGEST_GRID} rule sets")));
            }
            let with =
                |cell: &[Change], value: &Value| [cell, &[(*option, value.clone())]].concat();
            cells = cells.iter().flat_map(|cell| values.iter().map(|v| with(cell, v))).collect();
        }
        let variants: Vec<_> = cells.iter().map(|changes| self.changed(changes)).collect();
        let skips = skip_invalid && variants.iter().any(Result::is_ok);
        variants.into_iter().filter(|variant| !skips || variant.is_ok()).collect()
    }

    /// These rules, then each option that differs in `target`, changed alone. A change that is
    /// invalid alone takes along the first other one that makes it valid.
    pub(crate) fn steps_to(&self, target: &Self) -> Result<Vec<(String, Self)>> {
        let changes: Vec<Change> =
            self.differences(target).map(|option| (option, (option.get)(target))).collect();
        let step = |change: &Change| {
            self.changed(std::slice::from_ref(change)).or_else(|error| {
                let pairs = changes.iter().map(|helper| [change.clone(), helper.clone()]);
                pairs.filter_map(|pair| self.changed(&pair).ok()).next().ok_or(error)
            })
        };
        std::iter::once(self.changed(&[])).chain(changes.iter().map(step)).collect()
    }
}
