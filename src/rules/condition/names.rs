//! What a condition can ask about.

/// A number that a condition can name. The rows `own` and `opponent` are apart from these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Name {
    Pits,
    OwnCaptured,
    OpponentCaptured,
    Origin,
    Lifted,
    Pit,
    Mine,
    Count,
    Hand,
    Chained,
    Left,
    Taken,
    Gain,
    Slam,
}

/// What a condition is tested on, which decides the names that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Move,
    Sowing,
    Relay,
    Capture,
    Position,
}

/// Each name's spelling, and the bits that its values need. In the order of [`Name`].
const NAMES: [(Name, &str, u8); 14] = [
    (Name::Pits, "pits", 4),
    (Name::OwnCaptured, "own_captured", 7),
    (Name::OpponentCaptured, "opponent_captured", 7),
    (Name::Origin, "origin", 3),
    (Name::Lifted, "lifted", 7),
    (Name::Pit, "pit", 4),
    (Name::Mine, "mine", 1),
    (Name::Count, "count", 7),
    (Name::Hand, "hand", 7),
    (Name::Chained, "chained", 4),
    (Name::Left, "left", 7),
    (Name::Taken, "taken", 7),
    (Name::Gain, "gain", 7),
    (Name::Slam, "slam", 1),
];

impl Name {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        NAMES.iter().map(|entry| entry.0)
    }

    pub fn word(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub(super) fn bits(self) -> u8 {
        NAMES[self as usize].2
    }

    pub(super) fn is_known_to(self, subject: Subject) -> bool {
        match self {
            Self::Pits | Self::OwnCaptured | Self::OpponentCaptured => true,
            Self::Origin | Self::Lifted | Self::Pit | Self::Mine | Self::Count => {
                subject != Subject::Position
            }
            Self::Hand => subject == Subject::Sowing,
            Self::Chained => subject == Subject::Capture,
            Self::Left => matches!(subject, Subject::Capture | Subject::Move),
            Self::Taken | Self::Gain | Self::Slam => subject == Subject::Move,
        }
    }
}

/// The values of the names, at one moment of a game.
#[derive(Clone, Copy)]
pub(crate) struct Facts {
    /// `own`, then `opponent`: a byte for each pit, the first pit lowest.
    pub(super) rows: [u64; 2],
    /// By [`Name`]. The entries beyond the last name stay zero.
    pub(super) numbers: [u8; 16],
}

impl Facts {
    /// Those of a position, from the mover's side. The others are zero until they are set.
    #[inline(always)]
    pub fn new(pits: u8, rows: [u64; 2], captured: [u8; 2]) -> Self {
        let mut facts = Self { rows, numbers: [0; 16] };
        facts.set(Name::Pits, pits);
        facts.set(Name::OwnCaptured, captured[0]);
        facts.set(Name::OpponentCaptured, captured[1]);
        facts
    }

    #[inline(always)]
    pub fn set(&mut self, name: Name, value: u8) {
        self.numbers[name as usize] = value;
    }

    #[inline(always)]
    pub(super) fn get(&self, name: Name) -> u8 {
        self.numbers[name as usize]
    }
}
