//! Moves, positions and whole games as text.

mod diagram;
mod moves;
mod playstrategy;
mod position;
mod record;
mod steps;

use crate::game::outcome::letter;
pub(crate) use moves::{Move, parse_moves};
pub(crate) use record::{Doubt, Reading, Row, Sink};
pub use record::{Record, Records};
pub(crate) use record::{decode, is_draw, read_rows, read_text, title_lines};
pub(crate) use steps::NamedStep;
