"""Game `i` depends on the settings, the seed and `i`, and on nothing else."""

import csv
import random
import re

import awale as aw
import numpy as np
import pytest
from scipy import stats
from support import PRESETS, ROOT, random_position, random_rules

AGENTS = {"random": aw.Random(), "greedy": aw.Greedy()}


@pytest.fixture
def at_every_level(monkeypatch):
    """Plays the same call on one board, then with each instruction set of this processor."""
    monkeypatch.setenv("AWALE_SIMD", "which")
    with pytest.raises(aw.ArgumentError, match="offers: auto, off") as refusal:
        aw.selfplay(1)
    levels = re.findall(r", ([\w.]+)", str(refusal.value).partition("auto")[2])

    def play(*arguments, call=aw.selfplay, **options):
        for level in levels:
            monkeypatch.setenv("AWALE_SIMD", level)
            yield call(*arguments, **options)

    return play


def fingerprint(games):
    """A sum weighted by place, as in `seeded_games.rs`."""
    columns = games.moves, games.plies, games.final_seeds.ravel(), games.reason, games.result + 1
    numbers = np.concatenate(columns).astype(np.uint64)
    return int(numbers @ np.cumprod(np.full(len(numbers), 0x100000001B3, np.uint64)))


def test_seeded_games_never_change(at_every_level):
    with (ROOT / "tests" / "fixtures" / "seeded_games.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert set(PRESETS) < {row["rules"] for row in rows}
    for row in rows:
        numbers = {name: int(row[name]) for name in ("games", "seed", "first_id", "opening_plies")}
        seats = {"agent": AGENTS[row["south"]], "opponent": AGENTS[row["north"]]}
        for games in at_every_level(rules=row["rules"], **seats, **numbers):
            assert fingerprint(games) == int(row["fingerprint"]), row


def test_seeded_games_with_epsilon_never_change():
    assert fingerprint(aw.selfplay(200, aw.Greedy(epsilon=0.25), seed=3)) == 8405047543420052513


def documented_draws(seed, game_id):
    """The stream as the manual defines it."""
    golden, word, long = 0x9E3779B97F4A7C15, 2**16, 2**64

    def mix(x):
        x %= long
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % long
        x = (x ^ x >> 27) * 0x94D049BB133111EB % long
        return x ^ x >> 31

    key = mix(mix(seed + golden) + game_id * golden)
    a, b, c, counter = ((key >> shift) % word for shift in (0, 16, 32, 48))
    while True:
        out = (a + b + counter) % word
        a, b, c, counter = b ^ b >> 5, 9 * c % word, ((c << 6 | c >> 10) + out) % word, counter + 1
        yield out


def greediest(game):
    position = game.position
    seat, sign = (1 - position.player, -1) if game.rules.misere else (position.player, 1)
    after = {m: sign * position.play(m).captured[seat] for m in game.legal_moves()}
    return [move for move, captured in after.items() if captured == max(after.values())]


def test_games_equal_a_plain_python_loop():
    rng = random.Random(0)
    for seed in range(60):
        rules, names, opening = random_rules(rng), rng.choices(list(AGENTS), k=2), rng.randint(0, 5)
        south, north = (AGENTS[name] for name in names)
        games = aw.selfplay(
            5, south, opponent=north, rules=rules, seed=seed, first_id=7, opening_plies=opening
        )
        expected = [aw.Game(rules) for _ in range(5)]
        for game_id, game in enumerate(expected, 7):
            for ply, draw in enumerate(documented_draws(seed, game_id)):
                if game.outcome:
                    break
                greedy = ply >= opening and names[game.position.player] == "greedy"
                moves = greediest(game) if greedy else game.legal_moves()
                game.play(moves[draw * len(moves) >> 16])
        assert list(games) == expected
        for name in "final_seeds", "points", "bonus", "margin", "reason":
            wanted = [getattr(game.outcome, name) for game in expected]
            np.testing.assert_array_equal(getattr(games, name), wanted)


@pytest.mark.parametrize("rounds", [400, pytest.param(20_000, marks=pytest.mark.slow)])
def test_lanes_equal_the_single_board(at_every_level, rounds):
    rng = random.Random(rounds)
    for seed in range(rounds):
        rules, count = random_rules(rng, house=0), rng.choice([1, 31, 33, 150, 150])
        if rng.random() < 0.2:
            rules = rules.replace(seeds_per_pit=63 // rules.pits, repetitions=rng.choice([2, 4, 9]))
        if rng.random() < 0.2:
            rules = rules.replace(capture_on=rng.sample(range(1, 16), rng.randint(1, 6)))
        # A crowded board seldom has a pit of one seed, or repeats: play would fill the memory.
        if rules.total_seeds > 112 and rules.capture_on == (1,) and not rules.max_plies:
            rules = rules.replace(max_plies=200_000)
        options = {
            "agent": rng.choice(list(AGENTS.values())),
            "opponent": rng.choice([None, *AGENTS.values()]),
            "start": [random_position(rng, rules) for _ in range(count)] if seed % 2 else None,
            "opening_plies": rng.choice([0, 0, 3, 127, 128]),
            "keep_moves": rng.random() < 0.9,
        }
        single, *others = at_every_level(count, rules=rules, seed=seed, threads=1, **options)
        assert all(games == single for games in others), (seed, rules)


@pytest.mark.parametrize(
    "rules",
    [
        *PRESETS,
        "abapa repetitions=100",
        "abapa capture_on=15 repetitions=3 max_quiet_plies=2000",
        "abapa pits=8 seeds_per_pit=1 capture_on=9",
        "abapa pits=3 seeds_per_pit=2 capture_on=15 ignore_one_sided_repeats=true",
        "awari repetitions=none max_quiet_plies=700",
        "awari repetitions=none max_plies=3000",
        "awari capture_on=15 repetitions=100 max_plies=5000",
        *(f"awari max_quiet_plies={limit}" for limit in (1, 7, 8, 9, 126, 127, 128, 129, 256)),
    ],
)
def test_lanes_equal_the_single_board_in_long_runs(at_every_level, rules):
    single, *others = at_every_level(5000 if rules in PRESETS else 500, rules=rules, seed=5)
    assert all(games == single for games in others)


@pytest.mark.filterwarnings("ignore:few different games")
def test_duels_and_chance_moves_are_the_same_on_the_lanes(at_every_level):
    rng = random.Random(1)
    agents = [*AGENTS.values(), *(aw.Greedy(epsilon=chance) for chance in (0.01, 0.3, 0.9, 1))]
    for seed in range(100):
        pair, options = rng.choices(agents, k=2), {"rules": random_rules(rng), "seed": seed}
        options["opening_plies"] = rng.choice([0, 1, 4])
        single, *others = at_every_level(70, pair[0], opponent=pair[1], **options)
        assert all(games == single for games in others), (seed, pair)
        if (single.plies <= options["opening_plies"]).all():
            continue
        single, *others = at_every_level(*pair, 70, call=aw.duel, **options)
        assert all(duel.games == single.games for duel in others), (seed, pair)


def test_games_too_quiet_for_lanes_finish_on_one_board(at_every_level):
    rules = aw.Rules(capture_on=15, repetitions=100, max_plies=6000)
    rng = random.Random(0)
    starts = [random_position(rng, rules) for _ in range(100)]
    single, *others = at_every_level(100, start=starts, seed=0)
    assert any(len(g.moves) > 5000 and g.start.captured == g.position.captured for g in single)
    assert all(games == single for games in others)


@pytest.mark.parametrize("agent", [aw.Random(), aw.Greedy(), aw.Greedy(epsilon=0.2)], ids=repr)
def test_threads_and_splits_change_nothing(agent):
    rng = random.Random(2)
    for seed in range(4):
        options = {"agent": agent, "rules": random_rules(rng), "seed": seed}
        whole, cut = aw.selfplay(9000, threads=1, **options), rng.randrange(9000)
        assert aw.selfplay(9000, threads=5, **options) == whole
        parts = aw.selfplay(cut, **options), aw.selfplay(9000 - cut, first_id=cut, **options)
        assert aw.Games.concat(parts) == whole
        bare = aw.selfplay(9000, keep_moves=False, **options)
        assert bare.to_pandas().equals(whole.to_pandas())


def test_a_stream_does_not_depend_on_the_rules():
    short, full = (aw.selfplay(300, rules=r, seed=1) for r in ("abapa", "stop_at_majority=false"))
    assert all(b.notation.startswith(a.notation) for a, b in zip(short, full, strict=True))
    assert short.plies.sum() < full.plies.sum()


def test_neighbouring_seeds_share_no_game():
    runs = [aw.selfplay(20_000, seed=seed) for seed in range(3)]
    assert aw.Games.concat(runs).summary()["distinct_games"] == 60_000
    assert abs(np.corrcoef(runs[0].plies, runs[1].plies)[0, 1]) < 0.03


def test_moves_are_uniform_and_independent():
    rows = aw.selfplay(30_000, rules="pits=8", seed=0).positions(["mask", "action"])
    counts = rows["mask"].sum(axis=1)
    ranks = (rows["mask"] & (np.arange(8) < rows["action"][:, None])).sum(axis=1)
    for count in range(2, 9):
        assert stats.chisquare(np.bincount(ranks[counts == count])).pvalue > 1e-4
        twice = (counts[1:] == count) & (counts[:-1] == count)
        pairs = ranks[1:][twice] * count + ranks[:-1][twice]
        assert stats.chi2_contingency(np.bincount(pairs).reshape(count, count)).pvalue > 1e-4


def test_first_moves_of_neighbouring_ids_are_independent():
    first = aw.selfplay(400_000, rules="max_plies=1", seed=0).moves
    assert stats.chisquare(np.bincount(first[::2] * 6 + first[1::2])).pvalue > 1e-4
