"""Optional dependencies."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Imports a module that comes with an extra, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        message = f'{module} is needed for this: pip install "awale[{extra}]"'
        raise ImportError(message, name=module) from error
