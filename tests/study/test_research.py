"""Effects, diversity, starts, research metrics and users' own, against plain versions."""

import functools
import io
import json
import math
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import awale as aw
import numpy as np
import pandas as pd
import pytest
import released

GRID = aw.Rules().vary(chain=["matching", "any", "none"], must_feed=[True, False])
STARTS = ["3-4-4-4-4-4-4-4-4-4-4-4-1-0-S", "4-4-4-4-4-4-4-4-4-4-4-2-0-2-N", str(aw.Position())]


def test_effects_are_differences_of_the_same_games():
    study = aw.compare(GRID, games=500, metrics=["plies"], seed=0, keep_games=True)
    plies = np.array([study.games(label).plies for label in GRID]).reshape(3, 2, -1)
    wanted = {
        "chain=any": (plies[1] - plies[0]).mean(axis=0),
        "chain=none": (plies[2] - plies[0]).mean(axis=0),
        "must_feed=false": (plies[:, 1] - plies[:, 0]).mean(axis=0),
        "chain=any & must_feed=false": plies[1, 1] - plies[1, 0] - plies[0, 1] + plies[0, 0],
        "chain=none & must_feed=false": plies[2, 1] - plies[2, 0] - plies[0, 1] + plies[0, 0],
    }
    table = study.effects()
    assert list(table) == ["agent", "metric", "term", "effect", "low", "high", "p", "p_holm"]
    assert table.term.tolist() == list(wanted)
    assert table.effect.tolist() == pytest.approx([each.mean() for each in wanted.values()])
    errors = [each.std(ddof=1) / math.sqrt(500) for each in wanted.values()]
    assert ((table.high - table.low) / 3.93).tolist() == pytest.approx(errors, rel=0.02)
    assert study.effects(order=1).term.tolist() == list(wanted)[:3]
    assert list(study.table(options=True))[:3] == ["variant", "chain", "must_feed"]


def test_effects_say_what_a_grid_lacks():
    with pytest.raises(aw.ArgumentError, match='lacks "chain=none must_feed=false"'):
        aw.compare(list(GRID.values())[:-1], games=9).effects()
    axes = {"repetitions": [2, None], "max_plies": [None, 200]}
    assert len(aw.Rules().vary(**axes, skip_invalid=True)) == 3
    with pytest.raises(aw.RulesError):
        aw.Rules().vary(**axes)


def test_a_released_study_must_be_played_again_for_what_it_lacks(tmp_path):
    stored = json.loads((released.FOLDER / "study.json").read_text())
    (path := tmp_path / "sorted.json").write_text(json.dumps(stored, sort_keys=True, indent=1))
    old = aw.Study.load(released.FOLDER / "study.json")
    assert aw.Study.load(path).table().equals(old.table())
    for ask in old.effects, old.diversity:
        with pytest.raises(aw.ArgumentError, match="must be played again"):
            ask()
    old.save(path)
    assert aw.Study.load(path) == old


def test_everything_survives_a_file_with_its_keys_in_another_order(tmp_path):
    agents = {"z": aw.Versus(aw.AlphaBeta(1), aw.Random()), "a": lambda rules: aw.Greedy()}
    metrics = ["plies", "drama", {"huge": lambda games: games.plies * 1e6}]
    study = aw.compare(GRID, agents, 20, metrics=metrics, seed=0, start=STARTS, keep_games=True)
    study.save(path := tmp_path / "study.json")
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True))
    loaded = aw.Study.load(path)
    assert loaded == study
    assert loaded.effects().equals(study.effects())
    assert loaded.contrasts().equals(study.contrasts())
    table = study.table().set_index(["metric", "variant", "agent"])
    assert np.allclose(
        table.loc["huge"][["estimate", "high"]], 1e6 * table.loc["plies"][["estimate", "high"]]
    )
    for kind in "estimates", "contrasts", "effects", "skill", "grid":
        loaded.plot(kind).savefig(io.BytesIO())
    assert "huge" in str(loaded)
    assert "huge" in loaded._repr_html_()


def test_research_metrics_are_what_the_manual_says():
    agent, rules = aw.AlphaBeta(2, selective=False), "ouri pits=4"
    study = aw.compare(
        [rules], [agent, aw.Random()], 30, metrics="research", seed=0, keep_games=True
    )
    assert study.games(rules, agent) == aw.selfplay(30, agent, rules=rules, seed=0)
    rows = []
    for played in study.games(rules, agent):
        game, movers, choices, found = aw.Game(rules), [], [], []
        for move in played.moves:
            movers.append(game.position.player)
            choices.append(len(game.legal_moves()))
            found.append(agent.analyse(game, all_moves=True))
            game.play(move)
        winner = played.outcome.winner
        scores = [
            (winner is not None) * f.score * (1 if m == winner else -1)
            for m, f in zip(movers, found, strict=True)
        ]
        behind = [ply for ply, score in enumerate(scores) if score <= 0]
        rows.append(
            {
                "turns": 1 + np.count_nonzero(np.diff(movers)),
                "tree_size": np.log10(choices).sum(),
                "drama": max(0, -min(scores)),
                "decided_at": (max(behind, default=-1) + 1) / len(scores),
                "good_moves": np.mean(
                    [(f.move_scores >= np.nanmax(f.move_scores) - 0.5).sum() for f in found]
                ),
            }
        )
    wanted, table = pd.DataFrame(rows).mean(), study.table().set_index(["agent", "metric"]).estimate
    assert table[repr(agent)][wanted.index].tolist() == pytest.approx(wanted.tolist(), abs=1e-5)
    assert [name for name in wanted.index if name in table["Random()"]] == ["turns", "tree_size"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda g: g.plies[1:], "'mine' must return a number for each of its 9"),
        (lambda g: g.plies * np.nan, "'mine' .* NaN for game 0"),
        (lambda g: ["a"] * 9, "'mine' must return"),
        (lambda g: 1e12 * g.plies, "'mine' must be from"),
    ],
)
def test_a_faulty_metric_is_named(function, message):
    with pytest.raises(aw.ArgumentError, match=message):
        aw.compare(["abapa"], games=9, metrics={"mine": function})


