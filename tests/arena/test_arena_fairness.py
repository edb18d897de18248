"""Openings, starts and hopeless agents leave the figures right."""

import awale as aw
import numpy as np
import pytest

TINY = "kalah pits=3 seeds_per_pit=2"
HOPELESS = aw.Player(
    # It plays for its opponent.
    lambda games: [
        int(np.nanargmin(aw.AlphaBeta(2).analyse(game, all_moves=True, seed=0).move_scores))
        for game in games
    ],
    name="hopeless",
)


def test_an_agent_that_loses_every_game_moves_no_rating():
    agents = {"a": aw.AlphaBeta(1), "b": aw.AlphaBeta(2), "c": aw.AlphaBeta(3)}
    before = aw.tournament(agents, 10, seed=0).ratings()
    after = aw.tournament(agents | {"z": HOPELESS}, 10, seed=0)
    assert after.crosstable().loc["z"].max() == 0
    ratings = after.ratings()
    assert ratings["agent"].tolist() == [*before["agent"], "z"]
    np.testing.assert_allclose(*(t[["elo", "low", "high"]][:3] for t in (ratings, before)))
    assert ratings["low"][3] == -np.inf


@pytest.mark.parametrize("a", [aw.AlphaBeta(4), aw.Greedy()], ids=repr)
def test_an_opening_that_ends_the_game_is_drawn_again(a):
    options = {"rules": TINY, "opening_plies": 8, "seed": 0}
    assert (aw.selfplay(400, **options).plies <= 8).mean() > 0.3
    games = aw.duel(a, aw.Random(), 400, **options).games
    assert games.plies.min() > 8
    openings = games.sequences("action", length=8)["action"]
    assert np.array_equal(openings[::2], openings[1::2])
    matches = aw.play_matches(a, aw.Random(), 50, **options)
    assert min(each.plies.min() for each in matches.games) > 8
    with pytest.raises(aw.ArgumentError, match="ended within each of .* fewer opening_plies"):
        aw.duel(a, aw.Random(), 4, rules=TINY, opening_plies=60)


@pytest.mark.filterwarnings("ignore:few different games")
def test_pairs_that_share_a_start_count_as_one():
    def last(games):
        return [game.legal_moves()[-1] for game in games]

    def search(games):
        return [aw.AlphaBeta(1).choose(game, seed=0) for game in games]

    starts = [aw.Position().play(pit) for pit in range(4)]
    a, b, options = aw.Player(last), aw.Player(search), {"start": starts, "opening_plies": 0}
    few, many = (aw.duel(a, b, games, **options) for games in (8, 200))
    assert few.score == many.score
    assert np.diff(many.score_interval) >= np.diff(few.score_interval)
    assert aw.duel(a, b, 200, sprt=(-50, 0), **options).decision is None
    few, many = (aw.play_matches(a, b, count, **options).summary() for count in (4, 40))
    assert (many["high"] - many["low"]).min() > 0.5 * (few["high"] - few["low"]).min()


def test_intervals_from_a_suite_of_starts_cover_the_score_over_all_starts():
    rng, rules = np.random.default_rng(0), "kalah pits=3 seeds_per_pit=3"
    obs = aw.selfplay(300, rules=rules, seed=0).positions()["obs"]
    agents, options = (aw.Greedy(), aw.Random()), {"rules": rules, "opening_plies": 0}
    truth = aw.duel(*agents, 100 * len(obs), start=obs, seed=0, **options).score
    covered = 0
    for seed in range(200):
        starts = obs[rng.choice(len(obs), 6)]
        low, high = aw.duel(*agents, 1200, start=starts, seed=seed, **options).score_interval
        covered += low <= truth <= high
    assert covered >= 170
