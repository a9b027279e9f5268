"""The data source, driven as Spark's workers drive it but without a cluster: many cheap cases."""

import decimal
import gzip
import time
from functools import reduce

import pyarrow as pa
import pytest
from pyspark.sql import datasource as spark
from pyspark.sql.types import ArrayType, LongType, MapType, StringType, StructType, VariantType
from spark_support import rows, schema_of, source_of, tasks


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r\n \r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_every_split_size_gives_every_row_once(ending, mark, save):
    texts = ["a", "山田" * 9, "", "b"]
    content = (mark + ending.join(f'{{"s":"{text}"}}' for text in texts)).encode()
    path = save(content)
    for size in range(1, len(content) + 2):
        found = tasks(path, splitBytes=size)
        assert len(found) == -(-len(content) // size)
        assert [row["s"] for task in found for row in task] == texts, size


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (b'[\n{"n":1},\n{"n":2}\n]', {}),
        (gzip.compress(b'{"n":1}\n{"n":2}\n'), {}),
        (b'{\n"n":1\n}\n{\n"n":2\n}\n', {}),
        (b'{"data":[{"n":1},{"n":2}]}\n', {"rows": "/data"}),
    ],
    ids=["array", "gzip", "concatenated", "pointer"],
)
def test_what_cannot_be_split_is_one_task(content, options, save):
    for schema in (None, StructType().add("n", "long")):
        assert tasks(save(content), schema, splitBytes=3, **options) == [[{"n": 1}, {"n": 2}]]


def test_directories_globs_and_uris(save, tmp_path):
    for n, name in enumerate(["a/1.json", "a/day=2/2.json", "b/3.json", "b/4.txt"], 1):
        save([{"n": n}], name)
    for name in ["a/_SUCCESS", "a/.1.json.crc", "b/_temporary/5.json", "b/6.json._COPYING_"]:
        save(b"not JSON", name)
    save(b"", "b/empty.json")
    for path, expected in [
        (tmp_path, [1, 2, 3, 4]),
        (tmp_path.as_uri(), [1, 2, 3, 4]),
        (tmp_path / "*/*.json", [1, 3]),
        (f"{tmp_path.as_uri()}/*/?.json", [1, 3]),
        (f"{tmp_path.as_uri()}/[b-z]/", [3, 4]),
    ]:
        assert [row["n"] for row in rows(path, recursiveFileLookup=True)] == expected, path


@pytest.mark.skipif(pa.__version__ == "19.0.0", reason="it has no fsspec URIs")
def test_an_fsspec_uri_is_read(save):
    assert rows(f"fsspec+file://{save([{'n': 1}], 'a/day=1 %3A/1.json').parent}") == [{"n": 1}]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.json", "old/2.json"], "Spark would leave out .*old/2.json"),
        (["1.json", "day=2/2.json"], "not under the same key=value folders"),
        (["day=1/1.json", "hour=2/2.json"], "not under the same key=value folders"),
        (["a/day=1/1.json", "b/day=2/2.json"], "not under the same key=value folders"),
        (["day=/1.json"], "empty key or value"),
        (["at=10%3A00%3A00/1.json"], "no certain type"),
        (["at=2026-01-31 10%3A00%3A00/1.json"], "set timeZone"),
    ],
)
def test_folders_that_spark_would_read_otherwise_are_refused(names, message, save, tmp_path):
    for name in names:
        save([{"n": 1}], name)
    with pytest.raises(ValueError, match=message):
        rows(tmp_path)
    assert rows(tmp_path, recursiveFileLookup=True) == [{"n": 1}] * len(names)


def test_the_columns_of_folders_are_chosen_and_typed_like_others(save, tmp_path):
    save([{"n": 1}], "day=07/1.json")
    assert rows(tmp_path, columns="day,n") == [{"day": 7, "n": 1}]
    assert rows(tmp_path, columns="day") == [{"day": 7}]
    assert rows(tmp_path, StructType().add("DAY", "string")) == [{"DAY": "07"}]
    with pytest.raises(ValueError, match="the schema lacks 'day'"):
        rows(tmp_path, StructType().add("n", "long"))
    with pytest.raises(ValueError, match="cannot read the folder day=07"):
        rows(tmp_path, StructType().add("day", "date"))


def test_a_column_with_no_value_is_a_string(save):
    found = [{"a": None, "b": {"c": []}}, {"a": "late", "b": {"c": ["late"]}}]
    for path in (save(found[:1], "none.json"), save(found, "late.json")):
        schema = schema_of(path, sample=1).simpleString()
        assert schema == "struct<a:string,b:struct<c:array<string>>>"
    assert rows(path, sample=1) == found


