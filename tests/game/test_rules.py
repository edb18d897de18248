import copy
import pickle
import random

import awale as aw
import numpy as np
import pytest
from support import CONDITIONS, random_rules

DEFAULTS = {
    "pits": 6,
    "seeds_per_pit": 4,
    "skip_origin": True,
    "capture_on": (2, 3),
    "chain": "matching",
    "grand_slam": "no_capture",
    "allow_grand_slam": "always",
    "must_feed": True,
    "feed_with_last_seed": False,
    "avoid_singles": False,
    "stop_at_majority": True,
    "repetitions": 2,
    "ignore_one_sided_repeats": False,
    "three_seed_end": False,
    "no_capture_end": False,
    "min_seeds": 0,
    "max_quiet_plies": None,
    "max_plies": None,
    "leftovers": "owner",
    "unfed_takes_rest": False,
    "stores": "none",
    "relays": 0,
    "capture_side": "opponent",
    "capture_opposite": "none",
    "capture_while_sowing": False,
    "last_seeds": 0,
    "empty_row": "plays_on",
    "layout": None,
    "komi": 0,
    "first_seed": "next",
    "misere": False,
    **dict.fromkeys(CONDITIONS),
}
RELATIVE = {
    "skip_origin": False,
    "grand_slam": "capture",
    "must_feed": False,
    "stop_at_majority": False,
}
OPPOSITE = {**RELATIVE, "capture_on": (), "capture_opposite": "both"}
EVEN = {"first_seed": "origin", "capture_on": tuple(range(2, 127, 2)), "chain": "none"}
TO_THE_END = {"allow_grand_slam": "if_forced", "stop_at_majority": False}
RELEASED_PRESETS = {
    "abapa": {},
    "awale_es": TO_THE_END,
    "awale_ci": {
        **TO_THE_END,
        "grand_slam": "capture",
        "feed_with_last_seed": True,
        "three_seed_end": True,
        "no_capture_end": True,
    },
    "awari": {**TO_THE_END, "grand_slam": "capture", "leftovers": "split"},
    "ouri": {"grand_slam": "play_again", "avoid_singles": True},
    "wari": {"allow_grand_slam": "never"},
    "codingame": {"repetitions": None, "max_plies": 200, "leftovers": "nobody"},
    "playstrategy": {"ignore_one_sided_repeats": True},
    "kalah": {**OPPOSITE, "stores": "play_again", "empty_row": "ends"},
    "bohnenspiel": {
        **RELATIVE,
        "seeds_per_pit": 6,
        "capture_on": (2, 4, 6),
        "capture_side": "either",
    },
    "ayoayo": {**OPPOSITE, "skip_origin": True, "must_feed": True, "relays": 1000},
    "namnam": {
        **RELATIVE,
        "must_feed": True,
        "capture_on": (4,),
        "chain": "none",
        "capture_side": "either",
        "capture_while_sowing": True,
        "relays": 1000,
        "last_seeds": 4,
    },
    "congkak": {
        **OPPOSITE,
        "pits": 7,
        "seeds_per_pit": 7,
        "stores": "play_again",
        "relays": 1000,
        "empty_row": "passes",
    },
    "mangala": {
        **OPPOSITE,
        **EVEN,
        "stores": "play_again",
        "empty_row": "ends",
        "unfed_takes_rest": True,
    },
    "bestemshe": {**RELATIVE, **EVEN, "pits": 5, "seeds_per_pit": 5, "stop_at_majority": True},
}


@pytest.mark.parametrize("name", RELEASED_PRESETS)
def test_a_preset_never_changes(name):
    rules, options = aw.Rules.presets()[name], DEFAULTS | RELEASED_PRESETS[name]
    assert rules.to_dict() == options
    assert {option: getattr(rules, option) for option in options} == options
    assert (rules, str(rules)) == (aw.Rules(name), name)


