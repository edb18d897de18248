"""The folder of a study or a tournament."""

from __future__ import annotations

import functools
import hashlib
import json
from collections.abc import Iterable
from typing import Any

from awale._agents.stored import with_defaults
from awale._common import document
from awale._games import old_parts
from awale._games.header import as_stored
from awale._games.play import Play
from awale._runs.folder import Folder
from awale._runs.unit import Unit


class Checkpoint(Folder):
    noun, settings_file = "checkpoint", "checkpoint.json"

    def __init__(self, path: object) -> None:
        super().__init__(path)
        self.settings: dict[str, Any] = {}
        self._has_news = self._has_old_parts = False
        if not self.is_new:
            with document.reading(self.path / self.settings_file, self.noun, 2) as (version, found):
                self.settings, self.answers = dict(found["settings"]), found.get("answers", {})
                self._has_old_parts = version == 1 or bool(found["has_old_parts"])

    def seed_or(self, given: Any) -> Any:
        """A call without a seed goes on with the stored one."""
        return self.settings.get("seed") if given is None else given

    def expect(self, *keys: str, value: Any) -> None:
        """Refuses another value than the stored one, or adds this one."""
        if keys[-1] in (table := self._table(keys)):
            self.require_same(with_defaults(table[keys[-1]]), value, " ".join(keys))
        else:
            self.note(*keys, value=value)

    def note(self, *keys: str, value: Any) -> None:
        self._has_news |= self._table(keys).get(keys[-1], ...) != as_stored(value)
        self._table(keys)[keys[-1]] = as_stored(value)

    def _table(self, keys: tuple[str, ...]) -> dict[str, Any]:
        return functools.reduce(
            lambda table, key: table.setdefault(key, {}), keys[:-1], self.settings
        )

    def expect_all(self, name: str, labels: Iterable[str]) -> None:
        """Entries may be added to this table, but none left out."""
        stored, wanted = list(self.settings.get(name, ())), set(labels)
        self.require_same(stored, [label for label in stored if label in wanted], name)

    def record(self) -> None:
        if self._has_news:
            old = self._has_old_parts
            content = {"settings": self.settings, "answers": self.answers, "has_old_parts": old}
            document.write(self.path / self.settings_file, self.noun, 2, content)
            self._has_news = False

    def load(self, unit: Unit[Any]) -> Any:
        found = super().load(unit)
        if found is None and self._has_old_parts and isinstance(unit, Play):
            return old_parts.migrated(self, unit)
        return found


def series_key(*labels: object) -> str:
    """For the names of a series' files."""
    return hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:16]
