//! Reading a condition, with errors that point at the place and name the fix.

use strsim::osa_distance;

use super::expression::{Expression, Level, OPERATORS, Operator, ROWS, TOTALS};
use super::names::{Name, Subject};
use crate::runtime::error::{quote, suggest};

/// The most characters in a condition's one spelling.
pub(super) const LONGEST: usize = 200;
/// No condition of that length needs more brackets inside one another.
const DEEPEST: usize = LONGEST / 2;
/// The characters that an error shows on each side of its place.
const SHOWN: usize = 36;

/// What people write from other languages, and what to write instead.
const OTHER_SPELLINGS: [(&[&str], &str); 10] = [
    (&["=", "===", "is"], "=="),
    (&["&&", "&", "AND"], "and"),
    (&["||", "|", "OR"], "or"),
    (&["!", "~", "NOT"], "not"),
    (&["<>", "≠"], "!="),
    (&["=<", "≤"], "<="),
    (&["=>", "≥"], ">="),
    (&["/"], "//"),
    (&["×"], "*"),
    (&["−", "–"], "-"),
];

/// A condition that has been read.
pub(super) struct Parsed {
    pub expression: Expression,
    pub text: String,
    /// A bit for each [`Name`] in it.
    pub names: u16,
    pub reads_rows: bool,
}

/// The error follows the option's name in a message.
pub(super) fn parse(text: &str, subject: Subject) -> Result<Parsed, String> {
    let mut parser =
        Parser { text, rest: text.trim_start(), subject, depth: 0, tokens: 0, names: 0, rows: 0 };
    let expression = parser.number(Level::Or)?;
    if !parser.rest.is_empty() {
        return Err(parser.unexpected("an operator such as == or and"));
    }
    let text = expression.to_string();
    if let Some(excess) = text.get(LONGEST..).filter(|excess| !excess.is_empty()) {
        let fault = format!("it is too long: {}, and this one has {}", limit(), text.len());
        return Err(pointing(&text, excess, &fault));
    }
    Ok(Parsed { expression, text, names: parser.names, reads_rows: parser.rows > 0 })
}

fn limit() -> String {
    format!("a condition has at most {LONGEST} characters")
}

/// The fault, then the text with a caret under the start of `rest`.
fn pointing(text: &str, rest: &str, fault: &str) -> String {
    let shown = |symbol: char| match symbol {
        _ if symbol.is_whitespace() => ' ',
        _ if symbol.is_ascii_graphic() || symbol.escape_debug().len() == 1 => symbol,
        _ => char::REPLACEMENT_CHARACTER,
    };
    let column = text[..text.len() - rest.len()].chars().count();
    let caret = column.min(SHOWN);
    let line: String = text.chars().skip(column - caret).take(caret + SHOWN).map(shown).collect();
    format!("cannot be read at column {}: {fault}\n    {line}\n    {:caret$}^", column + 1, "")
}

struct Parser<'a> {
    text: &'a str,
    /// From the next token on.
    rest: &'a str,
    subject: Subject,
    depth: usize,
    /// Those read so far, but for parentheses, which may be spare.
    tokens: usize,
    names: u16,
    rows: usize,
}

type Read<T> = Result<T, String>;

