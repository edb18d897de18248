//! Looking ahead: alpha-beta with its evaluations, and Monte Carlo tree search.

mod alphabeta;
mod analyst;
mod mcts;
mod negamax;
mod network;
mod score;
mod table;

pub use alphabeta::{AlphaBeta, Budget, Evaluation};
pub(crate) use analyst::{Analyst, Finding};
pub(crate) use mcts::Forest;
pub use mcts::Mcts;
pub(crate) use table::Table;
