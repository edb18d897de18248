"""A real JupyterLab, driven by headless Chromium.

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
}
NOTEBOOK = "jupyterapp.shell.currentWidget"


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
        time.sleep(0.1)
    pytest.fail(f"gave up waiting for {what}")


def wait_for_the_app(page):
    page.wait_for_function("window.jupyterapp")
    page.evaluate("async () => { await jupyterapp.restored }")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)


def screenshot(target, name):
    if folder := os.environ.get("AWALE_SCREENSHOTS"):
        target.screenshot(path=Path(folder) / f"{name}.png")


@contextlib.contextmanager
def server(folder, home, arguments):
    """The address of `jupyter lab` started in `folder`, with all its own files under `home`."""
    folders = "JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME", "JUPYTERLAB_SETTINGS"
    env = {f"{name}_DIR": str(home / name) for name in (*folders, "JUPYTERLAB_WORKSPACES")}
    env |= {"IPYTHONDIR": str(home / "ipython"), "JUPYTER_TOKEN": secrets.token_hex(16)}
    env |= {name: value for name, value in os.environ.items() if name not in (*env, "MPLBACKEND")}
    for name, values in SETTINGS.items():
        path = home / "JUPYTERLAB_SETTINGS" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    command = [sys.executable, "-m", "jupyterlab", *SERVER_OPTIONS, *arguments]
    with (home / "server.log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        files = lambda: (home / "JUPYTER_RUNTIME").glob("jpserver-*.json")  # noqa: E731
        port = wait_for(lambda: json.loads(next(files()).read_text())["port"], "JupyterLab")
        yield f"http://127.0.0.1:{port}/lab?token={env['JUPYTER_TOKEN']}"
    finally:
        if process.poll() is None:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


@contextlib.contextmanager
def opened(folder, home, arguments):
    """A `Lab` whose page reaches nothing but its own server."""
    executable, strays = chromium(), []

    def refuse(route):
        strays.append(route.request.url)
        route.abort()

    with server(folder, home, arguments) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=BROWSER_OPTIONS)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        page.route(lambda url: urlsplit(url).netloc != urlsplit(address).netloc, refuse)
        page.goto(address)
        wait_for_the_app(page)
        yield Lab(page, folder)
        browser.close()
    assert strays == []


class Lab:
    """One notebook is open at a time."""

    def __init__(self, page, folder):
        self.page, self.folder, self.path = page, folder, None
        self.cells = page.locator(".jp-Notebook .jp-Cell")

    def command(self, name, **arguments):
        run = "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }"
        self.page.evaluate(run, [name, arguments])

    def new(self, name):
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(nbformat.v4.new_notebook(metadata=kernel), self.folder / name)
        self.open(name)

    def open(self, path):
        """With a new kernel."""
        self.close()
        self.path = path
        self.command("docmanager:open", path=path)
        self.page.evaluate(f"async () => {{ await {NOTEBOOK}.context.ready }}")
        self.wait_for_kernel()

    def close(self):
        self.page.evaluate("""async () => {
            for (const widget of [...jupyterapp.shell.widgets("main")]) {
                await widget.sessionContext?.shutdown();
                if (widget.context) widget.dispose();
            }
        }""")
        self.path = None

    def wait_for_kernel(self):
        kernel = f"{NOTEBOOK}.sessionContext.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected'")
        self.page.evaluate(f"async () => {{ await {kernel}.info }}")

    def reload(self):
        """As the browser's button does. The kernel lives on."""
        self.page.reload()
        wait_for_the_app(self.page)
        self.command("docmanager:open", path=self.path)
        self.page.evaluate(f"async () => {{ await {NOTEBOOK}.context.ready }}")
        self.wait_for_kernel()

    def restart_kernel(self):
        self.page.evaluate(f"async () => {{ await {NOTEBOOK}.sessionContext.restartKernel() }}")
        self.wait_for_kernel()

    def write(self, source):
        """Makes this the notebook's only cell."""
        self.page.evaluate(
            f"""source => {{
                const notebook = {NOTEBOOK}.content, cells = notebook.model.sharedModel;
                cells.insertCell(0, {{ cell_type: "code", source, metadata: {{ trusted: true }} }});
                cells.deleteCellRange(1, cells.cells.length);
                notebook.activeCellIndex = 0;
            }}""",
            source,
        )

    def run(self, source):
        """Runs it as the notebook's only cell, and returns the cell's outputs."""
        self.write(source)
        self.command("notebook:run-cell")
        outputs = self.page.evaluate(f"{NOTEBOOK}.model.cells.get(0).outputs.toJSON()")
        assert [output for output in outputs if output["output_type"] == "error"] == []
        return outputs

    def saved(self):
        return nbformat.read(self.folder / self.path, as_version=4)
