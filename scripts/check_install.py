"""Installs the package into clean environments outside the checkout, and runs the main job."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# The tests that need no extra.
BARE_TESTS = ("game/test_game.py", "game/test_rules*.py", "games/test_selfplay*.py")
# Not torch, which takes gigabytes.
EXTRAS = ("notebook", "parquet", "rl", "dask")
CHECKS = {
    "wheel": "a built wheel",
    "release": "the wheel, as the release workflow does, with its tests",
    "sdist": "the source archive",
    "git": "the last commit, by pip install git+file://",
    "oldest": "the wheel, with the oldest Python and dependencies claimed, and the tests",
    "newest": "the wheel, with the newest Python claimed and newest dependencies, and the tests",
}


def run(*command: str | Path, cwd: Path, **variables: str) -> None:
    hidden = ("PYTHONPATH", "VIRTUAL_ENV")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    subprocess.run(command, cwd=cwd, env=environment | variables, check=True)


def build(folder: Path, *command: str) -> Path:
    run(sys.executable, "-m", "maturin", *command, "--out", folder / "dist", cwd=ROOT)
    [built] = (folder / "dist").iterdir()
    return built


def claimed_pythons() -> list[str]:
    found = (re.fullmatch(r".*Python :: (3\.\d+)", line) for line in PROJECT["classifiers"])
    return [match[1] for match in found if match]


def find_python(version: str) -> str | Path:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    # Before PATH, where pyenv keeps shims that refuse to run an inactive version.
    found = next(pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}"))
    return found or sys.exit(f"python{version} is neither on PATH nor in pyenv")


def oldest(requirements: list[str]) -> list[str]:
    return [floor.replace(">=", "==") for floor in requirements]


def check(name: str, folder: Path) -> None:
    base: str | Path = sys.executable
    wanted: list[str | Path]
    if name == "git":
        wanted = [f"git+{ROOT.as_uri()}"]
    elif name == "sdist":
        wanted = [build(folder, "sdist")]
    else:
        wanted = [build(folder, "build", "--release", "--quiet")]
    if name == "oldest":
        base = find_python(claimed_pythons()[0])
        wanted += oldest(PROJECT["dependencies"])
    elif name == "newest":
        base = find_python(claimed_pythons()[-1])

    run(base, "-m", "venv", "env", cwd=folder)
    python = folder / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    if name == "release":
        path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
        return run("bash", ROOT / "scripts" / "check_release", *wanted, cwd=folder, PATH=path)
    install = (python, "-m", "pip", "install", "-q", "--no-compile", "--disable-pip-version-check")
    run(*install, *wanted, cwd=folder)
    run(python, shutil.copy(ROOT / "scripts" / "main_job.py", folder), cwd=folder)
    if name in ("oldest", "newest"):
        extras = [need for extra in EXTRAS for need in PROJECT["optional-dependencies"][extra]]
        wanted += oldest(extras) if name == "oldest" else extras
        run(*install, "pytest", *wanted, cwd=folder)
        run(python, shutil.copy(ROOT / "scripts" / "extras_job.py", folder), cwd=folder)
        tests = [path for pattern in BARE_TESTS for path in sorted((ROOT / "tests").glob(pattern))]
        run(python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests, cwd=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    about = "; ".join(f"{name}: {what}" for name, what in CHECKS.items())
    parser.add_argument("checks", nargs="+", choices=CHECKS, metavar="CHECK", help=about)
    for name in parser.parse_args().checks:
        print(f"Installing {CHECKS[name]}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            check(name, Path(folder))


if __name__ == "__main__":
    main()
