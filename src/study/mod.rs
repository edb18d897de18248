//! What rule studies measure: a whole number per game and metric, and exact sums of those.
//!
//! Whole numbers add up alike in any order, so no figure depends on threads or workers.

mod inside;
mod metric;
mod tally;

pub(crate) use inside::{INSIDE_METRICS, look_inside};
pub(crate) use metric::{Metric, Records};
pub(crate) use tally::{Tally, tally};
