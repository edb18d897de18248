"""Plots, saved notebooks and the widget in a real JupyterLab. All share one server and browser."""

import re
import shutil

import awale as aw
import nbformat
import pytest
from lab import NOTEBOOK, opened, screenshot, wait_for
from playwright.sync_api import expect
from support import ROOT

HOSTILE = '<img src=x onerror="window.injected=1">'
WIDGET = "application/vnd.jupyter.widget-view+json"
# Notes every state of the picture: when it came, its seeds and its description.
WATCH = """board => {
    const picture = board.querySelector(".awale-picture");
    const count = (pit) => Number([...pit.querySelectorAll("text")].at(-2).textContent);
    window.seen = [];
    new MutationObserver(() => seen.push({
        time: performance.now(),
        pits: [...picture.querySelectorAll("[data-pit]")].map(count),
        text: picture.querySelector("desc").textContent,
    })).observe(picture, { childList: true, subtree: true });
}"""
# An agent that does not move until the test writes a file.
WAITS = """import pathlib, time
def wait(games):
    while not pathlib.Path("go").exists():
        time.sleep(0.02)
    pathlib.Path("go").unlink()
    return [game.legal_moves()[0] for game in games]
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Started by the README's command, in a fresh copy of the notebooks and the manual."""
    checkout = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "docs", checkout / "docs")
    (checkout / "notebooks").mkdir()
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        shutil.copy(path, checkout / "notebooks")
    command = re.search(r"`jupyter lab(.*?)`", (ROOT / "README.md").read_text(encoding="utf-8"))
    with opened(checkout, tmp_path_factory.mktemp("home"), command[1].split()) as lab:
        yield lab


class Board:
    def __init__(self, lab):
        self.root = lab.page.locator(".awale-board")
        self.picture, self.moves, self.counter, self.notice = (
            self.root.locator(f".awale-{name}")
            for name in ("picture", "moves", "counter", "notice")
        )
        self.status, self.problem = map(self.root.get_by_role, ("status", "alert"))
        expect(self.picture).to_be_visible()

    def pit(self, name):
        return self.picture.locator(f'[data-pit="{name}"]')

    def button(self, name):
        return self.root.get_by_role("button", name=name)

    def rests_at(self, counter):
        expect(self.counter).to_have_text(counter)
        expect(self.root.locator(".awale-sowing")).to_have_count(0)


@pytest.fixture
def show(lab):
    """Runs a cell that ends in a board, in a kernel that the tests share."""

    def run(source, motion="reduce"):
        if lab.path != "boards.ipynb":
            lab.new("boards.ipynb")
        lab.page.emulate_media(reduced_motion=motion)
        lab.run(f"import awale as aw\n{source}")
        return Board(lab)

    return run


SAVES = """figure = study.plot()
plt.savefig("saved.png")
assert type(figure) is plt.Figure and plt.imread("saved.png").std() > 0"""


@pytest.mark.parametrize("backend", ["", pytest.param("widget", marks=pytest.mark.slow)])
def test_a_plot_shows_once_and_leaves_pyplot_working(lab, backend):
    def figures(source):
        kinds = [output.get("data", {}) for output in lab.run(source)]
        return sum("image/png" in data or WIDGET in data for data in kinds)

    lab.new("plots.ipynb")
    lab.run("import awale as aw\nstudy = aw.compare('abapa', games=9, metrics='plies', seed=0)")
    if backend:
        lab.run(f"%matplotlib {backend}")
    assert figures("study.plot()") == 1
    drawn = ".jupyter-matplotlib-figure" if backend else ".jp-RenderedImage img"
    expect(lab.page.locator(drawn)).to_have_count(1)
    screenshot(lab.page, f"plot{backend}")
    for source, count in [
        ("import matplotlib.pyplot as plt\nplt.figure()\nplt.plot([1, 2]);", 1),
        ("study.table().plot();", 1),
        ("study.plot();", 1),
        ("for _ in range(2):\n    study.plot()", 2),
        ("study.plot()\nplt.show()", 1),
        ("figure = study.plot()\ndisplay(figure)", 1),
        (SAVES, 1),
        ("figure", 1),
        ("figure", 1),
    ]:
        assert figures(source) == count, source


