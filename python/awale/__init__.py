"""The research toolkit for Awalé (Oware).

>>> import awale as aw
>>> games = aw.selfplay(1_000, rules="awale_ci", seed=0)
>>> games.positions()["obs"].shape[1]
14
"""

from awale._agents import Agent, Analysis, Greedy, Random
from awale._arena.duel import Duel, duel
from awale._arena.matches import Matches, play_matches
from awale._arena.tournament import Tournament, tournament
from awale._board import board
from awale._core import Game, Match, Outcome, Position, Rules, __version__
from awale._dataset.dataset import Dataset
from awale._dataset.generate import generate
from awale._engine import Engine
from awale._errors import (
    ArgumentError,
    AwaleError,
    CorruptDataError,
    EngineError,
    IllegalMoveError,
    Interrupted,
    ParseError,
    RulesError,
)
from awale._games import Games
from awale._label import label
from awale._perfect import Perfect
from awale._perft import perft
from awale._probe import Probe
from awale._reason import Reason
from awale._records import read_games, write_games
from awale._search import MCTS, AlphaBeta, Policy
from awale._selfplay import selfplay
from awale._stateless import apply_moves, encode, legal_mask
from awale._study.compare import compare
from awale._study.study import Study
from awale._summary import Summary
from awale._table_build import TableEstimate
from awale._tablebase import Tablebase, solve
from awale._vec_env import Step, VecEnv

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
    "Outcome",
    "ParseError",
    "Perfect",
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
    "__version__",
    "apply_moves",
    "board",
    "compare",
    "duel",
    "encode",
    "generate",
    "label",
    "legal_mask",
    "perft",
    "play_matches",
    "read_games",
    "selfplay",
    "solve",
    "tournament",
    "write_games",
]
