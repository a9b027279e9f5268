"""Times the `jsonreel` command beside jq, DuckDB and Polars, and measures its peak memory.

Each NDJSON table is repeated up to the size asked for. Needs Linux, GNU time and jq, and the
duckdb and polars packages.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MB = 1_000_000

# Each takes the input, the output, the codec and the threads, and prints the seconds it took, so
# that starting Python does not count. Their options make them keep every key, as jsonreel does.
PEERS = {
    "DuckDB": """
import duckdb
database = duckdb.connect(config={"threads": threads})
start = time.perf_counter()
query = "from read_json($1, map_inference_threshold = -1, field_appearance_threshold = 0)"
database.execute(f"copy ({query}) to $2 (compression {codec})", [source, target])
""",
    "Polars": """
os.environ["POLARS_MAX_THREADS"] = threads
import polars
start = time.perf_counter()
polars.scan_ndjson(source, infer_schema_length=16_384).sink_parquet(target, compression=codec)
""",
}
PEER_FRAME = """
import os, sys, time
source, target, codec, threads = sys.argv[1:]
{}
print(time.perf_counter() - start)
"""
# The rows, and the values in them that are not null.
SUMMARY = """
import sys, polars
table = polars.scan_parquet(sys.argv[1])
print(table.select(polars.len(), polars.sum_horizontal(polars.all().count())).collect().row(0))
"""


@dataclass
class Bench:
    binary: Path
    scratch: Path
    tables: list[Path]
    size: int
    runs: int
    threads: list[int]
    codec: str

    def repeated(self, table: Path, size: int) -> Path:
        """A file of the table's rows, over and over, that ends at the first line past `size`."""
        path, text = self.scratch / f"{size}.ndjson", table.read_bytes()
        copies, rest = divmod(size, len(text))
        return write(path, [*[text] * copies, text[: text.index(b"\n", rest) + 1]])

    def measure(self, *command: object, cores: int = 1) -> tuple[float, float]:
        """The median seconds, and the most MiB, of a command whose output is thrown away."""
        report, seconds, peaks = self.scratch / "peak", [], []
        for _ in range(self.runs):
            start = time.perf_counter()
            run("time", "-f", "%M", "-o", report, *command, cores=cores, keep=False)
            seconds.append(time.perf_counter() - start)
            peaks.append(int(report.read_text()) / 1024)
        return statistics.median(seconds), max(peaks)


