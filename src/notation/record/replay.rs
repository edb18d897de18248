//! Playing a drafted game under its rules.

use std::collections::BTreeMap;

use super::draft::{Draft, add_words};
use super::score::{self, Score};
use super::{DASHES, Doubt, MISSING_MOVE, OTHER_RULES, Record, Source, numbers, tags};
use crate::game::state::Status;
use crate::notation::{Move, letter};
use crate::runtime::error::quote;
use crate::{AllowGrandSlam, EmptyRow, Error, Game, Player, Position, Reason, Result, Rules};

/// In a file that uses both cases, a shorter game in one case is more likely a slip.
const PLIES_TO_TRUST_ONE_CASE: usize = 4;

pub(super) enum Replayed {
    /// The game, and at most one doubt of each kind about it.
    Whole(Box<Record>, Vec<Doubt>),
    /// It goes on past a majority, so the file must be read again.
    PastMajority,
}

pub(super) struct Replay<'a> {
    given: Option<Rules>,
    past_majority: bool,
    source: Source<'a>,
    seen_both_cases: bool,
    /// The last `Rules` and `Variant` tags, and the rules that they name.
    last_rules: Option<([Option<String>; 2], Rules)>,
}

impl<'a> Replay<'a> {
    pub fn new(given: Option<Rules>, past_majority: bool, source: Source<'a>) -> Self {
        Self { given, past_majority, source, seen_both_cases: false, last_rules: None }
    }

    pub fn run(&mut self, mut draft: Draft) -> Result<Replayed> {
        let named = self.rules(&draft)?;
        let plays_on = self.past_majority && named.stop_at_majority;
        let mut options = *named;
        options.stop_at_majority = false;
        let rules = if plays_on { Rules::new(options)? } else { named };
        let start = self.start(&draft, rules)?;
        let is_round =
            numbers::count_round_the_board(&mut draft.plies, &start).map_err(|fault| {
                let place = self.source.game_place(draft.last_line, draft.number);
                Error::IllegalMove(format!("{place}: {fault}"))
            })?;
        let mut game = Game::from_position(start);
        let mut doubts = Vec::new();
        if let Some((fault, line)) = draft.misnumbered.take() {
            let fault = format!("{}: {fault}", self.source.game_place(line, draft.number));
            doubts.push(Doubt { fault, advice: MISSING_MOVE });
        }
        if !self.play(&draft, is_round, &mut game, &mut doubts)? {
            return Ok(Replayed::PastMajority);
        }
        let place = || self.source.game_place(draft.last_line, draft.number);
        let written = self.score(&draft)?;
        let has_majority = score::majority(&game).is_some();
        let closed = score::close(&mut game, written, tags::value(&draft.tags, "Ending"));
        match closed.map_err(|fault| Error::Parse(format!("{}: {fault}", place())))? {
            Some(Doubt { fault, advice }) => {
                note(&mut doubts, advice, || format!("{}: {fault}", place()));
            }
            // Under its own rules it is won, and an agreement shares the board in the same way.
            None if plays_on && has_majority && !game.status.is_over() => drop(game.agree()?),
            None => {}
        }
        Ok(Replayed::Whole(Box::new(record(game, draft, written)), doubts))
    }

