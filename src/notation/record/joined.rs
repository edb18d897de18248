//! Noticing that the first games of a list may be the lines of one game.

use super::{Doubt, Source};
use crate::{Game, Reason, Result};

/// Separate games seldom follow on from each other for so many lines.
const TELLING_LINES: usize = 8;

/// The games so far, played one after another for as long as that is legal.
#[derive(Default)]
pub(super) struct Joined {
    game: Option<Game>,
    first_line: Option<usize>,
    lines: usize,
    /// A line has held more than a turn for each player.
    has_long_line: bool,
    broken: bool,
}

impl Joined {
    pub fn add(&mut self, line: &Game, number: usize, may_be_a_part: bool) {
        self.first_line.get_or_insert(number);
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

    /// A doubt if the lines may be one game, and an error if they can hardly be anything else.
    pub fn check(&self, source: Source) -> Result<Option<Doubt>> {
        let (Some(game), Some(line), lines @ 2..) = (&self.game, self.first_line, self.lines)
        else {
            return Ok(None);
        };
        // Openings that follow on by chance can repeat a position, but hardly play a game out.
        let is_played_out = game.status.ending().is_some_and(|reason| {
            !matches!(reason, Reason::Repetition | Reason::PlyLimit | Reason::QuietLimit)
        });
        if is_played_out || (!self.has_long_line && lines >= TELLING_LINES) {
            let fault = format!(
                "{lines} lines follow on from each other as one game: write it on one line, or \
                 number its moves. If they are separate games, begin each with \"1.\""
            );
            return Err(source.error(line, fault));
        }
        Ok((!self.has_long_line && !self.broken).then(|| Doubt {
            fault: format!(
                "{}: {lines} lines were read as a game each, but they may be one game",
                source.place(line)
            ),
            advice: "If so, write it on one line, or number its moves.",
        }))
    }
}
