"""What jsonreel asks of the objects that it is given."""

from os import PathLike
from typing import Protocol, TypeAlias, runtime_checkable

StrPath: TypeAlias = str | PathLike[str]


@runtime_checkable
class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


@runtime_checkable
class Writable(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


@runtime_checkable
class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


@runtime_checkable
class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...
