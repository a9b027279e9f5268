"""Races jsonreel against its peers on a list of jobs, on a small and a large part of each table."""

import argparse
import gzip
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
import pyarrow

SMALL_BYTES = 10_000
SAMPLE = 16_384
# By default DuckDB reads rows of many keys as one map, which is not the same table.
EVERY_KEY = "map_inference_threshold = -1, field_appearance_threshold = 0"


@dataclass
class Files:
    """One table, in three forms, and a folder that is emptied before each run."""

    lines: Path
    array: Path
    gzip: Path
    out: Path
    first_key: str
    is_small: bool


@dataclass
class Job:
    """Each contender returns something that `answer` must turn into the same value."""

    name: str
    answer: Callable[[Any], object]
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]


def select(query: str) -> duckdb.DuckDBPyRelation:
    rows = duckdb.sql(query)
    assert rows is not None
    return rows


def table_digest(data: Any) -> tuple[int, dict[str, int]]:
    """The number of rows, and of nulls in each column. The libraries' types differ."""
    table = pyarrow.table(data)
    return table.num_rows, {name: table[name].null_count for name in table.column_names}


def text_digest(path: Path, layout: str = "auto") -> tuple[int, list[Any]]:
    """The number of values in a file, and the first ones. Numbers are floats, as in jq."""
    values = select(f"from read_json_objects('{path}', format = '{layout}')")
    [(count,)] = values.count("*").fetchall()
    return count, [json.loads(text, parse_int=float) for (text,) in values.limit(20).fetchall()]


def rows_digest(path: Path) -> object:
    """The number of rows in a file, and which keys have values in the first ones."""
    count, rows = text_digest(path)
    return count, [{key for key, value in row.items() if value is not None} for row in rows]


def _prepare(table: Path, size: int, folder: Path) -> Files:
    """The table's rows, over and over if need be, up to the first line end past `size`."""
    with table.open("rb") as file:
        text = file.read(size) + file.readline()
    text = text.rstrip() + b"\n"
    text *= size // len(text) + 1
    text = text[: text.index(b"\n", size) + 1]
    key = next(iter(json.loads(text[: text.index(b"\n")])))
    paths = [folder / name for name in ("in.ndjson", "in.json", "in.ndjson.gz", "out")]
    files = Files(paths[0], paths[1], paths[2], paths[3], key, size == SMALL_BYTES)
    files.lines.write_bytes(text)
    files.array.write_bytes(b"[" + text.rstrip().replace(b"\n", b",\n") + b"]")
    files.gzip.write_bytes(gzip.compress(text, 1))
    files.out.mkdir(exist_ok=True)
    return files


def _race(job: Job, files: Files, seconds: float) -> dict[str, float]:
    """Median milliseconds, of as many rounds as start within `seconds`. The first is checked."""
    contenders = {"jsonreel": job.ours, **job.peers}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    answers: dict[str, object] = {}
    # The small input comes first, and its median leaves out what a library does only once.
    least = 3 if files.is_small else 1
    while len(times["jsonreel"]) < least or sum(map(sum, times.values())) < seconds:
        for name, run in contenders.items():
            for leftover in files.out.iterdir():
                leftover.unlink()
            started = time.perf_counter()
            result = run()
            times[name].append(time.perf_counter() - started)
            if name not in answers:
                answers[name] = job.answer(result)
                if answers[name] != answers["jsonreel"]:
                    sys.exit(f"jsonreel and {name} disagree on {job.name}")
            del result
    return {name: 1000 * median(taken) for name, taken in times.items()}


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("tables", type=Path, nargs="+", help="files of NDJSON")
    options.add_argument("--mb", type=float, default=30, help="the large size (default 30)")
    options.add_argument("--seconds", type=float, default=3, help="for each large row (default 3)")
    options.add_argument("--quick", action="store_true", help="one round for each large row")
    options.add_argument("--only", default="", help="run just the jobs with this in their name")
    return options


def run(given: argparse.Namespace, jobs: Callable[[Files], Iterable[Job]]) -> None:
    """Prints a row for each job and table. Everybody may use every core."""
    versions = ", ".join(f"{name} {version(name)}" for name in ("duckdb", "polars", "pyarrow"))
    print(f"{versions}; {len(os.sched_getaffinity(0))} cores\n")
    print("| Table | Input | Job | jsonreel ms | Fastest peer | Its ms | Ratio |")
    print("|---|--:|---|--:|---|--:|--:|")
    large = (f"{given.mb:g} MB", int(given.mb * 1e6), 0 if given.quick else given.seconds)
    for table in given.tables:
        for label, size, seconds in ((f"{SMALL_BYTES // 1000} KB", SMALL_BYTES, 0.05), large):
            with tempfile.TemporaryDirectory() as folder:
                files = _prepare(table, size, Path(folder))
                for job in (job for job in jobs(files) if given.only in job.name):
                    times = _race(job, files, seconds)
                    ours, versus = times.pop("jsonreel"), " | | "
                    if times:
                        peer = min(times, key=times.__getitem__)
                        versus = f"{peer} | {times[peer]:.2f} | {times[peer] / ours:.2f}"
                    cells = f"{table.stem} | {label} | {job.name} | {ours:.2f} | {versus}"
                    print(f"| {cells} |", flush=True)
