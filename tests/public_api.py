"""Every public name and signature, as text.

After a deliberate addition: `python tests/public_api.py` rewrites `tests/fixtures/public_api.txt`.
A line that changes or goes is a break for users.
"""

import dataclasses
import enum
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import awale

PINNED = Path(__file__).parent / "fixtures" / "public_api.txt"
PROTOCOLS = {"__call__", "__enter__", "__getitem__", "__iter__", "__len__"}


def signature(function):
    """Without annotations, whose text differs between versions of Python and numpy."""
    try:
        full = inspect.signature(function)
    except ValueError:
        return ""
    bare = [p.replace(annotation=p.empty) for p in full.parameters.values()]
    text = str(inspect.Signature([p for p in bare if p.name != "self"]))
    return re.sub(r"<function (\w+) at \w+>", r"\1", text)


def is_ours(kind):
    return kind.__module__.partition(".")[0] == "awale"


def class_lines(path, kind):
    if issubclass(kind, enum.Enum):
        yield from (f"{path}.{name} = {member.value}" for name, member in kind.__members__.items())
        return
    ours = [base for base in kind.__mro__ if is_ours(base)]
    constructs = any({"__init__", "__new__"} & set(vars(base)) for base in ours)
    public = (next(c for c in b.__mro__ if not c.__name__.startswith("_")) for b in kind.__bases__)
    bases = [base.__name__ for base in public if base is not object]
    public_bases = ", ".join(bases)
    yield f"{path}{signature(kind) if constructs else ''}: {public_bases or 'class'}"
    names = {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    for name in sorted(name for name in names if not name.startswith("_") or name in PROTOCOLS):
        member = getattr(kind, name, None)
        yield f"{path}.{name}{signature(member) if callable(member) else ''}"


def lines():
    found = [module.name for module in pkgutil.iter_modules(awale.__path__)]
    for module_name in ["awale", *(f"awale.{name}" for name in found if not name.startswith("_"))]:
        module = importlib.import_module(module_name)
        for name in sorted(module.__all__):
            path, value = f"{module_name}.{name}", getattr(module, name)
            if inspect.isclass(value):
                yield from class_lines(path, value)
            else:
                yield path + (signature(value) if callable(value) else "")


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in lines()), encoding="utf-8", newline="\n")
