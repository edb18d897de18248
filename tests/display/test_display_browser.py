"""The widget in a real JupyterLab, driven by headless Chromium.

`AWALE_CHROMIUM` names the browser if it is not on the PATH, `AWALE_REQUIRE_BROWSER=1` makes its
absence a failure, and `AWALE_SCREENSHOTS` names a folder for pictures of each step.
"""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120
HOSTILE = '<img src=x onerror="window.injected=1">'
CELLS = [
    f"""import awale as aw
game = aw.Game().play("FfCbEdAa").resign(0)
game.tags = {{"South": {HOSTILE!r}, "North": "Zoé", "Event": {HOSTILE!r}}}
game.comments = {{7: {HOSTILE!r}}}
aw.board(game)""",
    "aw.board(opponent=aw.Greedy(), seed=0)",
    "display(game.rules, game)",
]
SERVER_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
]
BROWSER_OPTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@pytest.fixture
def chromium():
    names = os.environ.get("AWALE_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"
    found = next(filter(None, map(shutil.which, filter(None, names))), None)
    if found is None:
        stop = pytest.fail if os.environ.get("AWALE_REQUIRE_BROWSER") else pytest.skip
        stop("no browser: install Chromium, or name one in AWALE_CHROMIUM")
    return found


def wait_for(look, what):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError, StopIteration):
            if found := look():
                return found
        time.sleep(0.2)
    pytest.fail(f"gave up waiting for {what}")


@pytest.fixture
def lab(chromium, tmp_path):
    """The notebook's address on a server of its own, which keeps its files under `tmp_path`."""
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "board.ipynb")
    folders = "JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME", "JUPYTERLAB_SETTINGS"
    env = {f"{name}_DIR": str(tmp_path / name) for name in folders}
    env |= {"IPYTHONDIR": str(tmp_path / "ipython"), "JUPYTER_TOKEN": secrets.token_hex(16)}
    for name, values in SETTINGS.items():
        path = tmp_path / "JUPYTERLAB_SETTINGS" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    command = [sys.executable, "-m", "jupyterlab", *SERVER_OPTIONS]
    with (tmp_path / "server.log").open("wb") as log:
        server = subprocess.Popen(
            command, cwd=tmp_path, env=os.environ | env, stdout=log, stderr=log
        )
    try:
        files = lambda: (tmp_path / "JUPYTER_RUNTIME").glob("jpserver-*.json")  # noqa: E731
        port = wait_for(lambda: json.loads(next(files()).read_text())["port"], "JupyterLab")
        yield f"http://127.0.0.1:{port}/lab/tree/board.ipynb?token={env['JUPYTER_TOKEN']}"
    finally:
        if server.poll() is None:
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()


@pytest.fixture
def page(chromium, lab):
    strays = []

    def refuse(route):
        strays.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_OPTIONS)
        page = browser.new_page(viewport={"width": 1100, "height": 900})
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        page.route(lambda url: urlsplit(url).netloc != urlsplit(lab).netloc, refuse)
        page.goto(lab)
        yield page
        browser.close()
    assert strays == []


def command(page, name, **arguments):
    page.evaluate(
        "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments]
    )


def screenshot(target, name):
    if folder := os.environ.get("AWALE_SCREENSHOTS"):
        target.screenshot(path=Path(folder) / f"{name}.png")


def step_through(page, board):
    counter = board.locator(".awale-counter")
    expect(counter).to_have_text("0 / 8")
    board.get_by_role("button", name="Next move").click()
    expect(counter).to_have_text("1 / 8")
    for key, ply in ("End", 8), ("ArrowLeft", 7), ("Home", 0), ("ArrowRight", 1):
        page.keyboard.press(key)
        expect(counter).to_have_text(f"{ply} / 8")
    board.get_by_role("slider").fill("7")
    expect(board.locator("svg")).to_contain_text("South played A and captured 2")
    expect(board.locator(".awale-comment")).to_have_text(HOSTILE)
    expect(board.locator(".awale-heading")).to_contain_text(HOSTILE)
    screenshot(board, "replay")
    board.locator(".awale-moves span").last.click()
    expect(board.get_by_role("status")).to_have_text(
        "North wins, 2-46 (resignation). Points: South 0, North 12 + 22 bonus"
    )


def play(page, board):
    counter, status = board.locator(".awale-counter"), board.get_by_role("status")
    board.locator('[data-pit="F"]').click()
    expect(counter).to_have_text("2 / 2")
    page.keyboard.press("b")
    expect(counter).to_have_text("4 / 4")
    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(len(CELLS))
    board.get_by_role("button", name="Undo").click()
    expect(counter).to_have_text("2 / 2")
    board.get_by_role("button", name="Hint").click()
    expect(status).to_contain_text("Hint: ")
    screenshot(page, "play")
    board.get_by_role("button", name="Resign").click()
    expect(status).to_contain_text("North wins")
    page.keyboard.press("a")
    expect(board.get_by_role("alert")).to_have_text("the game is over (resignation)")


def test_the_board_in_jupyterlab(page, tmp_path):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        "?.connectionStatus === 'connected'"
    )
    command(page, "notebook:run-all-cells")
    boards = page.locator(".awale-board")
    expect(boards).to_have_count(2)
    step_through(page, boards.first)
    play(page, boards.last)

    card = boards.last.locator("svg .card")
    expect(card).to_have_css("fill", "rgb(250, 245, 236)")
    command(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(card).to_have_css("fill", "rgb(37, 33, 29)")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    screenshot(page, "dark")
    picture = page.locator(".jp-RenderedSVG img")
    picture.scroll_into_view_if_needed()
    assert picture.evaluate("image => image.naturalWidth") > 400
    screenshot(page, "dark-picture")
    assert page.evaluate("window.injected") is None

    def saved_pictures():
        cells = nbformat.read(tmp_path / "board.ipynb", as_version=4).cells
        return [out.data["image/svg+xml"] for cell in cells for out in cell.outputs[-1:]]

    command(page, "docmanager:save")
    assert ["<svg" in svg for svg in wait_for(saved_pictures, "the saved notebook")] == [True] * 3
