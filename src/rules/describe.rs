//! Rules in plain English.

use super::condition::Condition;
use super::{
    AllowGrandSlam, CaptureOpposite, CaptureSide, Chain, EmptyRow, FirstSeed, GrandSlam, Leftovers,
    Name, Rules, Stores, Value,
};

type Section = (&'static str, Vec<String>);

/// The sentences whose test holds: `sentences![test => "format", arguments; ...]`.
macro_rules! sentences {
    ($($test:expr => $($format:expr),+;)*) => {
        [$($test.then(|| format!($($format),+))),*].into_iter().flatten().collect::<Vec<_>>()
    };
}

impl Rules {
    /// The whole rules, enough to play from: headings, each over a list of sentences.
    pub fn describe(&self) -> String {
        let list = |(heading, sentences): Section| {
            (!sentences.is_empty()).then(|| format!("{heading}\n- {}", sentences.join("\n- ")))
        };
        let lists: Vec<String> = self.sections().into_iter().filter_map(list).collect();
        format!("The rules: {self}\n\n{}", lists.join("\n\n"))
    }

    /// The sentences of each description that the other lacks.
    pub fn describe_differences(&self, other: &Self) -> String {
        let only = |ours: &Self, theirs: &Self| {
            let pairs = ours.sections().into_iter().zip(theirs.sections());
            let lines = pairs.flat_map(|((heading, ours), (_, theirs))| {
                let own = ours.into_iter().filter(move |sentence| !theirs.contains(sentence));
                own.map(move |sentence| format!("\n- {heading}: {sentence}"))
            });
            let lines: String = lines.collect();
            (!lines.is_empty()).then(|| format!("Only under {ours}{lines}"))
        };
        let lists: Vec<String> = only(self, other).into_iter().chain(only(other, self)).collect();
        let idle: Vec<&str> = self.differences(other).map(|option| option.name).collect();
        match (lists.is_empty(), idle.is_empty()) {
            (false, _) => lists.join("\n\n"),
            (true, true) => "These are the same rules.".to_owned(),
            (true, false) => {
                format!("They play alike: the difference in {} has no effect.", listed(idle, "and"))
            }
        }
    }

    fn sections(&self) -> [Section; 9] {
        [
            ("The board", self.board()),
            ("Sowing", self.sowing_rules()),
            ("Capturing", self.captures()),
            ("Grand slams", self.grand_slams()),
            ("Legal moves", self.legal_moves()),
            ("The next move", self.next_move()),
            ("The end", self.endings()),
            ("The winner", self.winner()),
            ("Names in the conditions", self.glossary()),
        ]
    }

    /// Such as `A to F`, for the row that begins with this letter.
    fn row(&self, first: char) -> String {
        format!("{first} to {}", char::from(first as u8 + self.pits - 1))
    }

    fn board(&self) -> Vec<String> {
        let (pits, south, north) = (self.pits, self.row('A'), self.row('a'));
        let counts =
            |first: u8| listed((first..first + pits).map(|i| self.seeds_at_start(i)), "and");
        let favoured = if self.komi > 0 { "North" } else { "South" };
        sentences![
            true => "Two players, South and North, each own a row of {pits} pits: {south} and \
                {north}, each from its owner's left to right. The rows face each other, so A \
                faces {}.", char::from(b'a' + pits - 1);
            self.layout.is_none() => "Each pit starts with {}.", seeds(self.seeds_per_pit);
            self.layout.is_some() => "At the start, {south} hold {} seeds, and {north} hold {}.",
                counts(0), counts(pits);
            self.komi != 0 => "{favoured} starts with {} already captured, besides those on the \
                board.", seeds(self.komi.unsigned_abs());
            true => "Captured seeds leave the board for good.";
        ]
    }

    fn sowing_rules(&self) -> Vec<String> {
        let (south, north, relays) = (self.row('A'), self.row('a'), self.relays);
        let unless =
            if self.capture_on.is_empty() { "" } else { " and is not captured by its count" };
        sentences![
            true => "To move, choose a pit of your own that has seeds. Lift them, and drop one in \
                each following pit, anticlockwise: {south}, then {north}, and round again.";
            self.first_seed == FirstSeed::Origin => "Whenever you lift a pit of two seeds or more, \
                one seed stays in it, and you sow only the others. Leaving that seed is not \
                sowing, and captures nothing. A single seed is lifted and sown.";
            self.skip_origin => "A handful that goes right round the board skips the pit that this \
                handful was lifted from, every time, and no other.";
            !self.skip_origin => "A handful that goes right round the board is sown into the pit \
                that it was lifted from, like any other.";
            self.stores != Stores::None => "Your own store comes after your last pit, and gets a \
                seed like a pit. Seeds in it count as captured by you. You never sow into the \
                opponent's store.";
            self.sow_if.is_some() => "A seed passes over any pit where {} fails, and goes on to \
                the next. If no place in a whole lap will take it, the pit just sown included, it \
                falls where it would without this rule.", quoted(self.sow_if);
            relays > 0 => "If the last seed of a handful falls in a pit of either row that then \
                holds two seeds or more{unless}, lift that pit and sow on. This is a relay. A \
                move has at most {relays} relays, and then its sowing is over. Below, the last \
                seed is that of the last handful.";
            relays > 0 && self.relay_if.is_some() => "A relay also needs {} to hold of that pit. \
                If it fails, the sowing is over.", quoted(self.relay_if);
        ]
    }

    fn captures(&self) -> Vec<String> {
        let by_count = !self.capture_on.is_empty();
        let members = || self.capture_on.members();
        let counts = match Value::Set(members().collect()).to_string().as_str() {
            "even" => "an even number of seeds".to_owned(),
            "any" => "any number of seeds".to_owned(),
            "1" => "exactly 1 seed".to_owned(),
            _ => format!("exactly {} seeds", listed(members(), "or")),
        };
        let (side, reach) = match self.capture_side {
            CaptureSide::Opponent => ("the opponent's row", "as far as the start of that row"),
            CaptureSide::Own => ("your own row", "as far as the start of that row"),
            CaptureSide::Either => ("either row", "through both rows, at most once round"),
        };
        let lands = format!(
            "If your last seed falls in an empty pit of your own row{}",
            if by_count && self.capture_side != CaptureSide::Opponent {
                ", and is not captured by its count"
            } else {
                ""
            }
        );
        let (chain, opposite) = (self.chain, self.capture_opposite);
        sentences![
            by_count => "If your last seed falls in a pit of {side} that then holds {counts}, you \
                capture all the seeds in that pit.";
            by_count && chain == Chain::Matching => "You then capture the pit before it too if \
                that holds such a count, and so on backwards, {reach}. The first pit that does \
                not stops the chain.";
            by_count && chain == Chain::Any => "You then capture every pit before it too, \
                whatever it holds, going backwards {reach}.";
            by_count && chain == Chain::None => "The pits before it are not captured.";
            by_count && self.capture_if.is_some() => "A pit is captured in this way only if {} \
                holds of it, and a chain stops at the first pit where it fails. If it fails at \
                the last seed's own pit, play goes on as if that pit held another count.",
                quoted(self.capture_if);
            opposite == CaptureOpposite::Both => "{lands}, and the facing pit has seeds, you \
                capture that seed and the facing pit. If the facing pit is empty, the seed stays.";
            opposite == CaptureOpposite::Always => "{lands}, you capture that seed and the facing \
                pit, even if the facing pit is empty.";
            opposite == CaptureOpposite::Alone => "{lands}, you capture the facing pit. Your seed \
                stays.";
            by_count && self.capture_while_sowing => "Whenever a seed that is not the last of its \
                handful brings a pit of either row to {counts}, the owner of that row captures \
                the pit at once, and the sowing goes on.";
            self.last_seeds > 0 => "If a move captures seeds from a pit, and leaves at most {} on \
                the board, whoever captured the last pit takes those too.", seeds(self.last_seeds);
            true => "A capture cannot be declined.";
        ]
    }

    fn grand_slams(&self) -> Vec<String> {
        let effect = match self.grand_slam {
            GrandSlam::NoCapture => "is sown as usual, but its last seed captures nothing",
            GrandSlam::Capture => "captures as usual",
            GrandSlam::SpareFirst => "captures as usual, except for the opponent's first pit",
            GrandSlam::SpareLast => "captures as usual, except for the pit of its last seed",
            GrandSlam::Forfeit => {
                "captures as usual, and then the opponent captures every seed left on the board"
            }
            GrandSlam::PlayAgain => "captures as usual, and you move again",
        };
        sentences![
            true => "A move is a grand slam if the opponent's row has seeds after the sowing, and \
                the capture by the last seed would take them all.";
            self.allow_grand_slam != AllowGrandSlam::Never => "A grand slam {effect}.";
        ]
    }

    fn legal_moves(&self) -> Vec<String> {
        let limits = sentences![
            self.must_feed => "If the opponent's row is empty, you must play a move that drops at \
                least one seed there, even if that seed is then captured. If none does, you have \
                no legal move.";
            self.move_if.is_some() => "A move is legal only if {} holds of it.",
                quoted(self.move_if);
            self.allow_grand_slam == AllowGrandSlam::Never => "You may never play a grand slam.";
            self.allow_grand_slam == AllowGrandSlam::IfForced => "You may not play a grand slam, \
                unless every move left to you is one.";
            self.feed_with_last_seed => "If the opponent's row is empty, your last seed must fall \
                there, if any move left to you does that.";
            self.avoid_singles => "You may not play a pit of one seed, unless every move left to \
                you is one.";
            self.prefer.is_some() => "If {} holds of any move left to you, you must play such a \
                move.", quoted(self.prefer);
        ];
        let opening = "You may play any pit of yours that has seeds, within any limits below. \
            Each limit applies to the moves that those above it leave.";
        [vec![opening.to_owned()], limits].concat()
    }

    fn next_move(&self) -> Vec<String> {
        sentences![
            true => "South moves first, and the players take turns. You may not choose to pass.";
            self.stores == Stores::PlayAgain => "If your last seed falls in your store, you move \
                again.";
            self.again_if.is_some() => "If {} holds of your move, you move again. A move never \
                earns more than one extra move.", quoted(self.again_if);
            self.empty_row == EmptyRow::Passes => "If, after a move, the player who is to move \
                next has no seeds and the other has some, the other moves instead. That pass does \
                not count as a move.";
        ]
    }

    fn endings(&self) -> Vec<String> {
        let (total, times) = (self.total_seeds(), self.repetitions.unwrap_or_default());
        let moves = |limit: Option<u32>| match limit.unwrap_or_default() {
            1 => "1 move".to_owned(),
            count => format!("{count} moves"),
        };
        let repeats = times > 0 && self.properties.has_cycles();
        sentences![
            true => "At the start and after every move, the game ends by the first of these that \
                applies.";
            self.stop_at_majority => "A player has captured more than half of the {total} seeds: \
                {} or more.", total / 2 + 1;
            self.end_if.is_some() => "The condition {} holds, from the side of the player to move.",
                quoted(self.end_if);
            self.max_plies.is_some() => "The players have made {} between them.",
                moves(self.max_plies);
            self.empty_row == EmptyRow::Ends => "Either row is empty. This counts as having no \
                legal move.";
            true => "The player to move has no legal move, as when their row is empty.";
            repeats => "The same position (the seeds in every pit, and the player to move) has \
                occurred {times} times, counting the start.";
            repeats && self.ignore_one_sided_repeats => "A position in which a row is empty is an \
                exception: it must occur 1000 times.";
            self.three_seed_end => "Exactly three seeds are left, two in one row and one in the \
                other.";
            self.no_capture_end => "At most two seeds are left, and no legal move would take a \
                seed off the board.";
            self.min_seeds > 0 => "The board holds fewer than {}.", seeds(self.min_seeds);
            self.max_quiet_plies.is_some() => "No seed has left the board in the last {}, counting \
                both players'.", moves(self.max_quiet_plies);
        ]
    }

    fn winner(&self) -> Vec<String> {
        let shares = match self.leftovers {
            Leftovers::Owner => "each player captures the seeds in their own row",
            Leftovers::Split => {
                "each player gets half of the seeds on the board, an odd one nobody"
            }
            Leftovers::Nobody => "nobody gets the seeds on the board",
        };
        sentences![
            !self.unfed_takes_rest => "If the game ends for want of a legal move, each player \
                captures the seeds in their own row.";
            self.unfed_takes_rest => "If the game ends for want of a legal move and a row is \
                empty, the owner of the empty row captures every seed on the board. If neither \
                row is empty, each player captures their own.";
            true => "At any other ending, or if the players agree to stop, {shares}.";
            self.misere => "Misère: every seed that these rules give to one player, in a move or \
                at the end, goes to the other instead. They count as captured by whoever \
                receives them. Seeds held from the start do not change hands.";
            true => "Whoever has more seeds wins, and equal numbers are a draw. A player who \
                resigns loses.";
            true => "Where points are kept, a win earns 12, a draw 6 and a loss 0. The winner adds \
                a point for each of their seeds beyond {}.", self.total_seeds() / 2;
        ]
    }

    fn glossary(&self) -> Vec<String> {
        let conditions: Vec<Condition> = self.conditions().map(|entry| entry.1).collect();
        let is_used = |&name: &Name| conditions.iter().any(|it| it.names_any(&[name]));
        let names =
            Name::all().filter(is_used).map(|it| format!("{}: {}.", it.word(), meaning(it)));
        let opening = sentences![
            !conditions.is_empty() => "A condition is a Python expression over whole numbers. True \
                is 1, and any number but 0 holds. Pits are numbered in sowing order, from 0 in \
                each row.";
            self.end_if.is_some() => "In the condition that ends the game, the mover is the player \
                to move, and the position is the present one.";
            conditions.iter().any(|it| it.reads_rows()) => "own, opponent: the seeds in each pit \
                of the mover's row and of the other, before the move. An index wraps round its \
                row, so own[-1] is the last pit.";
        ];
        opening.into_iter().chain(names).collect()
    }
}

fn meaning(name: Name) -> &'static str {
    match name {
        Name::Pits => "the number of pits in a row",
        Name::OwnCaptured => "the seeds that the mover had captured before the move",
        Name::OpponentCaptured => "the seeds that the opponent had captured before the move",
        Name::Origin => "the number of the pit that the mover chose",
        Name::Lifted => "the seeds in the pit that the mover chose, before the move",
        Name::Pit => {
            "the number of the pit tested, which for a move is where its last seed falls. A store \
             has the number after the last pit's"
        }
        Name::Mine => {
            "whether the pit tested is the mover's. For a move that is where its last seed falls, \
             and a store is the mover's"
        }
        Name::Count => {
            "the seeds in the pit tested. For a seed being sown, that is before it falls. For a \
             move, it is the last seed's pit before any capture there, or 0 for a store"
        }
        Name::Hand => "the seeds still in the hand, counting the one being sown",
        Name::Chained => "how many pits this capture has taken already, counting empty ones",
        Name::Left => {
            "the seeds in the opponent's row once the pit tested and the chain before it are \
             taken or, for a move, once it is over"
        }
        Name::Taken => "the seeds that the move's last seed captures, its chain included",
        Name::Gain => "all the seeds that the move gives the mover, before misère swaps any",
        Name::Slam => "whether the move is a grand slam, even one that captures nothing",
    }
}

fn quoted(condition: Option<Condition>) -> String {
    condition.map_or_else(String::new, |condition| format!("\"{condition}\""))
}

fn seeds(count: u8) -> String {
    format!("{count} seed{}", if count == 1 { "" } else { "s" })
}

/// Such as `A, C or F`.
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>, conjunction: &str) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} {conjunction} {last}", items.join(", ")) }
}
