import gzip
import io
import os

import duckdb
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
        (pa.table({"d": pa.array([1], pa.duration("s"))}), io.BytesIO(), ValueError, '"d"'),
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
