"""DuckDB, Polars and PyArrow reading NDJSON on one thread, for the `tables` benchmark.

Prints the versions. Then, for each line `PEER PATH` on standard input, reads that file with
inference and prints its number of rows and of top-level values that are not null.
"""

import os
import sys

os.environ["POLARS_MAX_THREADS"] = "1"  # read when polars is imported

import duckdb
import polars
import pyarrow
import pyarrow.json


def counts(table: pyarrow.Table) -> tuple[int, int]:
    return table.num_rows, sum(len(column) - column.null_count for column in table.columns)


def read(peer: str, path: str, database: duckdb.DuckDBPyConnection) -> tuple[int, int]:
    if peer == "Polars":
        frame = polars.read_ndjson(path, infer_schema_length=16_384)
        return frame.height, sum(len(column) - column.null_count() for column in frame)
    if peer == "PyArrow":
        return counts(pyarrow.json.read_json(path, pyarrow.json.ReadOptions(use_threads=False)))
    # By default DuckDB reads rows of many keys as one map, which is not the same table.
    query = "from read_json(?, map_inference_threshold = -1, field_appearance_threshold = 0)"
    return counts(database.sql(query, params=[path]).to_arrow_table())


def main() -> None:
    pyarrow.set_cpu_count(1)
    database = duckdb.connect(config={"threads": 1})
    modules = (duckdb, polars, pyarrow)
    print(
        ", ".join(f"{module.__name__} {module.__version__}" for module in modules),
        flush=True,
    )
    for line in sys.stdin:
        peer, path = line.rstrip("\n").split(" ", 1)
        print(*read(peer, path, database), flush=True)


if __name__ == "__main__":
    main()
