"""Times every function of the wheel beside DuckDB, Polars and PyArrow, with answers checked."""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import contest
import duckdb
import polars
import pyarrow
import pyarrow.json
from contest import EVERY_KEY, SAMPLE, Files, Job, rows_digest, table_digest

import jsonreel

Peers = dict[str, Callable[[], Any]]


def relation(path: Path, sample: int = SAMPLE) -> duckdb.DuckDBPyRelation:
    return contest.select(f"from read_json('{path}', sample_size = {sample}, {EVERY_KEY})")


def reading_jobs(files: Files) -> Iterator[Job]:
    def job(name: str, source: Any, peers: Peers, **options: Any) -> Job:
        ours = partial(jsonreel.read_table, source, **options)
        return Job(f"`read_table`, {name}", table_digest, lambda: pyarrow.table(ours()), peers)

    def readers(path: Path) -> Peers:
        return {
            "DuckDB": lambda: relation(path).to_arrow_table(),
            "Polars": lambda: polars.read_ndjson(path, infer_schema_length=SAMPLE),
            "PyArrow": lambda: pyarrow.json.read_json(path),
        }

    lines, key, text = files.lines, files.first_key, files.lines.read_bytes()
    yield job("lines", lines, readers(lines))
    yield job("gzip", files.gzip, readers(files.gzip))
    yield job("one array", files.array, {"DuckDB": readers(files.array)["DuckDB"]})
    from_memory: Peers = {"PyArrow": lambda: pyarrow.json.read_json(pyarrow.BufferReader(text))}
    yield job("bytes", text, from_memory)
    yield Job(
        "`read_table`, file object",
        table_digest,
        lambda: pyarrow.table(jsonreel.read_table(io.BytesIO(text))),
        {"PyArrow": lambda: pyarrow.json.read_json(io.BytesIO(text))},
    )

    schema = pyarrow.schema(jsonreel.sniff(lines, sample="all"))
    stated = pyarrow.json.ParseOptions(explicit_schema=schema)
    polars_schema = polars.DataFrame(schema.empty_table()).schema
    peers: Peers = {
        "Polars": lambda: polars.read_ndjson(lines, schema=polars_schema),
        "PyArrow": lambda: pyarrow.json.read_json(lines, parse_options=stated),
    }
    yield job("schema given", lines, peers, schema=schema)
    peers = {
        "DuckDB": lambda: relation(lines).select(f'"{key}"').to_arrow_table(),
        "Polars": lambda: polars.read_ndjson(lines, schema={key: polars_schema[key]}),
    }
    yield job("one column", lines, peers, columns=[key])


def streaming_jobs(files: Files) -> Iterator[Job]:
    def rows_in(batches: Iterable[Any]) -> int:
        return sum(map(len, batches))

    def lazy(sample: int | None) -> polars.LazyFrame:
        return polars.scan_ndjson(lines, infer_schema_length=sample)

    lines = files.lines
    peers: Peers = {
        "DuckDB": lambda: rows_in(relation(lines).to_arrow_reader(SAMPLE)),
        "Polars": lambda: rows_in(lazy(SAMPLE).collect_batches()),
    }
    yield Job(
        "`scan`", int, lambda: rows_in(map(pyarrow.record_batch, jsonreel.scan(lines))), peers
    )
    peers = {
        "DuckDB": lambda: relation(lines).columns,
        "Polars": lambda: lazy(SAMPLE).collect_schema(),
    }
    yield Job("`sniff`", set, lambda: jsonreel.sniff(lines).columns, peers)
    peers = {
        "DuckDB": lambda: relation(lines, -1).columns,
        "Polars": lambda: lazy(None).collect_schema(),
    }
    yield Job("`sniff`, all rows", set, lambda: jsonreel.sniff(lines, sample="all").columns, peers)
    if files.is_small:
        sniffed = jsonreel.sniff(lines)
        yield Job(
            "`Format`, saved and loaded", str, lambda: sniffed.from_json(sniffed.to_json()), {}
        )


def writing_jobs(files: Files) -> Iterator[Job]:
    table = pyarrow.table(jsonreel.read_table(files.lines))
    frame = polars.DataFrame(table)

    def job(name: str, extension: str, data: Any, peers: dict[str, Callable[[Path], Any]]) -> Job:
        target = files.out / f"table.{extension}"
        return Job(
            f"`write`, {name}",
            lambda _: rows_digest(target),
            partial(jsonreel.write, data, target),
            {peer: partial(write, target) for peer, write in peers.items()},
        )

    def copy(target: Path) -> None:
        options = f"format json, array {target.suffix == '.json'}"
        duckdb.register("rows", table).sql(f"copy rows to '{target}' ({options})")

    yield job("lines", "ndjson", table, {"DuckDB": copy, "Polars": frame.write_ndjson})
    yield job("lines from Polars", "ndjson", frame, {"Polars": frame.write_ndjson})
    yield job("one array", "json", table, {"DuckDB": copy, "Polars": frame.write_json})
    gzip = partial(frame.write_ndjson, compression="gzip")
    zstd = partial(frame.write_ndjson, compression="zstd")
    yield job("gzip", "ndjson.gz", table, {"DuckDB": copy, "Polars": gzip})
    yield job("zstd", "ndjson.zst", table, {"DuckDB": copy, "Polars": zstd})


def jobs(files: Files) -> Iterator[Job]:
    for kind in (reading_jobs, streaming_jobs, writing_jobs):
        yield from kind(files)


if __name__ == "__main__":
    contest.run(contest.parser(__doc__).parse_args(), jobs)
