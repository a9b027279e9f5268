import gzip
import io
import os
import re
import struct
import tempfile
from datetime import datetime
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import rows_of

import jsonreel

TABLE = pa.table({"n": [1, None], "x": [2.0, 0.1]})
LINES = b'{"n":1,"x":2.0}\n{"n":null,"x":0.1}\n'
ARRAY = b'[\n{"n":1,"x":2.0},\n{"n":null,"x":0.1}\n]\n'


def text_of(data, **options):
    file = io.BytesIO()
    jsonreel.write(data, file, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        pa.table,
        pl.DataFrame,
        lambda table: duckdb.connect().from_arrow(pa.table(table)),
        lambda table: pa.table(table).to_pandas(types_mapper=pd.ArrowDtype),
    ],
    ids=["jsonreel", "pyarrow", "polars", "duckdb", "pandas"],
)
def test_each_library_s_table_is_read_back_equal(convert, events, events_path):
    text = text_of(convert(jsonreel.read_table(events_path)))
    assert rows_of(jsonreel.read_table(text)) == events


def test_slices_are_written_from_their_offset(events, events_path):
    table = jsonreel.read_table(events_path)
    for part in (pa.table(table)[11:17], pl.DataFrame(table)[11:17]):
        assert rows_of(jsonreel.read_table(text_of(part))) == events[11:17]


def test_polars_nulls_and_categories():
    frame = pl.DataFrame({"none": [None], "kind": pl.Series(["a"], dtype=pl.Categorical)})
    assert text_of(frame) == b'{"none":null,"kind":"a"}\n'
    assert text_of(pl.DataFrame({"a": [{"b": [None]}]})) == b'{"a":{"b":[null]}}\n'


def test_a_fault_in_the_other_library_s_stream_is_raised():
    def batches():
        yield from TABLE.to_batches()
        raise RuntimeError("the query failed")

    with pytest.raises(jsonreel.Error, match="the query failed"):
        text_of(pa.RecordBatchReader.from_batches(TABLE.schema, batches()))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.ndjson", LINES), ("a.JSON", ARRAY), ("a.json.gz", ARRAY), ("a.jsonl.zst", LINES)],
)
def test_the_name_picks_framing_and_compression(name, expected, tmp_path):
    jsonreel.write(TABLE, tmp_path / name)
    assert pa.input_stream(tmp_path / name, compression="detect").read() == expected
    assert os.listdir(tmp_path) == [name]


def test_rows_and_omit_nulls():
    assert text_of(TABLE, rows="array") == ARRAY
    assert text_of(TABLE, rows="/data") == b'{"data":' + ARRAY.rstrip() + b"}\n"
    assert text_of(TABLE, omit_nulls=True) == b'{"n":1,"x":2.0}\n{"x":0.1}\n'


def test_a_file_that_takes_a_little_at_a_time_gets_everything():
    class Narrow(io.BytesIO):
        def write(self, data):
            return super().write(data[:3])

    jsonreel.write(TABLE, file := Narrow())
    assert file.getvalue() == LINES


@pytest.mark.parametrize("answer", [None, True, 10**6])
def test_a_file_that_does_not_count_gets_everything_once(answer):
    class Careless(io.BytesIO):
        def write(self, data):
            super().write(data)
            return answer

    jsonreel.write(TABLE, file := Careless())
    assert file.getvalue() == LINES


def test_zstd_has_two_extensions(tmp_path):
    jsonreel.write(TABLE, tmp_path / "a.json.zstd")
    assert pa.input_stream(tmp_path / "a.json.zstd", compression="zstd").read() == ARRAY


def test_a_replaced_file_keeps_its_group(save):
    path = save(LINES)
    others = {1} if os.getuid() == 0 else set(os.getgroups()) - {path.stat().st_gid}
    if not others:
        pytest.skip("this user is in one group only")
    os.chown(path, -1, min(others))
    jsonreel.write(TABLE, path)
    assert path.stat().st_gid == min(others)


def test_nan_fails_at_its_row_after_the_rows_before_it():
    file = io.BytesIO()
    with pytest.raises(jsonreel.Error) as caught:
        jsonreel.write(pa.table({"x": [1.0, float("nan")]}), file)
    assert (caught.value.row, caught.value.path, file.getvalue()) == (2, "x", b'{"x":1.0}\n')


def test_a_failure_leaves_the_old_file(save):
    path = save(b'{"n":1}\n{"n":2.5}\n')
    with pytest.raises(jsonreel.DriftError):
        jsonreel.write(jsonreel.scan(path, sample=1), path)
    assert path.read_bytes() == b'{"n":1}\n{"n":2.5}\n'
    assert os.listdir(path.parent) == [path.name]


def test_a_file_is_rewritten_from_itself_through_a_link_and_stays_private(save):
    path = save(gzip.compress(ARRAY))
    path.chmod(0o600)
    (link := path.with_name("link")).symlink_to(path)
    jsonreel.write(jsonreel.scan(link), link)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (LINES, 0o600)


