"""For a process that runs calls of minutes: importing this makes experts shallow and quick."""

from awale import _core
from awale._judging import ladder, puzzles
from awale._networks.recipe import Recipe

Recipe._core = property(lambda it: _core.Training(it.rules, 0.001, it.seed, it.start is not None))
ladder._DEPTHS = (2, 1)
puzzles._JUDGE_DEPTH, puzzles._MOST_BOARDS_IN_TABLE = 4, 1000
