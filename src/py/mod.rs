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

use pyo3::prelude::*;

// Classes such as `Game` rely on the GIL to keep threads apart.
#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    agents::register(module)?;
    engine::register(module)?;
    dataset::register(module)?;
    errors::register(module)?;
    env::register(module)?;
    game::register(module)?;
    long_call::register(module)?;
    network::register(module)?;
    outcome::register(module)?;
    position::register(module)?;
    records::register(module)?;
    rules::register(module)?;
    selfplay::register(module)?;
    games::register(module)?;
    tablebase::register(module)?;
    study::register(module)?;

    // pyo3 lists every name in `__all__`, but this module is private and exports nothing.
    module.delattr("__all__")
}