def test_every_form_of_the_rules_gives_them_back():
    rng = random.Random(0)
    for _ in range(500):
        rules = random_rules(rng)
        for same in (
            aw.Rules(str(rules)),
            aw.Rules("ouri", **rules.to_dict()),
            eval(repr(rules), vars(aw).copy()),
            pickle.loads(pickle.dumps(rules)),
            copy.deepcopy(rules),
        ):
            assert (same, hash(same), str(same)) == (rules, hash(rules), str(rules))


@pytest.mark.parametrize(
    "text",
    [
        "awale_es chain=any capture_on=2+3+4 max_plies=none",
        " awale_es,chain = any,\tcapture_on=4+2+3\n",
        "chain=any capture_on=2+3+4 allow_grand_slam=if_forced stop_at_majority=False",
    ],
)
def test_ways_to_write_the_same_rules(text):
    assert aw.Rules(text) == aw.Rules("awale_es", chain="any", capture_on={2, 3, 4})


def test_a_preset_of_the_wider_family_names_only_its_own_kind():
    nearly_bohnenspiel = aw.Rules("bohnenspiel capture_side=opponent")
    assert str(nearly_bohnenspiel) == (
        "abapa seeds_per_pit=6 skip_origin=false capture_on=2+4+6 grand_slam=capture "
        "must_feed=false stop_at_majority=false"
    )
    assert str(aw.Rules("bohnenspiel capture_side=own")) == "bohnenspiel capture_side=own"
    assert str(aw.Rules("stores=sow capture_on=none")) == "abapa capture_on=none stores=sow"


def test_a_later_preset_never_renames_earlier_rules():
    rng, earlier = random.Random(0), list(aw.Rules.presets())[:13]
    near = [
        aw.Rules(name, capture_on=(2, 4), first_seed="next") for name in ("mangala", "bestemshe")
    ]
    assert list(map(str, near)) == [
        "kalah capture_on=2+4 chain=none unfed_takes_rest=true",
        "abapa pits=5 seeds_per_pit=5 skip_origin=false capture_on=2+4 chain=none "
        "grand_slam=capture must_feed=false",
    ]
    for _ in range(2000):
        assert str(random_rules(rng, house=0)).split()[0] in earlier


@pytest.mark.parametrize(
    "text",
    [
        'awale_ci pits=2 capture_on=even layout=1+2+0+4 capture_if="pit not in (0, 1)"',
        "awale_ci capture_if = 'pit not in(0,1)',layout=1-2-0-4,pits=2,capture_on=even",
        "awale_ci capture_if=“(pit not in (0, 1))” pits=2 layout=1+2+0+4 capture_on=even",
    ],
)
def test_ways_to_write_house_rules(text):
    options = {"capture_on": range(2, 127, 2), "layout": np.array([1, 2, 0, 4])}
    rules = aw.Rules("awale_ci", pits=2, capture_if="pit not in (0,1)", **options)
    assert rules == aw.Rules(text)
    assert str(rules).endswith('capture_on=even layout=1+2+0+4 capture_if="pit not in (0, 1)"')
    assert (rules.layout, rules.capture_if) == ((1, 2, 0, 4), "pit not in (0, 1)")


def test_options_take_numpy_values():
    rules = aw.Rules(pits=np.int64(4), must_feed=np.False_, capture_on=np.array([2, 4]))
    assert rules == aw.Rules("pits=4 must_feed=false capture_on=2+4")


def test_rules_are_immutable():
    rules = aw.Rules()
    with pytest.raises(AttributeError):
        rules.pits = 4
    assert rules.replace(pits=4).diff(rules) == {"pits": (4, 6)}
    assert rules == aw.Rules() != rules.replace(pits=4)


def test_vary_gives_the_full_grid():
    grid = aw.Rules("wari").vary(seeds_per_pit=[3, 4], must_feed=[True, False])
    labels = [f"seeds_per_pit={n} must_feed={feed}" for n in (3, 4) for feed in ("true", "false")]
    assert list(grid.items()) == [(label, aw.Rules(f"wari {label}")) for label in labels]


def test_steps_change_one_option_each():
    assert aw.Rules().steps_to("awale_es") == {
        "abapa": aw.Rules(),
        "allow_grand_slam=if_forced": aw.Rules(allow_grand_slam="if_forced"),
        "stop_at_majority=false": aw.Rules(stop_at_majority=False),
    }


