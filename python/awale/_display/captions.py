"""Moves and endings in words, the same in pictures, the widget and the terminal."""

from collections.abc import Sequence

from awale._common.text import SEATS, counted, letter, points_text
from awale._core import Game
from awale._display.moves import Move

_MOST_LETTERS = 8


def turn_text(moves: Sequence[Move], *, goes_on: bool) -> str:
    """Such as `South played A and captured 2`, for moves in a row by one player.

    Unless the game `goes_on` after them, nobody is said to move again or to pass.
    """
    player, rules = moves[0].player, moves[0].before.rules
    mover, other = SEATS[player], SEATS[1 - player]
    steps = [step for move in moves for step in move.steps]

    def seeds(kind: str, owner: int) -> int:
        return sum(step.seeds for step in steps if (step.kind, step.player) == (kind, owner))

    letters = [letter(player, move.pit) for move in moves]
    if len(letters) > _MOST_LETTERS:
        letters[_MOST_LETTERS - 2 : -1] = ["…"]
    extra = sum(bool(move.of_kind("again")) for move in moves[:-1])
    deeds = [f"played {' '.join(letters)}" + f" ({counted(extra, 'extra move')})" * (extra > 0)]
    if left := seeds("leave", player):
        deeds.append(f"left {counted(left, 'seed')} behind")
    if skipped := dict.fromkeys(step.pit for step in steps if step.kind == "skip"):
        deeds.append(f"skipped {' '.join(letter(*divmod(pit, rules.pits)) for pit in skipped)}")
    if relays := sum(len(move.relays) for move in moves):
        deeds.append(f"relayed {_times(relays)}")
    # Under misère, what the mover takes goes to the other player.
    taker, given = (1 - player, f" for {other}") if rules.misere else (player, "")
    if stored := seeds("store", taker):
        deeds.append(f"sowed {counted(stored, 'seed')} into the store{given}")
    if captured := seeds("capture", taker):
        deeds.append(f"captured {captured}{given}")
    sentences = [f"{mover} {_listed(deeds)}"]
    if captured := seeds("capture", 1 - taker):
        sentences.append(f"{SEATS[1 - taker]} captured {captured} during the sowing")
    if forfeited := seeds("forfeit", 1 - taker):
        rest = counted(forfeited, "seed")
        sentences.append(f"The grand slam gave {SEATS[1 - taker]} the other {rest}")
    for owner, seat in enumerate(SEATS):
        if last := seeds("last_seeds", owner):
            sentences.append(f"The last capture gave {seat} the last {counted(last, 'seed')}")
    if passes := sum(bool(move.of_kind("pass")) for move in moves[:-1]):
        sentences.append(f"{other} had no seeds and passed {_times(passes)}")
    if goes_on and moves[-1].of_kind("pass"):
        sentences.append(f"{SEATS[moves[-1].of_kind('pass')[0].player]} has no seeds and passes")
    elif goes_on and moves[-1].of_kind("again"):
        sentences.append(f"{mover} moves again")
    return ". ".join(sentences)


def ending_lines(game: Game) -> list[str]:
    """Why a finished game ended, where the seeds on the board went, and the points."""
    assert game.outcome is not None
    return [*filter(None, (_cause(game), _share_out(game))), points_text(game.outcome)]


def _cause(game: Game) -> str:
    outcome, rules, position = game.outcome, game.rules, game.position
    assert outcome is not None
    rows = position.pits.reshape(2, -1).sum(axis=1).tolist()
    mover, other = SEATS[position.player], SEATS[1 - position.player]
    if not any(rows):
        no_move = "No seeds were left on the board"
    elif not rows[position.player]:
        no_move = f"{mover} had no seeds to play"
    elif rules.empty_row == "ends" and not all(rows):
        no_move = f"{other}'s row was empty"
    elif rules.move_if:
        no_move = f"{mover} had no legal move, where a move must meet {rules.move_if}"
    elif all(rows) or not rules.must_feed:
        no_move = f"Every move left to {mover} was a grand slam, which these rules forbid"
    else:
        no_move = f"{other} had no seeds, and {mover} had no legal move that would feed them"
    leader = SEATS[position.captured[1] > position.captured[0]]
    return {
        "majority": f"{leader} captured more than half of the {rules.total_seeds} seeds",
        "ply_limit": f"The game reached its limit of {_plies(rules.max_plies)}",
        "no_move": no_move,
        "repetition": f"The same position came up {_times(rules.repetitions or 0)}",
        "three_seeds": "Only three seeds were left, two in one row and one in the other",
        "no_capture": "At most two seeds were left, and no move could capture",
        "few_seeds": f"The board held fewer than {counted(rules.min_seeds, 'seed')}",
        "quiet_limit": f"No seed was captured in {_plies(rules.max_quiet_plies)}",
        "agreement": "The players agreed to stop",
        "resignation": f"{SEATS[outcome.winner == 0]} resigned",
        "condition": f"The position met the condition {rules.end_if}",
    }[str(outcome.reason)]


def _share_out(game: Game) -> str:
    """Such as `Each player took their own row: South 2 + 1, North 43 + 2`."""
    outcome, captured = game.outcome, game.position.captured
    assert outcome is not None
    rows = game.position.pits.reshape(2, -1).sum(axis=1).tolist()
    shares = [final - before for final, before in zip(outcome.final_seeds, captured, strict=True)]
    left = f"the {counted(sum(rows), 'seed')} on the board"
    if not any(rows):
        return ""
    if not any(shares):
        return f"Nobody got {left}"
    if not all(shares):
        how = f"{SEATS[shares[1] > 0]} took {left}"
    elif game.rules.misere and shares == rows[::-1]:
        how = "Each player took the other's row"
    elif shares == rows:
        how = "Each player took their own row"
    else:
        how = f"They split {left}" + ", and nobody got the odd one" * (sum(rows) % 2)
    sums = (
        f"{seat} {before}" + f" + {share}" * (share > 0)
        for seat, before, share in zip(SEATS, captured, shares, strict=True)
    )
    return f"{how}: {', '.join(sums)}"


def _plies(count: int | None) -> str:
    return counted(count or 0, "ply", "plies")


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
