//! The layout of a table's files.
//!
//! | bytes | version 1, little-endian |
//! |---|---|
//! | 8, 4 | the magic `AWALETB\n`, the format version |
//! | 1, 1 | the [`Kind`], the seed count |
//! | 2, then that many | the rules as text |
//! | 8 | XXH3 of all the above |
//! | | the entries in index order, bit-packed from the lowest bit up |
//! | 8 each | XXH3 of each block of entries, seeded with the header's plus the block's number |
//!
//! A table in memory holds the same bytes.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::index::board_count;
use super::{Bounds, has_exact_values, require_has_table};
use crate::rules::MAX_SEEDS;
use crate::{Result, Rules};

const MAGIC: &[u8; 8] = b"AWALETB\n";
const VERSION: u32 = 1;
const FIXED_HEADER: usize = 16;
/// A multiple of 8, so that blocks begin on whole bytes.
pub(super) const BLOCK_ENTRIES: usize = 1 << 15;

/// What a column holds for each board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Its bounds, as [`Coding`] writes them.
    Values = 0,
    /// A bit for each quiet move that makes progress.
    Moves = 1,
}

/// How the bounds of one seed count become entries: the value plus the seed count where values are
/// exact, and otherwise half of that for `low`, then for `high`.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    seeds: u8,
    halved: u8,
    /// Where `high` begins; 0 if it is the same field as `low`.
    high_shift: u8,
    field_bits: u8,
}

impl Coding {
    pub fn new(rules: &Rules, seeds: u8) -> Self {
        let halved = u8::from(!has_exact_values(rules));
        let field_bits = ((2 * seeds) >> halved).max(1).ilog2() as u8 + 1;
        Self { seeds, halved, high_shift: halved * field_bits, field_bits }
    }

    #[inline(always)]
    pub fn encode(self, Bounds { low, high }: Bounds) -> u16 {
        let field = |value: i8| u16::from(self.seeds.wrapping_add_signed(value) >> self.halved);
        field(low) | field(high) << self.high_shift
    }