def test_a_step_that_is_invalid_alone_takes_a_second_change():
    steps = aw.Rules().steps_to("codingame")
    assert steps["repetitions=none max_plies=200"] == aw.Rules(repetitions=None, max_plies=200)


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("awale_ic", {}, 'unknown preset "awale_ic": did you mean "awale_ci"'),
        ("abapa", {"chian": "any"}, 'unknown option "chian": did you mean "chain"'),
        ("abapa mustfeed=true", {}, 'did you mean "must_feed"'),
        ("abapa", {"chain": "ani"}, 'did you mean "any"'),
        ("abapa", {"repetitions": None}, "could never end: set repetitions, max_quiet_plies or"),
        ("abapa", {"repetitions": 1}, "from 2 to 100"),
        ("abapa", {"pits": 9}, "from 2 to 8, not 9"),
        ("abapa", {"pits": 262}, "from 2 to 8, not 262"),
        ("abapa", {"pits": True}, "from 2 to 8, not true"),
        ("abapa", {"pits": 10**30}, "out of range"),
        ("abapa", {"seeds_per_pit": 0}, "from 1 to"),
        ("abapa", {"seeds_per_pit": 11}, "132 seeds, and the most is 126"),
        ("abapa", {"capture_on": []}, "set stores or capture_opposite"),
        ("kalah stores=none capture_opposite=none", {}, "with capture_on=none no seed"),
        ("ayoayo", {"relays": 10_001}, "from 0 to 10000"),
        ("Oware", {}, 'did you mean "abapa"'),
        ("mancala", {}, 'did you mean "kalah"'),
        ("abapa", {"capture_on": [2, 127]}, "from 1 to 126"),
        ("abapa", {"capture_on": "odd"}, 'even, any or none, not "odd"'),
        ("abapa", {"layout": [1] * 8}, "layout needs 12 counts, not 8: set pits=4"),
        ("abapa", {"layout": []}, "layout needs 12 counts, not 0$"),
        ("abapa", {"layout": [1] * 18}, "for each pit, or none, not 18 numbers"),
        ("pits=2", {"layout": [0] * 4}, "at least one seed"),
        ("pits=2", {"layout": [1, 1, -1, 1]}, "from 0 to 126 for each pit"),
        ("pits=2", {"layout": [100, 100, 0, 0]}, "200 seeds, and the most is 126"),
        ("abapa", {"komi": -48}, "fewer seeds than the 48 on the board"),
        ("seeds_per_pit=10", {"komi": 7}, "with komi=7, make 127 seeds"),
        ("abapa capture_if=pit != 0", {}, "goes in quotes"),
        ("abapa capture_if=pit == 0 komi=1", {}, "goes in quotes"),
        ("abapa capture_if=mine or pit", {}, "goes in quotes"),
        ('abapa capture_if="pit != 0 komi=1', {}, "never closed"),
        ("abapa", {"end_if": 3}, "the text of a condition"),
        ("abapa", {"max_plies": 1_000_001}, "from 1 to 1000000"),
        ("abapa", {"must_feed": 1}, "true or false"),
        ("abapa capture_on=2,3", {}, r"as in capture_on=2\+3"),
        ("abapa pits=4 pits=5", {}, "pits is given twice"),
        ("", {}, "name a preset"),
        pytest.param("x" * 100_000, {}, "at most 10000 bytes", id="long"),
    ],
)
def test_bad_rules_say_why(spec, options, message):
    with pytest.raises(aw.RulesError, match=message):
        aw.Rules(spec, **options)


def test_wrong_types():
    with pytest.raises(TypeError, match="rules must be a Rules or its text, not int"):
        aw.Rules(4)
    with pytest.raises(TypeError, match="pits must be a whole number from 2 to 8, not float"):
        aw.Rules(pits=2.5)
    with pytest.raises(TypeError, match="chain must be a list of values, not str"):
        aw.Rules().vary(chain="any")
