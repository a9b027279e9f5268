"""The data source, driven as Spark's workers drive it but without a cluster: many cheap cases."""

import gzip
import pickle

import pytest
from pyspark.sql.types import ArrayType, LongType, MapType, StringType, StructType, VariantType

from jsonreel.spark import JsonreelDataSource


def tasks(path, schema=None, **options):
    """The rows of each task."""
    source = JsonreelDataSource({"path": str(path), **{k: str(v) for k, v in options.items()}})
    schema = schema or source.schema()
    reader = pickle.loads(pickle.dumps(source)).reader(schema)
    pieces, reader = reader.partitions(), pickle.loads(pickle.dumps(reader))
    pieces = pickle.loads(pickle.dumps(pieces))
    return [
        [row for batch in reader.read(piece) for row in batch.to_pylist(maps_as_pydicts="strict")]
        for piece in pieces
    ]


def rows(path, schema=None, **options):
    return [row for task in tasks(path, schema, **options) for row in task]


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
        (f"fsspec+file://{tmp_path}/b", [3, 4]),
        (tmp_path / "*/*.json", [1, 3]),
        (f"{tmp_path.as_uri()}/*/?.json", [1, 3]),
        (f"{tmp_path.as_uri()}/[b-z]/", [3, 4]),
    ]:
        assert [row["n"] for row in rows(path)] == expected, path


def test_a_uri_may_hold_spaces_and_hashes(save):
    path = save([{"n": 1}], "año #1/a b.json")
    assert rows(f"file://{path}") == rows(path.as_uri()) == [{"n": 1}]


def test_columns_and_types(save):
    path = save([{"a": 1, "b,c": 2, "d": 3}])
    assert rows(path, columns="d, a", types='{"a": "string"}') == [{"d": 3, "a": "1"}]
    assert rows(path, columns='["b,c"]') == [{"b,c": 2}]


def test_timestamps_without_an_offset_are_in_the_given_zone(save):
    path, schema = save([{"at": "2026-01-31T12:00:00"}]), StructType().add("at", "timestamp")
    assert rows(path, schema)[0]["at"].isoformat() == "2026-01-31T12:00:00+00:00"
    assert rows(path, schema, timeZone="Asia/Tokyo")[0]["at"].hour == 3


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
    assert rows(save(good), schema) == good
    with pytest.raises(ValueError, match="allows none"):
        rows(save([{"a": wrap(None)}]), schema)


def test_a_missing_path_is_an_error(tmp_path):
    for path in (tmp_path / "missing", tmp_path / "*.json"):
        with pytest.raises(FileNotFoundError):
            rows(path)
