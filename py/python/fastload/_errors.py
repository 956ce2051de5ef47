"""The exceptions."""

import json
from typing import Any

from ._report import Report, announce


class Error(Exception):
    """A failed call. Its text holds no cell and no password; `report` tells what was found."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.message)
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,), vars(self)


class SpecError(Error):
    """The call or the spec is wrong."""


class DataError(Error):
    """The data was refused."""


class SourceError(Error):
    """The input could not be read, or changed while it was read."""


class TargetError(Error):
    """The target could not be reached or written."""


_CLASSES = {"Spec": SpecError, "Data": DataError, "Source": SourceError, "Target": TargetError}

# Tracebacks then give the names under which callers catch them.
for _class in (Error, *_CLASSES.values()):
    _class.__module__ = "fastload"


def from_native(kind: str, report: str) -> Error:
    """The exception for an error of the core."""
    return _CLASSES.get(kind, Error)(announce(json.loads(report)))
