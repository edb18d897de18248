//! The named rule sets. A released preset never changes.

use std::array;

use super::{
    AllowGrandSlam, CaptureCounts, CaptureOpposite, CaptureSide, Chain, EmptyRow, FirstSeed,
    GrandSlam, Leftovers, Options, Stores,
};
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
    /// What the presets of the wider family share.
    const RELATIVE: Self = Self {
        skip_origin: false,
        grand_slam: GrandSlam::Capture,
        must_feed: false,
        stop_at_majority: false,
        ..Self::ABAPA
    };
    pub(crate) const KALAH: Self = Self {
        capture_on: CaptureCounts::NONE,
        stores: Stores::PlayAgain,
        capture_opposite: CaptureOpposite::Both,
        empty_row: EmptyRow::Ends,
        ..Self::RELATIVE
    };
    pub(crate) const BOHNENSPIEL: Self = Self {
        seeds_per_pit: 6,
        capture_on: CaptureCounts::of(1 << 2 | 1 << 4 | 1 << 6),
        capture_side: CaptureSide::Either,
        ..Self::RELATIVE
    };
    const AYOAYO: Self = Self {
        skip_origin: true,
        must_feed: true,
        capture_on: CaptureCounts::NONE,
        relays: 1000,
        capture_opposite: CaptureOpposite::Both,
        ..Self::RELATIVE
    };
    const NAMNAM: Self = Self {
        must_feed: true,
        capture_on: CaptureCounts::of(1 << 4),
        chain: Chain::None,
        capture_side: CaptureSide::Either,
        capture_while_sowing: true,
        relays: 1000,
        last_seeds: 4,
        ..Self::RELATIVE
    };
    const CONGKAK: Self = Self {
        pits: 7,
        seeds_per_pit: 7,
        relays: 1000,
        empty_row: EmptyRow::Passes,
        ..Self::KALAH
    };
    pub(crate) const MANGALA: Self = Self {
        first_seed: FirstSeed::Origin,
        capture_on: CaptureCounts::EVEN,
        chain: Chain::None,
        unfed_takes_rest: true,
        ..Self::KALAH
    };
    pub(crate) const BESTEMSHE: Self = Self {
        pits: 5,
        seeds_per_pit: 5,
        first_seed: FirstSeed::Origin,
        capture_on: CaptureCounts::EVEN,
        chain: Chain::None,
        stop_at_majority: true,
        ..Self::RELATIVE
    };
}

/// Other names of the presets' games. They are suggested but not accepted, since each is also
/// played by other rules.
const OTHER_NAMES: [(&str, &str); 6] = [
    ("oware", "abapa"),
    ("mancala", "kalah"),
    ("kalaha", "kalah"),
    ("ayo", "ayoayo"),
    ("sungka", "congkak"),
    ("dakon", "congkak"),
];

pub(crate) fn presets() -> array::IntoIter<Preset, 15> {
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
        ("kalah", "Kalah, as OpenSpiel's mancala plays it.", Options::KALAH),
        ("bohnenspiel", "The Baltic and German game.", Options::BOHNENSPIEL),
        ("ayoayo", "The Yoruba relay game.", Options::AYOAYO),
        ("namnam", "One round of Oware Nam-nam, of Ghana.", Options::NAMNAM),
        ("congkak", "One round of Congkak, Sungka or Dakon.", Options::CONGKAK),
        ("mangala", "One set of Turkish Mangala, as played in tournaments.", Options::MANGALA),
        ("bestemshe", "The Kazakh game.", Options::BESTEMSHE),
    ]
    .map(|(name, about, options)| Preset { name, about, options })
    .into_iter()
}

pub(super) fn preset(name: &str) -> Result<Options> {
    presets().find(|preset| preset.name == name).map(|preset| preset.options).ok_or_else(|| {
        let known = OTHER_NAMES.iter().find(|other| other.0.eq_ignore_ascii_case(name));
        let hint =
            suggest(known.map_or(name, |other| other.1), presets().map(|preset| preset.name));
        Error::Rules(format!("unknown preset {}: {hint}", quote(name)))
    })
}