def drawn_boards(lab, count):
    pictures = lab.page.locator('.jp-OutputArea img[alt^="South"]')
    expect(pictures).to_have_count(count)
    for picture in pictures.all():
        expect(picture).to_be_visible()
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    return pictures


def is_trusted(lab):
    return lab.page.evaluate(
        f"[...{NOTEBOOK}.model.cells].some(c => c.outputs?.length && c.trusted)"
    )


def test_a_fresh_copy_of_the_first_notebook_shows_its_boards_and_opens_the_manual(lab):
    lab.open("notebooks/01-first-games.ipynb")
    assert not is_trusted(lab)
    drawn_boards(lab, 4).nth(1).scroll_into_view_if_needed()
    screenshot(lab.page, "untrusted")
    lab.page.get_by_role("link", name="rules", exact=True).click()
    title = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8").splitlines()[0]
    expect(lab.page.locator(".jp-MarkdownViewer h1")).to_contain_text(title.lstrip("# "))
    lab.close()


def test_stepping_through_a_game(lab, show):
    board = show(f"""game = aw.Game().play("FfCbEdAa").resign(0)
game.tags = {{"South": {HOSTILE!r}, "North": "W" * 99, "Event": {HOSTILE!r}}}
game.comments = {{7: {HOSTILE!r}}}
aw.board(game)""")
    board.rests_at("0 / 8")
    board.button("Next move").click()
    board.rests_at("1 / 8")
    for key, ply in ("End", 8), ("ArrowLeft", 7), ("Home", 0), ("ArrowRight", 1):
        lab.page.keyboard.press(key)
        board.rests_at(f"{ply} / 8")
    board.root.get_by_role("slider").fill("7")
    expect(board.picture).to_contain_text("South played A and captured 2")
    expect(board.root.locator(".awale-comment")).to_have_text(HOSTILE)
    expect(board.root.locator(".awale-heading")).to_contain_text(HOSTILE)
    screenshot(board.root, "replay")
    board.moves.locator("span").last.click()
    expect(board.status).to_have_text(
        "North wins, 2-46 (resignation). South resigned. North took the 43 seeds on the board: "
        "South 2, North 3 + 43. Points: South 0, North 12 + 22 bonus"
    )
    assert lab.page.evaluate("window.injected") is None


@pytest.mark.parametrize("motion", ["no-preference", "reduce"])
def test_your_move_is_sown_and_stays_before_the_reply(lab, show, motion):
    board = show("aw.board(aw.Game().play('FfCbEd'), aw.Greedy(), seed=0)", motion)
    board.root.evaluate(WATCH)
    board.pit("A").click()
    board.rests_at("8 / 8")
    expect(board.picture).to_contain_text("South played A and captured 2")
    expect(board.picture).to_contain_text("North played")
    screenshot(lab.page, "play")

    seen, before = lab.page.evaluate("seen"), aw.Game().play("FfCbEd").position
    own = [state for state in seen if "North played" not in state["text"]]
    after, pits = before.play("A").pits.tolist(), before.pits.tolist()
    seeds, pits[0] = pits[0], 0
    sowing = [[n + (0 < pit <= sown) for pit, n in enumerate(pits)] for sown in range(seeds + 1)]
    expected = [after] if motion == "reduce" else [*sowing, after, after]
    assert [state["pits"] for state in own] == expected
    # A busy machine can only make this longer.
    assert seen[len(own)]["time"] - own[-1]["time"] > 400