impl<'a> Parser<'a> {
    /// The next word, number or symbol; empty at the end.
    fn peek(&self) -> &'a str {
        let is_word = |symbol: char| symbol.is_alphanumeric() || matches!(symbol, '_' | '.');
        let run = |test: &dyn Fn(char) -> bool| self.rest.find(|symbol| !test(symbol));
        let len = match self.rest.chars().next() {
            None => Some(0),
            Some(first) if first.is_ascii_digit() && !self.is_followed_by_keyword() => {
                run(&is_word)
            }
            Some(first) if first.is_ascii_digit() => run(&|symbol| symbol.is_ascii_digit()),
            Some(first) if is_word(first) => run(&is_word),
            Some('<' | '>' | '=' | '!') => run(&|symbol| "<>=!".contains(symbol)),
            Some(first @ ('/' | '*' | '&' | '|')) => run(&|symbol| symbol == first),
            Some(first) => Some(first.len_utf8()),
        };
        &self.rest[..len.unwrap_or(self.rest.len())]
    }

    /// Python reads `2or mine` as three tokens.
    fn is_followed_by_keyword(&self) -> bool {
        let after = self.rest.trim_start_matches(|symbol: char| symbol.is_ascii_digit());
        ["and", "or", "in", "not"].iter().any(|keyword| after.starts_with(keyword))
    }

    fn advance(&mut self) -> Read<()> {
        let token = self.peek();
        self.tokens += usize::from(!matches!(token, "(" | ")"));
        match token {
            "(" | "[" => self.depth += 1,
            ")" | "]" => self.depth -= 1,
            _ => {}
        }
        // These two limits bound the recursion, here and wherever the tree is walked.
        if self.tokens > LONGEST {
            return Err(self.fault(self.rest, &format!("it is too long: {}", limit())));
        }
        if self.depth > DEEPEST {
            let fault = format!("it is too deep: at most {DEEPEST} brackets may be open at once");
            return Err(self.fault(self.rest, &fault));
        }
        self.rest = self.rest[token.len()..].trim_start();
        Ok(())
    }

    fn accept(&mut self, token: &str) -> Read<bool> {
        if self.peek() == token { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn expect(&mut self, token: &str) -> Read<()> {
        if self.accept(token)? { Ok(()) } else { Err(self.unexpected(&format!("\"{token}\""))) }
    }

    fn fault(&self, place: &str, fault: &str) -> String {
        pointing(self.text, place, fault)
    }

    fn unexpected(&self, wanted: &str) -> String {
        let token = self.peek();
        let fault = match OTHER_SPELLINGS.iter().find(|entry| entry.0.contains(&token)) {
            Some((_, ours)) => format!("write \"{ours}\" in place of {}", quote(token)),
            None if token.is_empty() => format!("it ends where {wanted} should follow"),
            None => format!("expected {wanted}, not {}", quote(token)),
        };
        self.fault(self.rest, &fault)
    }

    /// An expression that is neither a row nor a tuple.
    fn number(&mut self, least: Level) -> Read<Expression> {
        let (start, expression) = (self.rest, self.expression(least)?);
        self.require_number(start, &expression).map(|()| expression)
    }

    fn require_number(&self, start: &str, expression: &Expression) -> Read<()> {
        match expression {
            Expression::Row(_) => Err(self.fault(
                start,
                &format!("{expression} is a whole row: write {expression}[0] or sum({expression})"),
            )),
            Expression::Tuple(_) => Err(self.fault(start, "a tuple can only follow in or not in")),
            _ => Ok(()),
        }
    }

    /// As much as binds at least this tightly.
    fn expression(&mut self, least: Level) -> Read<Expression> {
        let start = self.rest;
        let mut left = if least <= Level::Not && self.accept("not")? {
            Expression::Not(self.number(Level::Not)?.into())
        } else if self.accept("-")? {
            Expression::Minus(self.number(Level::Minus)?.into())
        } else {
            self.indexed()?
        };
        while let Some((_, level, _)) = self.operator().filter(|next| next.1 >= least) {
            self.require_number(start, &left)?;
            let mut rest: Vec<(Operator, Expression)> = Vec::new();
            while let Some((operator, _, right)) = self.operator().filter(|next| next.1 == level) {
                rest.last().map_or(Ok(()), |last| self.require_number(self.rest, &last.1))?;
                self.advance()?;
                rest.push((operator, self.operand(operator, right)?));
            }
            left = Expression::Chain(left.into(), rest);
        }
        Ok(left)
    }

    /// The operator that comes next, with its level and that of its right side.
    fn operator(&self) -> Option<(Operator, Level, Level)> {
        let token = if self.peek() == "not" { "not in" } else { self.peek() };
        OPERATORS.iter().find(|entry| entry.1 == token).map(|entry| (entry.0, entry.2, entry.3))
    }

    /// The right side of an operator.
    fn operand(&mut self, operator: Operator, least: Level) -> Read<Expression> {
        if operator == Operator::NotIn {
            self.expect("in")?;
        }
        let start = self.rest;
        match operator {
            Operator::In | Operator::NotIn => {
                match (self.peek() == "(").then(|| self.expression(least)).transpose()? {
                    Some(tuple @ Expression::Tuple(_)) => Ok(tuple),
                    _ => Err(self.fault(start, "in needs a tuple, such as (2, 3) or (2,)")),
                }
            }
            Operator::Divide | Operator::Remainder => match self.number(least)? {
                divisor @ (Expression::Number(1..) | Expression::Flag(true)) => Ok(divisor),
                _ => Err(self.fault(start, "the divisor must be written as a number above 0")),
            },
            _ => self.number(least),
        }
    }

    fn indexed(&mut self) -> Read<Expression> {
        match self.atom()? {
            Expression::Row(row) if self.accept("[")? => {
                let index = self.number(Level::Or)?;
                self.expect("]").map(|()| Expression::Pit(row, index.into()))
            }
            atom => Ok(atom),
        }
    }

    fn atom(&mut self) -> Read<Expression> {
        let token = self.peek();
        if self.accept("(")? {
            return self.parenthesised();
        }
        if let Some(&(_, total)) = TOTALS.iter().find(|total| total.0 == token) {
            self.advance()?;
            self.expect("(")?;
            let start = self.rest;
            let Expression::Row(row) = self.expression(Level::Or)? else {
                let fault = format!("{token} takes a row: write {token}(own) or {token}(opponent)");
                return Err(self.fault(start, &fault));
            };
            return self.expect(")").map(|()| Expression::Total(total, row));
        }
        let atom = self.word(token)?;
        self.advance().map(|()| atom)
    }

    /// What follows an opening parenthesis: an expression, or a tuple.
    fn parenthesised(&mut self) -> Read<Expression> {
        let mut members = Vec::new();
        while !self.accept(")")? {
            let (start, member) = (self.rest, self.expression(Level::Or)?);
            if members.is_empty() && self.peek() != "," {
                return self.expect(")").map(|()| member);
            }
            let unsigned = if let Expression::Minus(inner) = &member { inner } else { &member };
            if !matches!(unsigned, Expression::Number(_) | Expression::Flag(_)) {
                return Err(self.fault(start, "a tuple holds only numbers, as in (2, 3)"));
            }
            members.push(member);
            if self.peek() != ")" {
                self.expect(",")?;
            }
        }
        Ok(Expression::Tuple(members))
    }

    /// A literal or a name.
    fn word(&mut self, token: &str) -> Read<Expression> {
        let (subject, place) = (self.subject, self.rest);
        let known = Name::all().filter(move |name| name.is_known_to(subject)).map(Name::word);
        if token.starts_with('0')
            && token.contains(|digit| ('1'..='9').contains(&digit))
            && !token.contains('.')
        {
            Err(self.fault(place, "a number is written in decimal, without a leading zero"))
        } else if token.starts_with(|first: char| first.is_ascii_digit()) {
            let fault = format!("{} is not a whole number that fits 64 bits", quote(token));
            token.parse().map(Expression::Number).map_err(|_| self.fault(place, &fault))
        } else if matches!(token, "True" | "False") {
            Ok(Expression::Flag(token == "True"))
        } else if let Some(row) = ROWS.iter().position(|&row| row == token) {
            self.rows += 1;
            Ok(Expression::Row(row))
        } else if let Some(name) = Name::all().find(|name| name.word() == token) {
            self.names |= 1 << name as u8;
            name.is_known_to(subject).then_some(Expression::Name(name)).ok_or_else(|| {
                let names: Vec<&str> = ROWS.into_iter().chain(known).collect();
                let fault = format!("this condition has no {token}: it has {}", names.join(", "));
                self.fault(place, &fault)
            })
        } else if token.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && self.operator().is_none()
            && token != "NOT"
        {
            let others = TOTALS.map(|total| total.0).into_iter().chain(["True", "False"]);
            let words = ROWS.into_iter().chain(known).chain(others);
            // `suggest` misjudges a slip in a word as short as `pit`.
            let slip = words.clone().find(|word| token.len() < 9 && osa_distance(token, word) == 1);
            let hint =
                slip.map_or_else(|| suggest(token, words), |it| format!("did you mean {it:?}?"));
            Err(self.fault(place, &format!("unknown name {}: {hint}", quote(token))))
        } else {
            Err(self.unexpected("a number or a name"))
        }
    }
}
