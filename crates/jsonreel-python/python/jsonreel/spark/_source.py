"""The data source: settles a schema once, and reads each piece under it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.types import StructType

from .._native import DriftError, Error, Format, Input, Source, merge_inferences, scan
from . import _files, _types
from ._files import Piece
from ._options import Options

_EXACT = "in Spark, jsonreel.spark.infer sniffs all rows, for the savedFormat option"


@dataclass(frozen=True)
class Plan:
    """What every task needs to read as the others do. Unlike a `Format`, it can be pickled."""

    options: Options
    stated: pa.Schema | None = None
    inference: str | None = None

    def source(self, inputs: list[Input]) -> Source:
        options, schema = self.options, self.stated
        if self.inference is not None:
            schema = Format._from_inference(self.inference)
        elif options.saved_format is not None:
            schema = Format.from_json(options.saved_format)
        return Source(
            inputs,
            schema=schema,
            types=options.types,
            columns=options.columns,
            rows=options.rows,
            threads=1,
        )

    def format(self) -> Format:
        try:
            return self.source([]).sniff()
        except Error as error:
            if error.kind != "NoRows" or not self.options.columns:
                raise
            names = ", ".join(self.options.columns)
            raise ValueError(f"no row that was sniffed has any of the columns {names}") from None

    def framing(self) -> str | None:
        """The framing, unless each file's own text decides it."""
        framing = self.format().framing
        return self.options.rows or (framing if framing.startswith("/") else None)


def infer_piece(piece: Piece, options: Options, sample: str | None) -> str:
    with piece.open() as text:
        source = Source(
            [text], columns=options.columns, rows=options.rows, sample=sample, threads=1
        )
        return source.infer()


class JsonreelDataSource(DataSource):
    """Reads JSON and NDJSON files. Spark finds it by itself once the wheel is installed."""

    # Spark calls `schema` only if the user gave none, and pickles this object for `reader`.
    _plan: Plan | None = None

    @classmethod
    def name(cls) -> str:
        """The name for `spark.read.format`."""
        return "jsonreel"

    @cached_property
    def _options(self) -> Options:
        return Options.parse(self.options)

    @cached_property
    def _listing(self) -> list[Piece]:
        return _files.find(self._options.paths)

    def schema(self) -> StructType:
        """Sniffs each file's sample, unless a format was saved."""
        options, files = self._options, self._listing
        inference = None
        if options.saved_format is None:
            samples = _files.for_each(lambda f: infer_piece(f, options, options.sample), files)
            inference = merge_inferences(samples)
        self._plan = Plan(options, inference=inference)
        return _types.to_spark(self._plan.format())

    def reader(self, schema: StructType) -> DataSourceReader:
        """Cuts the files into tasks, which read them under `schema`."""
        options = self._options
        if self._plan is None and (options.columns or options.types or options.saved_format):
            raise ValueError("give either a schema, or the options columns, types and savedFormat")
        plan = self._plan or Plan(options, stated=_types.to_arrow(schema, options.time_zone))
        pieces = _files.cut(self._listing, options, plan.framing())
        return _Reader(pieces, plan, _types.to_arrow(schema, "UTC"))


class PieceReader(DataSourceReader):
    """Makes a task of each piece."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = pieces

    def partitions(self) -> list[Piece]:
        return self._pieces

    def __getstate__(self) -> dict[str, object]:
        # Every task gets a copy of the reader, and needs only its own piece.
        return {**self.__dict__, "_pieces": []}


class _Reader(PieceReader):
    def __init__(self, pieces: list[Piece], plan: Plan, schema: pa.Schema) -> None:
        super().__init__(pieces)
        self._plan, self._schema = plan, schema

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        # When there are no files, Spark still starts one task.
        if not isinstance(partition, Piece):
            return
        with partition.open() as text:
            try:
                for batch in map(pa.record_batch, scan(self._plan.source([text]))):
                    yield _types.conform(batch, self._schema)
            except DriftError as error:
                error.add_note(_EXACT)
                raise
