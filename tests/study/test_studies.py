"""`compare`: its figures against a naive count, its arguments, workers and Ctrl-C."""

import concurrent.futures
import itertools
import multiprocessing
import random

import awale as aw
import numpy as np
import pytest
from awale._study import rounds
from clusters import dask_client
from scipy import stats
from support import FAMILY, ctrl_c, random_rules

pytestmark = pytest.mark.filterwarnings("ignore:many games are dup", "ignore:lengths, margins")

SLAMS = aw.Rules().vary(grand_slam=["no_capture", "capture", "forfeit"])


FREE = {"must_feed": False, "feed_with_last_seed": False, "avoid_singles": False}
FREE |= {"allow_grand_slam": "always", "stop_at_majority": False, "empty_row": "plays_on"}
FREE |= {"three_seed_end": False, "no_capture_end": False, "min_seeds": 0, "last_seeds": 0}
FREE |= dict.fromkeys(["move_if", "prefer", "end_if"])


def freed(position, **changes):
    return aw.Position(str(position), position.rules.replace(**FREE | changes))


def is_slam(position, pit):
    """Whether the rule for grand slams makes a difference to the move."""
    taken, spared = (freed(position, grand_slam=it).play(pit) for it in ("capture", "no_capture"))
    return taken.captured != spared.captured


def feeding_bars_a_move(position):
    rules = position.rules
    own, other = position.observation()[:-2].reshape(2, -1)
    if other.any():
        return False
    if len(freed(position, must_feed=rules.must_feed).legal_moves()) < np.count_nonzero(own):
        return True
    with_duty, without = (
        aw.Position(
            str(position), rules.replace(avoid_singles=False, prefer=None, feed_with_last_seed=duty)
        )
        for duty in (rules.feed_with_last_seed, False)
    )
    return len(with_duty.legal_moves()) < len(without.legal_moves())


def naive_metrics(game):
    rules, end, moves = game.rules, game.outcome, game.moves
    path = list(itertools.accumulate(moves, aw.Position.play, initial=game.start))
    turns = list(zip(path, moves, strict=False))
    choices = [len(position.legal_moves()) for position, _ in turns]
    leaders = [int(s < n) for s, n in (position.captured for position in path) if s != n]
    one_round = 2 * rules.pits + (rules.stores != "none") + (rules.first_seed == "origin")
    decided = [max(position.captured) > rules.total_seeds / 2 for position in path]
    return {
        "south_score": {0: 1, None: 0.5, 1: 0}[end.winner],
        "draw_rate": end.winner is None,
        "plies": len(moves),
        "margin": end.margin,
        "abs_margin": abs(end.margin),
        "bonus": max(end.bonus),
        **{f"ends_by_{reason}": end.reason == reason for reason in aw.Reason},
        "branching": sum(choices) / max(1, len(moves)),
        "forced_moves": choices.count(1) / max(1, len(moves)),
        "captures": sum(a.captured != b.captured for a, b in itertools.pairwise(path)),
        "lead_changes": sum(a != b for a, b in itertools.pairwise(leaders)),
        "comebacks": end.winner is not None and 1 - end.winner in leaders,
        "plies_to_decision": decided.index(True) if any(decided) else len(moves),
        "grand_slam_available": sum(
            any(is_slam(p, pit) for pit in np.flatnonzero(p.observation()[: rules.pits]))
            for p, _ in turns
        ),
        "grand_slam_played": sum(is_slam(*turn) for turn in turns),
        "feeding_forced": sum(feeding_bars_a_move(position) for position, _ in turns),
        "laps": sum(p.observation()[pit] >= one_round for p, pit in turns),
    }


def test_every_metric_matches_a_naive_count():
    rng = random.Random(0)
    variants = {number: random_rules(rng, max_plies=80) for number in range(30)}
    variants |= {name: aw.Rules(name) for name in FAMILY}
    table = aw.compare(variants, games=6, metrics="all", seed=1, opening_plies=2).table()
    for label, rules in variants.items():
        games = [naive_metrics(game) for game in aw.selfplay(6, rules=rules, seed=1)]
        means = {name: np.mean([game[name] for game in games]) for name in games[0]}
        rows = table[table.variant == str(label)]
        assert dict(zip(rows.metric, rows.estimate, strict=True)) == pytest.approx(means, abs=1e-6)
    never = set(table.metric) - set(table[table.estimate != 0].metric)
    assert all(name.startswith("ends_by_") for name in never)


