"""A spec that is parsed and checked once."""

import json
import os
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from functools import cached_property
from typing import Any
from uuid import UUID

from . import _native


def to_json(value: object) -> str:
    """A spec or options as JSON. A number that JSON might round goes as text."""
    return json.dumps(_plain(value))


def _plain(value: object) -> object:
    match value:
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple() | set() | frozenset():
            return [_plain(item) for item in value]
        case os.PathLike():
            return os.fsdecode(value)
        case date() | time():
            return value.isoformat()
        case Decimal():
            return format(value, "f")
        case float() | UUID():
            return str(value)
        case int() if value.bit_length() > 63:
            return str(value)
    return value


class Spec(Mapping[str, Any]):
    """How a file is read, checked and loaded. It reads as a mapping of the keys that differ from their defaults."""

    def __init__(self, spec: Mapping[str, Any]) -> None:
        self._native = _native.Spec.from_value(to_json(spec))
        self._path: str | None = None
        self._toml: str | None = None

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> "Spec":
        """Read a TOML or JSON file. Relative paths in it are relative to that file."""
        spec = cls.__new__(cls)
        spec._native, spec._path, spec._toml = _native.Spec.from_path(os.fspath(path)), os.path.abspath(path), None
        return spec

    @classmethod
    def from_toml(cls, text: str) -> "Spec":
        """Parse TOML text."""
        spec = cls.__new__(cls)
        spec._native, spec._path, spec._toml = _native.Spec.from_toml(text), None, text
        return spec

    def to_dict(self) -> dict[str, Any]:
        """A copy to change and pass as a spec."""
        return dict(json.loads(self._native.to_json()))

    @cached_property
    def _keys(self) -> dict[str, Any]:
        return self.to_dict()

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __str__(self) -> str:
        """Text to save as a spec file: the TOML that it came from, else JSON."""
        return self._toml or json.dumps(self._keys, indent=2, ensure_ascii=False)

    def __repr__(self) -> str:
        return f"<Spec of {', '.join(column['name'] for column in self['columns'])}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self._path:
            return Spec.from_path, (self._path,)
        return (Spec.from_toml, (self._toml,)) if self._toml else (Spec, (self._keys,))
