"""`rule_arose`, openings, examples and the report, against games replayed here."""

import collections
import functools
import html.parser
import re

import awale as aw
import matplotlib.pyplot as plt
import numpy as np
import pytest

VARIANTS = [
    "abapa",
    "abapa grand_slam=capture",
    "abapa must_feed=false",
    "abapa stop_at_majority=false",
    "abapa max_plies=150",
    "abapa pits=5",
    "awale_es",
]
GAMES = 300


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Saved and loaded, so that it holds no games."""
    path = tmp_path_factory.mktemp("study") / "study.json"
    aw.compare(VARIANTS, games=GAMES, seed=1, metrics=["south_score", "draw_rate"]).save(path)
    return aw.Study.load(path)


def standing(game):
    end = game.outcome
    return str(game.position), game.legal_moves(), end and (end.final_seeds, end.reason)


def shared_plies(game, rules):
    """The moves up to the last position that both rule sets share; `None` if nothing differs."""
    ours, theirs = aw.Game(game.rules), aw.Game(rules)
    for ply, move in enumerate([*game.moves, None]):
        if standing(ours) != standing(theirs):
            return max(ply - (str(ours.position) != str(theirs.position)), 0)
        if move is not None:
            ours.play(move), theirs.play(move)
    return None


@pytest.mark.parametrize("variant", VARIANTS[1:])
def test_rule_arose_and_examples_are_those_of_a_plain_replay(study, variant):
    cuts = [(game, shared_plies(game, variant)) for game in aw.selfplay(GAMES, seed=1)]
    lines = [game.moves[:ply] for game, ply in cuts if ply is not None]
    arose = study.contrasts().query("variant == @variant")["rule_arose"]
    assert set(arose) == {len(lines) / GAMES}
    examples = study.examples(variant)
    assert examples[0].moves == lines[0]
    assert len(examples) == (1 if "pits" in variant else 3)
    for game in examples:
        assert game.moves in lines
        _, ours, theirs = re.split("Under [^:]+: ", game.comments[len(game.moves)])
        assert ours.strip() != theirs.strip()
    assert examples._repr_html_().count("<svg") == len(examples)


def test_the_same_rules_never_differ():
    study = aw.compare({"a": "kalah", "b": "kalah"}, games=50, seed=0)
    assert (study.contrasts()["rule_arose"].max(), study.examples("b")) == (0, [])


@pytest.mark.parametrize("rules", ["kalah", "abapa max_plies=2"])
@pytest.mark.parametrize("plies", [1, 3])
def test_openings_count_the_games(rules, plies):
    results = collections.defaultdict(list)
    for game in aw.selfplay(2000, rules=rules, seed=0):
        results[game.notation[:plies]].append({0: 1, 1: 0, None: 0.5}[game.outcome.winner])
    table = aw.compare(rules, games=2000, seed=0).openings(plies).set_index("line")
    assert table["share"].to_dict() == {line: len(r) / 2000 for line, r in results.items()}
    wanted = {line: np.mean(each) for line, each in results.items()}
    assert table["south_score"].to_dict() == pytest.approx(wanted)
    assert ((table["low"] <= table["south_score"]) & (table["south_score"] <= table["high"])).all()


def test_openings_allow_for_replicates():
    def uneven(rules, seed):
        return aw.Versus(*[aw.Greedy(epsilon=seed % 100 / 100)] * 2)

    plain, replicated = (
        aw.compare("kalah", agent, 10_000, seed=0, replicates=5).openings()
        for agent in (aw.Greedy(epsilon=0.5), uneven)
    )
    widths = [(table["high"] - table["low"]).mean() for table in (plain, replicated)]
    assert widths[1] > 1.5 * widths[0]


class Page(html.parser.HTMLParser):
    def __init__(self, study, path):
        super().__init__()
        self.tags, self.text, self.links = collections.Counter(), collections.defaultdict(str), []
        study.report(path)
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text[self.lasttag] += data


def test_the_report_stands_alone_and_its_call_repeats_the_study(tmp_path):
    label = "<script>alert('$x$')</script>"
    variants = {"small": "awale_ci pits=3", label: "awale_ci pits=3 chain=any"}
    expert = functools.partial(aw.expert, depth=2, effort=0.001, seed=3)
    agents = {"expert": expert, "pair": aw.Versus(aw.MCTS(5), aw.Greedy(epsilon=0.5))}
    study = aw.compare(variants, agents, 60, replicates=3, seed=5, precision={"plies": 0.1})
    page = Page(study, tmp_path / "report.html")
    assert (page.tags["script"], page.tags["svg"] >= 4, plt.get_fignums()) == (0, True, [])
    assert all(link.startswith("#") for link in page.links)
    assert label in page.text["h3"]
    assert aw.Rules(variants["small"]).describe().splitlines()[0] in page.text["p"]
    exec(page.text["code"], names := {})
    assert names["study"] == study


def test_the_report_claims_only_what_survives_correction(tmp_path):
    variants = ["abapa", "abapa seeds_per_pit=3", "abapa max_plies=5000"]
    metrics = ["plies", "south_score", {"odd": lambda games: games.plies % 2}]
    study = aw.compare(variants, lambda rules: aw.Random(), 500, metrics=metrics, seed=0)
    text = Page(study, tmp_path / "report.html").text["p"]
    assert "Under abapa seeds_per_pit=3, “plies” fell: " in text
    assert "Under abapa max_plies=5000, no difference could be detected" in text
    assert "It cannot name everything: metric_1 is the function of 'odd'" in text


LONG = aw.Rules("awale_ci grand_slam=capture must_feed=false").vary(pits=[4, 5], max_plies=[60, 90])
LONG = [str(rules) for rules in LONG.values()]


@pytest.mark.parametrize(
    "kind", ["estimates", "contrasts", "grid", "distributions", "effects", "skill", "openings"]
)
def test_figures_fit_a_paper(kind):
    study = aw.compare(LONG, aw.Versus(aw.Greedy(), aw.Random()), 100, seed=0)
    one = "plies" if kind == "distributions" else "south_score"
    for metrics, width in (one, 3.5), (None, 3.5 if kind in ("grid", "skill") else 7):
        figure = study.plot(kind, metrics)
        figure.canvas.draw()
        box, size = figure.get_tightbbox(), figure.get_size_inches()
        assert size[0] == width
        assert (box.min > -0.01).all()
        assert (box.max < size + 0.01).all()
        assert min(panel.get_position().width for panel in figure.axes[:1]) * width > 1.2
        texts = [text for text in figure.findobj(plt.Text) if text.get_text()]
        assert min(text.get_fontsize() for text in texts) >= 7
        words = " ".join(text.get_text() for text in texts).split()
        assert kind in ("grid", "effects") or set(LONG[1].split()) <= set(words)
    mine, (left, right) = plt.subplots(1, 2)
    plt.close("all")
    assert study.plot(kind, ax=right) is mine
    assert (left.has_data(), right.has_data(), plt.get_fignums()) == (False, True, [])


def test_too_few_axes(study):
    with pytest.raises(aw.ArgumentError, match="2 panels, and ax has 1"):
        study.plot("estimates", ["south_score", "draw_rate"], ax=plt.subplots()[1])
    plt.close("all")
