"""An adviser's scores for every move of a game, and their graph."""

import dataclasses
import math

from awale._agents.base import Analysis
from awale._common.text import SEATS, counted, letter
from awale._core import Game
from awale._display.markup import Svg, circle, document, paint, stroke, text

# A move that loses at least this many seeds of margin.
BLUNDER = 3

_HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 124, 86, 18, 28, 12
_BLUNDER_COLOUR = "#e5603f"


@dataclasses.dataclass(frozen=True)
class ScoredMove:
    """A move, with the analysis of the position that it was played in."""

    player: int
    pit: int
    analysis: Analysis

    @property
    def score(self) -> float:
        """For its player. NaN if the search did not visit it."""
        assert self.analysis.move_scores is not None
        return float(self.analysis.move_scores[self.pit])

    @property
    def loss(self) -> float:
        return 0.0 if self.pit == self._best else self.analysis.score - self.score

    @property
    def is_blunder(self) -> bool:
        return self.loss >= BLUNDER

    @property
    def _best(self) -> int:
        """An agent with a temperature may play another move than its best."""
        return int(self.analysis.policy.argmax())

    def __str__(self) -> str:
        played = f"{SEATS[self.player]}'s {letter(self.player, self.pit)}"
        if math.isnan(self.score):
            return f"{played} was not searched"
        scored = f"{played} scores {self.score:+z.1f}"
        if self.loss < 0.05:
            return f"{scored}, and no move is better"
        best = f"{self.loss:.1f} less than {letter(self.player, self._best)}"
        return f"{scored}, {best}" + ": a blunder" * self.is_blunder


@dataclasses.dataclass
class Review:
    """The analyses of the positions of `game`, from the first on. It may stop short of the end."""

    game: Game
    analyses: list[Analysis]

    def __post_init__(self) -> None:
        players = [int(name.islower()) for name in self.game.notation]
        self.moves = list(map(ScoredMove, players, self.game.moves, self.analyses))
        players.append(self.game.position.player)
        self.south_scores = [
            -analysis.score if player else analysis.score
            for player, analysis in zip(players, self.analyses, strict=False)
        ]
        self.plies, outcome = len(self.game.moves), self.game.outcome
        # A resignation hands over the board, which says nothing of the position.
        if len(self.analyses) == self.plies and outcome and str(outcome.reason) != "resignation":
            self.south_scores.append(outcome.margin)

    def move(self, ply: int) -> ScoredMove | None:
        """The move that led to this ply, if the review has come so far."""
        return self.moves[ply - 1] if 0 < ply <= len(self.moves) else None

    @property
    def blunders(self) -> list[int]:
        """The plies just after them."""
        return [ply for ply, move in enumerate(self.moves, 1) if move.is_blunder]

    def graph(self, shown: int, width: int) -> Svg:
        """South's score after each ply, with a line at the ply `shown`."""
        scores = {ply: score for ply, score in enumerate(self.south_scores) if math.isfinite(score)}
        reach = max(BLUNDER, math.ceil(max(map(abs, scores.values()))))
        span, half = width - _LEFT - _RIGHT, (_HEIGHT - _TOP - _BOTTOM) / 2

        def x(ply: int) -> float:
            return _LEFT + span * ply / max(self.plies, 1)

        def y(score: float) -> float:
            return _TOP + half * (1 - score / reach)

        each = [sum(m.is_blunder and m.player == player for m in self.moves) for player in (0, 1)]
        title = (
            f"Expected margin in seeds. {counted(each[0], 'blunder')} by South, {each[1]} by North"
        )
        if len(self.moves) < self.plies:
            title += f", to ply {len(self.moves)}"
        small = f'{paint("muted")} font-size="12"'
        line = " ".join(f"{x(ply):.1f},{y(score):.1f}" for ply, score in scores.items())
        area = f"{x(min(scores)):.1f},{y(0)} {line} {x(max(scores)):.1f},{y(0)}"
        parts = [
            text(width / 2, 17, title, small),
            *(
                text(_LEFT - 8, y(score) + 4, label, f'{small} text-anchor="end"')
                for score, label in (
                    (reach, f"South +{reach}"),
                    (0, 0),
                    (-reach, f"North +{reach}"),
                )
            ),
            f'<rect data-plies="" x="{_LEFT}" y="{_TOP}" width="{span}" height="{2 * half}" '
            'fill="#8881"/>',
            f'<polygon points="{area}" {paint("accent")} opacity=".25"/>',
            f'<path d="M{_LEFT} {y(0)}h{span}" {stroke("#8888", 1)}/>',
            f'<polyline points="{line}" {stroke("#14957f", 1.5)}/>',
            f'<rect x="{x(shown) - 1:.1f}" y="{_TOP}" width="2" height="{2 * half}" '
            f"{paint('ink')}/>",
            *(
                circle(x(ply), y(scores.get(ply, 0)), 3.5, f'fill="{_BLUNDER_COLOUR}"')
                for ply in self.blunders
            ),
        ]
        return document(
            "The score through the game", title, (width, _HEIGHT), "auto", "".join(parts)
        )
