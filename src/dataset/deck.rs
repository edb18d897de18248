//! A shuffle buffer: rows of many games, replayed into a compact form and dealt into batches.

use crate::board::{Board, MoveSet};
use crate::memory::Need;
use crate::rng::GameKey;
use crate::selfplay::positions::{Columns, GameFacts};
use crate::selfplay::stored::{Stored, uneven_lengths};
use crate::state::State;
use crate::{Player, Result};

/// One row in half a cache line, so that shuffling it costs a single miss.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Card {
    board: Board,
    won: [u8; 2],
    player: Player,
    legal: MoveSet,
    pit: u8,
    /// An index into `Deck::games`.
    game: u32,
    ply: u32,
}

/// What the cards of one game share.
struct Source {
    id: i64,
    plies: i32,
    result: i8,
    margin: i16,
    /// Where its rows begin in `Deck::value`.
    first_label: Option<usize>,
}

/// The policy, flat, and the value of every row of some games.
pub(crate) type Labels<'a> = (&'a [f32], &'a [f32]);

/// The label arrays to fill, flat. One that is not wanted is empty.
pub(crate) struct LabelColumns<'a> {
    pub policy: &'a mut [f32],
    pub value: &'a mut [f32],
    pub searched: &'a mut [bool],
}

#[derive(Default)]
pub(crate) struct Deck {
    pits: usize,
    cards: Vec<Card>,
    dealt: usize,
    games: Vec<Source>,
    policy: Vec<f32>,
    value: Vec<f32>,
}

impl Deck {
    pub fn new(pits: usize) -> Self {
        Self { pits, ..Self::default() }
    }

    /// The rows not yet dealt.
    pub fn len(&self) -> usize {
        self.cards.len() - self.dealt
    }

    /// Empties the deck, and makes room for about this many rows.
    pub fn reset(&mut self, rows: usize) -> Result<()> {
        self.cards.clear();
        self.dealt = 0;
        self.games.clear();
        self.policy.clear();
        self.value.clear();
        // Reserved this way it lies on huge pages, which a shuffle gains much from.
        let (rows, way_out) = (rows.saturating_add(rows / 8), "free some memory");
        let need =
            Need { what: "shuffling", bytes: rows as f64 * size_of::<Card>() as f64, way_out };
        need.reserve(&mut self.cards, rows)
    }

    /// Adds the rows of the `chosen` games, or only those flagged in `keep`.
    pub fn add(
        &mut self,
        games: &Stored,
        facts: GameFacts,
        labels: Option<Labels>,
        keep: Option<&[bool]>,
        chosen: &[i64],
    ) -> Result<()> {
        facts.check(games)?;
        let (pits, rows) = (self.pits, games.offset(games.len()));
        if pits != games.rules.row_len()
            || labels
                .is_some_and(|(policy, value)| (policy.len(), value.len()) != (rows * pits, rows))
            || keep.is_some_and(|keep| keep.len() != rows)
            || chosen.iter().any(|&game| game as usize >= games.len())
        {
            return Err(uneven_lengths());
        }
        for game in chosen.iter().map(|&game| game as usize) {
            let (first, end) = (games.offset(game), games.offset(game + 1));
            let keep = keep.map(|keep| &keep[first..end]);
            if keep.is_some_and(|keep| !keep.contains(&true)) {
                continue;
            }
            let index = self.games.len() as u32;
            self.games.push(Source {
                id: facts.ids[game],
                plies: (end - first) as i32,
                result: facts.result[game],
                margin: facts.margin[game],
                first_label: labels.map(|_| self.value.len()),
            });
            if let Some((policy, value)) = labels {
                self.policy.extend_from_slice(&policy[first * pits..end * pits]);
                self.value.extend_from_slice(&value[first..end]);
            }
            games.replay(game, |ply, &State { board, won, player }, legal, pit| {
                if keep.is_none_or(|keep| keep[ply]) {
                    let ply = ply as u32;
                    self.cards.push(Card { board, won, player, legal, pit, game: index, ply });
                }
            })?;
        }
        Ok(())
    }

    /// Fisher and Yates's shuffle of the rows not yet dealt.
    pub fn shuffle(&mut self, seed: u64) {
        let mut stream = GameKey::new(seed, 0).substream(0);
        let cards = &mut self.cards[self.dealt..];
        for last in 1..cards.len() {
            cards.swap(last, ((u128::from(stream.bits()) * (last as u128 + 1)) >> 64) as usize);
        }
    }

    /// Writes the next `rows` rows.
    pub fn deal(&mut self, rows: usize, out: Columns, labels: LabelColumns) -> Result<()> {
        let fits = |len: usize, width: usize| [0, rows * width].contains(&len);
        let labels_fit = fits(labels.policy.len(), self.pits)
            && fits(labels.value.len(), 1)
            && fits(labels.searched.len(), 1);
        if !(rows <= self.len() && out.hold(rows, self.pits) && labels_fit) {
            return Err(uneven_lengths());
        }
        let cards = &self.cards[self.dealt..][..rows];
        // With the row length known to the compiler, a row is written by a few stores.
        match self.pits {
            2 => self.write::<2>(cards, out, labels),
            3 => self.write::<3>(cards, out, labels),
            4 => self.write::<4>(cards, out, labels),
            5 => self.write::<5>(cards, out, labels),
            6 => self.write::<6>(cards, out, labels),
            7 => self.write::<7>(cards, out, labels),
            _ => self.write::<8>(cards, out, labels),
        }
        self.dealt += rows;
        Ok(())
    }

    fn write<const PITS: usize>(&self, cards: &[Card], out: Columns, labels: LabelColumns) {
        fn fill<T>(column: &mut [T], cards: &[Card], cell: impl Fn(&Card) -> T) {
            column.iter_mut().zip(cards).for_each(|(slot, card)| *slot = cell(card));
        }
        let source = |card: &Card| &self.games[card.game as usize];
        for (row, card) in out.obs.chunks_exact_mut(2 * PITS + 2).zip(cards) {
            State { board: card.board, won: card.won, player: card.player }.write_observation(row);
        }
        for (row, card) in out.mask.chunks_exact_mut(PITS).zip(cards) {
            card.legal.write_mask(row);
        }
        fill(out.action, cards, |card| card.pit.into());
        fill(out.player, cards, |card| card.player as i8);
        fill(out.ply, cards, |card| card.ply as i32);
        fill(out.plies_left, cards, |card| source(card).plies - card.ply as i32);
        fill(out.game, cards, |card| source(card).id);
        fill(out.outcome, cards, |card| source(card).result.wrapping_mul(card.player.sign()));
        fill(out.margin, cards, |card| source(card).margin.wrapping_mul(card.player.sign().into()));

        let label = |card: &Card| Some(source(card).first_label? + card.ply as usize);
        let value = |card: &Card| label(card).map_or(f32::NAN, |row| self.value[row]);
        let policies = self.policy.as_chunks::<PITS>().0;
        fill(labels.policy.as_chunks_mut::<PITS>().0, cards, |card| {
            label(card).map_or([0.0; PITS], |row| policies[row])
        });
        fill(labels.value, cards, value);
        fill(labels.searched, cards, |card| !value(card).is_nan());
    }
}
