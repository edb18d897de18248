//! Plays a million random games: `cargo run --release --example random_games awale_ci`.

use std::time::Instant;

use awale::{Rules, Runner, SelfPlay};

fn main() -> awale::Result<()> {
    let rules: Rules = std::env::args().nth(1).as_deref().unwrap_or("abapa").parse()?;
    let started = Instant::now();
    let games = SelfPlay::new(rules, 0).play(1_000_000, &mut Runner::new(None)?)?;
    let (seconds, plies) = (started.elapsed().as_secs_f64(), games.moves.len() as f64);
    let south_wins = games.result.iter().filter(|&&result| result > 0).count();
    println!("{rules}: South won {south_wins} of {} games", games.len());
    println!(
        "{:.1} plies a game, {:.0} million plies a second",
        plies / games.len() as f64,
        plies / seconds / 1e6
    );
    Ok(())
}