def test_keys_are_sorted_and_integers_past_64_bits_are_decimals(save):
    saved = [{"z": -1, "by": {f"u{n}": {"ba"[n % 2]: None}}, "l": [{"y": 1}]} for n in range(99)]
    path = save([*saved, {"z": 2**64, "l": [{"x": 2**70}], "by": {"u0": {"a": "late"}}}])
    assert schema_of(path).simpleString() == (
        "struct<by:map<string,struct<a:string,b:string>>,"
        "l:array<struct<x:decimal(38,0),y:bigint>>,z:decimal(38,0)>"
    )
    assert rows(path)[-1]["l"] == [{"x": 2**70, "y": None}]


def test_a_file_that_shrinks_after_planning_is_an_error(save):
    source = source_of(save([{"n": 1}, {"n": 2}]))
    reader = source.reader(source.schema())
    save([{"n": 1}])
    with pytest.raises(OSError, match="cut short"):
        list(reader.read(reader.partitions()[0]))


def test_long_numbers_are_decimals_and_keys_that_are_data_are_a_map(save):
    row = b'{"t":1700000000.123456789,"by":{"u%d":null},"of":{"u%d":1}}'
    path = save(b"\n".join(row % (n, n) for n in range(3000)))
    types = [field.dataType.typeName() for field in schema_of(path)]
    assert types == ["map", "map", "decimal"]
    exact = decimal.Decimal("1700000000.123456789")
    assert rows(path)[7] == {"t": exact, "by": [("u7", None)], "of": [("u7", 1)]}


def test_columns_and_types(save):
    path = save([{"a": 1, "b,c": 2, "d": 3}])
    assert rows(path, columns="d, a", types='{"a": "string"}') == [{"d": 3, "a": "1"}]
    assert rows(path, columns='["b,c"]') == [{"b,c": 2}]


def test_a_time_without_an_offset_needs_a_zone_unless_the_machine_is_in_utc(save, monkeypatch):
    path, schema = save([{"at": "2026-01-31T12:00:00"}]), StructType().add("at", "timestamp")
    monkeypatch.setattr(time, "timezone", 0)
    monkeypatch.setattr(time, "altzone", 0)
    assert rows(path, schema)[0]["at"].isoformat() == "2026-01-31T12:00:00+00:00"
    monkeypatch.setattr(time, "altzone", -3600)
    with pytest.raises(ValueError, match="set timeZone"):
        rows(path, schema)
    assert rows(path, schema, timeZone="Asia/Tokyo")[0]["at"].hour == 3
    assert rows(save([{"at": "2026-01-31T12:00:00+09:00"}]), schema)[0]["at"].hour == 3


@pytest.mark.parametrize(
    ("schema", "options", "message"),
    [
        (None, {"multiLine": "true"}, "no option 'multiline'"),
        (None, {"splitBytes": "0"}, "positive number"),
        (None, {"types": "n=date"}, "must be JSON"),
        (None, {"columns": "m"}, "no row that was sniffed has any of the columns m"),
        (None, {"columns": "n,m"}, 'no column "m"'),
        (StructType().add("n", "long"), {"columns": "n"}, "either a schema"),
        (StructType().add("n", ArrayType(VariantType())), {}, "cannot read the type variant"),
    ],
)
def test_bad_options_say_why(schema, options, message, save):
    with pytest.raises((ValueError, TypeError), match=message):
        rows(save([{"n": 1}]), schema, **options)


@pytest.mark.parametrize(
    ("strict", "wrap"),
    [
        (ArrayType(LongType(), False), lambda n: [n]),
        (MapType(StringType(), LongType(), False), lambda n: {"k": n}),
        (StructType().add("s", ArrayType(ArrayType(LongType(), False))), lambda n: {"s": [[n]]}),
        (StructType().add("s", "long", False), lambda n: {"s": n}),
    ],
    ids=["array", "map", "nested", "struct"],
)
def test_a_null_where_the_schema_allows_none_fails(strict, wrap, save):
    schema = StructType().add("a", strict)
    good = [{"a": None}, {"a": wrap(1)}, {"a": None}]
    value = list(wrap(1).items()) if isinstance(strict, MapType) else wrap(1)
    assert [row["a"] for row in rows(save(good), schema)] == [None, value, None]
    with pytest.raises(ValueError, match="allows none"):
        rows(save([{"a": wrap(None)}]), schema)


