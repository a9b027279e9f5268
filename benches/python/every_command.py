"""Times every subcommand beside jq, DuckDB, Polars and PyArrow, and checks that they agree.

Our times and jq's include starting the process. The other peers are already loaded, which favours
them on the small input. jq is left out of the large one, where it is far behind them.
"""

import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import contest
import duckdb
import polars
import pyarrow
import pyarrow.parquet
from contest import EVERY_KEY, SAMPLE, Files, Job, rows_digest, table_digest, text_digest

BINARY = Path(__file__).resolve().parents[2] / "target/release/jsonreel"


def launch(out: Path, *command: object) -> Path:
    """Runs a command, and returns the file that has what it printed."""
    with (path := out / "printed").open("wb") as file:
        subprocess.run(list(map(str, command)), check=True, stdout=file)
    return path


def text_jobs(binary: Path, files: Files) -> Iterator[Job]:
    def job(name: str, words: list[str], jq: list[str], select: str, source: Path) -> Job:
        def with_duckdb() -> Path:
            query = f"from read_json_objects('{source}') select {select}"
            target = files.out / "printed"
            duckdb.sql(f"copy ({query}) to '{target}' (header false, quote '', escape '')")
            return target

        peers: dict[str, Callable[[], Path]] = {"DuckDB": with_duckdb}
        if files.is_small:
            peers["jq"] = partial(launch, files.out, "jq", *jq, source)
        ours = partial(launch, files.out, binary, *words, source)
        layout = "unstructured" if words == ["pretty"] else "newline_delimited"
        return Job(name, partial(text_digest, layout=layout), ours, peers)

    key, lines, array = files.first_key, files.lines, files.array
    field, extract = f".[{json.dumps(key)}]", f"json -> '/{key}'"
    # A fault would stop the run, so the answer is that nothing is printed.
    nothing = "count(*) having count(*) < 0"
    yield job("`validate`", ["validate", "--quiet"], ["empty"], nothing, lines)
    yield job("`minify`", ["minify"], ["-c", "."], "json(json)", lines)
    yield job("`pretty`", ["pretty"], ["."], "json_pretty(json)", lines)
    yield job("`get`", ["get", f"/{key}"], ["-c", field], extract, lines)
    yield job("`get`, one array", ["get", f"/*/{key}"], ["-c", f".[] | {field}"], extract, array)
    yield job("`count`", ["count"], ["-n", "reduce inputs as $_ (0; . + 1)"], "count(*)", lines)
    yield job("`count`, one array", ["count"], ["length"], "count(*)", array)


def looking_jobs(binary: Path, files: Files) -> Iterator[Job]:
    lines = files.lines

    def schema() -> list[str]:
        saved = json.loads(launch(files.out, binary, "schema", lines, "-o", "-").read_bytes())
        return [column["name"] for column in saved["columns"]]

    def head() -> tuple[set[str], int]:
        names, _, _, *rows = launch(files.out, binary, "head", lines).read_text().splitlines()
        return set(names.split()), len(rows)

    def head_with_polars() -> tuple[set[str], int]:
        frame = polars.read_ndjson(lines, n_rows=10, infer_schema_length=10)
        return set(frame.columns), frame.height

    every_row = f"from read_json('{lines}', sample_size = -1, {EVERY_KEY})"
    peers: dict[str, Callable[[], Any]] = {
        "DuckDB": lambda: contest.select(every_row).columns,
        "Polars": lambda: polars.scan_ndjson(lines, infer_schema_length=None).collect_schema(),
    }
    yield Job("`schema`", set, schema, peers)
    yield Job("`head`", tuple, head, {"Polars": head_with_polars})


def file_digest(path: Path) -> object:
    match path.suffix:
        case ".parquet":
            return table_digest(pyarrow.parquet.read_table(path))
        case ".arrow":
            return table_digest(pyarrow.ipc.open_file(path).read_all())
        case ".arrows":
            return table_digest(pyarrow.ipc.open_stream(path).read_all())
    return rows_digest(path)


def convert_with_duckdb(source: Path, target: Path) -> Path:
    rows = f"'{source}'" if source.suffix == ".parquet" else f"read_json('{source}', {EVERY_KEY})"
    options = {".parquet": "parquet", ".ndjson": "json", ".json": "json, array true"}
    duckdb.sql(f"copy (from {rows}) to '{target}' (format {options[target.suffix]})")
    return target


def convert_with_polars(source: Path, target: Path) -> Path:
    scans: dict[str, Callable[[Path], polars.LazyFrame]] = {
        ".parquet": polars.scan_parquet,
        ".arrow": polars.scan_ipc,
        ".arrows": lambda path: polars.read_ipc_stream(path).lazy(),
    }
    rows = scans.get(source.suffix, partial(polars.scan_ndjson, infer_schema_length=SAMPLE))(source)
    match target.suffix:
        case ".parquet":
            rows.sink_parquet(target, compression="snappy")
        case ".arrow":
            rows.sink_ipc(target, compression="uncompressed")
        case ".arrows":
            rows.collect().write_ipc_stream(target)
        case _:
            rows.sink_ndjson(target)
    return target


def convert_with_pyarrow(source: Path, target: Path) -> Path:
    if source.suffix == ".arrow":
        pyarrow.parquet.write_table(pyarrow.ipc.open_file(source).read_all(), target)
    else:
        table = pyarrow.parquet.read_table(source)
        with pyarrow.ipc.new_file(target, table.schema) as writer:
            writer.write(table)
    return target


CONVERTERS = {
    "DuckDB": convert_with_duckdb,
    "Polars": convert_with_polars,
    "PyArrow": convert_with_pyarrow,
}
# Every format is read and written at least once, beside the peers that can do that.
CONVERSIONS = [
    ("ndjson", "parquet", ["DuckDB", "Polars"]),
    ("ndjson.gz", "parquet", ["DuckDB", "Polars"]),
    ("ndjson", "arrow", ["Polars"]),
    ("ndjson", "json", ["DuckDB"]),
    ("json", "ndjson", ["DuckDB"]),
    ("parquet", "ndjson", ["DuckDB", "Polars"]),
    ("parquet", "arrow", ["Polars", "PyArrow"]),
    ("parquet", "arrows", ["Polars"]),
    ("arrow", "parquet", ["Polars", "PyArrow"]),
    ("arrows", "ndjson", ["Polars"]),
]


def convert_jobs(binary: Path, files: Files) -> Iterator[Job]:
    def convert(source: Path, target: Path) -> Path:
        subprocess.run([binary, "convert", source, target], check=True)
        return target

    for read, written, names in CONVERSIONS:
        source, target = files.lines.with_suffix(f".{read}"), files.out / f"table.{written}"
        if not source.exists():
            convert(files.lines, source)
        peers: dict[str, Callable[[], Path]] = {
            name: partial(CONVERTERS[name], source, target) for name in names
        }
        ours = partial(convert, source, target)
        yield Job(f"`convert` {read} to {written}", file_digest, ours, peers)


def jobs(binary: Path, files: Files) -> Iterator[Job]:
    for kind in (text_jobs, looking_jobs, convert_jobs):
        yield from kind(binary, files)
    for words in (["kernels"], ["completions", "bash"]) if files.is_small else ():
        yield Job(f"`{words[0]}`", Path.read_bytes, partial(launch, files.out, binary, *words), {})


if __name__ == "__main__":
    options = contest.parser(__doc__)
    options.add_argument("--binary", type=Path, default=BINARY)
    given = options.parse_args()
    contest.run(given, partial(jobs, given.binary.resolve()))
