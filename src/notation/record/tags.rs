//! Tags: `[South "Ama"]`.

use crate::Rules;
use crate::runtime::error::quote;

/// The tags of every game that Aualé writes, in its order.
pub(super) const ROSTER: [&str; 8] =
    ["Variant", "Event", "Site", "Date", "Round", "South", "North", "Result"];

/// The other tags that decide which game is read.
pub(super) const SETUP: [&str; 4] = ["FEN", "Rules", "Ending", START_COMMENT];

/// Holds the comment before the first move, where Aualé cannot read one in braces.
pub(super) const START_COMMENT: &str = "StartComment";

pub(super) const ABAPA: &str = "Oware Abapa";

const QUOTES: [char; 10] = ['"', '“', '”', '„', '«', '»', '‘', '’', '‚', '\''];

/// The usual spelling of a known tag's name, in whatever case it is given.
pub(super) fn known(name: &str) -> Option<&'static str> {
    ROSTER.into_iter().chain(SETUP).find(|known| known.eq_ignore_ascii_case(name))
}

/// Signs stand only inside a name, so that `[Result: "1-0"]` is not taken for an unknown tag.
pub(super) fn is_name(name: &str) -> bool {
    let is_plain = |symbol: char| symbol.is_alphanumeric() || symbol == '_';
    name.starts_with(is_plain) && name.ends_with(is_plain) && name.chars().all(is_name_character)
}

/// A column's name as a tag's, with `_` for what a tag's name cannot hold.
pub(super) fn name_for(column: &str) -> String {
    let plain = column.replace(|symbol| !is_name_character(symbol), "_");
    let name = plain.trim_matches(|symbol: char| !symbol.is_alphanumeric());
    known(name).unwrap_or(if name.is_empty() { "_" } else { name }).to_owned()
}

fn is_name_character(symbol: char) -> bool {
    symbol.is_alphanumeric() || matches!(symbol, '_' | '-' | '.' | ':' | '+' | '#' | '=')
}

pub(super) fn value<'a>(tags: &'a [(String, String)], name: &str) -> Option<&'a str> {
    tags.iter().find(|tag| tag.0 == name).map(|tag| tag.1.as_str())
}

/// The rules that a `Variant` tag stands for, if they are known.
pub(super) fn variant_rules(variant: &str) -> Option<Rules> {
    let name = variant.trim().to_lowercase();
    let usual = ["oware abapa", "oware", "awale", "awalé", "standard", "from position", "?", ""];
    if usual.contains(&name.as_str()) {
        return Some(Rules::default());
    }
    Rules::presets().find(|preset| preset.0 == name).map(|preset| preset.1)
}

/// The name after the `[` at the front of `text`, and what follows it and its spaces.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let text = skip_spaces(text.strip_prefix('[')?);
    let (name, rest) = text.split_at(text.find(|c| !is_name_character(c)).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (name, skip_spaces(rest)))
}

fn skip_spaces(text: &str) -> &str {
    text.trim_start_matches(|c: char| c != '\n' && c.is_whitespace())
}

/// Whether `text` begins as a tag does, even a faulty one.
pub(super) fn starts(text: &str) -> bool {
    split_name(skip_spaces(text)).is_some_and(|(name, rest)| {
        rest.starts_with(QUOTES) || name.split([':', '=']).next().and_then(known).is_some()
    })
}

/// Reads the tag at the front of `text`: its name, its value and the text after it.
pub(super) fn read(text: &str) -> Result<(String, String, &str), String> {
    let fault = || {
        let line = quote(text.lines().next().unwrap_or_default());
        format!(
            "cannot read the tag {line}: write a name without spaces and a value in quotes, on \
             one line, as in [South \"Ama\"]"
        )
    };
    let (name, rest) = split_name(text).filter(|tag| is_name(tag.0)).ok_or_else(fault)?;
    let body = rest.strip_prefix(QUOTES).ok_or_else(fault)?;
    // Between straight quotes the others are ordinary text. Only a tag that ends its line may mix them.
    let mixed = || {
        quoted(body, &QUOTES)
            .filter(|tag| matches!(skip_spaces(tag.1).chars().next(), None | Some('\n')))
    };
    let tag = if rest.starts_with('"') {
        quoted(body, &['"']).or_else(mixed)
    } else {
        quoted(body, &QUOTES)
    };
    let (value, rest) = tag.ok_or_else(fault)?;
    Ok((known(name).unwrap_or(name).to_owned(), value, rest))
}

/// The value up to the first of `closers` that a `]` follows, and the text after that.
fn quoted<'a>(text: &'a str, closers: &[char]) -> Option<(String, &'a str)> {
    let (mut value, mut symbols) = (String::new(), text.chars());
    loop {
        let symbol = symbols.next().filter(|&symbol| symbol != '\n')?;
        let rest = symbols.as_str();
        if symbol == '\\' && rest.starts_with(['\\', '"', '“', '”']) {
            value.push(if symbols.next() == Some('\\') { '\\' } else { '"' });
        } else if closers.contains(&symbol)
            && let Some(rest) = skip_spaces(rest).strip_prefix(']')
        {
            return Some((value, rest));
        } else {
            value.push(symbol);
        }
    }
}
