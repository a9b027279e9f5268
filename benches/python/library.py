"""The wheel. A read is timed until PyArrow has the table."""

import io
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow
from answers import OUT
from peers import bytes_in, frame_in, table_in

import jsonreel

format_of = cache(jsonreel.sniff)


class Wheel:
    def version(self) -> str:
        return version("jsonreel")

    def store(self, source: Path, target: Path) -> None:
        table = self.read(source)
        with pyarrow.ipc.new_file(target, table.schema) as writer:
            writer.write(table)

    def read(self, source: Any, **options: Any) -> pyarrow.Table:
        return pyarrow.table(jsonreel.read_table(source, **options))

    def read_bytes(self, source: Path) -> pyarrow.Table:
        return self.read(bytes_in(source))

    def read_object(self, source: Path) -> pyarrow.Table:
        return self.read(io.BytesIO(bytes_in(source)))

    def read_as(self, source: Path, like: Path) -> pyarrow.Table:
        return self.read(source, schema=table_in(like).schema)

    def read_column(self, source: Path, like: Path) -> pyarrow.Table:
        return self.read(source, columns=table_in(like).column_names[:1])

    def read_where(self, source: Path, test: str, fields: list[str]) -> pyarrow.Table:
        return self.read(source, where=f"@{test}", columns=fields)

    def scan(self, source: Path) -> int:
        return sum(map(len, jsonreel.scan(source)))

    def sniff(self, source: Path) -> Any:
        return jsonreel.sniff(source).columns

    def schema(self, source: Path) -> Any:
        return jsonreel.sniff(source, sample="all").columns

    def save_and_load_format(self, source: Path) -> None:
        jsonreel.Format.from_json(format_of(source).to_json())

    def write(self, like: Path, ending: str) -> Path:
        jsonreel.write(table_in(like), target := OUT / f"table.{ending}")
        return target

    def write_frame(self, like: Path, ending: str) -> Path:
        jsonreel.write(frame_in(like), target := OUT / f"table.{ending}")
        return target
