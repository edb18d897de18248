//! The `awale._core` module: conversion between Python and the core, and no logic.

mod agent;
mod analyst;
mod args;
mod arrays;
mod dataset;
mod env;
mod errors;
mod game;
mod long_call;
mod outcome;
mod position;
mod records;
mod rules;
mod selfplay;
mod stored;
mod study;
mod tablebase;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    agent::register(module)?;
    analyst::register(module)?;
    dataset::register(module)?;
    env::register(module)?;
    game::register(module)?;
    long_call::register(module)?;
    outcome::register(module)?;
    position::register(module)?;
    records::register(module)?;
    rules::register(module)?;
    selfplay::register(module)?;
    stored::register(module)?;
    tablebase::register(module)?;
    study::register(module)?;

    // pyo3 lists every name in `__all__`, but this module is private and exports nothing.
    module.delattr("__all__")
}
