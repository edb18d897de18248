"""The main job, as a user runs it after a bare `pip install`. It needs no extra and no checkout."""

import json
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata, resources
from pathlib import Path

import awale as aw


def main() -> None:
    installed = Path(sysconfig.get_path("platlib")).resolve()
    assert Path(aw.__file__).resolve().is_relative_to(installed), f"not installed: {aw.__file__}"
    for name in "py.typed", "_core.pyi":
        assert resources.files(aw).joinpath(name).is_file(), f"{name} was not packaged"

    games = aw.selfplay(100_000, rules="awale_ci", seed=0)
    assert int(games.plies.sum()) == 13_355_300, "the seeded games differ on this platform"
    assert len(games.to_pandas()) == 100_000
    assert games[:100].positions()["obs"].shape == (games.plies[:100].sum(), 14)

    with tempfile.TemporaryDirectory() as folder:
        dataset = aw.generate(Path(folder) / "games", 1000, rules="awale_ci", seed=0)
        assert dataset.games() == games[:1000]
        del dataset

    study = aw.compare(["awale_es", "awale_ci"], games=1000, seed=0)
    assert len(study.table()) > 0
    assert len(study.contrasts()) > 0

    command = Path(sysconfig.get_path("scripts")) / "awale"
    arguments = ["selfplay", "1000", "--rules", "awale_ci", "--seed", "0", "--json"]
    printed = subprocess.run([command, *arguments], check=True, stdout=subprocess.PIPE).stdout
    assert json.loads(printed) == games[:1000].summary()

    versions = ", ".join(f"{n} {metadata.version(n)}" for n in ("numpy", "pandas", "scipy"))
    print(f"awale {aw.__version__} works on Python {sys.version.split()[0]} with {versions}")


if __name__ == "__main__":
    main()
