"""`awale play`."""

import argparse
import contextlib
import datetime
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path

from awale._agents.base import Agent, rules_for
from awale._cli import agents, common
from awale._common.args import seed_or_entropy
from awale._common.errors import ArgumentError, AwaleError
from awale._common.text import SEATS, printable
from awale._core import Game, Match
from awale._display.captions import ending_lines, turn_text
from awale._display.human_game import HINTER, HumanGame, hint_text
from awale._display.moves import last_move
from awale._records import write_games

ABOUT = "play in the terminal, against a person or an agent"
_COMMANDS = "Type a pit's letter, or undo, hint, resign, agree, help or quit."
_HELP = """\
  a letter  play that pit, in either case
  undo      go back to your last turn
  hint      ask for a good move
  resign    lose this game; the winner gets the board
  agree     stop this game and share the board; an agent always agrees
  quit      leave"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _COMMANDS
    parser.add_argument(
        "--opponent",
        metavar="AGENT",
        default="alphabeta:4",
        help=f"human, or {agents.HELP} (default: %(default)s)",
    )
    parser.add_argument(
        "--match",
        action="store_true",
        help="the Ivorian match: three games, changing seats (default rules: awale_ci)",
    )
    common.add_rules(parser)
    parser.add_argument(
        "--seat",
        type=str.lower,
        choices=["south", "north"],
        default="south",
        help="yours, in the first game (default: %(default)s)",
    )
    parser.add_argument("--start", metavar="POSITION", help="where each game starts")
    parser.add_argument("--name", help="yours, for the record")
    parser.add_argument("--opponent-name", metavar="NAME", help="the opponent's")
    parser.add_argument(
        "--save", metavar="FILE", type=Path, help="add the games to this OGN file, finished or not"
    )
    common.add_seed(parser)


def run(options: argparse.Namespace) -> None:
    between_people = options.opponent.strip().lower() in ("human", "person")
    opponent = None if between_people else agents.parse(options.opponent)
    rules = rules_for(options.rules, opponent, default="awale_ci" if options.match else "abapa")
    start, seed = Game(rules, options.start).start, seed_or_entropy(options.seed)
    first_seat = SEATS.index(options.seat.capitalize())
    names = _names(options, opponent)
    # The first player of a match is South in its first game.
    names = names[::-1] if first_seat else names
    if options.save:
        _check_appendable(options.save)
    for stream in sys.stdin, sys.stdout:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")

    print(f"Rules: {start.rules}. {_COMMANDS}")
    finished: list[Game] = []
    for number in range(3 if options.match else 1):
        game = Game(start=start)
        south, north = names[::-1] if number % 2 else names
        game.tags = {"Date": f"{datetime.date.today():%Y.%m.%d}", "South": south, "North": north}
        heading = ""
        if options.match:
            game.tags |= {"Event": "Match", "Round": str(number + 1)}
            heading = f"Game {number + 1} of 3. "
        print(f"\n{heading}South: {south}. North: {north}.")
        human = HumanGame(game, opponent, (first_seat + number) % 2, (seed + number) % 2**64)
        try:
            _play(human)
        finally:
            if options.save and (human.game.moves or human.game.outcome):
                with options.stop.saving():
                    _append(options.save, human.game)
            elif human.game.moves:
                print(f"Moves: {human.game.notation}")
        if human.game.outcome is None:
            return
        finished.append(human.game)
        if options.match:
            _print_standing(Match(finished), names)


def _names(options: argparse.Namespace, opponent: Agent | None) -> list[str]:
    usual = ("Player 1", "Player 2") if opponent is None else ("Player", options.opponent)
    return [printable(options.name or usual[0]), printable(options.opponent_name or usual[1])]


def _play(human: HumanGame) -> None:
    """Until the game ends or the person leaves."""
    while human.game.outcome is None:
        if human.opponent_moves:
            human.answer()
            _print_last_move(human.game)
        else:
            print(f"\n{human.game.diagram()}")
            if not _take_turn(human):
                return
    print(f"\n{human.game.diagram()}")
    for line in ending_lines(human.game):
        print(f"{line}.")


def _print_last_move(game: Game) -> None:
    move = last_move(game)
    assert move is not None
    print(f"{turn_text([move], goes_on=game.outcome is None)}.")


def _take_turn(human: HumanGame) -> bool:
    """Asks until the game changes. False if the person leaves."""
    game = human.game
    changes: dict[str, Callable[[], object]] = {
        "undo": human.undo,
        "resign": human.resign,
        "agree": game.agree,
    }
    while True:
        try:
            typed = input(f"{game.tags[SEATS[game.position.player]]}> ").strip().lower()
        except EOFError:
            print()
            return False
        try:
            if typed in ("quit", "exit", "q"):
                return False
            if typed in changes:
                changes[typed]()
                return True
            if typed == "hint":
                print(f"{hint_text(game, HINTER.analyse(game, seed=human.seed))}.")
            elif typed in ("help", "?"):
                print(_HELP)
            elif len(typed) == 1 and typed.isascii() and typed.isalpha():
                human.play(typed if game.position.player else typed.upper())
                _print_last_move(game)
                return True
            else:
                print(_COMMANDS)
        except AwaleError as error:
            print(f"Not possible: {error}.")


def _print_standing(match: Match, names: list[str]) -> None:
    totals = ", ".join(f"{name} {total}" for name, total in zip(names, match.totals, strict=True))
    leader = names[match.advantage < 0]
    advantage = f"{abs(match.advantage)} to {leader}" if match.advantage else "0"
    print(f"Totals: {totals}. Advantage: {advantage}.")
    if match.finished:
        print(f"{leader} wins the match." if match.advantage else "The match is drawn.")


def _check_appendable(path: Path) -> None:
    """Fails before the game is played, not after."""
    existed = path.exists()
    with path.open("a+b") as file:
        file.seek(0)
        content = file.read()
    if not existed:
        path.unlink()
    try:
        is_text = "\0" not in content.decode()
    except UnicodeDecodeError:
        is_text = False
    if not is_text:
        raise ArgumentError(f"cannot add games to {path}, which is not UTF-8: choose another file")


def _append(path: Path, game: Game) -> None:
    """Adds the whole game or nothing, since part of one would spoil the file."""
    size = path.stat().st_size if path.exists() else 0
    try:
        with path.open("ab") as file:
            # The file may not end with a line break.
            file.write(b"\n" if size else b"")
            write_games(file, game)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.truncate(path, size)
        print(f"This game could not be saved:\n\n{game.to_ogn()}")
        if isinstance(error, OSError):
            error.filename = str(path)
        raise
    print(f"Saved to {printable(path)}.")
