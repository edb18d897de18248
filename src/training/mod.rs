//! Fitting networks to their own self-play.

pub(crate) mod abapa1;
