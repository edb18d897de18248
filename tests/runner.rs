//! A `Runner` that serves several calls.

use std::ops::ControlFlow;
use std::sync::Arc;

use awale::{Agent, Error, Perfect, Result, Rules, Runner, SelfPlay, TablePlan};

#[test]
fn a_failed_call_does_not_stop_the_next() -> Result<()> {
    let (rules, mut runner) = (Rules::default(), Runner::new(Some(2))?);
    let table = Arc::new(TablePlan::new(rules, 1).build(&mut runner)?);
    let mut beyond_the_table = SelfPlay::new(rules, 0);
    beyond_the_table.agents[0] = Agent::Perfect(Perfect::new(table));
    assert!(matches!(beyond_the_table.play(4, &mut runner), Err(Error::Argument(_))));
    assert_eq!(SelfPlay::new(rules, 0).play(100, &mut runner)?.len(), 100);
    Ok(())
}

#[test]
fn a_watcher_that_breaks_stops_later_calls_too() -> Result<()> {
    let mut runner = Runner::new(Some(1))?.watched(|_| ControlFlow::Break(()));
    let start = awale::Position::start(Rules::default());
    assert_eq!(awale::perft(&start, 30, &mut runner), Err(Error::Interrupted));
    assert!(SelfPlay::new(Rules::default(), 0).play(100, &mut runner)?.is_empty());
    Ok(())
}