def test_diversity_is_the_entropy_of_the_lines():
    study = aw.compare(["abapa"], aw.Greedy(), 2000, seed=0, keep_games=True)
    games = list(study.games("abapa"))
    for row in study.diversity().itertuples():
        shares = (
            np.array(list(Counter(tuple(game.moves[: row.ply]) for game in games).values())) / 2000
        )
        assert (row.entropy, math.log(row.lines)) == pytest.approx([-(shares @ np.log(shares))] * 2)


def test_few_lines_of_play_get_a_warning_everywhere():
    def same_start(games):
        return [
            g.legal_moves()[0 if len(g.moves) < 22 else rng.integers(len(g.legal_moves()))]
            for g in games
        ]

    rng, player = np.random.default_rng(0), aw.Player(same_start)
    for call in (
        lambda agent: aw.compare(["abapa"], agent, 40),
        lambda agent: aw.duel(agent, agent, 40, opening_plies=0),
        lambda agent: aw.play_matches(agent, agent, 40),
        lambda agent: aw.tournament({"a": agent, "b": agent}, 40, opening_plies=0),
    ):
        with pytest.warns(UserWarning, match="amount to one line"):
            assert call(player).warnings
        with warnings.catch_warnings(action="error"):
            assert not call(aw.Random()).warnings


def test_random_openings_before_a_search_get_a_warning():
    with pytest.warns(UserWarning, match="parity of opening_plies. Leave it out"):
        aw.compare(["abapa"], aw.Greedy(), 50, opening_plies=4)
    with warnings.catch_warnings(action="error"):
        aw.compare(["abapa"], aw.Random(), 50, opening_plies=4)
        aw.compare(["abapa"], aw.Greedy(), 50, opening_plies=4, metrics="plies")


def starts_of(games):
    return [str(game.start) for game in games]


@pytest.mark.filterwarnings("ignore:few different")
def test_runs_go_through_their_starts_in_turn(tmp_path):
    a, b, options = aw.Greedy(), aw.Random(), {"start": STARTS, "opening_plies": 0, "seed": 0}
    in_turn, in_pairs = STARTS * 4, np.repeat(STARTS * 2, 2).tolist()
    study = aw.compare(
        ["abapa", "ouri"], {"one": a, "two": aw.Versus(a, b)}, 12, keep_games=True, **options
    )
    assert starts_of(study.games("ouri", "one")) == in_turn
    duel = aw.duel(a, b, 12, rules="ouri", **options)
    assert study.games("ouri", "two") == duel.games
    assert study.table().query("metric == 'a_score'").estimate.iloc[1] == duel.score
    assert starts_of(duel.games) == in_pairs
    assert starts_of(aw.duel(a, a, 72, sprt=(0, 1), **options).games) == in_pairs * 6
    for each in aw.tournament([a, b, aw.AlphaBeta(1)], 12, path=tmp_path, **options).duels.values():
        assert starts_of(each.games) == in_pairs
    assert [starts_of(games) for games in aw.play_matches(a, b, 12, **options).games] == [
        in_turn
    ] * 3
    obs = aw.selfplay(1, seed=0).positions()["obs"][:5]
    assert np.array_equal([game.start.observation() for game in aw.selfplay(5, start=obs)], obs)
    with pytest.raises(aw.ParseError, match="under 'abapa seeds_per_pit=3'"):
        aw.compare(["abapa", "abapa seeds_per_pit=3"], start=aw.Position())


def test_each_variant_gets_its_own_expert_on_an_executor_too():
    variants, expert = (
        ["abapa pits=3", "abapa pits=4"],
        functools.partial(aw.expert, depth=2, effort=0.001),
    )
    options = {
        "games": 30,
        "replicates": 2,
        "seed": 0,
        "metrics": ["plies", {"long": lambda games: games.plies > 50}],
    }
    study = aw.compare(variants, expert, **options)
    assert study.agents == ["expert(depth=2, effort=0.001)"]
    networks = study.settings["networks"][study.agents[0]]
    assert len({each["name"] for variant in variants for each in networks[variant]}) == 4
    with ProcessPoolExecutor(2) as pool:
        assert aw.compare(variants, expert, executor=pool, **options) == study


def test_a_large_grid_stays_readable():
    flags = "must_feed avoid_singles three_seed_end no_capture_end skip_origin"
    flags += " unfed_takes_rest feed_with_last_seed"
    study = aw.compare(
        aw.Rules().vary(**dict.fromkeys(flags.split(), (False, True))), games=200, seed=0
    )
    assert len(str(study).splitlines()) < 140
    for kind in "estimates", "contrasts", "effects", "distributions":
        assert max(study.plot(kind).get_size_inches()) < 16
    long = {f"{'word ' * 40}{end}": "abapa" for end in "abc"}
    labels = aw.compare(long, games=9).plot().axes[0].get_yticklabels()
    assert len({label.get_text() for label in labels}) == 3