@pytest.mark.parametrize(
    ("data", "destination", "error", "message"),
    [
        ([{"n": 1}], io.BytesIO(), TypeError, "list is not a table"),
        (pa.chunked_array([[{"n": 1}, None]]), io.BytesIO(), ValueError, "whole row is null"),
        (TABLE, io.StringIO(), TypeError, "text mode"),
        (TABLE, "missing/a.json", FileNotFoundError, "missing/a.json"),
        (TABLE, "missing/a.parquet", ValueError, "does not belong"),
        (TABLE, "/dev/full", OSError, "No space"),
        (pa.chunked_array([[1]]), io.BytesIO(), ValueError, "not a table"),
    ],
)
def test_failures_say_why(data, destination, error, message):
    with pytest.raises(error, match=message):
        jsonreel.write(data, destination)


def test_an_open_descriptor_is_appended_to(tmp_path):
    log = tmp_path / "app.log"
    log.write_text("earlier\n")
    with log.open("a") as file:
        jsonreel.write(pa.table({"a": [1]}), f"/dev/fd/{file.fileno()}")
    assert log.read_text() == 'earlier\n{"a":1}\n'


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.json.br", "a.jsonl.lz4", "a.parquet.gz"])
def test_a_name_that_promises_another_format_is_refused(name, tmp_path):
    with pytest.raises(ValueError, match="does not belong"):
        jsonreel.write(TABLE, tmp_path / name)
    assert os.listdir(tmp_path) == []


def test_a_replaced_file_keeps_its_access_control_list(save):
    # The owner may write, user 1 may read, and the group and others may do nothing.
    entries = [(1, 6, -1), (2, 4, 1), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path := save(b"old"), "system.posix_acl_access", access)
    except (AttributeError, OSError):
        pytest.skip("this file system has no access control lists")
    jsonreel.write(TABLE, path)
    assert (path.read_bytes(), os.getxattr(path, "system.posix_acl_access")) == (LINES, access)


@pytest.mark.parametrize("read", [jsonreel.scan, jsonreel.read_table])
def test_rows_are_not_written_over_one_of_several_inputs_or_their_rejects(read, save, tmp_path):
    path, _ = save(LINES, "all.ndjson"), save(LINES, "new.ndjson")
    with pytest.raises(ValueError, match="one of several inputs"):
        jsonreel.write(read(tmp_path), path)
    assert path.read_bytes() == LINES
    with pytest.raises(ValueError, match="takes the rejects"):
        jsonreel.write(read(LINES, rejects=tmp_path / "bad"), tmp_path / "bad")


def test_a_wrapped_file_and_a_path_that_can_write_are_destinations(tmpdir):
    with tempfile.NamedTemporaryFile() as file:
        jsonreel.write(TABLE, file)
        file.seek(0)
        assert file.read() == LINES
    jsonreel.write(TABLE, tmpdir / "a.json")
    assert rows_of(jsonreel.read_table(tmpdir / "a.json")) == TABLE.to_pylist()


@pytest.mark.parametrize(
    ("value", "option", "choice", "expected"),
    [
        (float("nan"), "nan", "null", b"null"),
        (float("-inf"), "nan", "string", b'"-Infinity"'),
        (b"\xff", "bytes", "base64", b'"/w=="'),
        (b"\xff", "bytes", "hex", b'"ff"'),
    ],
)
def test_the_error_names_the_option_that_writes_the_value(value, option, choice, expected):
    table = pa.table({"x": [value]})
    with pytest.raises(jsonreel.Error, match=f'{option}="{choice}"'):
        text_of(table)
    assert text_of(table, **{option: choice}) == b'{"x":' + expected + b"}\n"


@pytest.mark.parametrize(
    "wrap",
    [
        lambda texts: texts,
        lambda texts: texts.view(pa.binary()).cast(pa.large_binary()).view(pa.large_string()),
        lambda texts: texts.view(pa.binary()).cast(pa.binary_view()).view(pa.string_view()),
        lambda texts: pa.ListArray.from_arrays([0, 1, 2], texts),
        lambda texts: pa.MapArray.from_arrays([0, 1, 2], texts, [1, 2]),
        lambda texts: pa.StructArray.from_arrays([texts], ["s"]),
        lambda texts: pa.DictionaryArray.from_arrays([0, 1], texts),
    ],
)
def test_strings_that_are_not_utf8_are_refused(wrap):
    # Together, the two halves of "é" are valid.
    halves, whole = (
        pa.array(t).view(pa.string()) for t in ([b"\xc3", b"\xa9"], [b"a", b"\xc3\xa9"])
    )
    with pytest.raises(jsonreel.Error, match='"x" has a string that is not UTF-8'):
        text_of(pa.table({"x": wrap(halves)}))
    assert "é".encode() in text_of(pa.table({"x": wrap(whole)})[1:])


def test_an_index_of_pandas_is_written_only_if_it_has_a_name():
    frame = pd.DataFrame({"a": [5, 6, 7, 8]})
    assert text_of(frame.iloc[[0, 1, 3]]) == b'{"a":5}\n{"a":6}\n{"a":8}\n'
    assert text_of(frame.rename_axis("id")[3:]) == b'{"a":8,"id":3}\n'
    assert text_of(frame.set_index("a", drop=False)[3:]) == b'{"a":8}\n'
    assert text_of(frame.set_index("a")[3:]) == b'{"a":8}\n'
    with pytest.raises(ValueError, match="rename_axis"):
        text_of(frame.describe())
    with pytest.raises(ValueError, match="both named 'a'"):
        text_of(frame.rename_axis("a"))


