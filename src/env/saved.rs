//! A vector environment's games as plain arrays, for pickling.

use super::{Settings, VecEnv};
use crate::runtime::memory::LONG_GAMES;
use crate::{Error, Result};

/// A row per environment, but for `moves`, which holds one game after another.
pub(crate) struct Saved {
    pub episodes: Vec<u32>,
    pub plies: Vec<u32>,
    pub resigned: Vec<bool>,
    pub moves: Vec<u8>,
    pub opponents: Vec<u16>,
}

impl VecEnv {
    pub fn save(&self) -> Saved {
        let Self { slots, logs, .. } = self;
        Saved {
            episodes: slots.iter().map(|slot| slot.episode).collect(),
            plies: logs.iter().map(|log| log.len() as u32).collect(),
            resigned: slots.iter().map(|slot| slot.resigned()).collect(),
            opponents: slots.iter().map(|slot| slot.opponent).collect(),
            moves: logs.iter().flat_map(|log| log.moves()).collect(),
        }
    }

    /// Replays saved games under the settings that they were played with.
    pub fn restore(settings: Settings, saved: &Saved) -> Result<Self> {
        let mut env = Self::new(settings, saved.episodes.len())?;
        let damaged = || Error::CorruptData("the saved environment's games do not replay".into());
        let mut moves = &saved.moves[..];
        for index in 0..env.slots.len() {
            env.replay(saved, index, &mut moves).ok_or_else(damaged)?;
            LONG_GAMES.count(env.logs[index].bytes())?;
        }
        moves.is_empty().then_some(env).ok_or_else(damaged)
    }

    /// Replays one environment's game, whose moves it takes from the front of `moves`.
    fn replay(&mut self, saved: &Saved, index: usize, moves: &mut &[u8]) -> Option<()> {
        let (settings, slot, log) = (&self.settings, &mut self.slots[index], &mut self.logs[index]);
        let alone = settings.opponents.is_empty();
        *slot = settings.slot(index, saved.episodes[index]).0;
        slot.opponent = *saved.opponents.get(index)?;
        (alone || usize::from(slot.opponent) < settings.opponents.len()).then_some(())?;
        log.restart(&settings.rules, &slot.state);
        for &pit in moves.split_off(..*saved.plies.get(index)? as usize)? {
            slot.status.legal().contains(pit).then_some(())?;
            if alone {
                slot.side = slot.state.player;
            } else if slot.awaits_opponent() && log.len() >= settings.opening_plies {
                slot.stream.draw();
            }
            slot.play(&settings.rules, log, pit);
        }
        if alone && !slot.status.is_over() {
            slot.side = slot.state.player;
        }
        if *saved.resigned.get(index)? {
            slot.status.require_ongoing().ok()?;
            slot.resign();
        }
        let may_wait = !slot.status.is_over() || settings.restart_next_step;
        (may_wait && !slot.awaits_opponent()).then_some(())
    }
}
