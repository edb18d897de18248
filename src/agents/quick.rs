//! The agents that do not search.

use super::settings::{Settings, settings};
use super::{Analysis, Profile, Scratch, Strategy, Turn};
use crate::runtime::Signal;
use crate::simd::greediest;
use crate::{Result, Rules};

const QUICK: Profile = Profile { searches: false, batch_size: 1, ..Profile::SEARCH };

pub(crate) struct Random;

impl Strategy for Random {
    fn validate(&self, _: &Rules) -> Result<()> {
        Ok(())
    }

    fn profile(&self) -> Profile {
        Profile { on_lanes: Some(1.0), ..QUICK }
    }

    fn decide(&self, _: &mut Scratch, turns: &[Turn], _: &Signal) -> Result<Vec<Analysis>> {
        Ok(turns.iter().map(|turn| Analysis::unsearched(turn.legal(), turn.draw)).collect())
    }
}

#[derive(Default)]
pub(crate) struct Greedy {
    pub epsilon: f64,
}

settings!(Greedy {
    "epsilon" => epsilon: Real(0.0, 1.0);
});

impl Strategy for Greedy {
    fn validate(&self, _: &Rules) -> Result<()> {
        self.check_ranges()
    }

    fn profile(&self) -> Profile {
        Profile { on_lanes: Some(self.epsilon), ..QUICK }
    }

    fn decide(&self, _: &mut Scratch, turns: &[Turn], _: &Signal) -> Result<Vec<Analysis>> {
        let decide = |turn: &Turn| {
            let mut moves = turn.legal();
            if turn.substream().unit() >= self.epsilon {
                moves = greediest(turn.rules, &turn.state, moves);
            }
            Analysis::unsearched(moves, turn.draw)
        };
        Ok(turns.iter().map(decide).collect())
    }
}