def test_a_double_click_plays_once_and_a_wrong_click_is_explained(lab, show):
    board = show("aw.board(rules='kalah')")
    # C earns another move, and the second click comes after the kernel has answered the first.
    board.pit("C").click()
    board.rests_at("1 / 1")
    board.pit("D").dispatch_event("mousedown", {"detail": 2})
    board.pit("b").click()
    expect(board.problem).to_contain_text("South")
    board.rests_at("1 / 1")
    expect(board.picture).to_contain_text("sowed 1 seed into the store. South moves again")
    screenshot(board.root, "kalah")

    board = show("aw.board(opponent=aw.Greedy(), seed=0)")
    board.pit("A").dblclick(delay=100)
    board.rests_at("2 / 2")
    board.button("Hint").click()
    expect(board.status).to_contain_text("Hint: ")
    board.rests_at("2 / 2")
    screenshot(board.root, "hint")


@pytest.mark.slow
def test_a_relay_and_a_run_of_extra_moves_are_sown(lab, show):
    board = show("aw.board(opponent=aw.Greedy(), rules='congkak', seed=0)", "no-preference")
    game = aw.Game("congkak").play("B")
    while game.position.player:
        game.play(aw.Greedy().choose(game, seed=0))
    board.root.evaluate(WATCH)
    board.pit("B").click()
    board.rests_at(f"{len(game.moves)} / {len(game.moves)}")
    shown = [state["pits"] for state in lab.page.evaluate("seen")]
    assert len(game.moves) > 2
    for ply in range(len(game.moves)):
        assert aw.Game("congkak").play(game.notation[: ply + 1]).position.pits.tolist() in shown
    expect(board.picture).to_contain_text(re.compile("South played B, relayed.*extra move"))
    screenshot(board.root, "congkak")


def test_the_board_keeps_its_place_and_its_size(lab, show):
    board = show("aw.board(rules='pits=3')")
    place = board.picture.locator(".wood").bounding_box()
    board.pit("A").click()
    board.rests_at("1 / 1")
    assert board.picture.locator(".wood").bounding_box() == place
    usual = lab.page.viewport_size
    lab.page.set_viewport_size(usual | {"width": 800})
    lab.page.wait_for_function("document.querySelector('.awale-board').clientWidth < 420")
    width = board.picture.bounding_box()["width"] / board.root.bounding_box()["width"]
    lab.page.set_viewport_size(usual)
    assert width > 0.9


def test_a_wrong_click_is_explained_on_a_small_screen(lab, show):
    board, usual = show("aw.board(aw.Game().play('Ff'), aw.Greedy())"), lab.page.viewport_size
    lab.page.set_viewport_size(usual | {"height": 600})
    try:
        place = board.picture.bounding_box()
        board.pit("c").click()
        expect(board.problem).to_be_in_viewport(ratio=1)
        screenshot(lab.page, "wrong-click")
        assert board.picture.bounding_box() == place
    finally:
        lab.page.set_viewport_size(usual)


def test_the_move_list_parts_long_turns(show):
    board = show("aw.board(aw.Game('kalah').play('BfCcdADdEdBaF'))")
    south, north = board.moves.locator("> div").nth(2).locator("> div").all()[1:]
    assert (south.text_content(), north.text_content()) == ("AD", "d")
    last, first = south.locator("span").last.bounding_box(), north.locator("span").bounding_box()
    assert first["x"] - last["x"] - last["width"] > 4
    screenshot(board.root, "kalah-moves")


def test_an_interrupted_review_keeps_what_it_has(lab, show):
    board = show("""import time
class Slow(aw.AlphaBeta):
    def analyse(self, game, **options):
        for _ in range(2400 * (len(game.moves) == 5 and not pathlib.Path("waiting").exists())):
            pathlib.Path("waiting").touch()
            time.sleep(0.05)
        return super().analyse(game, **options)
import pathlib
aw.board(aw.Game().play("FfCbEdAa"), adviser=Slow(4))""")
    board.button("Review").click()
    wait_for((lab.folder / "waiting").exists, "the review")
    lab.command("notebook:interrupt-kernel")
    expect(board.problem).to_contain_text("Interrupted")
    expect(board.moves.locator("small")).to_have_count(5)
    screenshot(board.root, "interrupted")
    board.button("Review").click()
    expect(board.moves.locator("small")).to_have_count(8)


