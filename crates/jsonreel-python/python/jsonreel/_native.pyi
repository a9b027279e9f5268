from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, final, overload

from typing_extensions import Buffer

from ._errors import Error

__all__ = [
    "VERSION",
    "Batch",
    "Format",
    "Input",
    "Items",
    "Scan",
    "Source",
    "Table",
    "filter_keys",
    "list_files",
    "loads",
    "merge_inferences",
    "read_table",
    "scan",
    "write",
]

VERSION: str

@final
class Format:
    """How a text is read as a table: a framing, and named, typed columns."""

    @property
    def framing(self) -> str: ...
    @property
    def columns(self) -> dict[str, str]: ...
    @property
    def rows_sampled(self) -> int | None: ...
    @property
    def _advice(self) -> list[str]: ...
    def to_json(self) -> str: ...
    @staticmethod
    def from_json(text: str) -> Format: ...
    @staticmethod
    def _from_inference(inference: str) -> Format: ...
    def __arrow_c_schema__(self) -> object: ...

@final
class Table:
    """A whole table, for `pyarrow.table`, `polars.DataFrame` or DuckDB to take."""

    @property
    def format(self) -> Format: ...
    def to_pandas(self) -> Any: ...
    def to_polars(self) -> Any: ...
    def to_pyarrow(self) -> Any: ...
    def _repr_html_(self) -> str: ...
    def __len__(self) -> int: ...
    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class Batch:
    """The rows of about 1 MiB of input, for `pyarrow.record_batch` or `polars.DataFrame`."""

    def __len__(self) -> int: ...
    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class Scan:
    """A table that streams. Each loop or query over it starts at the first row."""

    @property
    def format(self) -> Format: ...
    def __iter__(self) -> Iterator[Batch]: ...
    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class Input:
    @staticmethod
    def path(path: str) -> Input: ...
    @staticmethod
    def memory(text: bytes | bytearray) -> Input: ...
    @staticmethod
    def pipe(read: Callable[[int], bytes], name: str, paths: list[str]) -> Input: ...
    @staticmethod
    def random_access(
        read_at: Callable[[int, int], bytes],
        name: str,
        paths: list[str],
        size: int | None = None,
        split: tuple[int, int] | None = None,
    ) -> Input: ...
    def is_splittable(self) -> bool: ...

@final
class Source:
    def __new__(
        cls,
        inputs: Sequence[Input],
        *,
        schema: object = None,
        types: dict[str, object] | None = None,
        columns: Sequence[str] | None = None,
        rows: str | None = None,
        where: str | None = None,
        limit: int | None = None,
        sample: int | str | None = None,
        threads: int | None = None,
        rejects: str | Callable[[Error], object] | None = None,
        lenient: bool = False,
        salvage: bool = False,
        header: bool = False,
        key_column: str | None = None,
        file_column: str | None = None,
        earlier_hour: bool = False,
    ) -> Self: ...
    def sniff(self) -> Format: ...
    def infer(self) -> str: ...

@final
class Items:
    def __new__(
        cls,
        inputs: Sequence[Input] | None,
        query: str,
        *,
        where: str | None = None,
        decimal: bool = False,
        lenient: bool = False,
        threads: int | None = None,
        rejects: str | Callable[[Error], object] | None = None,
    ) -> Self: ...
    def close(self) -> None: ...
    def _feed(self, bytes: bytes | None) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Any: ...

@overload
def loads(
    text: str | Buffer, query: None = None, *, decimal: bool = False, lenient: bool = False
) -> Any: ...
@overload
def loads(
    text: str | Buffer, query: str, *, decimal: bool = False, lenient: bool = False
) -> list[Any]: ...
def filter_keys(text: str) -> list[str]: ...
def list_files(matches: Sequence[str]) -> list[str]: ...
def merge_inferences(parts: Sequence[str]) -> str: ...
def read_table(source: Source) -> Table: ...
def scan(source: Source) -> Scan: ...
def write(
    data: object,
    destination: str | Callable[[bytes], int],
    rows: str | None,
    omit_nulls: bool,
    nan: str | None,
    bytes: str | None,
    threads: int | None,
) -> None: ...
