"""Experts are trained several times, and the intervals allow for it."""

import concurrent.futures
import functools
import math

import awale as aw
import numpy as np
import pytest
from awale._networks import recipe
from scipy import stats
from support import ROOT

BASE = aw.Rules("awale_ci pits=3 seeds_per_pit=3")
VARIANTS = {"base": BASE, "any": BASE.replace(chain="any")}
CHEAP = {"depth": 2, "effort": 0.001}
EXPERT = functools.partial(aw.expert, **CHEAP)


def studied(entry=EXPERT, games=120, variants=VARIANTS, **options):
    return aw.compare(variants, {"e": entry}, games, **{"seed": 0, "replicates": 4} | options)


@pytest.fixture(scope="module")
def study():
    return studied(keep_games=True)


@pytest.fixture
def trainings(monkeypatch):
    """The recipes that are begun from here on."""
    begun, work = [], recipe.Recipe.work

    def noting(self, state, *rest):
        begun.extend([self] * (state is None))
        return work(self, state, *rest)

    monkeypatch.setattr(recipe.Recipe, "work", noting)
    monkeypatch.setattr(recipe, "_remembered", {})
    return begun


def means(study, metric):
    table = study.replicates().query("metric == @metric")
    return table.pivot(index="replicate", columns="variant", values="estimate")


def test_each_replicate_is_the_self_play_of_a_network_in_the_settings(study):
    for variant, rules in VARIANTS.items():
        listed = study.settings["networks"]["e"][variant]
        assert [each["replicate"] for each in listed] == [0, 1, 2, 3]
        network = aw.train(rules, effort=listed[2]["effort"], seed=listed[2]["seed"])
        assert network.name == listed[2]["name"]
        agent = aw.AlphaBeta(2, evaluation=network)
        games = aw.selfplay(30, agent, seed=0, first_id=2 * 10**12)
        assert study.games(variant)[60:90] == games
        assert means(study, "plies")[variant][2] == pytest.approx(games.plies.mean())
    assert study.settings["replicates"] == {"e": 4}


def biased(rules, seed):
    """Its seed decides how it plays, as a training's does, and it costs nothing."""
    luck = np.random.default_rng([seed, len(str(rules))]).uniform(0, 1)
    return aw.Greedy(epsilon=float(luck))


def test_intervals_are_students_on_the_replicates_means():
    grid = aw.Rules().vary(chain=["matching", "none"], must_feed=[True, False])
    study = studied(biased, 60_000, grid, replicates=6, metrics="plies")
    each, (a, b, c, d) = means(study, "plies"), grid
    for row, values in [
        (study.table().iloc[0], each[a]),
        (study.contrasts().iloc[1], each[c] - each[a]),
        (study.effects().iloc[0], (each[c] + each[d] - each[a] - each[b]) / 2),
        (study.effects().iloc[2], each[d] - each[c] - each[b] + each[a]),
    ]:
        test = stats.ttest_1samp(values, 0)
        assert (row["low"], row["high"]) == pytest.approx(test.confidence_interval())
        assert row.get("p", test.pvalue) == pytest.approx(test.pvalue)
    assert "100% from training and 0% from games" in " ".join(str(study).split())


def test_an_interval_is_never_narrower_than_the_games_allow(study):
    never = study.table().query("metric == 'ends_by_resignation'")
    assert (never["high"] > 0.02).all()
    contrasts = study.contrasts()
    assert ((contrasts["p"] < 0.05) == (contrasts["low"] * contrasts["high"] > 0)).all()


def coverage(studies):
    """The share of intervals that hold the mean of all, for each kind of figure."""
    found = {}
    for kind, column in ("table", "estimate"), ("contrasts", "difference"):
        tables = [getattr(study, kind)() for study in studies]
        for metric in "south_score", "plies":
            rows = [table[table["metric"] == metric].iloc[-1] for table in tables]
            truth = np.mean([row[column] for row in rows])
            found[kind, metric] = np.mean([row["low"] <= truth <= row["high"] for row in rows])
    return found


def test_calibration_with_players_that_need_no_training():
    options = {"replicates": None, "metrics": ["south_score", "plies"]}
    studies = [studied(biased, 1200, seed=seed, **options) for seed in range(300)]
    found = coverage(studies)
    assert all(0.92 <= share <= 0.98 for share in found.values()), found


@pytest.mark.slow
def test_calibration_with_experts():
    """A seed picks one of 400 trainings of its rules, since 24,000 would take most of an hour."""
    trained = functools.cache(lambda rules, seed: aw.train(rules, effort=0.001, seed=seed))

    def expert(rules, seed):
        network = trained(rules, seed % 400 + 400 * (rules == BASE))
        return aw.AlphaBeta(2, evaluation=network)

    options = {"replicates": None, "metrics": ["south_score", "plies"]}
    found = coverage([studied(expert, 480, seed=seed, **options) for seed in range(1000)])
    print(found)
    assert all(0.92 <= share <= 0.98 for share in found.values())


