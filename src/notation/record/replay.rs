//! Playing a drafted game under its rules.

use super::draft::Draft;
use super::score::{self, Score};
use super::{DASHES, Record, Source, tags};
use crate::game::state::Status;
use crate::notation::{Move, letter};
use crate::runtime::error::quote;
use crate::{AllowGrandSlam, Error, Game, Position, Reason, Result, Rules};

/// In a file that uses both cases, a shorter game in one case is more likely a slip.
const PLIES_TO_TRUST_ONE_CASE: usize = 4;

pub(super) enum Replayed {
    /// The game, and a doubt about it.
    Whole(Box<Record>, Option<String>),
    /// It goes on past a majority, so the file must be read again.
    PastMajority,
}

pub(super) struct Replay<'a> {
    given: Option<Rules>,
    past_majority: bool,
    source: Source<'a>,
    seen_both_cases: bool,
    /// The last `Rules` and `Variant` tags, and the rules that they gave.
    last_rules: Option<([Option<String>; 2], Rules)>,
}

impl<'a> Replay<'a> {
    pub fn new(given: Option<Rules>, past_majority: bool, source: Source<'a>) -> Self {
        Self { given, past_majority, source, seen_both_cases: false, last_rules: None }
    }

    pub fn run(&mut self, draft: Draft) -> Result<Replayed> {
        let rules = self.rules(&draft)?;
        let mut game = Game::from_position(self.start(&draft, rules)?);
        let (any_case, mut doubt) = (self.case_means_nothing(&draft), None);
        for (index, ply) in draft.plies.iter().enumerate() {
            let place = || {
                let game = self.source.game_place(ply.line, draft.number);
                format!("{game}, move {} (ply {}, {})", index / 2 + 1, index + 1, ply.chosen)
            };
            if let Status::Over(reason) = game.status {
                if reason == Reason::Majority && self.given.is_none() {
                    return Ok(Replayed::PastMajority);
                }
                return Err(Error::IllegalMove(format!("{}: {}", place(), overrun(&game, reason))));
            }
            let (mover, had) = (game.state.player, game.state.won[0]);
            let chosen = match ply.chosen {
                Move::Letter(byte) if any_case => {
                    Move::Letter(letter(mover, byte.to_ascii_lowercase() - b'a') as u8)
                }
                chosen => chosen,
            };
            game.play_move(chosen).map_err(|fault| {
                let note = "; the moves are all in one case, so each is taken as the mover's pit";
                let note = if any_case && index > 0 { note } else { "" };
                Error::IllegalMove(format!("{}: {fault}{note}", place()))
            })?;
            if let Some(written) = ply.gain {
                let gain = game.state.by_seat(game.state.won)[mover as usize] - had;
                // The last move's gain may include a share of the board.
                if written < gain || (written > gain && index + 1 < draft.plies.len()) {
                    doubt.get_or_insert_with(|| {
                        format!(
                            "{}: +{written} is written, but under \"{rules}\" it captures {gain}",
                            place()
                        )
                    });
                }
            }
        }
        let place = || self.source.game_place(draft.last_line, draft.number);
        let closed =
            score::close(&mut game, self.score(&draft)?, tags::value(&draft.tags, "Ending"));
        let unsure = closed.map_err(|fault| Error::Parse(format!("{}: {fault}", place())))?;
        let doubt = doubt.or_else(|| unsure.map(|doubt| format!("{}: {doubt}", place())));
        let record = Record { game, tags: draft.tags, comments: draft.comments };
        Ok(Replayed::Whole(Box::new(record), doubt))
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
                let agreed = text.to_lowercase().parse().and_then(|rules: Rules| {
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
        let mut options = *rules;
        options.stop_at_majority &= !self.past_majority;
        let rules = Rules::new(options)?;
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

    fn score(&self, draft: &Draft) -> Result<Score> {
        let fail = |fault| Error::Parse(format!("{}: {fault}", self.tag_place(draft, "Result")));
        let text = tags::value(&draft.tags, "Result").unwrap_or_default();
        match (Score::parse(text), draft.score.unwrap_or(Score::Open)) {
            (None, _) => Err(fail(format!(
                "cannot read the result {}: write South's and North's seeds, as in 10-25, or *",
                quote(text)
            ))),
            (Some(score), Score::Open) | (Some(Score::Open), score) => Ok(score),
            (Some(tag), after_moves) if tag == after_moves => Ok(tag),
            _ => Err(fail(format!("the result {} is not the one after the moves", quote(text)))),
        }
    }

    /// Whether the moves are all in one case, so that the rules alone say who moves.
    fn case_means_nothing(&mut self, draft: &Draft) -> bool {
        let any = |test: fn(&u8) -> bool| {
            draft.plies.iter().any(|ply| matches!(ply.chosen, Move::Letter(byte) if test(&byte)))
        };
        let (upper, lower) = (any(u8::is_ascii_uppercase), any(u8::is_ascii_lowercase));
        self.seen_both_cases |= upper && lower;
        upper != lower && (!self.seen_both_cases || draft.plies.len() >= PLIES_TO_TRUST_ONE_CASE)
    }
}

/// Says which option would let a finished game go on.
#[cold]
fn overrun(game: &Game, reason: Reason) -> String {
    let (rules, board) = (game.rules(), game.state.board);
    let way_out = match reason {
        Reason::Majority => "stop_at_majority=False",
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
