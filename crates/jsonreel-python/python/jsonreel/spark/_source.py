"""The data source: settles a schema once, cuts the files into pieces, and reads each piece."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar, cast

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, Filter, InputPartition
from pyspark.sql.functions import spark_partition_id
from pyspark.sql.types import StructField, StructType

from .._errors import DriftError, Error
from .._files import StrPath
from .._native import Format, Input, Source, merge_inferences, scan
from . import _types
from ._filters import as_json_path
from ._listing import Listing, Piece
from ._options import Options

# Planning a million tasks would take longer than reading any data that needs them.
_MOST_SPLITS_OF_A_FILE = 1_000_000

_EXACT = "in Spark, jsonreel.spark.infer sniffs all rows, for the savedFormat option"

_T = TypeVar("_T")


@dataclass(frozen=True)
class _Plan:
    """What every task needs to read as the others do. Unlike a `Format`, it can be pickled."""

    options: Options
    stated: pa.Schema | None = None
    inference: str | None = None

    @classmethod
    def sniffed(cls, options: Options, inferences: list[str]) -> Self:
        """A column with no value is Spark's string, so it takes the strings after the sample."""
        merged = merge_inferences(inferences)
        found = cls(options, inference=merged).format()
        if row := _types.strings_for_nulls(pa.struct(pa.schema(found))):
            strings = Source([Input.memory(json.dumps(row).encode())]).infer()
            merged = merge_inferences([merged, strings])
        return cls(options, inference=_types.as_spark_infers(merged, found.rows_sampled or 0))

    def source(self, inputs: list[Input]) -> Source:
        options, schema = self.options, self.stated
        if self.inference is not None:
            schema = Format._from_inference(self.inference)
        elif options.saved_format is not None:
            schema = Format.from_json(options.saved_format)
        return options.source(inputs, schema=schema, types=options.types)

    def format(self) -> Format:
        try:
            return self.source([]).sniff()
        except Error as error:
            if error.kind != "NoRows" or not self.options.columns:
                raise
            names = ", ".join(self.options.columns)
            raise ValueError(f"no row that was sniffed has any of the columns {names}") from None


@contextmanager
def _in_spark_s_terms() -> Iterator[None]:
    """Adds a note to an error whose hint names what is different in Spark."""
    try:
        yield
    except Error as error:
        if isinstance(error, DriftError):
            error.add_note(_EXACT)
        elif re.search("_column=|rejects=", error.hint or ""):
            error.add_note("Spark has the options keyColumn and fileColumn, and no rejects")
        raise


def _infer_piece(piece: Piece, options: Options, sample: str | None) -> str:
    with piece.open() as text, _in_spark_s_terms():
        return options.source([text], sample=sample).infer()


