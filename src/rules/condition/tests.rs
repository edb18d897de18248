use super::*;
use crate::runtime::rng::GameKey;

fn read(text: &str) -> Result<Condition, String> {
    Condition::read(text, Subject::Move)
}

#[test]
fn spellings_that_differ_in_spaces_or_spare_parentheses_are_one() {
    for (given, text) in [
        ("((pit))!=(0)", "pit != 0"),
        ("mine and(slam and(gain))or(not(pit<1))", "mine and slam and gain or not pit < 1"),
        ("(pit+1)+(2*gain)-(1-pit)", "pit + 1 + 2 * gain - (1 - pit)"),
        ("(pit<1)<2", "(pit < 1) < 2"),
        ("count not\tin(((1),-(2),))", "count not in (1, -2)"),
        ("(own)[(-(1))]//(2)>sum((opponent))", "own[-1] // 2 > sum(opponent)"),
        ("pit==2or-(-pit)in(1,)", "pit == 2 or --pit in (1,)"),
    ] {
        assert_eq!(read(given).unwrap().text(), text);
        assert_eq!(read(given), read(text));
    }
}

#[test]
fn arithmetic_saturates() {
    let facts = Facts::new(6, [0; 2], [0; 2]);
    for text in [
        "M + 1 == M",
        "M * M == M",
        "-M - 5 == -M - 1",
        "-(-M - 1) == M",
        "(-M - 1) // 1 < -M",
        "own[-M - 1] + own[M] == 0",
    ] {
        assert!(read(&text.replace('M', &i64::MAX.to_string())).unwrap().holds(&facts), "{text}");
    }
}

#[test]
fn the_deepest_conditions_fit_the_stack() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + "1" + &close.repeat(depth);
    assert_eq!(read(&nested("(", ")", 100)), read("1"));
    assert!(read(&nested("-", "", 199)).unwrap().holds(&Facts::new(6, [0; 2], [0; 2])));
    assert!(read(&nested("(", ")", 100_000)).unwrap_err().contains("too deep"));
    for open in ["-", "not ", "1 or ", "1+", "own[", "-("] {
        assert!(read(&nested(open, "", 100_000)).unwrap_err().contains("too "), "{open}");
    }
}

const PIECES: &str = "( ( ) ) [ ] , - - + * // % == != < <= > >= in not and or 0 1 2 7 True pit \
    mine count lifted taken left slam pits own_captured own opponent sum( max( min(own) own[pit] \
    (1,2) 9223372036854775807 9223372036854775808 = ! / ** 1.5 hand é ≥ \0 \" \u{202e}";

/// Any text gives an error, or a condition whose spelling reads back with the same value.
fn fuzz(rounds: u64) {
    let (pieces, mut accepted) = (PIECES.split(' ').collect::<Vec<_>>(), 0);
    // Growing the texts that were accepted reaches far deeper than drawing each afresh.
    let mut texts = vec![vec!["pit"]; 64];
    for round in 0..rounds {
        let mut random = GameKey::new(0, round).substream(0);
        let mut below = |count: usize| (random.bits() % count as u64) as usize;
        let (slot, gap) = (below(texts.len()), ["", " ", " ", "\n"][below(4)]);
        let mut tokens = texts[slot].clone();
        let (from, to) = (below(tokens.len() + 1), below(tokens.len() + 1));
        match below(4) {
            0 => drop(tokens.splice(from..from, [0; 2].map(|_| pieces[below(pieces.len())]))),
            1 => tokens.insert(from, pieces[below(pieces.len())]),
            2 => drop(tokens.drain(from..tokens.len().min(from + 2))),
            _ => {
                tokens.insert(from.max(to), ")");
                tokens.insert(from.min(to), "(");
            }
        }
        let text = tokens.join(gap);
        let first = match parse(&text, Subject::Move) {
            Ok(parsed) => parsed,
            Err(fault) => {
                assert!(fault.ends_with('^') && fault.lines().count() == 3, "{text:?}: {fault}");
                assert!(!fault.contains(['\0', '\u{202e}']), "{text:?}");
                continue;
            }
        };
        let second = parse(&first.text, Subject::Move).unwrap();
        assert_eq!(second.text, first.text, "{text:?}");
        let mut facts = Facts::new(2 + below(7) as u8, [0x0302, 0x0100], [0; 2]);
        Name::all().skip(1).for_each(|name| facts.set(name, below(1 << name.bits()) as u8));
        let value = first.expression.value(&facts);
        assert_eq!(second.expression.value(&facts), value, "{text:?}");
        if round < 100_000 {
            let condition = read(&text).unwrap();
            assert_eq!([0; 2].map(|_| condition.holds(&facts)), [value != 0; 2], "{text:?}");
        }
        (texts[slot], accepted) = (tokens, accepted + 1);
    }
    assert!(accepted > rounds / 50);
}

#[test]
fn any_text_is_read_or_refused() {
    fuzz(50_000);
}

#[test]
#[ignore = "takes minutes"]
fn any_text_is_read_or_refused_at_length() {
    fuzz(10_000_000);
}
