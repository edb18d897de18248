//! Which moves capture, found without playing them.

use super::{Board, MoveSet, Row, Won};
use crate::rules::{MAX_PITS, MoveKind, Rules};

/// Each pit's own index.
const INDICES: u64 = 0x0706_0504_0302_0100;

impl Board {
    /// Those of `moves` that capture a pit for the mover. A grand slam may still take nothing.
    #[inline(always)]
    pub fn capturing(self, rules: &Rules, won: Won, moves: MoveSet) -> MoveSet {
        if rules.properties.move_kind != MoveKind::Awale {
            return moves.keep(|pit| !rules.misere && self.sow_wider(rules, won, pit).captures);
        }
        let by_sowing = |moves: MoveSet| moves.keep(|pit| self.sow(rules, pit).1.is_some());
        if !rules.shortcuts.captures_by_range {
            return by_sowing(moves);
        }
        let (fewest, most) = rules.shortcuts.capture_range;
        // Short of a lap, the last seed is the only one that its pit receives.
        let one_fuller = Row(self.other.0 + Row::filled(1).0);
        let ripe = one_fuller.above(Row::filled(fewest - 1)) - one_fuller.above(Row::filled(most));
        let ripe = u64::from(ripe.0) << rules.pits & ((1 << (2 * rules.pits)) - 1);
        let (landings, mut hits) = (Row(self.own.0 + INDICES), 0);
        // A loop over every pit has a fixed length, where one over `moves` would be mispredicted.
        for pit in (0..MAX_PITS as u8).rev() {
            hits = 2 * hits + (ripe.wrapping_shr(landings.pit(pit).into()) & 1);
        }
        let laps = moves & self.own.above(Row::filled(2 * rules.pits - 1));
        MoveSet(((moves - laps).0 & hits as u8) | by_sowing(laps).0)
    }
}

#[cfg(test)]
mod tests {
    use crate::game::state::Status;
    use crate::{Game, Result, runtime::rng::GameKey};

    #[test]
    fn the_shortcut_agrees_with_sowing() -> Result<()> {
        let mut stream = GameKey::new(0, 0).stream();
        for pits in 2..=8 {
            for options in [
                "",
                "capture_on=1 skip_origin=false",
                "capture_on=2+4",
                "capture_on=3+4+5",
                "capture_on=any",
                "first_seed=origin",
            ] {
                for seeds in [2, 4, 7].repeat(10) {
                    let rules =
                        format!("abapa pits={pits} seeds_per_pit={seeds} {options}").parse()?;
                    let mut game = Game::new(rules);
                    while let Status::Ongoing(legal) = game.status {
                        let board = game.state.board;
                        let sown = legal.keep(|pit| board.sow(&rules, pit).1.is_some());
                        assert_eq!(
                            board.capturing(&rules, [0; 2], legal),
                            sown,
                            "{rules}: {board:?}"
                        );
                        game.advance(legal.pick(stream.draw()));
                    }
                }
            }
        }
        Ok(())
    }
}
