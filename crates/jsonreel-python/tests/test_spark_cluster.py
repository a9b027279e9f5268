"""The data source on a real cluster: two executors in their own JVMs, on loopback."""

import datetime
import decimal
import gzip
import json
import shutil
import sys

import pytest
from pyspark.sql import SparkSession
from pyspark.sql.functions import spark_partition_id
from spark_support import rows, schema_of
from support import ROOT, examples

import jsonreel.spark


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.session.timeZone": "UTC",
            "spark.task.maxFailures": 2,
            # A busy machine must not make the cluster give its executors up.
            "spark.network.timeout": "600s",
            "spark.worker.timeout": 600,
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "600s",
            "spark.cores.max": 2,
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        with builder.getOrCreate() as session:
            yield session


def load(spark, path, **options):
    return spark.read.format("jsonreel").load(str(path), **options)


def rows_of(frame):
    return [row.asDict(recursive=True) for row in frame.collect()]


def test_both_executors_read_and_every_row_arrives_once(spark, events, events_path):
    frame = load(spark, events_path, splitBytes=400_009)
    assert frame.rdd.getNumPartitions() == -(-events_path.stat().st_size // 400_009)
    assert rows_of(frame) == events
    executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    summaries = [executors.apply(n) for n in range(executors.size())]
    assert len([summary for summary in summaries if summary.totalTasks()]) == 2


@pytest.mark.slow
def test_clean_data_equals_spark_s_own_reader(spark, events_path):
    frame = load(spark, events_path)
    assert frame.collect() == spark.read.schema(frame.schema).json(str(events_path)).collect()


# The first row and its CRLF end at byte 19, and the second is longer than every split.
@pytest.mark.parametrize("size", [7, 17, 18, 19, 20, 53])
@pytest.mark.slow
def test_awkward_splits_crlf_and_long_rows(spark, size, save):
    texts = ["first", "山田" * 11, "", "last"]
    content = (
        "\ufeff"
        + '{"s": "first"}\r\n'
        + f'{{"s":"{texts[1]}"}}\r\n\r\n{{"s":""}}\r\n{{"s":"last"}}'
    )
    assert content.encode().index(b"\n") == 18
    frame = load(spark, save(content.encode()), splitBytes=size)
    assert [row.s for row in frame.collect()] == texts


@pytest.mark.slow
def test_every_row_arrives_once_after_a_task_fails_midway(spark, events, events_path, tmp_path):
    failures = tmp_path / "failures"

    def fail_once(batches):
        from pyspark import TaskContext

        task = TaskContext.get()
        for batch in batches:
            yield batch
            if (task.partitionId(), task.attemptNumber()) == (1, 0):
                with failures.open("a") as log:
                    log.write("failed\n")
                raise RuntimeError("a planned failure")

    frame = load(spark, events_path, splitBytes=1_500_001)
    assert rows_of(frame.mapInArrow(fail_once, frame.schema)) == events
    assert failures.read_text() == "failed\n"


@pytest.mark.slow
def test_files_merge_in_order_and_only_plain_lines_are_split(spark, save):
    paths = [
        save(b'{"z":1}\n{"z":2}\n', "z.ndjson"),
        save(b'[{"a":[1],"z":2.5},\n{"a":[{}]}]', "a.json"),
        save(gzip.compress(b'{"m":true}\n{"m":false}\n'), "m.gz"),
    ]
    frame = spark.read.format("jsonreel").option("splitBytes", 8).load(list(map(str, paths)))
    assert frame.schema.simpleString() == "struct<a:array<string>,m:boolean,z:double>"
    assert list(map(tuple, frame.select(spark_partition_id(), "z", "a", "m").collect())) == [
        (0, 1.0, None, None),
        (1, 2.0, None, None),
        (2, 2.5, ["1"], None),
        (2, None, ["{}"], None),
        (3, None, None, True),
        (3, None, None, False),
    ]


def test_the_user_s_schema_is_used_and_skips_other_keys(spark, save):
    row = {"n": 1, "price": 1.25, "day": "2026-01-31", "at": "2026-01-31T12:00:00+01:00"}
    path = save([{**row, "counts": {"a": 1}, "other": 0}])
    schema = "price decimal(5,2), n int, day date, at timestamp, counts map<string,long>"
    frame = load(spark, path, schema=schema).selectExpr("* except (at)", "string(at)")
    day, price = datetime.date(2026, 1, 31), decimal.Decimal("1.25")
    assert tuple(frame.first()) == (price, 1, day, {"a": 1}, "2026-01-31 11:00:00")


@pytest.mark.slow
def test_a_struct_with_a_required_field_may_be_null(spark, save):
    saved = [{"s": None}, {"s": {"n": 1}}]
    assert rows_of(load(spark, save(saved), schema="s struct<n: long not null>")) == saved


def test_an_empty_directory_has_no_rows(spark, tmp_path):
    assert load(spark, tmp_path, schema="n long").count() == 0


@pytest.mark.parametrize(("late", "offset"), [({"n": 2.5}, 96), ({"note": "late"}, 91)])
@pytest.mark.slow
def test_data_outside_an_inferred_schema_fails_with_file_offset_and_fix(spark, late, offset, save):
    path = save([{"n": 1}] * 10 + [late])
    with pytest.raises(Exception, match=f"{path}: .* at byte {offset}; sniff all rows") as caught:
        load(spark, path, sample=2, splitBytes=50).collect()
    assert "jsonreel.spark.infer" in str(caught.value)


@pytest.mark.slow
def test_the_columns_option_skips_the_rest(spark, save):
    path = save([{"a": 1, "b": 2, "c": 3}, {"a": 4, "c": "drift", "late": 0}])
    frame = load(spark, path, columns="b,a", sample=1)
    assert list(map(tuple, frame.collect())) == [(2, 1), (None, 4)]


@pytest.mark.slow
def test_exact_inference_equals_one_pass_over_every_row(spark, save):
    saved = [{"n": 1, f"k{9 - n}": n, "any": 1} for n in range(8)] + [{"n": 2.5, "any": "1"}]
    path = save(saved)
    exact = jsonreel.spark.infer(spark, path, splitBytes=60)
    assert list(exact.columns.items()) == sorted(jsonreel.sniff(path).columns.items())
    assert exact.rows_sampled == 9
    found = rows_of(load(spark, path, savedFormat=exact.to_json(), splitBytes=150))
    empty = dict.fromkeys(exact.columns)
    assert found == [{**empty, **row, "any": json.dumps(row["any"])} for row in saved]


def test_the_examples_of_the_manual_run(spark):
    names = {"spark": spark}
    for example in examples("spark.md"):
        # Spark's workers keep the working directory that the session started in.
        exec(example.replace('"data/', f'"{ROOT}/data/'), names)  # noqa: S102
        assert names["frame"].count() == len(jsonreel.read_table(ROOT / "data/events.ndjson"))


@pytest.mark.slow
def test_infer_takes_a_list_of_columns_and_a_dict_of_types(spark, save):
    exact = jsonreel.spark.infer(
        spark, [save([{"a": 1, "b": 2}])], columns=["b"], types={"b": "int8"}
    )
    assert exact.columns == {"b": "int8"}


def assert_as_spark_reads(spark, path, schema=None, **options):
    theirs = spark.read.options(**options).json(str(path), schema=schema)
    if schema is None:
        assert schema_of(path, **options).simpleString() == theirs.schema.simpleString()
    found = sorted(rows(path, schema and theirs.schema, **options), key=lambda row: row["n"])
    assert found == sorted(theirs.toArrow().to_pylist(), key=lambda row: row["n"]), path


def test_columns_and_fields_come_in_spark_s_order(spark, save):
    inner = {"z": 1, "\uff21": 2, "\U0001f600": 3, "B": 4}
    assert_as_spark_reads(spark, save([{"n": 1, "s": inner}, {"n": 2, "l": [inner], "a": None}]))


def test_paths_and_globs_match_as_in_spark(spark, save, tmp_path):
    names = ["a.json", "b.json", "^.json", "[a].json", "_c.json", ".d.json", "_e/a.json"]
    for n, name in enumerate([*names, "h=10%3A00/a b#.json"]):
        save([{"n": n}], name)
    patterns = ["[^a].json", "[!a].json", "[a].json", r"\[a\].json", "{a,b,a}.json", "*", "*/*"]
    for pattern in [*patterns, "{[a-b].json,_e/{a,z}.json}", "?.json", "h=10%3A00"]:
        assert_as_spark_reads(spark, f"file://{tmp_path}/{pattern}")


def test_folders_are_typed_as_in_spark(spark, save, tmp_path):
    null, moment = "__HIVE_DEFAULT_PARTITION__", "2026-11-01 01%3A30%3A00"
    pairs = [
        *[("007", "+1"), ("1", "3000000000"), ("1", "9" * 20), ("1E3", "2"), ("9" * 39, "1")],
        *[("1", "2.5"), ("1.5d", "-Infinity"), ("3000000000", "2.5"), ("1", "a%20b"), ("1", null)],
        *[(null, null), ("true", "false"), ("2026-01-31", null), ("2026-02-30", "2026-1-1")],
        *[("2026-01-31", moment), (moment + ".5", moment), (moment + ".25", "caf%C3%A9")],
    ]
    for n, values in enumerate(zip(*pairs, strict=True)):
        folders = "/".join(f"k{key}={value}" for key, value in enumerate(values))
        save([{"n": n, "K0": "the folder wins", "none": None}], f"{folders}/a.json")
    assert_as_spark_reads(spark, tmp_path, timeZone="America/New_York")


def test_folders_start_below_the_path_or_the_base_path(spark, save, tmp_path):
    for n, name in enumerate(["a=1/b=2/1.json", "a=1/b=3/deeper/2.json", "a=4/b=5/3.json"]):
        save([{"n": n}], name)
    for path in ("", "a=1", "a=1/b=2/1.json", "*/*/*.json"):
        assert_as_spark_reads(spark, tmp_path / path)
    assert_as_spark_reads(spark, tmp_path / "a=*", basePath=str(tmp_path))
    assert_as_spark_reads(spark, tmp_path, recursiveFileLookup="true")
    assert_as_spark_reads(spark, tmp_path, "n long, a string, b double")
    exact = jsonreel.spark.infer(spark, tmp_path)
    ours = load(spark, tmp_path, savedFormat=exact.to_json())
    assert sorted(ours.collect()) == sorted(spark.read.json(str(tmp_path)).collect())


def test_a_repeated_or_skipped_hour_is_read_as_in_spark(spark, save):
    times = ["2025-11-02T01:30:00", "2025-03-09T02:30:00", "2025-06-01T12:00:00"]
    path = save([{"n": n, "at": at} for n, at in enumerate(times)])
    assert_as_spark_reads(spark, path, "n long, at timestamp", timeZone="America/New_York")


def test_a_time_without_an_offset_is_refused_in_a_session_outside_utc(spark, save):
    frame = load(spark, save([{"at": "2026-01-31T12:00:00"}]), schema="at timestamp")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        with pytest.raises(Exception, match="set timeZone"):
            frame.collect()
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")


def test_a_streaming_sink_has_only_the_files_in_its_log(spark, save, tmp_path):
    for n in range(3):
        save([{"n": n, "at": "a b:c"}], f"in/{n}.json")
    spark.conf.set("spark.sql.streaming.fileSink.log.compactInterval", 2)
    out, state = tmp_path / "out", tmp_path / "state"
    files = spark.readStream.schema("n long, at string").option("maxFilesPerTrigger", 1)
    sink = files.json(str(tmp_path / "in")).writeStream.format("json").partitionBy("at")
    sink.trigger(availableNow=True).start(
        str(out), checkpointLocation=str(state)
    ).awaitTermination()
    part = next(out.glob("at=*/part-*"))
    shutil.copy(part, part.with_name("part-replayed.json"))
    assert_as_spark_reads(spark, out)
    assert len(rows(out)) == 3
    part.unlink()
    with pytest.raises(FileNotFoundError, match="is gone"):
        rows(out)


def test_a_view_is_read_and_a_catalog_table_is_refused(spark, save):
    using = f"USING jsonreel OPTIONS (path '{save([{'n': 1}])}')"
    spark.sql(f"CREATE TEMPORARY VIEW viewed {using}")
    assert rows_of(spark.table("viewed")) == [{"n": 1}]
    with pytest.raises(Exception, match="use CREATE TEMPORARY VIEW"):
        spark.sql(f"CREATE TABLE sniffed {using}")
    spark.sql(f"CREATE TABLE stated (n long) {using}")
    with pytest.raises(Exception, match="use CREATE TEMPORARY VIEW"):
        spark.table("stated").collect()


def test_filters_are_pushed_only_on_request_and_change_no_result(spark, save):
    # The last row does not fit the schema, so only a filter that was pushed gets past it.
    saved = [{"n": 1, "u": {"s": "😀"}}, {"n": 2, "u": {"s": "\uffff"}}, {"n": None}, {"n": 3}]
    path, misfit = save(saved), save([*saved, {"n": 0, "u": 5}], "misfit.json")
    schema, setting = "n long, u struct<s string>", "spark.sql.python.filterPushdown.enabled"
    condition = "n > 0 and u.s > '\uffff'"
    spark.conf.set(setting, True)
    try:
        frame = load(spark, path, schema=schema)
        assert rows_of(frame.filter(condition)) == saved[:1]
        assert len(frame.select("n").collect()) == 4
        pushed = load(spark, misfit, schema=schema, pushFilters=True)
        assert rows_of(pushed.filter(condition)) == saved[:1]
    finally:
        spark.conf.unset(setting)