def test_known_figures_of_random_abapa():
    table = aw.compare("abapa", games=300_000, seed=0).table()
    assert list(table.columns) == ["variant", "agent", "metric", "estimate", "low", "high", "games"]
    found = table.set_index("metric").estimate
    assert found["south_score"] - found["draw_rate"] / 2 == pytest.approx(0.458, abs=0.003)
    assert found["draw_rate"] == pytest.approx(0.057, abs=0.002)
    assert found["ends_by_repetition"] == pytest.approx(0.093, abs=0.002)
    assert found["plies"] == pytest.approx(104.0, abs=0.3)


def test_contrasts_are_paired_t_tests_with_holms_correction():
    baseline, *others = labels = [*SLAMS][::-1]
    agents = {"r": aw.Random(), "g": aw.Greedy()}
    games = {"r": 20_000, "g": 9_000}
    study = aw.compare(SLAMS, agents, games, baseline=SLAMS[baseline], seed=2, keep_games=True)
    contrasts = study.contrasts().set_index(["variant", "agent", "metric"])
    assert " ".join(contrasts.columns) == "difference low high p p_holm winner_changed rule_arose"
    for label, agent in agents.items():
        played = {v: aw.selfplay(games[label], agent, rules=SLAMS[v], seed=2) for v in labels}
        assert all(study.games(v, agent) == played[v] for v in labels)
        for variant in others:
            ours, base = played[variant], played[baseline]
            test = stats.ttest_rel(ours.margin, base.margin)
            row = contrasts.loc[variant, label, "margin"]
            assert row.difference == pytest.approx(ours.margin.mean() - base.margin.mean())
            low, high = test.confidence_interval()
            assert row.high - row.low == pytest.approx(high - low, rel=0.03)
            assert row.winner_changed == np.mean(ours.result != base.result)
    for _, family in contrasts.groupby(["agent", "metric"]):
        smaller, larger = sorted(family.p)
        expected = [min(1, 2 * smaller), min(1, max(2 * smaller, larger))]
        assert sorted(family.p_holm) == pytest.approx(expected)
    assert ((contrasts.p < 0.05) == ((contrasts.low > 0) | (contrasts.high < 0))).all()
    lengths = study.distribution("plies").query("variant == @baseline and agent == 'g'")
    assert np.array_equal(np.repeat(lengths.plies, lengths.games), np.sort(played[baseline].plies))


def test_intervals_keep_a_width_at_0_and_1_and_for_identical_variants():
    short = "abapa max_plies=2"
    study = aw.compare({"a": short, "b": short}, games=1000, metrics="all", seed=0)
    table = study.table().query("variant == 'a'").set_index("metric")[["estimate", "low", "high"]]
    assert list(table.loc["ends_by_majority"]) == pytest.approx([0, 0, 0.0046], abs=1e-4)
    assert list(table.loc["ends_by_ply_limit"]) == pytest.approx([1, 0.9954, 1], abs=1e-4)
    contrasts = study.contrasts()
    assert not contrasts[["difference", "winner_changed"]].any(axis=None)
    assert (contrasts[["p", "p_holm"]] == 1).all(axis=None)
    assert (contrasts.high > 0).all()
    # No difference in 1,000 games leaves room for one in about 3.84 of 1,000.
    assert contrasts.set_index("metric").high["draw_rate"] == pytest.approx(0.00384, rel=0.01)
    assert (contrasts.low == -contrasts.high).all()


def test_one_game_gives_no_nan():
    study = aw.compare(SLAMS, games=1, metrics="all", seed=0)
    assert study.table().notna().all(axis=None)
    assert (study.contrasts().p == 1).all()


def test_it_warns_of_duplicates_and_of_playing_on():
    with pytest.warns(UserWarning, match="many games are duplicates.*temperature"):
        aw.compare("abapa", aw.Policy("abapa-2", temperature=0), games=50)
    with pytest.warns(UserWarning, match="stop_at_majority: 'abapa' stops.*'awale_es' plays on"):
        aw.compare(["abapa", "awale_es"], games=50)
    assert aw.compare(["abapa", "awale_es"], games=50, metrics="south_score").warnings == []
    assert aw.compare(SLAMS, games=50).warnings == []


def test_a_fresh_seed_is_recorded():
    study = aw.compare(SLAMS, games=20)
    assert aw.compare(SLAMS, games=20, seed=study.seed) == study != aw.compare(SLAMS, games=20)


