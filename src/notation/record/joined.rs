//! Noticing that the first games of a list may be the lines of one game.

use super::Doubt;
use crate::{Game, Reason};

/// Separate games seldom follow on from each other for so many lines.
const TELLING_LINES: usize = 8;

/// The games so far, played one after another for as long as that is legal.
#[derive(Default)]
pub(super) struct Joined {
    game: Option<Game>,
    lines: usize,
    /// A line has held more than a turn for each player.
    has_long_line: bool,
    broken: bool,
}

impl Joined {
    pub fn add(&mut self, line: &Game, may_be_a_part: bool) {
        self.broken |= !may_be_a_part;
        if self.broken {
            return;
        }
        let game = self.game.get_or_insert_with(|| Game::from_position(line.start()));
        let (mut turns, mut mover) = (0, None);
        for &pit in line.moves() {
            turns += usize::from(mover != Some(game.state.player));
            mover = Some(game.state.player);
            self.broken = self.broken || game.play(pit).is_err();
        }
        self.has_long_line |= !self.broken && turns > 2;
        self.lines += usize::from(!self.broken);
    }

    pub fn doubt(&self, place: String) -> Option<Doubt> {
        // Openings that follow on by chance can repeat a position, but hardly play a game out.
        let is_played_out = self.game.as_ref()?.status.ending().is_some_and(|reason| {
            !matches!(reason, Reason::Repetition | Reason::PlyLimit | Reason::QuietLimit)
        });
        let is_a_column = !self.has_long_line && (!self.broken || self.lines >= TELLING_LINES);
        (self.lines > 1 && (is_played_out || is_a_column)).then(|| Doubt {
            fault: format!(
                "{place}: {} lines were read as a game each, but they may be one game",
                self.lines
            ),
            advice: "If so, write it on one line, or number its moves.",
        })
    }
}
