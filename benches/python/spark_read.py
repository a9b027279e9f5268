"""Times the data source beside `spark.read.json`, on a local cluster of two one-core executors."""

import argparse
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql.functions import count, lit
from pyspark.sql.types import StructType

import jsonreel
import jsonreel.spark

EXECUTORS = 2


def start_cluster() -> SparkSession:
    os.environ.update(
        PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13"
    )
    builder = SparkSession.Builder().master(f"local-cluster[{EXECUTORS},1,2048]")
    for name in ("spark.driver.host", "spark.driver.bindAddress"):
        builder = builder.config(name, "127.0.0.1")
    for name in ("spark.ui.enabled", "spark.ui.showConsoleProgress"):
        builder = builder.config(name, "false")
    return builder.getOrCreate()


def readers(spark: SparkSession, schema: StructType) -> dict[str, Callable[[str], DataFrame]]:
    def exact(path: str) -> DataFrame:
        saved = jsonreel.spark.infer(spark, path).to_json()
        return spark.read.load(path, "jsonreel", savedFormat=saved)

    return {
        "Spark, schema": lambda path: spark.read.json(path, schema),
        "ours, schema": lambda path: spark.read.load(path, "jsonreel", schema),
        "Spark, inferring": spark.read.json,
        "ours, sample": lambda path: spark.read.load(path, "jsonreel"),
        "ours, exact": exact,
    }


def seconds_to_read(read: Callable[[str], DataFrame], path: Path, rows: int) -> float:
    """From `load` until the executors have produced every column of every row."""
    started, observed = time.perf_counter(), Observation()
    frame = read(str(path)).observe(observed, count(lit(1)).alias("rows"))
    frame.write.format("noop").mode("overwrite").save()
    seconds = time.perf_counter() - started
    if observed.get["rows"] != rows:
        sys.exit(f"read {observed.get['rows']} rows of {path}, not {rows}")
    return seconds


def race(spark: SparkSession, table: Path, large: Path, gigabytes: float) -> dict[str, float]:
    schema = spark.read.load(str(table), "jsonreel").schema
    contenders = readers(spark, schema)
    # Comparing every value of the small file also warms both executors up.
    in_splits = spark.read.load(str(table), "jsonreel", splitBytes=8 << 20)
    frames = [spark.read.json(str(table), schema), in_splits]
    theirs, ours = (f.selectExpr("count(*)", "bit_xor(xxhash64(*))").collect()[0] for f in frames)
    if theirs != ours:
        sys.exit(f"the readers disagree on {table}")

    text = table.read_bytes()
    copies = math.ceil(gigabytes * 1e9 / len(text))
    with large.open("wb") as file:
        file.writelines([text] * copies)
    rows = copies * ours[0]
    seconds = {name: seconds_to_read(read, large, rows) for name, read in contenders.items()}

    started = time.perf_counter()
    if sum(map(len, jsonreel.scan(large, threads=EXECUTORS))) != rows:
        sys.exit(f"the scan of {table} lost rows")
    return {**seconds, "scan alone": time.perf_counter() - started}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="NDJSON, each repeated to the size")
    parser.add_argument("--gigabytes", type=float, default=1)
    arguments = parser.parse_args()
    with start_cluster() as spark, tempfile.TemporaryDirectory() as folder:
        print(f"Spark {spark.version}, {arguments.gigabytes} GB, seconds (times Spark's speed)\n")
        for index, table in enumerate(arguments.files):
            seconds = race(spark, table, Path(folder) / "large.ndjson", arguments.gigabytes)
            if index == 0:
                print("| Table | " + " | ".join(seconds) + " |\n|---|" + "--:|" * len(seconds))
            cells = [table.stem]
            for name, taken in seconds.items():
                peer = seconds["Spark, schema" if "schema" in name else "Spark, inferring"]
                cells.append(f"{taken:.1f}" + (f" ({peer / taken:.1f}x)" if "ours" in name else ""))
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