def _for_each(work: Callable[[Piece], _T], files: Iterable[Piece]) -> list[_T]:
    """The results in order. Threads hide the latency of an object store."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, files))


class JsonreelDataSource(DataSource):
    """Reads JSON and NDJSON files. Spark finds it by itself once the wheel is installed."""

    # Spark calls `schema` only if the user gave none, and pickles this object for `reader`.
    _plan: _Plan | None = None

    @classmethod
    def name(cls) -> str:
        """The name for `spark.read.format`."""
        return "jsonreel"

    @cached_property
    def _options(self) -> Options:
        return Options.parse(self.options)

    @cached_property
    def _listing(self) -> Listing:
        return self._options.list_files()

    def schema(self) -> StructType:
        """Sniffs each file's sample, unless a format was saved, and adds the folders' columns."""
        files, keys = self._listing.files, self._listing.keys
        own = self._options.without(keys)
        self._plan = _Plan(own)
        if own.saved_format is None:
            samples = _for_each(lambda file: _infer_piece(file, own, own.sample), files)
            self._plan = _Plan.sniffed(own, samples)
        of_folders = {}
        for key in keys:
            values = (file.folders[key.lower()] for file in files)
            of_folders[key.lower()] = StructField(key, _types.folder_type(key, values))
        of_files = cast(StructType, _types.to_spark(pa.struct(pa.schema(self._plan.format()))))
        # A folder's column takes the place of the files' own of that name.
        fields = [of_folders.get(field.name.lower(), field) for field in of_files]
        by_name = {field.name: field for field in (*fields, *of_folders.values())}
        names = self._options.columns or list(by_name)
        if own.file_column in by_name and own.file_column not in names:
            names = [own.file_column, *names]
        return StructType([of_folders.get(name.lower()) or by_name[name] for name in names])

    def reader(self, schema: StructType) -> DataSourceReader:
        """Cuts the files into tasks, which read them under `schema`."""
        plan = self._plan or self._stated_plan(schema, self._options.time_zone or "UTC")
        framing = plan.format().framing
        rows = plan.options.rows or (None if framing in ("array", "concatenated") else framing)
        pieces = _cut(self._listing.files, plan.options, rows)
        elsewhere = self._plan or self._stated_plan(schema, self._options.time_zone or "+01:00")
        check = None if elsewhere.stated == plan.stated else elsewhere
        reader = _FilteringReader if plan.options.pushes_filters else _RowReader
        return reader(pieces, plan, check, pa.schema(_types.to_arrow(schema, "UTC")))

    def _stated_plan(self, schema: StructType, zone: str) -> _Plan:
        options, keys = self._options, {key.lower() for key in self._listing.keys}
        if options.columns or options.types or options.saved_format:
            raise ValueError("give either a schema, or the options columns, types and savedFormat")
        if lacking := keys - {name.lower() for name in schema.names}:
            raise ValueError(
                f"the schema lacks {min(lacking)!r}, a column of the key=value folders; "
                "add it, or set recursiveFileLookup to read without such columns"
            )
        stated = _types.to_arrow(schema, zone)
        # What a file holds under a folder's key is not used, and may be of any type.
        fields = [f.with_type(pa.json_()) if f.name.lower() in keys else f for f in stated]
        return _Plan(options, stated=pa.schema(fields))


def _cut(files: list[Piece], options: Options, rows: str | None) -> list[Piece]:
    """Byte ranges of the plain lines files, and the other files whole."""
    step = options.split_bytes

    def pieces(file: Piece) -> list[Piece]:
        if file.size <= step or options.has_header or rows not in (None, "lines"):
            return [file]
        with file.open() as text:
            if not text.is_splittable():
                return [file]
        if file.size > step * _MOST_SPLITS_OF_A_FILE:
            raise ValueError(f"splitBytes={step} cuts {file.path} into over a million tasks")
        starts = range(0, file.size, step)
        return [replace(file, split=(start, min(start + step, file.size))) for start in starts]

    return [piece for file_pieces in _for_each(pieces, files) for piece in file_pieces]


class _PieceReader(DataSourceReader):
    """Makes a task of each piece. When there is none, Spark still starts one task."""

    def __init__(self, pieces: list[Piece], plan: _Plan) -> None:
        self._pieces, self._plan = pieces, plan

    def partitions(self) -> list[Piece]:
        return self._pieces

    def __getstate__(self) -> dict[str, object]:
        # Every task gets a copy of the reader, and needs only its own piece.
        return {**self.__dict__, "_pieces": []}


class _RowReader(_PieceReader):
    def __init__(
        self, pieces: list[Piece], plan: _Plan, other_zone: _Plan | None, schema: pa.Schema
    ) -> None:
        super().__init__(pieces, plan)
        self._other_zone, self._schema = other_zone, schema

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        if not isinstance(partition, Piece):
            return
        batches = self._batches(partition, self._plan)
        if self._other_zone is None or _seems_to_be_in_utc():
            yield from batches
            return
        # Only a time without an offset comes out differently in another zone.
        for batch, other in zip(batches, self._batches(partition, self._other_zone), strict=True):
            if batch != other:
                raise ValueError(
                    f"{partition.path} has a time without an offset, and the session is not in "
                    "UTC; set timeZone to the zone of such times"
                )
            yield batch

    def _batches(self, piece: Piece, plan: _Plan) -> Iterator[pa.RecordBatch]:
        of_folders = {
            field.name: _types.folder_value(field, value, plan.options.time_zone)
            for field in self._schema
            if (value := piece.folders.get(field.name.lower()))
        }

        def column(batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
            value = of_folders.get(field.name)
            values = batch[field.name] if value is None else pa.repeat(value, len(batch))
            return _types.conform(values, field, field.name)

        with piece.open() as text, _in_spark_s_terms():
            for batch in map(pa.record_batch, scan(plan.source([text]))):
                columns = [column(batch, field) for field in self._schema]
                yield pa.RecordBatch.from_arrays(columns, schema=self._schema)


class _FilteringReader(_RowReader):
    """It is not the default, because Spark keeps a reader for later queries on the same frame."""

    def pushFilters(self, filters: list[Filter]) -> Iterable[Filter]:
        options = self._plan.options
        # These columns are not what a row has under their name.
        others = {key for piece in self._pieces for key in piece.folders}
        others |= {name.lower() for name in self._schema.names if "." in name}
        own = [
            field for field in pa.schema(self._plan.format()) if field.name.lower() not in others
        ]
        tests = [options.where, *as_json_path(filters, pa.schema(own))]
        options = replace(options, where=" && ".join(f"({test})" for test in tests if test) or None)
        self._plan = replace(self._plan, options=options)
        self._other_zone = self._other_zone and replace(self._other_zone, options=options)
        return filters


def _seems_to_be_in_utc() -> bool:
    """Most tasks are told a zone that was set for the session. Its default is the machine's."""
    task = TaskContext.get()
    if zone := task and task.getLocalProperty("spark.sql.session.timeZone"):
        return zone.removeprefix("Etc/") in ("UTC", "GMT", "Z", "+00:00")
    return time.timezone == time.altzone == 0


