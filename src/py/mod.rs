//! The `awale._core` module: conversion between Python and the core, and no logic.
//!
//! It imports nothing from the package, which hands it the few classes that it needs.

mod agents;
mod args;
mod arrays;
mod dataset;
mod engine;
mod env;
mod errors;
mod game;
mod games;
mod long_call;
mod network;
mod outcome;
mod position;
mod records;
mod rules;
mod selfplay;
mod study;
mod tablebase;

// Classes such as `Game` rely on the GIL to keep threads apart.
#[pyo3::pymodule(gil_used = true)]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        agents::{PyAgent, describe_agents},
        dataset::{PyCounter, PySeen, PyShuffleBuffer, held_out_rows, xxh3},
        engine::{PyEngineSearch, StopFlag},
        env::{PyVecEnv, apply_moves, encode, legal_mask},
        errors::use_classes,
        game::PyGame,
        games::{
            describe_labels, fill_positions, filled_rows, fingerprint_games, gather_rows,
            replay_game, score_games, verify_games,
        },
        long_call::{PyPool, check_memory},
        network::{PyNetwork, PyTraining, deep_differences, network_layout},
        outcome::{PyMatch, PyOutcome},
        position::{PyPosition, move_steps, perft},
        records::{read_records, record_text},
        rules::{PyRules, describe_options, describe_presets},
        selfplay::{collect_games, describe_plan, resolve_starts, selfplay},
        study::{count_games, find_partings, measure_moves, measure_research, sum_metrics},
        tablebase::{PySolution, PyTablePlan, PyTablebase},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        super::rules::add_option_attributes(module.py())?;
        // pyo3 lists every name in `__all__`, but this module is private and exports nothing.
        module.delattr("__all__")
    }
}
