//! Looking ahead: alpha-beta with its evaluations, and Monte Carlo tree search.

mod alphabeta;
mod analyst;
mod mcts;
mod negamax;
mod network;
mod ordering;
mod pruning;
mod score;
mod table;
#[cfg(feature = "training")]
pub(crate) mod training;

pub use alphabeta::{AlphaBeta, Budget, Evaluation};
pub(crate) use analyst::{Analyst, Finding};
pub(crate) use mcts::Forest;
pub use mcts::Mcts;
pub(crate) use table::Table;
