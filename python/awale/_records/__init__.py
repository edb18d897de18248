"""Game records in files: OGN, plain move lists, tables and JSON."""

import io
import os
from collections.abc import Callable, Iterable
from typing import IO, Any, Literal, SupportsIndex, TypeAlias

from awale import _core
from awale._common.args import integer, is_collection, wrong_type
from awale._common.errors import ArgumentError, ParseError, warn
from awale._common.files import existing_file, writable_path, write_whole
from awale._common.long_call import LongCall
from awale._common.text import counted
from awale._core import Game, Rules
from awale._records.tables import RowError, table_rows

PathOrFile: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]


def read_games(
    path_or_file: PathOrFile,
    rules: Rules | str | None = None,
    *,
    first_pit: SupportsIndex | None = None,
) -> list[Game]:
    """Every game in a file of OGN, move lists, a table or JSON, with its tags and comments.

    A table's header, or each JSON object, names `moves`; the rest become tags. A position among
    them is the start, unless its name says `final`, `end` or `last`, and a result such as `1-0`
    closes the game. In a table without a header, every cell is a move.

    A title has at most 100 lines, a line 4,000,000 bytes, and a table's cell 131,072 characters.
    A game has at most 1,000 tags and 10,000,000 plies, and its variations nest 100 deep.

    A faulty game raises an error that gives its place. What may have been misread, such as a gain
    that the moves do not give, raises one warning for each kind of doubt. After Ctrl-C, the
    exception's `partial` holds the first games.

    Args:
        path_or_file: A path, or a file open for reading.
        rules: Without them, each game's `Rules` tag names them, or else they are `abapa`; and if
            one game plays on past a majority, all are read with `stop_at_majority=False`.
        first_pit: 0 or 1 reads moves written as numbers, counted from it in the mover's own row,
            or round the board in a game with a number beyond one row.
    """
    first = None if first_pit is None else integer("first_pit", first_pit, high=1)
    name: object
    if isinstance(path_or_file, str | os.PathLike):
        name = os.fspath(path_or_file)
        if isinstance(name, str) and ("\n" in name or "\0" in name):
            raise ArgumentError("this is not a path: for text, pass io.StringIO(text)")
        path = existing_file("path_or_file", path_or_file, "read its files one at a time")
        read: Callable[[], str | bytes] = path.read_bytes
    elif hasattr(path_or_file, "read"):
        _require_open(path_or_file, "reading")
        name, read = getattr(path_or_file, "name", None), path_or_file.read
    else:
        raise wrong_type("path_or_file", "a path or an open file", path_or_file)
    try:
        with LongCall():
            data = read()
    except UnicodeDecodeError as error:
        hint = "pass its path, or open it in binary mode"
        raise ParseError(f"the file is not in {error.encoding}: {hint}") from None
    shown = name.encode(errors="replace").decode() if isinstance(name, str) else None
    return _parse(data, shown, rules, first)


def from_ogn(text: str, rules: Rules | str | None = None) -> Game:
    """Reads one game, from OGN or a plain move list. `aw.read_games` reads many."""
    if not isinstance(text, str):
        raise wrong_type("text", "a string", text)
    games = _parse(text, None, rules, None)
    if len(games) != 1:
        hint = ": read them with aw.read_games(io.StringIO(text))" if games else ""
        raise ParseError(f"expected one game, but the text has {len(games):,}{hint}")
    return games[0]


def _parse(
    data: str | bytes, name: str | None, rules: Rules | str | None, first_pit: int | None
) -> list[Game]:
    if isinstance(data, str):
        # The mark settles the encoding, and a lone surrogate is then refused with its line.
        data = data.encode("utf-8-sig", errors="surrogatepass")
    games: list[Game] = []
    with LongCall(threads=1, partial=lambda _: games) as call:
        text, title_lines = _core.record_text(data, name, rules, first_pit)
        try:
            given = table_rows(text, title_lines) or text
            doubts = _core.read_records(given, name, rules, first_pit, games, call)
        except RowError as error:
            line, fault = error.args
            raise ParseError(f"{f'{name}, ' if name else ''}line {line}: {fault}") from None
    for fault, advice, count in doubts:
        others = f" (and {counted(count - 1, 'more game')})" if count > 1 else ""
        warn(f"{fault}{others}. {advice}")
    return games


def write_games(path_or_file: PathOrFile, games: Game | Iterable[Game]) -> None:
    """Writes games as OGN, in UTF-8: a `Game`, a list of them or a `Games`.

    A file at the path is replaced, but only once every game has been written.
    """
    if isinstance(path_or_file, str | os.PathLike):
        path = writable_path("path_or_file", path_or_file)
        with LongCall():
            write_whole(path, _ogn(games).encode())
    elif hasattr(path_or_file, "write"):
        _require_open(path_or_file, "writing")
        file: IO[Any] = path_or_file
        binary = isinstance(file, io.RawIOBase | io.BufferedIOBase) or (
            not isinstance(file, io.TextIOBase) and "b" in getattr(file, "mode", "")
        )
        with LongCall():
            text = _ogn(games)
            file.write(text.encode() if binary else text)
    else:
        raise wrong_type("path_or_file", "a path or an open file", path_or_file)


def _require_open(file: object, use: Literal["reading", "writing"]) -> None:
    if not isinstance(file, io.IOBase):
        return
    if file.closed or not (file.readable() if use == "reading" else file.writable()):
        raise ArgumentError(f"the file is not open for {use}")


def _ogn(games: Game | Iterable[Game]) -> str:
    if isinstance(games, str | bytes) or not (isinstance(games, Game) or is_collection(games)):
        raise wrong_type("games", "a Game or a list of them", games)
    texts = []
    for number, game in enumerate([games] if isinstance(games, Game) else games, 1):
        if not isinstance(game, Game):
            raise wrong_type("each of games", "a Game", game)
        try:
            texts.append(game.to_ogn() + "\n")
        except (ArgumentError, TypeError) as error:
            raise type(error)(f"game {number}: {error}") from None
    return "".join(texts)


Game.from_ogn = staticmethod(from_ogn)  # type: ignore[method-assign]