def test_no_button_loses_a_game(show):
    board = show("aw.board(aw.Game().play('FfCb'))")
    for button, counter in [
        ("Next move", "1 / 4"),
        ("Play from here", "1 / 1"),
        ("New game", "0 / 0"),
        ("Earlier game", "1 / 1"),
        ("Earlier game", "1 / 4"),
    ]:
        board.button(button).click()
        board.rests_at(counter)


def test_letters_stay_in_the_board_and_shortcuts_leave_it(lab, show):
    board, keys = show("aw.board(aw.Game().play('FfCb'))"), lab.page.keyboard
    controls = board.root, board.root.get_by_role("slider"), board.button("Hint")
    for control in controls:
        for enter in control.focus, control.click:
            enter()
            for key in "x", "m", "End":
                keys.press(key)
            board.rests_at("4 / 4")
            keys.press("Home")
            board.rests_at("0 / 4")
    assert lab.page.evaluate(f"[...{NOTEBOOK}.model.cells].map(cell => cell.type)") == ["code"]

    with lab.page.expect_response(
        lambda response: response.request.method == "PUT" and "boards.ipynb" in response.url
    ):
        keys.press("Control+s")
    assert "FfCb" in lab.saved().cells[0].source
    keys.press("Escape")
    keys.press("b")
    expect(lab.cells).to_have_count(2)
    board.button("Last move").click()
    board.rests_at("4 / 4")
    keys.press("Shift+Enter")
    board.rests_at("0 / 4")


@pytest.mark.slow
def test_a_slow_hint_and_a_busy_kernel_give_a_sign(lab, show):
    board = show(f"{WAITS}aw.board(adviser=aw.Player(wait))")
    board.button("Hint").click()
    expect(board.status).to_have_text("Looking for a hint…")
    (lab.folder / "go").touch()
    expect(board.status).to_have_text("Hint: A")

    code = "wait([])"
    lab.page.evaluate(
        f"code => {{ {NOTEBOOK}.sessionContext.session.kernel.requestExecute({{ code }}) }}", code
    )
    board.pit("F").click()
    expect(board.notice).to_contain_text("Waiting for the kernel")
    (lab.folder / "go").touch()
    board.rests_at("1 / 1")
    expect(board.notice).to_be_hidden()


def test_the_move_list_has_numbers_and_whole_rows_and_keeps_still(lab, show):
    board = show("aw.board(aw.selfplay(1, rules='awale_ci', seed=0)[0])")
    game = aw.selfplay(1, rules="awale_ci", seed=0)[0]
    plies = len(game.moves)
    expect(board.moves.locator("> div").nth(11)).to_have_text(f"12.{game.notation[22:24]}")
    board.button("Last move").click()
    board.rests_at(f"{plies} / {plies}")
    screenshot(board.root, "ending")
    cut_rows = """list => {
        const { top, bottom } = list.getBoundingClientRect();
        const rows = [...list.children].map((row) => row.getBoundingClientRect());
        const crosses = (row, y) => row.top < y - 1 && y + 1 < row.bottom;
        return rows.filter((row) => crosses(row, top) || crosses(row, bottom));
    }"""
    assert board.moves.evaluate("list => list.scrollTop") > 0
    assert board.moves.evaluate(cut_rows) == []
    move = board.moves.locator("span").nth(plies - 26)
    move.hover()
    place = move.bounding_box()
    move.click()
    board.rests_at(f"{plies - 25} / {plies}")
    assert move.bounding_box() == place


