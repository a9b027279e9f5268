"""PyArrow, Polars and DuckDB take what we read."""

import datetime
import decimal
import gc
import json
from xml.etree.ElementTree import XML

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.json
import pytest
from support import Pipe, rows_of

import jsonreel


def from_duckdb(data):
    relation = duckdb.connect().sql("select * from data")
    return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]


LIBRARIES = pytest.mark.parametrize(
    "take",
    [rows_of, lambda data: pl.DataFrame(data).to_dicts(), from_duckdb],
    ids=["pyarrow", "polars", "duckdb"],
)
READERS = pytest.mark.parametrize("read", [jsonreel.read_table, jsonreel.scan])


@LIBRARIES
@READERS
def test_every_row_arrives_each_time_it_is_taken(take, read, events, events_path):
    data = read(events_path)
    assert take(data) == events
    assert take(data) == events


@LIBRARIES
def test_a_scan_of_a_python_file_is_decoded_on_threads(take, events, events_path):
    with events_path.open("rb") as file:
        assert take(jsonreel.scan(file, threads=2)) == events


@LIBRARIES
def test_each_batch_is_a_table_too(take, events, events_path):
    batches = list(jsonreel.scan(events_path))
    assert len(batches) > 2
    assert [row for batch in batches for row in take(batch)] == events
    assert [pa.record_batch(batch).num_rows for batch in batches] == list(map(len, batches))


def test_clean_data_equals_what_each_library_reads_itself(events_path):
    table = jsonreel.read_table(events_path)
    assert pa.table(table).equals(pyarrow.json.read_json(events_path))
    assert pl.DataFrame(table).equals(pl.read_ndjson(events_path))
    assert from_duckdb(table) == from_duckdb(duckdb.read_json(events_path).to_arrow_table())


@LIBRARIES
def test_declared_types_and_json_text(take):
    text = b'{"day":"2026-01-31","price":1.25,"kind":"a","any":[1]}\n{"any":"x"}'
    types = {"day": "date", "price": pa.decimal128(5, 2), "kind": "dictionary"}
    first, second = take(jsonreel.read_table(text, types=types))
    day, price = datetime.date(2026, 1, 31), decimal.Decimal("1.25")
    assert first == {"day": day, "price": price, "kind": "a", "any": "[1]"}
    assert second == {"day": None, "price": None, "kind": None, "any": '"x"'}


def test_json_text_keeps_its_extension_type():
    data = jsonreel.read_table(b'{"any":1}\n{"any":{"a":2}}')
    assert pa.schema(data).field("any").type == pa.json_()
    assert duckdb.sql("select any_value(data.any->>'a') from data").fetchall() == [("2",)]


def test_buffers_are_shared_and_outlive_the_table():
    table = jsonreel.read_table(b'{"n":1}\n{"n":2}')
    first, second = (pa.table(table)["n"].chunk(0) for _ in range(2))
    through_polars = pl.DataFrame(table)["n"].to_arrow()
    assert len({array.buffers()[1].address for array in (first, second, through_polars)}) == 1
    del table, second, through_polars
    gc.collect()
    assert first.to_pylist() == [1, 2]


def test_duckdb_joins_a_scan_with_itself(events, events_path):
    with events_path.open("rb") as file:
        connection = duckdb.connect().register("events", jsonreel.scan(file))
        query = "select count(*) from events a join events b using (id)"
        assert connection.sql(query).fetchall() == [(len(events),)]


@LIBRARIES
def test_a_pipe_is_taken_once_and_then_fails(take):
    data = jsonreel.scan(Pipe(b'{"n":1}\n{"n":2}\n'))
    assert take(data) == [{"n": 1}, {"n": 2}]
    with pytest.raises(Exception, match="already been read"):
        take(data)


@LIBRARIES
def test_a_fault_in_a_scan_reaches_the_library(take):
    data = jsonreel.scan(b'{"n":1}\n{"n":2.5}\n', sample=1)
    with pytest.raises(Exception, match=r"found 2\.5 at line 2, column 6 \(byte 13\)"):
        take(data)


def test_a_key_that_arrow_cannot_carry_is_refused():
    with pytest.raises(ValueError, match="Null byte"):
        pa.table(jsonreel.read_table(rb'{"a\u0000b":1}'))


def test_a_table_converts_itself(events, events_path):
    table = jsonreel.read_table(events_path)
    assert table.to_pyarrow().to_pylist() == table.to_polars().to_dicts() == events
    assert table.to_pandas().equals(pa.table(table).to_pandas())


def test_pandas_gets_every_digit_of_integers_beside_nulls():
    n = 2**60 + 1
    rows = [{"i": n, "u": n * 8, "s": {"i": n}, "l": [n, None], "m": {"k": n}}, {"s": {"i": None}}]
    text = json.dumps(rows).encode()
    frame = jsonreel.read_table(text, types={"u": "uint64", "m": "map<int64>"}).to_pandas()
    assert [str(frame[name].dtype) for name in "iu"] == ["Int64", "UInt64"]
    first = {name: frame[name][0] for name in frame}
    assert {**first, "l": list(first["l"])} == rows[0]


def test_a_notebook_shows_the_first_rows_as_text():
    rows = [{"<b>": "<script>&", "n": None, "long": "x" * 999}, *({"n": n} for n in range(100))]
    html = jsonreel.read_table(json.dumps(rows).encode())._repr_html_()
    shown = [["".join(cell.itertext()) for cell in row] for row in XML(html).iter("tr")]
    assert shown[:2] == [["<b>", "n", "long"], ["string", "int64", "string"]]
    assert shown[2] == ["<script>&", "null", "x" * 80 + "…"]
    assert shown[3:] == [["null", str(n), "null"] for n in range(9)]
    assert "rows: 101" in html
