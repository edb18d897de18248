//! Positions as text: `4-4-4-4-4-4-4-4-4-4-4-4-0-0-S`.

use std::fmt;

use super::playstrategy;
use crate::game::position::checked_state;
use crate::runtime::error::quote;
use crate::{Error, Player, Position, Result, Rules};

impl Position {
    /// Reads South's pits, North's pits, their captured seeds, and `S` or `N` for the mover.
    ///
    /// PlayStrategy's form is read too: `4S,4S,4S,4S,4S,4S/4S,4S,4S,4S,4S,4S 0 0 S 1`.
    pub fn parse(rules: Rules, text: &str) -> Result<Self> {
        let fail = |fault: String| Error::Parse(format!("bad position {}: {fault}", quote(text)));
        let pits = 2 * rules.row_len();
        let fields = if text.contains('/') {
            playstrategy::position_fields(&rules, text)
        } else {
            dashed_fields(&rules, text)
        };
        let fields = fields.map_err(fail)?;
        let player = match fields[pits + 2] {
            "S" | "s" => Player::South,
            "N" | "n" => Player::North,
            other => return Err(fail(format!("the mover is S or N, not {}", quote(other)))),
        };
        let count = |field: &&str| {
            let count = field.parse::<u32>().ok().filter(|_| !field.starts_with('+'));
            count.ok_or_else(|| fail(format!("{} is not a count of seeds", quote(field))))
        };
        let mut counts = fields[..pits + 2].iter().map(count).collect::<Result<Vec<u32>>>()?;
        if text.contains('/') {
            playstrategy::take_back_rows(&rules, &mut counts);
        }
        let captured = Some([counts[pits], counts[pits + 1]]);
        let state = checked_state(&rules, &counts[..pits], captured, player).map_err(fail)?;
        Ok(Self { rules, state })
    }
}

fn dashed_fields<'a>(rules: &Rules, text: &'a str) -> Result<Vec<&'a str>, String> {
    let (pits, found) = (2 * rules.row_len(), text.split('-').count());
    if found != pits + 3 {
        return Err(format!(
            "the rules \"{rules}\" need {} fields, not {found}: {pits} pits, two counts of \
             captured seeds, then S or N, as in {}",
            pits + 3,
            Position::start(*rules)
        ));
    }
    Ok(text.split('-').map(str::trim).collect())
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pits().iter().chain(&self.captured()).try_for_each(|count| write!(f, "{count}-"))?;
        f.write_str(["S", "N"][self.player() as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Position> {
        Position::parse("abapa pits=2".parse()?, text)
    }

    #[test]
    fn the_text_is_by_seat_whoever_is_to_move() -> Result<()> {
        let position = parse(" 1-2-3-4-5-1-n ")?;
        assert_eq!(position.observation(), [3, 4, 1, 2, 1, 5]);
        assert_eq!(position.to_string(), "1-2-3-4-5-1-N");
        Ok(())
    }

    #[test]
    fn a_bad_position_names_its_fault() {
        for (text, fault) in [
            ("4-4-4-4-0-S", "need 7 fields, not 6"),
            ("4-4-4-4-0-0-W", "the mover is S or N"),
            ("4-4-4-+4-0-0-S", "\"+4\" is not a count"),
            ("4-4-4-260-0-0-S", "add up to 272"),
        ] {
            assert!(parse(text).is_err_and(|error| error.to_string().contains(fault)), "{text}");
        }
    }
}
