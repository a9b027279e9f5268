"""DuckDB, Polars and PyArrow. A method is a job, and raises NotImplementedError if it cannot be
done. Their options make them keep every key, as jsonreel does."""

import gzip
import io
import json
import operator
import os
import random
from collections.abc import Callable
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

import duckdb
import polars
import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.dataset
import pyarrow.json
import pyarrow.parquet
from answers import OUT, SCRATCH, stored_table

SAMPLE = 16_384
HEAD = 10

# The inputs of some jobs. The check reads them, so that is never timed.
table_in = cache(stored_table)
bytes_in = cache(Path.read_bytes)


@cache
def frame_in(path: Path) -> polars.DataFrame:
    return polars.DataFrame(table_in(path))


class Files:
    """Makes inputs."""

    def repeat(self, table: Path, size: int) -> str:
        text, path = table.read_bytes().rstrip() + b"\n", SCRATCH / f"{size}-{table.stem}.ndjson"
        copies, rest = divmod(size, len(text))
        with path.open("wb") as file:
            file.writelines([*[text] * copies, text[: text.index(b"\n", rest) + 1]])
        return str(path)

    def add_array_and_gzip(self, lines: Path) -> None:
        text = lines.read_bytes()
        lines.with_suffix(".json").write_bytes(b"[" + text.rstrip().replace(b"\n", b",\n") + b"]")
        lines.with_suffix(".ndjson.gz").write_bytes(gzip.compress(text, 1))

    def one_line(self, name: str, opening: str, unit: str, closing: str, size: int) -> str:
        path = SCRATCH / f"{name}.json"
        path.write_text(opening + unit * (size // len(unit)) + closing)
        return str(path)

    def geojson(self, size: int) -> str:
        """Polygons of 5 to 60 corners."""
        draw, path = random.Random(1), SCRATCH / "map.json"

        def feature(number: int) -> str:
            corners = range(draw.randint(5, 60))
            ring = [[round(draw.uniform(-90, 90), 6) for _ in "xy"] for _ in corners]
            geometry = {"type": "Polygon", "coordinates": [ring]}
            about = {"name": f"parcel {number}", "area": draw.randint(1, 9999)}
            return json.dumps({"type": "Feature", "properties": about, "geometry": geometry})

        unit = ",\n".join(map(feature, range(10_000)))
        features = ",\n".join([unit] * (size // len(unit) + 1))
        path.write_text(f'{{"type": "FeatureCollection", "features": [\n{features}\n]}}')
        return str(path)

    def keyed(self, size: int) -> str:
        """One object, whose keys are ids."""
        member = '"u{0:08}": {{"name": "user {0}", "visits": {1}, "tags": ["a", "b"], "ok": true}}'
        members = (member.format(number, number % 997) for number in range(size // 80))
        (path := SCRATCH / "users.json").write_text("{" + ", ".join(members) + "}")
        return str(path)

    def written(self, path: Path) -> Path:
        return path


class PyArrow:
    def __init__(self) -> None:
        self.options = pyarrow.json.ReadOptions(use_threads=len(os.sched_getaffinity(0)) > 1)

    def version(self) -> str:
        return str(pyarrow.__version__)

    def read(self, source: Path, parsing: Any = None) -> pyarrow.Table:
        if source.suffix == ".json":
            raise NotImplementedError
        if source.suffix in (".parquet", ".arrow", ".arrows"):
            return stored_table(source)
        return pyarrow.json.read_json(source, self.options, parsing)

    def read_bytes(self, source: Path) -> pyarrow.Table:
        return pyarrow.json.read_json(pyarrow.BufferReader(bytes_in(source)), self.options)

    def read_object(self, source: Path) -> pyarrow.Table:
        return pyarrow.json.read_json(io.BytesIO(bytes_in(source)), self.options)

    def read_as(self, source: Path, like: Path) -> pyarrow.Table:
        return self.read(source, pyarrow.json.ParseOptions(table_in(like).schema))

    def read_column(self, source: Path, like: Path) -> pyarrow.Table:
        schema = pyarrow.schema([table_in(like).field(0)])
        parsing = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore")
        return self.read(source, parsing)

    def scan(self, source: Path) -> int:
        return sum(map(len, pyarrow.json.open_json(source, self.options)))

    def sniff(self, source: Path) -> Any:
        return pyarrow.json.open_json(source, self.options).schema.names

    def schema(self, source: Path) -> Any:
        return self.read(source).column_names

    def head(self, source: Path, *_: str) -> tuple[str, int]:
        rows = pyarrow.json.open_json(source, self.options).read_next_batch()[:HEAD]
        return rows.column_names[0], len(rows)

    def validate(self, source: Path) -> None:
        self.read(source)

    def count(self, source: Path) -> int:
        return len(self.read(source))

    def convert(self, source: Path, ending: str) -> Path:
        if "json" in ending:
            raise NotImplementedError
        return save(self.read(source).to_reader(), ending)

    def read_where(self, source: Path, test: str, fields: list[str]) -> pyarrow.Table:
        def field(name: str) -> Any:
            return pyarrow.compute.field(*name.split("."))

        rows = pyarrow.dataset.dataset(self.read(source))
        return rows.to_table({name: field(name) for name in fields}, expression(test, field))


def expression(test: str, field: Callable[[str], Any]) -> Any:
    """A test such as `.size.kg > 27`, in the terms of a library."""
    name, sign, value = test.split(" ", 2)
    return {"==": operator.eq, ">": operator.gt}[sign](field(name[1:]), json.loads(value))


def save(batches: pyarrow.RecordBatchReader, ending: str) -> Path:
    writers = {
        "parquet": pyarrow.parquet.ParquetWriter,
        "zstd.parquet": partial(pyarrow.parquet.ParquetWriter, compression="zstd"),
        "arrow": pyarrow.ipc.new_file,
        "arrows": pyarrow.ipc.new_stream,
        "csv": pyarrow.csv.CSVWriter,
    }
    with writers[ending](target := OUT / f"table.{ending}", batches.schema) as writer:
        for batch in [batches.read_all()] if "parquet" in ending else batches:
            writer.write(batch)
    return target


class Polars:
    def version(self) -> str:
        return polars.__version__

    def lazy(self, source: Path, sample: int | None = SAMPLE) -> polars.LazyFrame:
        match source.suffix:
            case ".parquet":
                return polars.scan_parquet(source)
            case ".arrow":
                return polars.scan_ipc(source)
            case ".arrows":
                return polars.read_ipc_stream(source).lazy()
            case ".json":
                return polars.read_json(source, infer_schema_length=sample).lazy()
        return polars.scan_ndjson(source, infer_schema_length=sample)

    def read(self, source: Path) -> polars.DataFrame:
        return self.lazy(source).collect()

    def read_bytes(self, source: Path) -> polars.DataFrame:
        return polars.read_ndjson(bytes_in(source), infer_schema_length=SAMPLE)

    def read_object(self, source: Path) -> polars.DataFrame:
        return polars.read_ndjson(io.BytesIO(bytes_in(source)), infer_schema_length=SAMPLE)

    def read_as(self, source: Path, like: Path) -> polars.DataFrame:
        return polars.read_ndjson(source, schema=frame_in(like).schema)

    def read_column(self, source: Path, like: Path) -> polars.DataFrame:
        return polars.read_ndjson(source, schema=frame_in(like)[:0, :1].schema)

    def scan(self, source: Path) -> int:
        return sum(map(len, self.lazy(source).collect_batches()))

    def sniff(self, source: Path) -> list[str]:
        return self.lazy(source).collect_schema().names()

    def schema(self, source: Path) -> list[str]:
        return self.lazy(source, None).collect_schema().names()

    def head(self, source: Path, *_: str) -> tuple[str, int]:
        rows = polars.read_ndjson(source, n_rows=HEAD, infer_schema_length=HEAD)
        return rows.columns[0], len(rows)

    def validate(self, source: Path) -> None:
        self.read(source)

    def count(self, source: Path) -> Any:
        return self.lazy(source).select(polars.len()).collect().item()

    def get(self, source: Path, key: str) -> Path:
        column, target = self.lazy(source).select(key), OUT / "printed"
        column.sink_csv(target, include_header=False, quote_style="non_numeric")
        return target

    def picked(self, source: Path, test: str, fields: list[str]) -> polars.LazyFrame:
        def field(name: str) -> polars.Expr:
            column, *keys = name.split(".")
            return reduce(lambda outer, key: outer.struct[key], keys, polars.col(column)).alias(
                name
            )

        return self.lazy(source).filter(expression(test, field)).select(map(field, fields))

    def pick(self, source: Path, test: str, fields: list[str]) -> Path:
        self.picked(source, test, fields).sink_ndjson(target := OUT / "printed")
        return target

    def read_where(self, source: Path, test: str, fields: list[str]) -> polars.DataFrame:
        return self.picked(source, test, fields).collect()

    def convert(self, source: Path, ending: str) -> Path:
        rows, target = self.lazy(source), OUT / f"table.{ending}"
        match ending:
            case "parquet":
                rows.sink_parquet(target, compression="snappy")
            case "zstd.parquet":
                rows.sink_parquet(target, compression="zstd")
            case "arrow":
                rows.sink_ipc(target, compression="uncompressed")
            case "arrows":
                rows.collect().write_ipc_stream(target)
            case "csv":
                rows.sink_csv(target)
            case "json":
                rows.collect().write_json(target)
            case _:
                rows.sink_ndjson(target)
        return target

    def write(self, like: Path, ending: str) -> Path:
        frame, target = frame_in(like), OUT / f"table.{ending}"
        if ending == "json":
            frame.write_json(target)
        else:
            codec: Any = {".gz": "gzip", ".zst": "zstd"}.get(target.suffix, "uncompressed")
            frame.write_ndjson(target, compression=codec)
        return target

    write_frame = write


class DuckDB:
    def __init__(self) -> None:
        self.database = duckdb.connect(config={"threads": len(os.sched_getaffinity(0))})

    def version(self) -> str:
        return duckdb.__version__

    def rows(self, source: Path, sample: int = SAMPLE) -> duckdb.DuckDBPyRelation:
        if source.suffix == ".parquet":
            return self.database.read_parquet(str(source))
        if source.suffix in (".arrow", ".arrows"):
            return self.database.from_arrow(stored_table(source))
        # By default it reads rows of many keys as one map, which is not the same table.
        every_key = "map_inference_threshold = -1, field_appearance_threshold = 0"
        return self.database.sql(f"from read_json('{source}', sample_size = {sample}, {every_key})")

    def read(self, source: Path) -> pyarrow.Table:
        return self.rows(source).to_arrow_table()

    def read_as(self, source: Path, like: Path, width: int | None = None) -> pyarrow.Table:
        empty = self.database.from_arrow(table_in(like)[:0])
        columns = dict(list(zip(empty.columns, map(str, empty.types), strict=True))[:width])
        return self.database.read_json(str(source), columns=columns).to_arrow_table()

    def read_column(self, source: Path, like: Path) -> pyarrow.Table:
        return self.read_as(source, like, 1)

    def scan(self, source: Path) -> int:
        return sum(map(len, self.rows(source).to_arrow_reader(SAMPLE)))

    def sniff(self, source: Path) -> list[str]:
        return self.rows(source).columns

    def schema(self, source: Path) -> list[str]:
        return self.rows(source, -1).columns

    def head(self, source: Path, *_: str) -> tuple[str, int]:
        rows = self.rows(source, HEAD).limit(HEAD)
        return rows.columns[0], len(rows.to_arrow_table())

    def validate(self, source: Path) -> None:
        self.count(source)

    def count(self, source: Path) -> int:
        return len(self.database.sql(f"from read_json_objects('{source}')"))

    def print(self, source: Path, select: str) -> Path:
        query, target = f"from read_json_objects('{source}') select {select}", OUT / "printed"
        self.database.sql(f"copy ({query}) to '{target}' (header false, quote '', escape '')")
        return target

    def minify(self, source: Path) -> Path:
        return self.print(source, "json(json)")

    def pretty(self, source: Path) -> Path:
        return self.print(source, "json_pretty(json)")

    def get(self, source: Path, key: str) -> Path:
        return self.print(source, f"json -> '/{key}'")

    def picked(self, source: Path, test: str, fields: list[str]) -> duckdb.DuckDBPyRelation:
        rows = self.rows(source).filter(test[1:].replace('"', "'"))
        return rows.select(", ".join(f'{name} as "{name}"' for name in fields))

    def pick(self, source: Path, test: str, fields: list[str]) -> Path:
        return self.copy(self.picked(source, test, fields), "ndjson")

    def read_where(self, source: Path, test: str, fields: list[str]) -> pyarrow.Table:
        return self.picked(source, test, fields).to_arrow_table()

    def copy(self, rows: duckdb.DuckDBPyRelation, ending: str) -> Path:
        if ending in ("arrow", "arrows"):
            return save(rows.to_arrow_reader(SAMPLE), ending)
        layouts = {"parquet": "parquet", "zstd.parquet": "parquet, compression zstd", "csv": "csv"}
        layout = layouts.get(ending, f"json, array {ending == 'json'}")
        target = OUT / f"table.{ending}"
        rows.query("rows", f"copy rows to '{target}' (format {layout})")
        return target

    def convert(self, source: Path, ending: str) -> Path:
        return self.copy(self.rows(source), ending)

    def write(self, like: Path, ending: str) -> Path:
        return self.copy(self.database.from_arrow(table_in(like)), ending)

    def write_frame(self, like: Path, ending: str) -> Path:
        return self.copy(self.database.from_arrow(frame_in(like)), ending)
