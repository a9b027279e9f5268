"""Exact inference, as a pass over the cluster."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence

from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.functions import spark_partition_id
from pyspark.sql.types import StructType

from .._native import Format, merge_inferences
from .._protocols import StrPath
from . import _files
from ._files import Piece
from ._options import Options
from ._source import PieceReader, Plan, infer_piece


def infer(
    spark: SparkSession,
    path: StrPath | Sequence[StrPath],
    **options: str | int | Sequence[str] | Mapping[str, str],
) -> Format:
    """Sniffs every row on the executors, and merges what they find in file order.

    It takes the data source's options `columns`, `types`, `rows` and `splitBytes`. To read with
    the result, set the option `savedFormat` to its `to_json()`.
    """
    paths = [path] if isinstance(path, str | os.PathLike) else path
    values = {**options, "paths": [os.fspath(each) for each in paths]}
    given = {name: v if isinstance(v, str) else json.dumps(v) for name, v in values.items()}
    parsed = Options.parse(given)
    spark.dataSource.register(_Inferences)
    pieces = spark.read.format(_Inferences.name()).options(**given).load()
    numbered = sorted(pieces.select(spark_partition_id(), "inference").collect())
    return Plan(parsed, inference=merge_inferences([text for _, text in numbered])).format()


class _Inferences(DataSource):
    """One row for each piece. Unlike an RDD, a data source also works over Spark Connect."""

    @classmethod
    def name(cls) -> str:
        return "jsonreel_inferences"

    def schema(self) -> str:
        return "inference string"

    def reader(self, schema: StructType) -> DataSourceReader:
        return _Reader(Options.parse(self.options))


class _Reader(PieceReader):
    def __init__(self, options: Options) -> None:
        super().__init__(_files.cut(_files.find(options.paths), options, options.rows))
        self._options = options

    def read(self, partition: InputPartition) -> Iterator[tuple[str]]:
        if isinstance(partition, Piece):
            yield (infer_piece(partition, self._options, "all"),)
