"""Files as people have them: each reads, or gets advice that works when it is followed."""

import bz2
import gzip
import json
import lzma
import re

import pyarrow as pa
import pytest
from support import ROOT, Pipe, rows_of

import jsonreel

ROWS = [{"id": "a", "n": 1}, {"id": "b", "n": 2}]
READERS = pytest.mark.parametrize("read", [jsonreel.read_table, jsonreel.scan])


def advised(message):
    """The keyword arguments that a message spells out."""
    spelled = re.findall(r"""\b\w+=(?:True|'[^']*'|"[^"]*")""", str(message))
    assert spelled, message
    return eval(f"dict({', '.join(spelled)})")


@READERS
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (json.dumps([ROWS[0], {"id": 0, "x": 1}, ROWS[1]]), {"where": "@.n >= 1"}),
        (json.dumps({"pages": [{"rows": [row]} for row in ROWS]}), {"rows": "$.pages[*].rows[*]"}),
        ('{"a": {"n": 1}, "b": {"n": 2}}', {"key_column": "id"}),
        ('[["id", "n"], ["a", 1], ["b", 2]]', {"header": True}),
        ('[["a", 1], ["b", 2]]', {"columns": ["id", "n"]}),
        ('[{"id": "a", "n": 0, "n": 1}, /* b */ {"id": "b", "n": 2,},]', {"lenient": True}),
    ],
    ids=["where", "query", "keyed", "header", "named", "lenient"],
)
def test_each_shape_reads_with_its_option(read, text, options):
    assert rows_of(read(text.encode(), **options)) == ROWS


@READERS
def test_nested_columns_and_the_name_of_the_file(read, save):
    paths = [save([{"user": row}], f"{row['id']}.jsonc") for row in ROWS]
    paths[1].write_text("// a comment\n" + paths[1].read_text())
    found = rows_of(read(paths, columns=["from", "user.n"], file_column="from", where=None))
    assert found == [{"from": str(paths[0]), "user.n": 1}, {"from": str(paths[1]), "user.n": 2}]
    assert rows_of(read(paths, columns=["user.n"], file_column="from")) == found


@pytest.mark.parametrize("read", [jsonreel.read_table, jsonreel.scan, jsonreel.sniff])
@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: {"count": 30, "da\u200bta\\": rows},
        lambda rows: {row["id"]: {"n": row["n"]} for row in rows},
        lambda rows: {key: {str(n): row[key] for n, row in enumerate(rows)} for key in rows[0]},
    ],
    ids=["wrapper", "keyed", "pandas"],
)
def test_one_row_that_looks_like_a_table_gets_a_warning(read, files, shape, save):
    rows = [{"id": f"u{1000 + n}", "n": n} for n in range(30)]
    paths = [save([shape(rows)], f"{n}.json") for n in range(files)]
    with pytest.warns(UserWarning, match="to read it as a table") as caught:
        read(paths)
    assert caught[0].filename == __file__
    found = rows_of(jsonreel.read_table(paths, **advised(caught[0].message)))
    assert [row["n"] for row in found] == list(range(30)) * files


@READERS
@pytest.mark.parametrize("wrapper", [b"", b'{"meta": {}, "data": '])
def test_an_array_that_was_cut_off_is_salvaged_with_one_warning(read, wrapper):
    text = wrapper + json.dumps(ROWS * 2).encode()[:50]
    with pytest.raises(jsonreel.Error) as refusal:
        rows_of(read(text))
    with pytest.warns(UserWarning, match=r"\b2 ") as caught:
        assert rows_of(read(text, **advised(refusal.value.hint))) == ROWS
    assert len(caught) == 1


@pytest.mark.parametrize("fault", ['"n": 2,', '"n": 2 /**/', '"n": 0, "n": 2'])
def test_what_leniency_cures_names_it(fault):
    text = f'[{{"id": "a", "n": 1}}, {{"id": "b", {fault}}}]'.encode()
    with pytest.raises(jsonreel.Error) as refusal:
        jsonreel.read_table(text)
    assert rows_of(jsonreel.read_table(text, **advised(refusal.value.hint))) == ROWS


@pytest.mark.parametrize("read", [jsonreel.read_table, lambda text: list(jsonreel.items(text))])
@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (b"PK\x03\x04 and so on", "unzip -p"),
        ('{"n": 1}'.encode("utf-32"), "iconv -f UTF-32"),
        (b'{"n": "caf\xe9"}', "windows-1252"),
        (b'{"n": 1}\nready\n{"n": 2}\n', "rejects="),
    ],
)
def test_what_is_not_json_names_a_way_forward(read, text, advice):
    with pytest.raises(jsonreel.Error, match=advice):
        read(text)


def test_a_bad_filter_is_pointed_into():
    with pytest.raises(jsonreel.Error, match=r"^@\.n = 1: .*column 5") as caught:
        jsonreel.read_table(b'{"n": 1}', where="@.n = 1")
    assert caught.value.kind == "Format"


def in_two(compress):
    return lambda text: compress(text[:99].encode()) + compress(text[99:].encode())


SAVED = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: text.replace("\n", "\n \n\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "UTF-16 LE": lambda text: f"\ufeff{text}".encode("utf-16-le"),
    "UTF-16 BE in gzip": lambda text: gzip.compress(f"\ufeff{text}".encode("utf-16-be")),
    "gzip with padding": lambda text: gzip.compress(text.encode()) + bytes(512),
    "gzip": in_two(gzip.compress),
    "zstd": in_two(lambda part: pa.compress(part, "zstd", asbytes=True)),
    "bzip2": in_two(bz2.compress),
    "xz": in_two(lzma.compress),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize(("name", "rows"), [("events.ndjson", None), ("sample.json", "/films")])
def test_the_samples_read_the_same_however_they_are_saved(name, rows, way, save):
    text = (ROOT / "data" / name).read_text("utf-8")
    values = list(map(json.loads, [text] if rows else text.splitlines()))
    table, saved = rows_of(jsonreel.read_table(text.encode(), rows=rows)), SAVED[way](text)
    for source in (lambda: save(saved, name), lambda: Pipe(saved)):
        assert rows_of(jsonreel.read_table(source(), rows=rows)) == table
        assert list(jsonreel.items(source())) == values


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: "".join(json.dumps(row, indent=1) for row in rows),
        lambda rows: json.dumps(rows[:9]) + "\n" + json.dumps(rows[9:]),
    ],
    ids=["array", "indented", "batches"],
)
def test_the_sample_reads_the_same_in_every_layout(write):
    text = (ROOT / "data/events.ndjson").read_bytes()
    saved = write(list(map(json.loads, text.splitlines()))).encode()
    assert rows_of(jsonreel.read_table(saved)) == rows_of(jsonreel.read_table(text))
