//! The pinned games of `test_selfplay_exact.py`, without Python: for emulated processors.

use awale::{Agent, Games, Runner, SelfPlay};

fn fingerprint(games: &Games) -> u64 {
    let numbers = (games.moves.iter().map(|&pit| pit as u64))
        .chain(games.plies.iter().map(|&plies| plies as u64))
        .chain(games.final_seeds.iter().flatten().map(|&seeds| seeds as u64))
        .chain(games.reason.iter().map(|&reason| reason as u64))
        .chain(games.result.iter().map(|&result| (result + 1) as u64));
    numbers.rev().fold(0, |sum: u64, number| sum.wrapping_add(number).wrapping_mul(0x100_0000_01b3))
}

#[test]
fn seeded_games_never_change() -> Result<(), Box<dyn std::error::Error>> {
    let agent =
        |name| if name == "greedy" { Agent::Greedy { epsilon: 0.0 } } else { Agent::Random };
    for row in include_str!("fixtures/seeded_games.tsv").lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let [rules, south, north, games, seed, first_id, opening_plies, pinned] = cells[..] else {
            panic!("a row has eight cells: {row}");
        };
        let mut settings = SelfPlay::new(rules.parse()?, seed.parse()?);
        settings.agents = [south, north].map(agent);
        (settings.first_id, settings.opening_plies) = (first_id.parse()?, opening_plies.parse()?);
        let games = settings.play(games.parse()?, &mut Runner::new(None)?)?;
        assert_eq!(fingerprint(&games), pinned.parse::<u64>()?, "{row}");
    }
    Ok(())
}
