//! The board in plain text: as a diagram, and in words.

use super::letter;
use crate::rules::listed;
use crate::{Game, Outcome, Player, Position};

impl Position {
    /// The board as South sees it, with pit letters, captured seeds and the player to move.
    pub fn diagram(&self) -> String {
        diagram(self, self.outcome())
    }

    /// Each player's pits and captured seeds, then the mover's legal moves or the outcome.
    pub fn describe(&self) -> String {
        let (pits, mover) = (self.pits(), self.player());
        let row = |seat: Player| {
            let counts = pits.chunks(self.rules.row_len()).nth(seat as usize).unwrap_or_default();
            let each =
                counts.iter().zip(0..).map(|(n, pit)| format!("{n} in {}", letter(seat, pit)));
            let captured = self.captured()[seat as usize];
            format!("{seat} has {}, and has captured {captured}.", listed(each, "and"))
        };
        let moves = listed(self.legal_moves().map(|pit| letter(mover, pit)), "or");
        let status = match self.outcome() {
            Some(outcome) => format!("The game is over: {outcome}."),
            None => format!("{mover} is to move, and may play {moves}."),
        };
        [row(Player::South), row(Player::North), status].join("\n")
    }
}

impl Game {
    /// The diagram of the position now, with the game's outcome once there is one.
    pub fn diagram(&self) -> String {
        diagram(&self.position(), self.outcome())
    }
}

fn diagram(position: &Position, outcome: Option<Outcome>) -> String {
    let (pits, row_len) = (position.pits(), position.rules.pits);
    // Sowing runs anticlockwise, so North's row reads from right to left.
    let order =
        |seat| (0..row_len).map(move |i| if seat == Player::South { i } else { row_len - 1 - i });
    let letters =
        |seat| order(seat).map(|pit| format!("{:>4} ", letter(seat, pit))).collect::<String>();
    let counts = |seat: Player| {
        let seeds = |pit: u8| pits[usize::from(seat as u8 * row_len + pit)];
        let cells: String = order(seat).map(|pit| format!("|{:>3} ", seeds(pit))).collect();
        format!("{cells}|  {seat}: {}", position.captured()[seat as usize])
    };
    let rule = format!("{}+", "+----".repeat(row_len.into()));
    let status =
        outcome.map_or_else(|| format!("{} to move", position.player()), |end| end.to_string());
    let (north, south) = (Player::North, Player::South);
    let lines = [
        &letters(north),
        &rule,
        &counts(north),
        &rule,
        &counts(south),
        &rule,
        &letters(south),
        &status,
    ];
    lines.map(|line| line.trim_end()).join("\n")
}

#[cfg(test)]
mod tests {
    use crate::{Game, Player, Position, Result};

    #[test]
    fn norths_row_reads_from_right_to_left_and_a_game_shows_its_outcome() -> Result<()> {
        let position = Position::parse("abapa pits=2".parse()?, "1-2-3-4-5-1-N")?;
        let board = [
            "   b    a",
            "+----+----+",
            "|  4 |  3 |  North: 1",
            "+----+----+",
            "|  1 |  2 |  South: 5",
            "+----+----+",
            "   A    B",
        ]
        .join("\n");
        assert_eq!(position.diagram(), format!("{board}\nNorth to move"));
        let resigned = Game::from_position(position).resign(Player::North)?.diagram();
        assert_eq!(resigned, format!("{board}\nSouth wins, 15-1 (resignation)"));
        Ok(())
    }
}