    /// Plays the moves. Returns `false` if they go on past a majority, and no rules were given.
    /// With `is_round`, they were written as numbers that count round the board.
    fn play(
        &mut self,
        draft: &Draft,
        is_round: bool,
        game: &mut Game,
        doubts: &mut Vec<Doubt>,
    ) -> Result<bool> {
        let any_case = !is_round && self.case_means_nothing(draft);
        // Where the case does not show a missing move, the numbers may.
        let mut numbers_tell = any_case && draft.plies.iter().any(|ply| !ply.is_numbered);
        let (mut number, mut previous, mut numbered_seat) = (0, None, None);
        game.history.reserve(draft.plies.len())?;
        for (index, ply) in draft.plies.iter().enumerate() {
            let (mover, had) = (game.state.player, game.state.won[0]);
            number += usize::from(opens_a_move(previous, mover));
            numbers_tell &= previous.replace(mover) != Some(mover);
            let place = || {
                let game = self.source.game_place(ply.line, draft.number);
                format!("{game}, move {number} (ply {}, {})", index + 1, ply.chosen)
            };
            if let Status::Over(reason) = game.status {
                if reason == Reason::Majority && self.given.is_none() {
                    return Ok(false);
                }
                return Err(Error::IllegalMove(format!("{}: {}", place(), overrun(game, reason))));
            }
            if numbers_tell && ply.is_numbered && *numbered_seat.get_or_insert(mover) != mover {
                note(doubts, MISSING_MOVE, || format!("{}: this number falls to {mover}", place()));
            }
            let in_mover_s_case = match ply.chosen {
                Move::Letter(byte) if any_case || index == 0 => {
                    Move::Letter(letter(mover, byte.to_ascii_lowercase() - b'a') as u8)
                }
                chosen => chosen,
            };
            let chosen = if any_case { in_mover_s_case } else { ply.chosen };
            game.play_move(chosen).map_err(|fault| {
                let hint = match chosen {
                    _ if is_round => "; a number is beyond one row, so all count round the board",
                    Move::Letter(_) if any_case && index > 0 => {
                        "; the moves are all in one case, so each is taken as the mover's pit"
                    }
                    _ if chosen != in_mover_s_case => {
                        "; the cases may be swapped, since South's pits are the capitals"
                    }
                    _ => "",
                };
                Error::IllegalMove(format!("{}: {fault}{hint}", place()))
            })?;
            if let Some(written) = ply.gain {
                let gain = game.state.by_seat(game.state.won)[mover as usize] - had;
                // The last move's gain may include a share of the board.
                if written < gain || (written > gain && index + 1 < draft.plies.len()) {
                    let rules = game.rules();
                    note(doubts, OTHER_RULES, || {
                        format!(
                            "{}: +{written} is written, but under \"{rules}\" it captures {gain}",
                            place()
                        )
                    });
                }
            }
        }
        Ok(true)
    }

    fn tag_place(&self, draft: &Draft, name: &str) -> String {
        let index = draft.tags.iter().position(|tag| tag.0 == name);
        self.source
            .game_place(index.map_or(draft.last_line, |at| draft.tag_lines[at]), draft.number)
    }

    fn rules(&mut self, draft: &Draft) -> Result<Rules> {
        let named = ["Rules", "Variant"].map(|name| tags::value(&draft.tags, name));
        if let Some((last, rules)) = &self.last_rules
            && last.each_ref().map(Option::as_deref) == named
        {
            return Ok(*rules);
        }
        let fail = |tag, fault| Error::Rules(format!("{}: {fault}", self.tag_place(draft, tag)));
        let rules = match (named, self.given) {
            ([Some(text), _], given) => {
                // Only a condition's `True` and `False` need their case.
                let text = text.replace(['“', '”'], "\"");
                let read = text.parse().or_else(|fault| text.to_lowercase().parse().or(Err(fault)));
                let agreed = read.and_then(|rules: Rules| {
                    given.unwrap_or(rules).require_same(&rules, "the record").map(|()| rules)
                });
                agreed.map_err(|fault| fail("Rules", fault.to_string()))?
            }
            (_, Some(given)) => given,
            ([None, variant], None) => {
                let variant = variant.unwrap_or_default();
                let fault = || format!("the variant {} is unknown: pass rules=", quote(variant));
                tags::variant_rules(variant).ok_or_else(|| fail("Variant", fault()))?
            }
        };
        self.last_rules = Some((named.map(|text| text.map(str::to_owned)), rules));
        Ok(rules)
    }

    fn start(&self, draft: &Draft, rules: Rules) -> Result<Position> {
        let tag = tags::value(&draft.tags, "FEN").filter(|text| !matches!(text.trim(), "" | "?"));
        let place = || match draft.start {
            Some((_, line)) => self.source.game_place(line, draft.number),
            None => self.tag_place(draft, "FEN"),
        };
        let start = match (tag, draft.start) {
            (Some(_), Some(_)) => Err(Error::Parse("the game has two starting positions".into())),
            (None, None | Some(("", _))) => Ok(Position::start(rules)),
            (Some(text), None) | (None, Some((text, _))) => {
                Position::parse(rules, &text.replace(DASHES, "-"))
            }
        };
        start.map_err(|fault| Error::Parse(format!("{}: {fault}", place())))
    }