def test_long_labels_do_not_overlap(lab):
    game = aw.Game("pits=2")
    game.tags = {"South": "W" * 99, "North": "語" * 99}
    page = lab.page.context.browser.new_page()
    for svg in game.svg(["WWWWWWWW", (-0.000123, 123456.0)]), aw.Game().svg(["m" * 9] * 6):
        page.set_content(svg)
        boxes = page.evaluate(
            "[...document.querySelectorAll('text')].map(t => t.getBoundingClientRect().toJSON())"
        )
        edge = page.locator("svg").bounding_box()
        for number, a in enumerate(boxes):
            assert edge["x"] < a["left"] < a["right"] < edge["x"] + edge["width"]
            for b in boxes[:number]:
                overlap = min(a["right"], b["right"]) - max(a["left"], b["left"])
                assert overlap < 0 or abs(a["y"] + a["bottom"] - b["y"] - b["bottom"]) > 20
    page.close()


@pytest.mark.slow
def test_a_review_in_the_dark_theme(lab, show):
    board = show("aw.board(aw.selfplay(1, aw.Greedy(), seed=0)[0], adviser=aw.AlphaBeta(6))")
    board.button("Review").click()
    board.button("Next blunder").click()
    expect(board.root.locator(".awale-verdict")).to_contain_text("a blunder")
    expect(board.moves.locator(".awale-current")).to_contain_text(re.compile(r"\?[+-]\d"))
    screenshot(board.root, "review")
    graph = board.root.locator(".awale-graph svg")
    graph.click(position={"x": graph.bounding_box()["width"] - 18, "y": 60})
    expect(board.counter).to_have_text(re.compile(r"^(\d+) / \1$"))

    card = board.picture.locator(".card")
    expect(card).to_have_css("fill", "rgb(250, 245, 236)")
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(card).to_have_css("fill", "rgb(37, 33, 29)")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
    screenshot(lab.page, "dark")


@pytest.mark.slow
def test_a_click_after_a_shutdown_says_that_the_kernel_is_gone(lab, show):
    board = show("aw.board()")
    lab.page.evaluate(f"async () => {{ await {NOTEBOOK}.sessionContext.shutdown() }}")
    board.pit("A").click()
    expect(board.notice).to_contain_text("kernel has stopped")
    lab.close()


def test_a_widget_outlives_its_kernel_as_a_picture(lab, show):
    board = show("aw.board()")
    expect(lab.page.locator(".awale-saved")).to_be_hidden()
    board.pit("F").click()
    board.rests_at("1 / 1")
    expect(lab.page.locator(".awale-saved img")).to_have_attribute("alt", re.compile("played F"))

    lab.command("docmanager:save")
    lab.reload()
    board.rests_at("1 / 1")
    board.pit("c").click()
    board.rests_at("2 / 2")
    expect(lab.page.locator(".awale-saved img")).to_have_attribute("alt", re.compile("played c"))
    expect(lab.page.locator(".awale-saved")).to_be_hidden()
    screenshot(lab.page, "reloaded")
    # Otherwise autosave would pass it by.
    assert lab.page.evaluate(f"{NOTEBOOK}.model.dirty")

    code = "aw.Game('abapa').play('Fc')"
    lab.restart_kernel()
    expect(board.notice).to_contain_text("kernel has stopped")
    expect(board.notice).to_contain_text(code)
    expect(board.button("Undo")).to_be_disabled()
    screenshot(lab.page, "restarted")

    lab.command("docmanager:save")
    copy = lab.saved()
    # Any change breaks the signature by which Jupyter trusts a notebook.
    copy.cells[0].source += "\n# sent by someone else"
    nbformat.write(copy, lab.folder / "sent.ipynb")
    for path, trusted in ("boards.ipynb", True), ("sent.ipynb", False):
        lab.open(path)
        assert is_trusted(lab) == trusted
        expect(drawn_boards(lab, 1)).to_have_attribute("alt", re.compile("North played c"))
        expect(lab.page.locator(".jp-OutputArea pre").first).to_have_text(code)
        if trusted:
            expect(lab.page.get_by_text("model not found")).to_have_count(1)
        expect(lab.page.get_by_text("model not found")).to_be_hidden()
        expect(lab.page.get_by_text("<Board at")).to_have_count(0)
        screenshot(lab.page, f"reopened-{path.removesuffix('.ipynb')}")
