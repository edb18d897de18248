"""Where the baseline's games, replayed under a variant, first meet a difference."""

from typing import NamedTuple

import numpy as np

from awale import _core
from awale._common.html import NO_FORMULAS, text_html
from awale._common.long_call import LongCall
from awale._common.text import SEATS, letter, printable
from awale._core import Game, Position, Rules
from awale._display.captions import ending_lines, turn_text
from awale._display.moves import last_move
from awale._games.columns import start_text
from awale._games.games import Games, columns_of

MOST_EXAMPLES = 10


class Examples(list[Game]):
    """A list of games that a notebook draws, each above its last comment."""

    def _repr_html_(self) -> str:
        figures = "".join(
            f'<figure style="margin:0 1em 1em 0;max-width:28em">{game.svg()}<figcaption>'
            f"{text_html(game.comments.get(len(game.moves), ''))}</figcaption></figure>"
            for game in self
        )
        body = figures or "No game met a difference."
        return f'<div {NO_FORMULAS} style="display:flex;flex-wrap:wrap">{body}</div>'


class Partings(NamedTuple):
    # Of the baseline's sample.
    share: float
    # Each game's start, its moves while both rule sets agree, and the next one if it has any.
    examples: list[tuple[str, list[int], int | None]]

    @classmethod
    def of(cls, sample: Games, rules: Rules, has_own_start: bool) -> "Partings":
        games = columns_of(sample)
        with LongCall() as call:
            plies = _core.find_partings(games, rules, has_own_start, call)
        moves, offsets = games.kept_moves()
        examples: dict[Position, tuple[str, list[int], int | None]] = {}
        for index in np.flatnonzero(plies >= 0)[: 100 * MOST_EXAMPLES]:
            start, ply = start_text(games.starts[index % len(games.starts)]), plies[index]
            line = moves[offsets[index] : offsets[index + 1]][: ply + 1].tolist()
            position = Game(games.rules, start).play(line[:ply]).position
            examples.setdefault(position, (start, line[:ply], next(iter(line[ply:]), None)))
            if len(examples) == MOST_EXAMPLES:
                break
        return cls(float(np.mean(plies >= 0)), list(examples.values()))

    def games(self, rule_sets: dict[str, Rules], has_own_start: bool) -> list[Game]:
        """`rule_sets` are the baseline's and then the variant's."""
        found, (baseline, variant) = [], rule_sets.values()
        for start, moves, pit in self.examples:
            ours = Game(baseline, start).play(moves)
            theirs = Game(variant, None if has_own_start else start).play(moves)
            texts = zip(rule_sets, _what_differs(ours, theirs, pit), strict=True)
            ours.comments[len(moves)] = " ".join(f"Under {printable(n)}: {t}." for n, t in texts)
            found.append(ours)
        return found


def _what_differs(ours: Game, theirs: Game, pit: int | None) -> list[str]:
    pair = ours, theirs
    if str(ours.position) != str(theirs.position):
        return [f"the game starts from {game.position}" for game in pair]
    if pit is None or ours.legal_moves() != theirs.legal_moves():
        return [_standing(game) for game in pair]
    after = [Game(game.rules, game.start).play([*game.moves, pit]) for game in pair]
    moves = [[move] if (move := last_move(game)) else [] for game in after]
    texts = [turn_text(m, goes_on=not game.outcome) for m, game in zip(moves, after, strict=True)]
    if texts[0] == texts[1]:
        return [
            f"{text}, which leaves {_board(g.position)}"
            for text, g in zip(texts, after, strict=True)
        ]
    return texts


def _standing(game: Game) -> str:
    if outcome := game.outcome:
        south, north = outcome.final_seeds
        return f"{'. '.join(ending_lines(game)[:-1])}. The game ends {south}-{north}"
    player = game.position.player
    return f"{SEATS[player]} may play {', '.join(letter(player, p) for p in game.legal_moves())}"


def _board(position: Position) -> str:
    rows = (" ".join(map(str, row)) for row in position.pits.reshape(2, -1).tolist())
    return " and ".join(f"{seat} {row}" for seat, row in zip(SEATS, rows, strict=True))
