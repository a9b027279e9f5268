"""Times `read_table` beside the Rust reader, DuckDB, Polars and PyArrow, all inferring types."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

from contest import EVERY_KEY, SAMPLE, table_digest

PEERS = ["DuckDB", "Polars", "PyArrow"]
MOST_BEHIND_RUST = 0.9
LEAST_AHEAD_OF_PEERS = 3


def readers(threads: int) -> dict[str, Callable[[str], Any]]:
    """Each gives its library's own table; ours is timed until PyArrow has it."""
    os.environ["POLARS_MAX_THREADS"] = str(threads)  # read when Polars is imported
    import duckdb
    import polars
    import pyarrow
    import pyarrow.json

    import jsonreel

    pyarrow.set_cpu_count(threads)
    arrow_options = pyarrow.json.ReadOptions(use_threads=threads > 1)
    database = duckdb.connect(config={"threads": threads})
    query = f"from read_json(?, {EVERY_KEY})"

    def from_file_object(path: str) -> Any:
        with open(path, "rb") as file:
            return pyarrow.table(jsonreel.read_table(file, threads=threads))

    return {
        "read_table": lambda path: pyarrow.table(jsonreel.read_table(path, threads=threads)),
        "file object": from_file_object,
        "DuckDB": lambda path: database.sql(query, params=[path]).to_arrow_table(),
        "Polars": lambda path: polars.read_ndjson(path, infer_schema_length=SAMPLE),
        "PyArrow": lambda path: pyarrow.json.read_json(path, arrow_options),
    }


def race(
    path: Path,
    contenders: dict[str, Callable[[str], Any]],
    rust: Callable[[Path], str],
    rounds: int,
) -> dict[str, float]:
    """Median MB/s, taking the readers in turn. The first round checks answers and is not timed."""
    expected = table_digest(contenders["read_table"](str(path)))
    seconds: dict[str, list[float]] = {name: [] for name in ["Rust", *contenders]}
    for round_number in range(rounds + 1):
        elapsed, rows = rust(path).split()
        seconds["Rust"].append(float(elapsed))
        if int(rows) != expected[0]:
            sys.exit(f"Rust read {rows} rows of {path}")
        for name, read in contenders.items():
            started = time.perf_counter()
            table = read(str(path))
            seconds[name].append(time.perf_counter() - started)
            if round_number == 0 and table_digest(table) != expected:
                sys.exit(f"{name} read another table from {path}")
            del table
    return {name: path.stat().st_size / 1e6 / median(times[1:]) for name, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rust", required=True, help="the built table-reader program")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    contenders = readers(arguments.threads)
    print(", ".join(f"{name} {version(name)}" for name in ["jsonreel", *PEERS]), end="\n\n")
    headings = ["Table", "Threads", "Rust", *contenders, "of Rust", "of best peer", "Targets"]
    print("| " + " | ".join(headings) + " |\n|---|" + "--:|" * (len(headings) - 1))

    pipe = subprocess.PIPE
    with subprocess.Popen(arguments.rust, stdin=pipe, stdout=pipe, text=True) as program:

        def rust(path: Path) -> str:
            assert program.stdout is not None
            print(arguments.threads, path, file=program.stdin, flush=True)
            return str(program.stdout.readline())

        for path in arguments.files:
            speeds = race(path, contenders, rust, arguments.rounds)
            of_rust = speeds["read_table"] / speeds["Rust"]
            of_peers = speeds["read_table"] / max(speeds[peer] for peer in PEERS)
            is_met = of_rust >= MOST_BEHIND_RUST and of_peers >= LEAST_AHEAD_OF_PEERS
            cells = [path.stem, str(arguments.threads), *(f"{s:.0f}" for s in speeds.values())]
            cells += [f"{of_rust:.2f}", f"{of_peers:.2f}", "met" if is_met else "missed"]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