    /// `None` if there is no result, not even `*`.
    fn score(&self, draft: &Draft) -> Result<Option<Score>> {
        let fail = |fault| Error::Parse(format!("{}: {fault}", self.tag_place(draft, "Result")));
        let text = tags::value(&draft.tags, "Result").unwrap_or_default();
        match (Score::parse(text), draft.score.unwrap_or(Score::Open)) {
            (None, _) => Err(fail(format!(
                "cannot read the result {}: write South's and North's seeds, as in 10-25, or *",
                quote(text)
            ))),
            (Some(Score::Open), Score::Open) if text.trim() != "*" => Ok(draft.score),
            (Some(score), Score::Open) | (Some(Score::Open), score) => Ok(Some(score)),
            (Some(tag), after_moves) if tag == after_moves => Ok(Some(tag)),
            _ => Err(fail(format!("the result {} is not the one after the moves", quote(text)))),
        }
    }

    /// Whether the moves are digits or all in one case, so that the rules alone say who moves.
    fn case_means_nothing(&mut self, draft: &Draft) -> bool {
        let any = |test: fn(&u8) -> bool| {
            draft.plies.iter().any(|ply| matches!(ply.chosen, Move::Letter(byte) if test(&byte)))
        };
        let (upper, lower) = (any(u8::is_ascii_uppercase), any(u8::is_ascii_lowercase));
        self.seen_both_cases |= upper && lower;
        if !upper && !lower {
            return draft.plies.iter().any(|ply| matches!(ply.chosen, Move::Digit { .. }));
        }
        upper != lower && (!self.seen_both_cases || draft.plies.len() >= PLIES_TO_TRUST_ONE_CASE)
    }
}

/// Whether a ply gets a move number: the first does, and the first of each of South's turns.
pub(super) fn opens_a_move(previous: Option<Player>, mover: Player) -> bool {
    previous.is_none_or(|previous| mover == Player::South && previous != mover)
}

fn note(doubts: &mut Vec<Doubt>, advice: &'static str, fault: impl FnOnce() -> String) {
    if doubts.iter().all(|doubt| doubt.advice != advice) {
        doubts.push(Doubt { fault: fault(), advice });
    }
}

fn record(game: Game, draft: Draft, written: Option<Score>) -> Record {
    let Draft { mut tags, mut comments, .. } = draft;
    if let Some(at) = tags.iter().position(|tag| tag.0 == tags::START_COMMENT) {
        let mut first = BTreeMap::new();
        add_words(&mut first, 0, &tags.remove(at).1);
        add_words(&mut first, 0, &comments.remove(&0).unwrap_or_default());
        comments.extend(first);
    }
    // A result that did not end the game would be lost, if it stood only after the moves.
    if let Some(score) = written.filter(|&score| score != Score::Open && !game.status.is_over()) {
        match tags.iter_mut().find(|tag| tag.0.eq_ignore_ascii_case("Result")) {
            Some(tag) if Score::parse(&tag.1) == written => {}
            Some(tag) => *tag = ("Result".into(), score.to_string()),
            None => tags.push(("Result".into(), score.to_string())),
        }
    }
    Record { game, tags, comments }
}

/// Says which option would let a finished game go on.
#[cold]
fn overrun(game: &Game, reason: Reason) -> String {
    let (rules, board) = (game.rules(), game.state.board);
    let way_out = match reason {
        Reason::Majority => "stop_at_majority=False",
        Reason::Condition => "another end_if",
        Reason::PlyLimit => "a larger max_plies",
        Reason::Repetition if board.other.is_empty() => {
            "ignore_one_sided_repeats=True (as on PlayStrategy) or a larger repetitions"
        }
        Reason::Repetition => "a larger repetitions",
        Reason::ThreeSeeds => "three_seed_end=False",
        Reason::NoCapture => "no_capture_end=False",
        Reason::FewSeeds => "a smaller min_seeds",
        Reason::QuietLimit => "a larger max_quiet_plies",
        Reason::NoMove if board.own.is_empty() => {
            return format!("the game is over ({reason}): {} has no seeds", game.state.player);
        }
        Reason::NoMove if board.other.is_empty() && rules.empty_row == EmptyRow::Ends => {
            "empty_row=\"plays_on\""
        }
        _ if rules.move_if.is_some() => "another move_if",
        _ if rules.allow_grand_slam == AllowGrandSlam::Never && !board.other.is_empty() => {
            "allow_grand_slam=\"if_forced\""
        }
        _ => "must_feed=False",
    };
    format!(
        "the game is over ({reason}) under \"{rules}\", but the record goes on: rules with \
         {way_out} would allow that"
    )
}
