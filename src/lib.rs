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

mod agents;
mod env;
mod game;
mod games;
mod network;
mod notation;
#[cfg(feature = "python")]
mod py;
mod rules;
mod runtime;
mod selfplay;
mod simd;
mod tablebase;
mod training;

pub use agents::{
    Agent, AlphaBeta, Analysis, Budget, Evaluations, Evaluator, Mcts, Objective, Perfect, Policy,
};
pub use game::Game;
pub use game::matches::Match;
pub use game::outcome::{Outcome, Player, Reason};
pub use game::perft::perft;
pub use game::position::Position;
pub use games::Games;
pub use network::Network;
pub use notation::{Record, Records};
pub use rules::{
    AllowGrandSlam, CaptureCounts, CaptureOpposite, CaptureSide, Chain, Condition, EmptyRow,
    FirstSeed, GrandSlam, Layout, Leftovers, Options, Rules, Stores,
};
pub use runtime::Runner;
pub use runtime::error::{CallbackError, Error, Result};
pub use selfplay::SelfPlay;
pub use tablebase::{Bounds, TablePlan, Tablebase};
