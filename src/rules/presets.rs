//! The named rule sets. A released preset never changes.

use std::array;

use super::{AllowGrandSlam, GrandSlam, Leftovers, Options};
use crate::runtime::error::{quote, suggest};
use crate::{Error, Result};

pub(crate) struct Preset {
    pub name: &'static str,
    pub about: &'static str,
    pub options: Options,
}

impl Options {
    pub(crate) const AWALE_ES: Self =
        Self { allow_grand_slam: AllowGrandSlam::IfForced, stop_at_majority: false, ..Self::ABAPA };
    pub(crate) const AWALE_CI: Self = Self {
        grand_slam: GrandSlam::Capture,
        feed_with_last_seed: true,
        three_seed_end: true,
        no_capture_end: true,
        ..Self::AWALE_ES
    };
}

pub(crate) fn presets() -> array::IntoIter<Preset, 8> {
    let (abapa, awale_es, awale_ci) = (Options::ABAPA, Options::AWALE_ES, Options::AWALE_CI);
    let awari = Options { grand_slam: GrandSlam::Capture, leftovers: Leftovers::Split, ..awale_es };
    let ouri = Options { grand_slam: GrandSlam::PlayAgain, avoid_singles: true, ..abapa };
    let wari = Options { allow_grand_slam: AllowGrandSlam::Never, ..abapa };
    let codingame =
        Options { repetitions: None, max_plies: Some(200), leftovers: Leftovers::Nobody, ..abapa };
    let playstrategy = Options { ignore_one_sided_repeats: true, ..abapa };
    [
        ("abapa", "International Oware, as OpenSpiel and the Aalina engine play it.", abapa),
        ("awale_es", "Awalé as taught in Spanish, played to the end.", awale_es),
        ("awale_ci", "Awalé of Côte d'Ivoire, with its endings, played to the end.", awale_ci),
        ("awari", "The game of the computer-games literature, solved by Romein and Bal.", awari),
        ("ouri", "Cape Verde and Portugal.", ouri),
        ("wari", "The grand slam barred outright, as in Ludii's Oware.", wari),
        ("codingame", "The CodinGame arena.", codingame),
        ("playstrategy", "The game on playstrategy.org.", playstrategy),
    ]
    .map(|(name, about, options)| Preset { name, about, options })
    .into_iter()
}

pub(super) fn preset(name: &str) -> Result<Options> {
    presets().find(|preset| preset.name == name).map(|preset| preset.options).ok_or_else(|| {
        let hint = suggest(name, presets().map(|preset| preset.name));
        Error::Rules(format!("unknown preset {}: {hint}", quote(name)))
    })
}
