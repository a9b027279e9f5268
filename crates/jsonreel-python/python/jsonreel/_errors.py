"""The exceptions and warnings, which the native module raises too."""

import json
import sys
import warnings
from typing import Any


class Error(ValueError):
    """Bad data or a bad option, with place and fix. An attribute that does not apply is None."""

    __module__ = "jsonreel"

    kind: str = "Syntax"
    message: str
    hint: str | None = None
    source: str | None = None
    line: int | None = None
    column: int | None = None
    offset: int | None = None
    path: str | None = None
    row: int | None = None
    bad_line: bytes | None = None


class DriftError(Error):
    """Data outside a sample that cannot be widened."""

    __module__ = "jsonreel"


class JSONDecodeError(Error, json.JSONDecodeError):
    """A text that `loads` cannot read. Its `pos`, `lineno` and `colno` count characters."""

    __module__ = "jsonreel"

    def __init__(self, msg: str, doc: str, pos: int) -> None:
        json.JSONDecodeError.__init__(self, msg, doc, pos)
        self.message = msg

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.msg, self.doc, self.pos), vars(self)


def warn(message: str) -> None:
    """Warns at the line that called into the package."""
    level, frame = 2, sys._getframe(1)
    while frame.f_globals.get("__package__") == __package__ and frame.f_back:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
