"""Every function that writes one file treats it as `open` would, but all or nothing."""

import stat
import sys

import awale as aw
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="links and modes")

WRITERS = {
    "Games.save": lambda path: aw.selfplay(3, seed=0).save(path),
    "Study.save": lambda path: aw.compare(["abapa"], games=50, seed=0).save(path),
    "Study.to_csv": lambda path: aw.compare(["abapa"], games=50, seed=0).to_csv(path),
    "write_games": lambda path: aw.write_games(path, aw.selfplay(3, seed=0)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_link_is_followed_and_permissions_are_kept(name, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    WRITERS[name](link)
    assert link.is_symlink()
    assert target.read_bytes() != b"old"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert sorted(tmp_path.iterdir()) == [link, target]
