//! A position: pits, captured seeds and the player to move, with no history.

use crate::game::board::{Board, Row};
use crate::game::illegal::check_move;
use crate::game::state::{Past, State, Status};
use crate::{Error, Outcome, Player, Result, Rules};

/// An immutable position under a rule set. Repetition and ply limits belong to a [`Game`](crate::Game).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub(crate) rules: Rules,
    pub(crate) state: State,
}

impl Position {
    /// The position that games begin from.
    pub fn start(rules: Rules) -> Self {
        Self { rules, state: State::start(&rules) }
    }

    /// A position from South's pits, then North's. Without `captured`, the seeds missing from the
    /// board are shared, an odd one to North.
    pub fn from_pits(
        rules: Rules,
        pits: &[i64],
        captured: Option<[i64; 2]>,
        player: Player,
    ) -> Result<Self> {
        let state = checked_state(&rules, pits, captured, player).map_err(Error::Argument)?;
        Ok(Self { rules, state })
    }

    /// A position from South's pits and store, then North's pits and store.
    pub fn from_pits_and_stores(rules: Rules, counts: &[i64], player: Player) -> Result<Self> {
        require_len(&rules, counts, "the pits with their stores are")?;
        let (south, north) = counts.split_at(rules.row_len() + 1);
        let (pits, stores) = (rules.row_len(), [south, north].map(|row| row[rules.row_len()]));
        Self::from_pits(rules, &[&south[..pits], &north[..pits]].concat(), Some(stores), player)
    }

    /// The position that has this [observation](Self::observation), with South to move.
    pub fn from_observation(rules: Rules, observation: &[i64]) -> Result<Self> {
        require_len(&rules, observation, "an observation is")?;
        let (pits, won) = observation.split_at(2 * rules.row_len());
        Self::from_pits(rules, pits, Some([won[0], won[1]]), Player::South)
    }

    /// The rules it is played under.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// South's pits, then North's.
    pub fn pits(&self) -> Vec<u8> {
        let rows = self.state.by_seat([self.state.board.own, self.state.board.other]);
        rows.iter().flat_map(|row| row.pits().into_iter().take(self.rules.row_len())).collect()
    }

    /// South's captured seeds, then North's.
    pub fn captured(&self) -> [u8; 2] {
        self.state.by_seat(self.state.won)
    }

    /// The player to move.
    pub fn player(&self) -> Player {
        self.state.player
    }

    /// The pits that may be played, by their index in the mover's row; none once it has ended.
    pub fn legal_moves(&self) -> impl Iterator<Item = u8> + use<> {
        self.status().legal()
    }

    /// The outcome, if the position ends a game whatever came before it.
    pub fn outcome(&self) -> Option<Outcome> {
        self.status().ending().map(|reason| self.state.settle(&self.rules, reason))
    }

    /// The position after a move.
    pub fn play(&self, pit: u8) -> Result<Self> {
        let pit = check_move(&self.rules, &self.state, self.status(), pit.into())?;
        Ok(Self { rules: self.rules, state: self.state.play(&self.rules, pit) })
    }

    /// From the mover's side: own pits, the opponent's pits, own captured seeds, the opponent's.
    pub fn observation(&self) -> Vec<i8> {
        let mut observation = vec![0; self.rules.observation_len()];
        self.state.write_observation(&mut observation);
        observation
    }

    pub(crate) fn status(&self) -> Status {
        self.state.status(&self.rules, Past::default())
    }
}

fn require_len(rules: &Rules, counts: &[i64], what: &str) -> Result<()> {
    let (wanted, given) = (rules.observation_len(), counts.len());
    if given == wanted {
        return Ok(());
    }
    Err(Error::Argument(format!(
        "under the rules \"{rules}\" {what} {wanted} numbers, not {given}"
    )))
}

/// Builds a state from numbers that users gave, or says what is wrong with them.
pub(crate) fn checked_state<T: Copy + Into<i64>>(
    rules: &Rules,
    pits: &[T],
    captured: Option<[T; 2]>,
    player: Player,
) -> Result<State, String> {
    let (row_len, total) = (rules.row_len(), i128::from(rules.total_seeds()));
    if pits.len() != 2 * row_len {
        let (wanted, given) = (2 * row_len, pits.len());
        let fix = match given == rules.observation_len() {
            true => {
                ": if each row is followed by its store, pass with_stores=True; for an \
                 observation, use Position(obs, rules)"
            }
            false => "",
        };
        return Err(format!("the rules \"{rules}\" have {wanted} pits, not {given}{fix}"));
    }
    let wide = |count: &T| i128::from((*count).into());
    if let Some(count) = pits.iter().chain(captured.iter().flatten()).map(wide).find(|&n| n < 0) {
        return Err(format!("a count of seeds cannot be negative, and one is {count}"));
    }
    let on_board: i128 = pits.iter().map(wide).sum();
    let missing = (total - on_board).max(0);
    let won = captured.map_or([missing / 2, missing - missing / 2], |won| won.each_ref().map(wide));
    let sum = on_board + won[0] + won[1];
    if sum != total {
        return Err(format!("the seeds add up to {sum}, but the rules \"{rules}\" have {total}"));
    }
    let row = |seat: Player| {
        Row::from_pits(pits[seat as usize * row_len..][..row_len].iter().map(|n| wide(n) as u8))
    };
    let board = Board { own: row(player), other: row(player.other()) };
    Ok(State { board, won: [player, player.other()].map(|seat| won[seat as usize] as u8), player })
}