def run(*command: object, cores: int = 1, keep: bool = True) -> str:
    """Runs a command on just so many cores, however many threads it starts."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    return subprocess.run(
        [str(word) for word in command],
        check=True,
        text=True,
        stdout=subprocess.PIPE if keep else subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    ).stdout


def write(path: Path, pieces: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(pieces)
    return path


def first_key(table: Path) -> str:
    with table.open() as lines:
        return str(next(iter(json.loads(next(lines)))))


def versus_jq(bench: Bench) -> Iterator[list[str]]:
    yield ["Table", "Command", "jsonreel s", "MiB", "jq s", "Ratio (target 20)", "On one core"]
    for table in bench.tables:
        key = first_key(table)
        small, large = bench.repeated(table, MB), bench.repeated(table, bench.size)
        for command, program in ((["minify"], "."), (["get", f"/{key}"], f".[{json.dumps(key)}]")):
            ours, theirs = [bench.binary, *command], ["jq", "-c", program]
            # jq rewrites numbers, so both are read as floats.
            answers = [
                [json.loads(line, parse_int=float) for line in run(*tool, small).split("\n")[:-1]]
                for tool in (ours, theirs)
            ]
            if answers[0] != answers[1]:
                sys.exit(f"jq and `jsonreel {command[0]}` disagree on {table}")
            seconds, peak = bench.measure(*ours, large, cores=max(bench.threads))
            (alone, _), (jq, _) = bench.measure(*ours, large), bench.measure(*theirs, large)
            figures = [f"{figure:.1f}" for figure in (jq, jq / seconds, jq / alone)]
            yield [table.stem, f"`{' '.join(command)}`", f"{seconds:.2f}", f"{peak:.0f}", *figures]


def shapes(bench: Bench) -> Iterator[list[str]]:
    yield ["One line holding", "`minify` s", "MiB", "`get` s", "MiB (target 32)"]
    row = bench.tables[0].read_bytes().partition(b"\n")[0]
    for name, opening, unit, closing, pointer in (
        ("an array of rows", b'{"a":[', row + b",", b"0]}", "/a/*"),
        ("an array of zeros", b'{"a":[', b"0,", b"0]}", "/a/5"),
        ("an object of small members", b"{", b'"key":[1],', b'"a":0}', "/a"),
        ("one string", b'{"a":"', b"line of caf\\u00e9 text\\n", b'"}', "/a"),
    ):
        megabyte = unit * (MB // len(unit))
        path = write(
            bench.scratch / "shape.json", [opening, *[megabyte] * (bench.size // MB), closing]
        )
        cells = [name]
        for command in (["minify"], ["get", pointer]):
            seconds, peak = bench.measure(bench.binary, *command, path)
            cells += [f"{seconds:.2f}", f"{peak:.0f}"]
        yield cells


def parquet(bench: Bench) -> Iterator[list[str]]:
    timings = [f"{name} s" for name in ("jsonreel", *PEERS)]
    sizes = f"MB written ({', '.join(('jsonreel', *PEERS))})"
    yield ["Table", "Threads", *timings, "Ratio (target 1.5)", sizes]
    targets = [bench.scratch / f"{name}.parquet" for name in ("jsonreel", *PEERS)]
    for table in bench.tables:
        source = bench.repeated(table, bench.size)
        for threads in bench.threads:
            rounds = []
            for _ in range(bench.runs):
                for target in targets:
                    target.unlink(missing_ok=True)
                start = time.perf_counter()
                options = ["--threads", threads, "--compression", bench.codec]
                run(bench.binary, "convert", source, targets[0], *options, cores=threads)
                seconds = [time.perf_counter() - start]
                for program, target in zip(PEERS.values(), targets[1:], strict=True):
                    arguments = [PEER_FRAME.format(program), source, target, bench.codec, threads]
                    seconds.append(
                        float(run(sys.executable, "-c", *arguments, cores=threads).split()[-1])
                    )
                rounds.append(seconds)
            ours, *peers = map(statistics.median, zip(*rounds, strict=True))
            written = ", ".join(f"{target.stat().st_size / MB:.0f}" for target in targets)
            figures = [f"{figure:.2f}" for figure in (ours, *peers, min(peers) / ours)]
            yield [table.stem, str(threads), *figures, written]
        if (
            len({run(sys.executable, "-c", SUMMARY, target, cores=threads) for target in targets})
            != 1
        ):
            sys.exit(f"the Parquet files of {table} differ")


def memory(bench: Bench) -> Iterator[list[str]]:
    sizes, threads = (bench.size, 4 * bench.size), max(bench.threads)
    yield ["Table", *(f"MiB for {size // MB} MB" for size in sizes)]
    for table in bench.tables:
        cells = [table.stem]
        for size in sizes:
            command = ["convert", bench.repeated(table, size), bench.scratch / "memory.parquet"]
            _, peak = bench.measure(bench.binary, *command, "--threads", threads, cores=threads)
            cells.append(f"{peak:.0f}")
        yield cells


def startup(bench: Bench) -> Iterator[list[str]]:
    yield ["Command on 1 KB", "ms (target 5)"]
    source, target = (
        bench.repeated(ROOT / "data/events.ndjson", 1000),
        bench.scratch / "small.parquet",
    )
    for command in (
        ["validate", source],
        ["pretty", source],
        ["get", "/id", source],
        ["head", source],
        ["convert", source, target],
    ):
        seconds = []
        for _ in range(100):
            target.unlink(missing_ok=True)
            start = time.perf_counter()
            subprocess.run(
                [str(word) for word in (bench.binary, *command)],
                check=True,
                stdout=subprocess.DEVNULL,
            )
            seconds.append(time.perf_counter() - start)
        yield [f"`{command[0]}`", f"{statistics.median(seconds) * 1000:.1f}"]


def main() -> None:
    parts = {part.__name__: part for part in (versus_jq, shapes, parquet, memory, startup)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", help="files of NDJSON")
    parser.add_argument("--only", choices=parts, action="append", help="run just this part")
    parser.add_argument("--mb", type=int, default=500, help="size of each input (default 500)")
    parser.add_argument("--runs", type=int, default=3, help="runs for each median (default 3)")
    parser.add_argument("--threads", type=int, action="append", help="default: 1, and every core")
    parser.add_argument("--codec", choices=["snappy", "zstd"], default="snappy")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/jsonreel")
    given = parser.parse_args()
    threads = given.threads or sorted({1, len(os.sched_getaffinity(0))})

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            given.binary.resolve(),
            Path(scratch),
            given.tables,
            given.mb * MB,
            given.runs,
            threads,
            given.codec,
        )
        for name in given.only or parts:
            for index, cells in enumerate(parts[name](bench)):
                print(f"| {' | '.join(cells)} |", flush=True)
                if index == 0:
                    print("|---" * len(cells) + "|")
            print()


if __name__ == "__main__":
    main()