OPTIONS = {
    "variants": SLAMS,
    "agents": [aw.Random(), aw.AlphaBeta(1)],
    "games": [11_000, 25],
    "metrics": "all",
    "keep_games": True,
    "seed": 3,
}


@pytest.fixture(scope="module")
def local_study():
    return aw.compare(**OPTIONS)


def test_threads_and_rounds_change_nothing(local_study, monkeypatch):
    monkeypatch.setattr(rounds, "_GAMES_PER_ROUND", 10_240)
    assert aw.compare(**OPTIONS, threads=3) == local_study


def test_worker_processes_change_nothing(local_study):
    with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert aw.compare(**OPTIONS, executor=pool) == local_study


def test_a_dask_cluster_changes_nothing(local_study):
    with dask_client() as client:
        assert aw.compare(**OPTIONS, executor=client) == local_study


def test_ctrl_c_keeps_the_finished_cells():
    with ctrl_c(0.5) as caught:
        aw.compare(SLAMS, {"quick": aw.Random(), "slow": aw.AlphaBeta(40)}, 100, seed=0)
    partial, quick = caught.value.partial, aw.compare(SLAMS, {"quick": aw.Random()}, 100, seed=0)
    assert partial.table().equals(quick.table())
    assert partial.contrasts().equals(quick.contrasts())
    assert str(partial) == str(quick)


def test_ctrl_c_before_any_cell_is_finished_keeps_whole_rounds():
    with ctrl_c(1.0) as caught:
        aw.compare("abapa pits=3", games=10**12, seed=0)
    table = caught.value.partial.table()
    assert table.equals(aw.compare("abapa pits=3", games=table.games[0], seed=0).table())


def never_called(obs, mask):
    raise AssertionError("a game was played")


FIRST = aw.Policy(never_called)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"variants": []}, aw.ArgumentError, "variants is empty"),
        ({"variants": ["wari", aw.Rules("wari")]}, aw.ArgumentError, "duplicate label.*'wari'"),
        ({"variants": {1: "wari", "1": "ouri"}}, aw.ArgumentError, "duplicate label"),
        ({"variants": ["abapa", "abapo"]}, aw.RulesError, "abapo"),
        ({"variants": ["abapa", None]}, TypeError, "each of variants"),
        ({"agents": {}}, aw.ArgumentError, "agents is empty"),
        ({"agents": [FIRST, aw.Random]}, TypeError, "not its class"),
        ({"agents": 100}, TypeError, "must be an agent"),
        ({"games": 0}, aw.ArgumentError, "games must be at least 1"),
        ({"games": 1e4}, TypeError, "games must be an integer"),
        ({"games": [1, 2]}, aw.ArgumentError, "2 counts, for 1 agent"),
        ({"games": {}}, aw.ArgumentError, "no count for the agent"),
        ({"games": {"other": 5}}, aw.ArgumentError, "unknown agent in games 'other'"),
        ({"metrics": ["plys"]}, aw.ArgumentError, "did you mean 'plies'"),
        ({"metrics": []}, aw.ArgumentError, "metrics is empty"),
        ({"baseline": "ouri"}, aw.ArgumentError, "unknown baseline 'ouri'"),
        ({"executor": 4}, TypeError, "executor must be"),
        ({"games": 10**13, "keep_games": True}, MemoryError, "keep_games"),
        (
            {"agents": {"first": FIRST, "net": aw.AlphaBeta(1, evaluation="abapa-1")}},
            aw.AwaleError,
            "the agent 'net' cannot play 'abapa pits=4'",
        ),
    ],
)
def test_bad_input_is_refused_before_any_game(options, error, message):
    with pytest.raises(error, match=message):
        aw.compare(**{"variants": ["abapa", "abapa pits=4"], "agents": FIRST} | options)


def test_a_table_too_small_for_a_whole_game_is_refused():
    perfect = aw.Perfect(aw.Tablebase.build(2, playable=True))
    with pytest.raises(aw.ArgumentError, match="cannot play 'abapa'.*fallback"):
        aw.compare("abapa", [FIRST, perfect])


def test_asking_for_games_says_what_is_missing(local_study):
    with pytest.raises(aw.ArgumentError, match="say which agent"):
        local_study.games("grand_slam=capture")
    with pytest.raises(aw.ArgumentError, match="keep_games=True"):
        aw.compare("abapa", games=2).games("abapa")