def infer(
    spark: SparkSession,
    path: StrPath | Sequence[StrPath],
    **options: str | int | Sequence[str] | Mapping[str, str],
) -> Format:
    """Sniffs every row on the executors, and merges what they find in file order.

    It takes the data source's options, but for `sample`, `savedFormat` and `timeZone`. To read with
    the result, set the option `savedFormat` to its `to_json()`.
    """
    paths = [path] if isinstance(path, str | os.PathLike) else path
    values = {**options, "paths": [os.fspath(each) for each in paths]}
    given = {name: v if isinstance(v, str) else json.dumps(v) for name, v in values.items()}
    parsed = Options.parse(given)
    spark.dataSource.register(_Inferences)
    pieces = spark.read.format(_Inferences.name()).options(**given).load()
    numbered = sorted(pieces.select(spark_partition_id(), "inference", "keys").collect())
    own = parsed.without(numbered[0]["keys"] if numbered else [])
    return _Plan.sniffed(own, [row.inference for row in numbered]).format()


class _Inferences(DataSource):
    """One row for each piece. Unlike an RDD, a data source also works over Spark Connect."""

    @classmethod
    def name(cls) -> str:
        return "jsonreel_inferences"

    def schema(self) -> str:
        return "inference string, keys array<string>"

    def reader(self, schema: StructType) -> DataSourceReader:
        options = Options.parse(self.options)
        listing = options.list_files()
        pieces = _cut(listing.files, options, options.rows)
        return _InferenceReader(pieces, _Plan(options.without(listing.keys)))


class _InferenceReader(_PieceReader):
    def read(self, partition: InputPartition) -> Iterator[tuple[str, list[str]]]:
        if isinstance(partition, Piece):
            yield _infer_piece(partition, self._plan.options, "all"), list(partition.folders)