    #[inline(always)]
    pub fn decode(self, entry: u16) -> Bounds {
        let field = |bits: u16| (bits & ((1 << self.field_bits) - 1)) << self.halved;
        let value = |bits: u16| (field(bits) as u8).wrapping_sub(self.seeds) as i8;
        Bounds { low: value(entry), high: value(entry >> self.high_shift) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub kind: Kind,
    pub seeds: u8,
    pub rules: Rules,
}

impl Header {
    /// Bits in an entry.
    pub fn width(&self) -> usize {
        let coding = Coding::new(&self.rules, self.seeds);
        match self.kind {
            Kind::Values => usize::from(coding.high_shift + coding.field_bits),
            Kind::Moves => self.rules.row_len(),
        }
    }

    pub fn entries(&self) -> u64 {
        board_count(self.rules.row_len(), self.seeds)
    }

    /// The bytes that follow the header.
    fn rest_len(&self) -> u128 {
        let entries = u128::from(self.entries());
        (entries * self.width() as u128).div_ceil(8) + 8 * entries.div_ceil(BLOCK_ENTRIES as u128)
    }

    pub fn file_len(&self) -> u128 {
        self.to_bytes().len() as u128 + self.rest_len()
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let rules = self.rules.to_string();
        let mut bytes =
            [&MAGIC[..], &VERSION.to_le_bytes(), &[self.kind as u8, self.seeds]].concat();
        bytes.extend((rules.len() as u16).to_le_bytes());
        bytes.extend(rules.bytes());
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// The header of a whole file and its length, or what is wrong with the file.
    pub fn read(file: &[u8]) -> Result<(Self, usize), String> {
        let cut_short = || "it is cut short".to_owned();
        let fixed: &[u8; FIXED_HEADER] = file.first_chunk().ok_or_else(cut_short)?;
        let [magic @ .., v0, v1, v2, v3, kind, seeds, text0, text1] = *fixed;
        if magic != *MAGIC {
            return Err("it does not begin as a table's file does".into());
        }
        let version = u32::from_le_bytes([v0, v1, v2, v3]);
        if version != VERSION {
            return Err(format!(
                "it is in format version {version}, and this release reads version {VERSION} \
                 (if a later release wrote it, upgrade awale)"
            ));
        }
        let len = FIXED_HEADER + usize::from(u16::from_le_bytes([text0, text1])) + 8;
        let (covered, checksum) = file.get(..len).ok_or_else(cut_short)?.split_at(len - 8);
        if xxh3_64(covered).to_le_bytes() != checksum {
            return Err("its header fails its checksum".into());
        }
        let rules = String::from_utf8_lossy(&covered[FIXED_HEADER..]).parse::<Rules>();
        let rules = rules.and_then(|rules| require_has_table(&rules).map(|()| rules));
        let rules = rules.map_err(|cause| format!("its rules cannot be used ({cause})"))?;
        let kind = [Kind::Values, Kind::Moves].into_iter().find(|&known| known as u8 == kind);
        let kind = kind.filter(|_| usize::from(seeds) <= MAX_SEEDS);
        let header = Self { kind: kind.ok_or("its header describes no table")?, seeds, rules };
        let expected = len as u128 + header.rest_len();
        if file.len() as u128 != expected {
            return Err(format!("it has {} bytes instead of {expected}", file.len()));
        }
        Ok((header, len))
    }
}

pub(super) fn block_checksum(header: &[u8], block: usize, packed: &[u8]) -> [u8; 8] {
    let seed = u64::from_le_bytes(*header.last_chunk().expect("a header ends with its checksum"));
    xxh3_64_with_seed(packed, seed.wrapping_add(block as u64)).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::rng::GameKey;
    use crate::{Error, Runner, TablePlan, Tablebase};

    const WORDS: [&str; 8] =
        [" pits=8", " pits=2", " max_plies=9", "=", "awari", " leftovers=split", "é", "\0"];

    /// Gives a damaged header a true length and checksum, so that the checks behind those are met.
    fn seal(file: &mut [u8], text_len: usize) {
        if let Some(header) = file.get_mut(..FIXED_HEADER + text_len + 8) {
            header[FIXED_HEADER - 2..FIXED_HEADER]
                .copy_from_slice(&(text_len as u16).to_le_bytes());
            let (covered, checksum) = header.split_at_mut(FIXED_HEADER + text_len);
            checksum.copy_from_slice(&xxh3_64(covered).to_le_bytes());
        }
    }

    /// Damages one header of a table in each round: the table must fail, or give the true values.
    fn fuzz_headers(rounds: u64) {
        let rules: Rules = "awale_ci pits=3".parse().unwrap();
        let plan = TablePlan { playable: true, ..TablePlan::new(rules, 2) };
        let table = plan.build(&mut Runner::new(Some(1)).unwrap()).unwrap();
        let entries = |table: &Tablebase| -> Result<Vec<u16>> {
            table.columns().flat_map(|column| (0..column.len()).map(|at| column.get(at))).collect()
        };
        let (sound, mut refused) = (entries(&table).unwrap(), 0);
        for round in 0..rounds {
            let mut random = GameKey::new(0, round).substream(0);
            let mut below = |count: usize| (random.bits() % count as u64) as usize;
            let mut files: Vec<Vec<u8>> = table.files().map(<[u8]>::to_vec).collect();
            let (file, mut text_len) = (&mut files[below(6)], rules.to_string().len());
            for _ in 0..=below(3) {
                let at = below(FIXED_HEADER + text_len);
                match below(4) {
                    0 => file[at] ^= 1 << below(8),
                    1 => file[at] = [0, 1, 2, 126, 127, 128, 255][below(7)],
                    2 => file[12 + below(2)] = below(256) as u8,
                    _ => {
                        let (word, end) = (WORDS[below(WORDS.len())], FIXED_HEADER + text_len);
                        file.splice(end..end, word.bytes());
                        text_len += word.len();
                    }
                }
            }
            if below(4) == 0 {
                file.resize(below(2 * file.len()), 0);
            }
            if below(4) > 0 {
                seal(file, text_len);
            }
            match Tablebase::from_files(rules, &files, true).and_then(|table| entries(&table)) {
                Ok(read) => assert_eq!(read, sound, "round {round}"),
                Err(Error::CorruptData(_)) => refused += 1,
                Err(other) => panic!("round {round}: {other}"),
            }
        }
        assert!(refused > rounds / 2);
    }

    #[test]
    fn damaged_headers_are_refused() {
        fuzz_headers(5_000);
    }

    #[test]
    #[ignore = "takes minutes"]
    fn damaged_headers_are_refused_at_length() {
        fuzz_headers(20_000_000);
    }

    #[test]
    fn a_header_that_claims_the_largest_table_is_refused() {
        let rules = "abapa pits=8".parse().unwrap();
        let file = Header { kind: Kind::Values, seeds: 126, rules }.to_bytes();
        assert!(Header::read(&file).is_err_and(|fault| fault.contains("bytes instead of")));
    }

    #[test]
    fn the_widest_bounds_survive_coding() {
        for (rules, low, high) in [("abapa", -126, 126), ("awari", 126, 126), ("awari", -126, -126)]
        {
            let coding = Coding::new(&rules.parse().unwrap(), 126);
            assert_eq!(coding.decode(coding.encode(Bounds { low, high })), Bounds { low, high });
        }
    }
}
