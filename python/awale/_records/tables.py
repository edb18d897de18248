"""Games in tables and in JSON, as rows for the core to read."""

import csv
import itertools
import json
import re
from collections.abc import Iterator

from awale._common.text import printable

# Its line, its moves, and each other column's name and value.
Row = tuple[int, str, list[tuple[str, str]]]

_JSON = re.compile(r'(\s|#.*)*+(\[\s*)?\{\s*"[^"\n]*"\s*:')
_BETWEEN_OBJECTS = re.compile(r"([\s,\[\]\ufeff]|#.*)*+")
_TAG = re.compile(r'\s*\[[^\W\d][\w-]*\s*["“]')
# An empty cell, a result, a position or a comment.
_NO_MOVE = re.compile(r"|\*|[\d/½]+\s*[-\u2013]\s*[\d/½]+|[\d-]+[SN]|\{.*", re.DOTALL)
_LONGEST_HEADER = 100_000


class RowError(Exception):
    """A line's number, and what is wrong there."""


def table_rows(text: str, title_lines: int) -> Iterator[Row] | None:
    """The rows of JSON, or of a table with a column `moves`. `None` for any other text."""
    if _JSON.match(text):
        return _json_rows(text)
    lines = (line for line in enumerate(_lines(text), 1) if re.search(r"\w", line[1]))
    for (number, line), (next_number, below) in itertools.pairwise(lines):
        if number > title_lines + 1 or _TAG.match(below) or _TAG.match(line):
            break
        is_last, is_remark = number <= title_lines < next_number, line[0] in "#%"
        if is_remark and not is_last:
            continue
        for delimiter in filter(line.__contains__, ",;\t|"):
            names, cells = (_cells(each, delimiter) for each in (line, below))
            body = _body(text, number, delimiter, names)
            if "moves" in map(str.lower, names):
                # A title or a remark may hold that word too, but has no cells below it.
                has_cells = text.count("\n", 0, text.rfind(delimiter)) >= number
                if len(cells) == len(names) or (has_cells and not is_remark):
                    return _named_rows(body, names, number)
            elif is_last and not is_remark and len(cells) > 1:
                # A header names every column that is filled. pandas leaves the first unnamed.
                columns = itertools.zip_longest(names[1:], cells[1:])
                if all(name for name, cell in columns if cell):
                    _require_one_column(body, names, number)
    return None


def _lines(text: str) -> Iterator[str]:
    return (found[0] for found in re.finditer(r".*\n|.+", text))


def _cells(line: str, delimiter: str) -> list[str]:
    [cells] = csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _body(
    text: str, header: int, delimiter: str, names: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """The rows below line `header`, with their lines, and but no underlining or repeated header."""
    lines = itertools.islice(_lines(text.replace("\ufeff", "")), header, None)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if "".join(cells).strip("-=:\x1a") and cells != names:
                yield header + line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise RowError(header + line, f"cannot read this row: {error}") from None


def _named_rows(
    body: Iterator[tuple[int, list[str]]], names: list[str], header: int
) -> Iterator[Row]:
    """The moves fill their own column, and any without a name that follow it."""
    lower = [name.lower() for name in names]
    if lower.count("moves") > 1:
        raise RowError(header, "two columns are named moves")
    first = lower.index("moves")
    end = next((at for at in range(first + 1, len(names)) if names[at]), None)
    for line, cells in body:
        if cells[0].startswith(("# ", "% ")) or (cells[0][:1] in ("#", "%") and len(cells) == 1):
            yield line, cells[0], []
        elif end is None or not any(cells[len(names) :]):
            moves = ",".join(cells[first:end]).rstrip(",")
            others = enumerate(zip(names, cells, strict=False), 1)
            tags = [(name or f"column_{at}", cell) for at, (name, cell) in others]
            del tags[first:end]
            # pandas writes a list as `[5, 5]`, `[5 5]` or `['F', 'f']`.
            is_list = moves.startswith("[") and not _TAG.match(moves)
            yield line, (moves.strip("[]").replace("'", "") or "*") if is_list else moves, tags
        elif lower == ["moves", "result"]:
            yield line, ",".join(cells), []
        else:
            raise RowError(line, f"this row has {len(cells)} cells, and the header {len(names)}")


def _require_one_column(
    body: Iterator[tuple[int, list[str]]], names: list[str], header: int
) -> None:
    """With no column `moves`, a row is all moves: in one cell, or under names such as `ply1`."""
    for _, cells in body:
        pairs = zip(names, cells, strict=False)
        used = [name for name, cell in pairs if not _NO_MOVE.fullmatch(cell)]
        if len(used) > 1 and not all(re.search(r"\d", name) for name in used):
            raise RowError(header, f"{_no_moves(names)}. If this line is a title, start it with #")


def _no_moves(names: list[str]) -> str:
    found = printable(", ".join(filter(None, names)))
    return f"the columns are {found}, but one named moves is wanted, with a whole game in each row"


def _json_rows(text: str) -> Iterator[Row]:
    """Objects in a list, or one after another."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            game, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            fault = f"this is not valid JSON: {getattr(error, 'msg', error)}"
            raise RowError(getattr(error, "lineno", line), fault) from None
        names = list(game) if isinstance(game, dict) else []
        key = next((name for name in names if name.lower() == "moves"), None)
        if key is None:
            raise RowError(line, _no_moves(names) if names else "expected an object with moves")
        moves = game.pop(key)
        moves = (moves or ["*"]) if isinstance(moves, list) else [moves]
        if not set(map(type, moves)) <= {str, int}:
            raise RowError(line, "the moves must be text, or a list of letters or whole numbers")
        tags = [(_text(name), _text(value)) for name, value in game.items() if value is not None]
        yield line, _text(" ".join(map(str, moves))), tags


def _text(value: object) -> str:
    """JSON can spell what no text file holds: a NUL, or half of a surrogate pair."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)