def test_a_named_range_index_survives_the_way_through_pyarrow():
    frame = pd.DataFrame({"a": [5, 6, 7, 8]}).rename_axis("id")[::-2]
    table = pa.table(frame)
    for data in (frame, table, table.to_batches()[0]):
        assert text_of(data) == b'{"a":8,"id":3}\n{"a":6,"id":1}\n'
    assert text_of(pa.table(frame[[]])) == b'{"id":3}\n{"id":1}\n'
    assert text_of(table.slice(1)) == b'{"a":6}\n'
    with pytest.raises(ValueError, match="read_all"):
        text_of(table.to_reader())
    with pytest.raises(ValueError, match="both named 'a'"):
        text_of(pa.table(frame.rename_axis("a")))


def test_mixed_types_survive_the_way_through_pandas():
    text = (
        b'{"t":"Up","f":1.5,"s":{"v":1,"n":[1,2]},"l":["a",{"b":2}],"m":{"k":[]},"n":1}\n'
        b'{"t":1941,"f":true,"s":{"v":"1","n":[]},"l":[],"m":{"j":"x"},"n":2}\n'
        b'{"t":null,"f":null,"s":null,"l":null,"m":null,"n":3}\n'
    )
    frame = jsonreel.read_table(text, types={"m": "map<json>"}).to_pandas()
    assert list(frame["t"]) == ["Up", 1941, None]
    assert [row["v"] for row in frame["s"][:2]] == [1, "1"]
    assert text_of(frame.drop(columns="m")) == re.sub(rb'"m":({.*?}|null),', b"", text)
    assert list(frame["m"]) == [{"k": []}, {"j": "x"}, None]


def test_pandas_gets_every_digit_of_a_number_among_mixed_types():
    numbers = ["0.1", "0.12345678901234567891", "1e999", "1e-999", "9007199254740993.0", str(2**70)]
    text = "".join(f'{{"x":{value}}}' for value in ['"a"', *numbers]).encode()
    expected = ["a", 0.1, *map(Decimal, numbers[1:5]), 2**70]
    frame = jsonreel.read_table(text).to_pandas()
    assert list(frame["x"]) == expected
    assert list(jsonreel.read_table(text_of(frame)).to_pandas()["x"]) == expected
    with pytest.raises(ValueError, match='column "x"'):
        jsonreel.read_table(text + b'{"x":1e9999999999999999999}').to_pandas()


NOON = datetime.fromisoformat("2026-01-01T12:00:00+02:00")
PERIODS = pd.period_range("2024-01", periods=1, freq="M")


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (pa.table({"x": pa.array([1], pa.int8()).cast(pa.bool8())}), b"true"),
        (pa.table({"x": pa.array([{}], pa.struct([]))}), b"{}"),
        (pd.DataFrame({"x": PERIODS}), None),
        (pd.DataFrame({"x": [[{"at": NOON.date()}]]}), b'[{"at":"2026-01-01"}]'),
        (pd.DataFrame({"x": [NOON.date(), NOON]}), None),
        (pd.DataFrame({"x": [[{"at": NOON.replace(tzinfo=None)}, {"at": NOON}]]}), None),
        (pd.DataFrame({"x": [NOON.timetz()]}), None),
        (pd.DataFrame({"x": pd.Categorical(PERIODS)}), None),
        (pl.DataFrame({"x": pl.Series([1], dtype=pl.Int128)}), None),
        (pl.DataFrame({"x": pl.Series([object()], dtype=pl.Object)}), None),
        (pd.DataFrame({"x": [2**70]}), b"%d" % 2**70),
        (pd.DataFrame({"x": [[1.5, True]]}), b"[1.5,true]"),
        (pd.DataFrame({"x": [[1, "é", {"a": None}]]}), '[1,"é",{"a":null}]'.encode()),
        (pd.DataFrame({"x": [["a", pd.NA, np.array([1.5, np.nan])]]}), b'["a",null,[1.5,null]]'),
        (pd.DataFrame({"x": [{1: "a", "1": "b"}]}), None),
        (pd.DataFrame({"a": [1, 2], "x": [1, NOON]}), None),
        (pd.DataFrame({"x": [[float("inf"), "a"]]}), None),
        (duckdb.sql("select {'at': ['12:00:00+02'::timetz]} as x"), None),
        (duckdb.sql(f"select {2**128 - 1}::uhugeint as x"), None),
        (duckdb.sql("select 1::variant as x"), None),
        (duckdb.sql("select [1]::int[1] as x"), b"[1]"),
    ],
)
def test_a_type_keeps_its_meaning_or_is_refused_by_name(data, expected):
    if expected:
        assert text_of(data) == b'{"x":' + expected + b"}\n"
    else:
        with pytest.raises(ValueError, match='column "x"'):
            text_of(data, bytes="hex")
