//! A condition as a tree: its value, and its one spelling.

use std::fmt;

use super::names::{Facts, Name};

pub(super) const ROWS: [&str; 2] = ["own", "opponent"];
pub(super) const TOTALS: [(&str, Total); 3] =
    [("sum", Total::Sum), ("min", Total::Min), ("max", Total::Max)];

/// How tightly each kind of expression binds, as in Python.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Minus,
    Atom,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Each operator's spelling, its level, and the level of its right side. In the order of
/// [`Operator`].
pub(super) const OPERATORS: [(Operator, &str, Level, Level); 15] = [
    (Operator::Or, "or", Level::Or, Level::Or),
    (Operator::And, "and", Level::And, Level::And),
    (Operator::Equal, "==", Level::Comparison, Level::Sum),
    (Operator::NotEqual, "!=", Level::Comparison, Level::Sum),
    (Operator::Less, "<", Level::Comparison, Level::Sum),
    (Operator::AtMost, "<=", Level::Comparison, Level::Sum),
    (Operator::Greater, ">", Level::Comparison, Level::Sum),
    (Operator::AtLeast, ">=", Level::Comparison, Level::Sum),
    (Operator::In, "in", Level::Comparison, Level::Sum),
    (Operator::NotIn, "not in", Level::Comparison, Level::Sum),
    (Operator::Add, "+", Level::Sum, Level::Product),
    (Operator::Subtract, "-", Level::Sum, Level::Product),
    (Operator::Multiply, "*", Level::Product, Level::Minus),
    (Operator::Divide, "//", Level::Product, Level::Minus),
    (Operator::Remainder, "%", Level::Product, Level::Minus),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Total {
    Sum,
    Min,
    Max,
}

pub(super) enum Expression {
    Number(i64),
    Flag(bool),
    Name(Name),
    /// An index in [`ROWS`]. It stands only inside `Pit` and `Total`, which hold that index.
    Row(usize),
    /// Of literals. It stands only after `in` or `not in`.
    Tuple(Vec<Self>),
    Pit(usize, Box<Self>),
    Total(Total, usize),
    Minus(Box<Self>),
    Not(Box<Self>),
    /// Operators of one level, applied from the left or, if they are comparisons, as a chain.
    Chain(Box<Self>, Vec<(Operator, Self)>),
}

impl Expression {
    /// The commonest operands are read without a call.
    #[inline(always)]
    pub fn value(&self, facts: &Facts) -> i64 {
        match *self {
            Self::Number(number) => number,
            Self::Name(name) => facts.get(name).into(),
            _ => self.compound_value(facts),
        }
    }

    fn compound_value(&self, facts: &Facts) -> i64 {
        let pits = facts.get(Name::Pits);
        match self {
            Self::Flag(flag) => (*flag).into(),
            Self::Pit(row, index) => {
                let pit = index.value(facts).rem_euclid(pits.into());
                (facts.rows[*row] >> (8 * pit) & 0xff) as i64
            }
            Self::Total(total, row) => {
                let counts = facts.rows[*row].to_le_bytes().into_iter();
                i64::from(match total {
                    Total::Sum => counts.sum(),
                    Total::Min => counts.take(pits.into()).fold(u8::MAX, u8::min),
                    Total::Max => counts.fold(0, u8::max),
                })
            }
            Self::Minus(inner) => inner.value(facts).saturating_neg(),
            Self::Not(inner) => (inner.value(facts) == 0).into(),
            Self::Chain(first, rest) => chain_value(first.value(facts), rest, facts),
            Self::Number(_) | Self::Name(_) | Self::Row(_) | Self::Tuple(_) => 0,
        }
    }

    fn level(&self) -> Level {
        match self {
            Self::Chain(_, rest) => OPERATORS[rest[0].0 as usize].2,
            Self::Not(_) => Level::Not,
            Self::Minus(_) => Level::Minus,
            _ => Level::Atom,
        }
    }

    /// In parentheses if it binds less tightly than `least`.
    fn write(&self, f: &mut fmt::Formatter<'_>, least: Level) -> fmt::Result {
        if self.level() < least { write!(f, "({self})") } else { write!(f, "{self}") }
    }
}

#[inline(always)]
fn chain_value(mut left: i64, rest: &[(Operator, Expression)], facts: &Facts) -> i64 {
    // `None` unless these are comparisons.
    let mut all_hold = None;
    for (operator, operand) in rest {
        let right = operand.value(facts);
        let is_member = || match operand {
            Expression::Tuple(members) => members.iter().any(|it| it.value(facts) == left),
            _ => false,
        };
        let mut compared = |holds: bool| {
            all_hold = Some(all_hold.unwrap_or(true) & holds);
            right
        };
        left = match operator {
            Operator::Or => (left | right != 0).into(),
            Operator::And => ((left != 0) & (right != 0)).into(),
            Operator::Equal => compared(left == right),
            Operator::NotEqual => compared(left != right),
            Operator::Less => compared(left < right),
            Operator::AtMost => compared(left <= right),
            Operator::Greater => compared(left > right),
            Operator::AtLeast => compared(left >= right),
            Operator::In => compared(is_member()),
            Operator::NotIn => compared(!is_member()),
            Operator::Add => left.saturating_add(right),
            Operator::Subtract => left.saturating_sub(right),
            Operator::Multiply => left.saturating_mul(right),
            // The divisor is a positive literal, so these round down as Python's do.
            Operator::Divide => left.div_euclid(right),
            Operator::Remainder => left.rem_euclid(right),
        };
    }
    all_hold.map_or(left, i64::from)
}

/// With single spaces, and only the parentheses that matter.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Flag(flag) => f.write_str(if *flag { "True" } else { "False" }),
            Self::Name(name) => f.write_str(name.word()),
            Self::Row(row) => f.write_str(ROWS[*row]),
            Self::Tuple(members) => {
                let members: Vec<String> = members.iter().map(Self::to_string).collect();
                write!(f, "({}{})", members.join(", "), if members.len() == 1 { "," } else { "" })
            }
            Self::Pit(row, index) => write!(f, "{}[{index}]", ROWS[*row]),
            Self::Total(total, row) => write!(f, "{}({})", TOTALS[*total as usize].0, ROWS[*row]),
            Self::Minus(inner) => f.write_str("-").and_then(|()| inner.write(f, Level::Minus)),
            Self::Not(inner) => f.write_str("not ").and_then(|()| inner.write(f, Level::Not)),
            Self::Chain(first, rest) => {
                // `(a < b) < c` is not the chain `a < b < c`.
                let level = self.level();
                first.write(f, if level == Level::Comparison { Level::Sum } else { level })?;
                rest.iter().try_for_each(|(operator, operand)| {
                    let (_, spelling, _, least) = OPERATORS[*operator as usize];
                    write!(f, " {spelling} ")?;
                    operand.write(f, least)
                })
            }
        }
    }
}
