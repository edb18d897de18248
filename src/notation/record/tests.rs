use super::*;

fn reading(rules: &str, first_pit: Option<u8>) -> Reading {
    Reading { rules: (!rules.is_empty()).then(|| rules.parse().unwrap()), first_pit }
}

/// Each game's moves, or the error.
fn read(text: &str, reading: Reading) -> String {
    let mut records = Records::default();
    match read_text(text, None, reading, &mut records) {
        Ok(()) => records.games.iter().map(|r| r.game.notation()).collect::<Vec<_>>().join(" "),
        Err(error) => error.to_string(),
    }
}

fn row(moves: &str, cells: &[(&str, &str)]) -> Result<Record> {
    let cells = cells.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let mut records = Records::default();
    let rows = [Row { line: 2, moves: moves.into(), cells }];
    read_rows(&rows, None, reading("", Some(1)), &mut records)?;
    Ok(records.games.remove(0))
}

#[test]
fn a_tag_carries_any_mix_of_quotes_brackets_and_backslashes() {
    let signs = ["\"", "\\", "]", "[", " ", "”", "'", "{", "x"];
    for code in 0..signs.len().pow(4) {
        let value: String = (0..4).map(|at| signs[code / signs.len().pow(at) % 9]).collect();
        let tags = vec![("Note".into(), value.clone())];
        let game = Game::new(Rules::default());
        let text = Record { game, tags, comments: BTreeMap::new() }.to_ogn().unwrap();
        let again = Records::parse(&text, None).unwrap().games.remove(0);
        assert_eq!(tags::value(&again.tags, "Note"), Some(&*value), "{text}");
    }
}

#[test]
fn a_condition_in_a_tag_is_read_as_it_is_written_or_typed() {
    let value = r#"awale_ci capture_if="pit != 0 and own[0] < 3" prefer="own[-1]""#;
    for inner in [value.replace('"', "\\\""), value.to_owned()] {
        let text = format!("[Rules \"{inner}\"] 1. F");
        assert_eq!(tags::read(&text), Ok(("Rules".into(), value.into(), " 1. F")));
    }
}

#[test]
fn numbers_count_in_the_row_or_round_the_board() {
    for (text, first, moves) in [
        ("6 6 2 5", 1, "FfBe"),
        ("66 25 12", 1, "FfBeAb"),
        ("6 12 2 11", 1, "FfBe"),
        ("5,11,1,10", 0, "FfBe"),
        ("1. 6-12 2. 2-11", 1, "FfBe"),
        ("6-12 2-11", 1, "FfBe"),
        ("6728", 1, "FaBb"),
        ("5,5,1.0,4.0", 0, "FfBe"),
        ("1.0,5.0", 0, "Bf"),
        ("1.0,5 2.1,0", 0, "AfBa"),
        ("4-4-4-4-4-4-4-4-4-4-4-4-0-0-N moves 12 6", 1, "fF"),
    ] {
        assert_eq!(read(text, reading("", Some(first))), moves, "{text}");
    }
    for (text, rules, cause) in [
        ("6 13", "", "there is no pit 13"),
        ("6 7 8", "", "so all count round the board"),
        ("1 8", "kalah", "count the stores too"),
        ("1 13", "kalah", "count the stores too"),
    ] {
        let said = read(text, reading(rules, Some(1)));
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn an_empty_cell_is_padding_only_where_no_move_follows() {
    let read = |text| read(text, reading("", Some(1)));
    assert_eq!(read("6,6,2,5,,\n6,6,,,,*"), "FfBe Ff");
    assert_eq!(read(",6,6,2,5\n,6,6,1,5"), "FfBe FfAe");
    for (text, cause) in [
        ("6,6,2,5\n,6,2,5", "line 2, game 2: cell 1 is empty"),
        (",6,2,5\n6,6,2,5", "line 1, game 1: cell 1 is empty"),
        ("6;6;;5", "cell 3 is empty"),
        ("6\t\t2\t5", "cell 2 is empty"),
        ("\"6\",\"\",\"2\"", "cell 2 is empty"),
        ("\"6,,2,5\"", "cell 2 is empty"),
    ] {
        assert!(read(text).contains(cause), "{}", read(text));
    }
}

#[test]
fn a_spreadsheet_s_error_is_no_remark() {
    for line in ["#DIV/0!,6", "#N/A", "#¡VALOR!;6", "#NOM?\t6", "#NV;6", "####,6"] {
        assert!(!table::is_remark(line), "{line}");
    }
    for line in ["# N/A", "#6,6,2,5", "#FfBe", "#F", "#####", "####,,", "#wow!", "% 1"] {
        assert!(table::is_remark(line), "{line}");
    }
}

#[test]
fn a_row_s_cells_are_tags_and_may_set_its_start_and_its_result() {
    let start = "4-4-4-4-4-4-4-4-4-4-0-8-0-0-N";
    let cells = [("time (s)", "3"), ("board", start), ("season", "23-24"), ("won", "1-0")];
    let record = row("6 6", &cells).unwrap();
    assert_eq!(record.game.start().to_string(), start);
    assert_eq!(record.game.outcome().unwrap().result(), 1);
    assert_eq!(tags::value(&record.tags, "time__s"), Some("3"));
    assert!(record.to_ogn().is_ok());
    assert!(row("6 6", &[("result", "1"), ("final", start)]).unwrap().game.outcome().is_none());
    assert!(row("", &[("id", "1")]).is_err());
    assert!(row("####", &[("id", "1")]).is_err());
}

#[test]
fn a_record_that_stops_at_a_majority_is_agreed_and_any_other_win_is_resigned() {
    let seeds = |moves: &str| {
        let text = format!("[Variant \"kalah\"] [Result \"1-0\"] {moves}");
        Records::parse(&text, None).unwrap().games[0].game.outcome().unwrap().final_seeds
    };
    assert_eq!(seeds("BfCcdADdEdBaF"), [30, 18]);
    assert_eq!(seeds("Bf"), [47, 1]);
}

#[test]
fn comments_alone_are_no_file_of_games() {
    assert!(read("{'moves': [5, 5]}", reading("", None)).contains("there is no game"));
}