def test_a_missing_path_is_an_error(save, tmp_path):
    for path in (tmp_path / "missing", tmp_path / "*.json", save([{"n": 1}], "_hidden.json")):
        with pytest.raises(FileNotFoundError):
            rows(path)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (b'{"k":"a","n":1}\n{"k":"x","n":"x"}\n{"k":"b","n":2}\n', {"where": "@.n > 0"}),
        (b'{"p":[{"k":"a","n":1}]}\n{"p":[{"k":"b","n":2}]}\n', {"rows": "$.p[*]"}),
        (b'{"a":{"n":1},"b":{"n":2}}\n', {"keyColumn": "k"}),
        (b'["n","k"]\n[1,"a"]\n[2,"b"]\n', {"header": True, "rows": "lines"}),
        (b'{"k":"a","n":0,"n":1,}\n// note\n{"k":"b","n":2}\n', {"lenient": True}),
        (b'[{"k":"a","n":1},{"k":"b","n":2},{"k', {"salvage": True}),
    ],
    ids=["where", "query", "keyed", "header", "lenient", "salvage"],
)
@pytest.mark.filterwarnings("ignore:.*cut")
def test_the_options_of_tables_hold_in_every_task(content, options, save):
    for schema in (None, StructType().add("k", "string").add("n", "long")):
        found = rows(save(content), schema, splitBytes=9, **options)
        assert found == [{"k": "a", "n": 1}, {"k": "b", "n": 2}]


def test_nested_columns_the_file_s_name_and_unsigned_ids(save, tmp_path):
    path = save([{"user": {"id": 2**64 - 1, "x": 0}}], "day=1/a.json")
    found = rows(path, columns="user.id,from", fileColumn="from")
    assert found == [{"user.id": 2**64 - 1, "from": str(path)}]
    assert rows(path, columns="user.id", fileColumn="from") == found
    with pytest.raises(ValueError, match="'day' comes from folders"):
        rows(tmp_path, where="@.day == 1")


FILTERED = b"""
{"id":0,"n":1,"x":0.1,"s":"a","ok":true,"in":{"'\\"":1},"at":"2026-01-01T01:00:00+02:00"}
{"id":1,"n":9007199254740993,"x":0.10000000000000000001,"s":"\\uffff","ok":false,"in":{}}
{"id":2,"n":"1","x":NaN,"s":"\\ud83d\\ude00","in":null,"at":"2026-01-01T00:00:00Z"}
{"id":3,"n":null,"x":7,"s":5,"ok":null,"day":"own"}
{"id":4}
"""


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (spark.IsNotNull(("n",)), [0, 1, 2]),
        (spark.IsNotNull(("in", "'\"")), [0]),
        (spark.EqualTo(("n",), 1), [0, 2, 3, 4]),
        (spark.In(("n",), (2, 2**53)), [2, 3, 4]),
        (spark.GreaterThan(("n",), 2**53), [1, 2, 3, 4]),
        (spark.EqualTo(("x",), 0.1), [0, 1, 2, 4]),
        (spark.GreaterThan(("x",), 8.0), [2, 4]),
        (spark.GreaterThanOrEqual(("s",), "\U00010000"), [2, 3, 4]),
        (spark.LessThan(("s",), "6"), [3, 4]),
        (spark.EqualNullSafe(("s",), "5"), [3, 4]),
        (spark.EqualTo(("ok",), False), [1, 2, 3, 4]),
        (spark.EqualNullSafe(("n",), None), None),
        (spark.LessThan(("x",), float("nan")), None),
        (spark.Not(spark.EqualTo(("n",), 1)), None),
        (spark.LessThan(("at",), "2026-01-01T00"), None),
        (spark.IsNotNull(("day",)), None),
    ],
    ids=ascii,
)
def test_a_pushed_filter_drops_only_rows_that_spark_would_drop(given, kept, save, tmp_path):
    save(FILTERED, "day=1/rows.json")
    types = {"id": "long", "n": "long", "x": "double", "s": "string", "ok": "boolean"}
    types |= {"in": StructType().add("'\"", "long"), "at": "timestamp", "day": "string"}
    schema = reduce(lambda schema, field: schema.add(*field), types.items(), StructType())
    reader = source_of(tmp_path, pushFilters=True, where="@.id < 9 || @.no").reader(schema)
    assert list(reader.pushFilters([given])) == [given]
    batches = reader.read(reader.partitions()[0])
    assert [n for batch in batches for n in batch["id"].to_pylist()] == (kept or [0, 1, 2, 3, 4])
