//! Awalé (Oware) under any rule set: exact games, and millions of them a second.
//!
//! ```
//! use awale::{Game, Rules, Runner, SelfPlay};
//!
//! let rules: Rules = "awale_ci".parse()?;
//! let mut game = Game::new(rules);
//! game.play_text("F f B")?;
//! println!("{}", game.diagram());
//!
//! let games = SelfPlay::new(rules, 0).play(10_000, &mut Runner::new(None)?)?;
//! let south_wins = games.result.iter().filter(|&&result| result > 0).count();
//! assert!((4_000..5_500).contains(&south_wins));
//! # Ok::<(), awale::Error>(())
//! ```

#![deny(missing_docs)]
// Some of the core serves only the bindings. Builds with them still report dead code.
#![cfg_attr(not(feature = "python"), allow(dead_code, unused_imports))]

mod agent;
mod board;
mod dataset;
mod env;
mod error;
mod game;
mod history;
mod illegal;
mod lanes;
mod last_move;
mod matches;
mod memory;
mod notation;
mod observations;
mod outcome;
mod parallel;
mod perft;
mod playout;
mod position;
#[cfg(feature = "python")]
mod py;
mod rng;
mod rules;
mod search;
mod selfplay;
mod state;
mod study;
mod tablebase;

pub use agent::{Agent, Analysis, Evaluations, Evaluator, Policy};
pub use error::{Error, Result};
pub use game::Game;
pub use matches::Match;
pub use notation::{Record, Records};
pub use outcome::{Outcome, Player, Reason};
pub use parallel::Runner;
pub use perft::perft;
pub use position::Position;
pub use rules::{AllowGrandSlam, CaptureCounts, Chain, GrandSlam, Leftovers, Options, Rules};
#[cfg(feature = "training")]
#[doc(hidden)]
pub use search::training::train_evaluation;
pub use search::{AlphaBeta, Budget, Evaluation, Mcts};
pub use selfplay::{Games, SelfPlay};
pub use tablebase::{Bounds, Perfect, TablePlan, Tablebase};