def test_however_the_expert_arrives_the_study_is_the_same(study):
    for entry in [
        aw.expert(**CHEAP),
        lambda rules: aw.expert(rules, **CHEAP),
        lambda rules, seed: aw.expert(rules, seed=seed, **CHEAP),
        lambda rules, seed: aw.expert(rules, **CHEAP),
        lambda rules: aw.expert(rules, seed=None, **CHEAP),
    ]:
        other = studied(entry, keep_games=True)
        assert (other, other.settings) == (study, study.settings)
    reseeded = studied(functools.partial(EXPERT, seed=1))
    assert reseeded == studied(aw.expert(seed=1, **CHEAP))
    names = [
        {each["name"] for each in it.settings["networks"]["e"]["base"]}
        for it in (study, reseeded, studied(seed=1))
    ]
    assert len(set.union(*names)) == 12


def test_a_versus_shares_whole_pairs_and_keeps_a_fixed_expert():
    fixed = aw.expert(BASE, seed=7, **CHEAP)
    direct = studied(aw.Versus(aw.expert(**CHEAP), fixed), 26, replicates=None)
    made = studied(lambda rules: aw.Versus(EXPERT(rules), fixed), 26, replicates=None)
    assert direct == made
    assert [each.games for each in direct._cells["any", "e"].replicates] == [4] + [2] * 11
    seeds = [each["seed"] for each in direct.settings["networks"]["e"]["any"]]
    assert (len(set(seeds[::2])), set(seeds[1::2])) == (12, {7})


def test_players_that_are_the_same_everywhere_need_no_replicates():
    fixed = aw.expert(BASE, **CHEAP)
    for entry in fixed, lambda rules: fixed, lambda rules, seed: aw.AlphaBeta(1):
        study = studied(entry, replicates=None, keep_games=True)
        assert study.settings["replicates"] == {"e": 1}
        assert study.contrasts().notna().all(axis=None)
    assert study.games("any") == aw.selfplay(120, aw.AlphaBeta(1), rules=VARIANTS["any"], seed=0)


def even(obs, mask):
    return np.zeros(mask.shape), np.zeros(len(obs))


@pytest.mark.parametrize(
    ("entry", "replicates"),
    [
        (EXPERT, 1),
        (lambda rules: aw.AlphaBeta(2, evaluation=aw.train(rules, effort=0.001, seed=0)), None),
        (lambda rules: aw.Policy(functools.partial(even)), 5),
    ],
)
def test_one_network_each_gives_no_interval(entry, replicates, tmp_path):
    study = studied(entry, replicates=replicates)
    for table in study.contrasts(), study.effects():
        assert table[["low", "high", "p", "p_holm"]].isna().all(axis=None)
    assert study.contrasts()["winner_changed"].isna().all()
    assert study.table().notna().all(axis=None)
    assert "luck of training" in str(study)
    assert "nan" not in (str(study) + study.to_csv() + study._repr_html_()).lower()
    study.save(tmp_path / "s")
    assert str(aw.Study.load(tmp_path / "s")) == str(study)


def test_more_replicates_extend_a_folder(trainings, tmp_path):
    studied(games=60, replicates=2, path=tmp_path)
    parts = {path: path.stat().st_mtime_ns for path in (tmp_path / "parts").iterdir()}
    recipe._remembered.clear()
    extended = studied(games=90, replicates=5, path=tmp_path)
    assert len(trainings) == len(set(trainings)) == 10
    now = {path: path.stat().st_mtime_ns for path in (tmp_path / "parts").iterdir()}
    assert (len(now), parts.items() <= now.items()) == (10, True)
    assert extended == studied(games=90, replicates=5)


def test_an_executor_trains_and_plays_alike(study, trainings):
    with concurrent.futures.ProcessPoolExecutor(2) as pool:
        assert studied(executor=pool, keep_games=True) == study
    assert not trainings


def test_precision_allows_for_training():
    options = {"games": 20_000, "precision": {"plies": 1.0}, "metrics": "plies"}
    assert studied(aw.Greedy(), **options).table()["games"][0] < 20_000
    assert studied(biased, variants=["abapa", "ouri"], **options).table()["games"][0] == 20_000


def test_replicates_spread_over_a_list_of_starts():
    starts = [str(game._at(2).position) for game in aw.selfplay(96, seed=0)]
    games = studied(biased, 96, "abapa", start=starts, keep_games=True).games("abapa")
    assert len({str(game.start) for game in games}) > 0.7 * len(set(starts))


def test_the_bar_announces_the_training(trainings, capsys):
    studied(progress=True)
    assert capsys.readouterr().err.lstrip().startswith("Training 8 networks, about ")


def test_bad_replicates():
    with pytest.raises(aw.ArgumentError, match="shared among the replicates"):
        studied(games=3)
    with pytest.raises(aw.ArgumentError, match="replicates must be at least 1"):
        studied(replicates=0)


def test_a_released_study_of_different_networks_says_what_it_leaves_out():
    old = aw.Study.load(ROOT / "tests" / "fixtures" / "release_2" / "expert-study.json")
    for text in str(old), old._repr_html_():
        assert "leave out the luck of training" in " ".join(text.split())
    assert old.contrasts()["low"].notna().all()
    assert math.isnan(old.contrasts()["rule_arose"][0])
    assert len(old.replicates()) == len(old.table())
    for ask in old.openings, lambda: old.examples(list(old.variants)[1]), lambda: old.report("x"):
        with pytest.raises(aw.ArgumentError, match="must be played again"):
            ask()
