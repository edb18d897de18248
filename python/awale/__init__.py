"""The research toolkit for Awalé (Oware).

>>> import awale as aw
>>> games = aw.selfplay(1_000, rules="awale_ci", seed=0)
>>> games.positions()["obs"].shape[1]
14
"""

from awale import _moved  # noqa: F401
from awale._agents.base import Agent, Analysis, Greedy, Random
from awale._agents.engine import Engine
from awale._agents.expert import expert
from awale._agents.label import label
from awale._agents.perfect import Perfect
from awale._agents.player import Player
from awale._agents.search import MCTS, AlphaBeta, Policy
from awale._agents.versus import Versus
from awale._arena.duel import Duel, duel
from awale._arena.matches import Matches, play_matches
from awale._arena.tournament import Tournament, tournament
from awale._common.errors import (
    ArgumentError,
    AwaleError,
    CorruptDataError,
    EngineError,
    IllegalMoveError,
    Interrupted,
    ParseError,
    RulesError,
)
from awale._core import Game, Match, Outcome, Position, Rules, __version__
from awale._dataset.dataset import Dataset
from awale._dataset.generate import generate
from awale._display import methods as _methods  # noqa: F401
from awale._display.board import board
from awale._games.games import Games
from awale._games.selfplay import selfplay
from awale._games.summary import Summary
from awale._judging.assess import assess
from awale._judging.ladder import ladder
from awale._judging.puzzles import puzzles
from awale._networks.network import Network
from awale._networks.train import train
from awale._perft import perft
from awale._reason import Reason
from awale._records import read_games, write_games
from awale._study.compare import compare
from awale._study.find import find_rules
from awale._study.study import Study
from awale._tables.build import TableEstimate
from awale._tables.probe import Probe
from awale._tables.solve import solve
from awale._tables.tablebase import Tablebase
from awale._vec_env.stateless import apply_moves, encode, legal_mask
from awale._vec_env.vec_env import Step, VecEnv

__all__ = [
    "MCTS",
    "Agent",
    "AlphaBeta",
    "Analysis",
    "ArgumentError",
    "AwaleError",
    "CorruptDataError",
    "Dataset",
    "Duel",
    "Engine",
    "EngineError",
    "Game",
    "Games",
    "Greedy",
    "IllegalMoveError",
    "Interrupted",
    "Match",
    "Matches",
    "Network",
    "Outcome",
    "ParseError",
    "Perfect",
    "Player",
    "Policy",
    "Position",
    "Probe",
    "Random",
    "Reason",
    "Rules",
    "RulesError",
    "Step",
    "Study",
    "Summary",
    "TableEstimate",
    "Tablebase",
    "Tournament",
    "VecEnv",
    "Versus",
    "__version__",
    "apply_moves",
    "assess",
    "board",
    "compare",
    "duel",
    "encode",
    "expert",
    "find_rules",
    "generate",
    "label",
    "ladder",
    "legal_mask",
    "perft",
    "play_matches",
    "puzzles",
    "read_games",
    "selfplay",
    "solve",
    "tournament",
    "train",
    "write_games",
]

# Tracebacks, `help` and pickles show a class under its public name, wherever its code lives.
for _class in map(globals().get, __all__):
    if isinstance(_class, type) and _class.__module__.startswith("awale."):
        _class.__module__ = "awale"
