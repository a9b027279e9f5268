"""Sources, options and errors."""

import gzip
import io
import lzma
import os
import pickle
import tarfile
import tempfile
import threading
import time

import fsspec
import pyarrow as pa
import pytest
from support import Pipe, rows_of

import jsonreel

TEXT = b'{"n":1}\n{"n":2}\n'
ROWS = [{"n": 1}, {"n": 2}]
DRIFTING = b'{"n":1}\n{"n":2.5,"note":"late"}\n'
WIDENED = [{"n": 1.0, "note": None}, {"n": 2.5, "note": "late"}]


def read(source, **options):
    return rows_of(jsonreel.read_table(source, **options))


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        b'\xef\xbb\xbf{"n":1}\r\n\r\n{"n":2}',
        b'[{"n":1},\n {"n":2}]',
        b'{\n "n": 1\n}{"n":2}',
        gzip.compress(TEXT),
        pa.compress(TEXT, "zstd", asbytes=True),
        TEXT.decode().encode("utf-16"),
        gzip.compress(b"\xfe\xff" + TEXT.decode().encode("utf-16-be")),
    ],
    ids=["clean", "windows", "array", "concatenated", "gzip", "zstd", "utf-16", "gzip-utf-16"],
)
def test_every_kind_of_source_gives_the_same_rows(text, save):
    path = save(text)
    for source in (path, str(path), text, bytearray(text), io.BytesIO(text), Pipe(text)):
        assert read(source) == ROWS
    assert read(memoryview(text)) == ROWS


def test_a_gzip_file_object_over_a_pipe_is_a_pipe():
    assert read(gzip.GzipFile(fileobj=Pipe(gzip.compress(TEXT)))) == ROWS
    assert read(gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(DRIFTING))), sample=1) == WIDENED


def test_a_glob_merges_its_files_in_name_order(save, tmp_path):
    save(b'[{"n":2.5,"note":"late"}]', "b/x.json")
    save([{"n": 1}], "a.json")
    (tmp_path / "folder.json").mkdir()
    assert read(tmp_path / "**/*.json") == WIDENED


def test_a_list_keeps_its_order_and_a_real_name_is_no_glob(save):
    save([{"n": 9}], "a1.json")
    assert read([save([{"n": 1}], "a[1].json"), io.BytesIO(b'{"n":2}')]) == ROWS


def test_a_file_is_read_from_where_it_stands_and_left_open():
    file = io.BytesIO(b"a title\n" + DRIFTING)
    file.readline()
    assert read(file, sample=1) == WIDENED
    assert not file.closed


def test_fsspec_files_widen_on_drift():
    with fsspec.open("memory://drifting.ndjson", "wb") as file:
        file.write(DRIFTING)
    with fsspec.open("memory://drifting.ndjson") as file:
        assert read(file, sample=1) == WIDENED


def test_a_named_pipe_is_read(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    threading.Thread(target=path.write_bytes, args=[TEXT], daemon=True).start()
    assert read(path) == ROWS


def test_objects_that_wrap_a_file_are_read():
    class Upload:
        def __getattr__(self, name):
            return getattr(file, name)

    for kind in (tempfile.NamedTemporaryFile, tempfile.SpooledTemporaryFile):
        with kind() as file:
            file.write(DRIFTING)
            for source in (file, Upload()):
                file.seek(0)
                assert read(source, sample=1) == WIDENED


def test_a_member_of_a_tar_stream_is_a_pipe(save, tmp_path):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.add(save(TEXT))
    with tarfile.open(tmp_path / "a.tgz", "r|gz") as archive:
        assert [read(archive.extractfile(member)) for member in archive] == [ROWS]


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_pipe_that_does_not_block_is_read_to_its_end(buffering):
    def trickle():
        with open(writer, "wb", 0) as pipe:
            for n in range(5):
                pipe.write(b'{"n":%d}\n' % n)
                time.sleep(0.05)

    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    threading.Thread(target=trickle).start()
    with open(reader, "rb", buffering) as pipe:
        assert read(pipe) == [{"n": n} for n in range(5)]


def test_a_folder_is_an_input_and_its_key_value_folders_are_columns(save, tmp_path):
    save(gzip.compress(b'{"n":1}'), "day=1/from=a%20b/part-0.json.gz")
    save([{"n": 2}], "day=2/from=__HIVE_DEFAULT_PARTITION__/part-0.json")
    save(b"", "_SUCCESS")
    expected = [{"n": 1, "day": 1, "from": "a b"}, {"n": 2, "day": 2, "from": None}]
    for source in (tmp_path, tmp_path / "*", tmp_path / "**", tmp_path / "*/*/part-*"):
        assert read(source) == rows_of(jsonreel.scan(source)) == expected, source
    assert list(jsonreel.sniff(tmp_path).columns) == ["n", "day", "from"]
    assert read(tmp_path, columns=["day"], types={"day": "string"}) == [{"day": "1"}, {"day": "2"}]


def test_a_glob_that_matches_files_passes_over_folders(save, tmp_path):
    save(TEXT)
    save(TEXT, "archive/old.ndjson")
    assert read(tmp_path / "*") == ROWS


def test_a_scan_keeps_to_the_file_that_it_opened(save):
    scan = jsonreel.scan(path := save(TEXT))
    rotated = path.rename(path.with_suffix(".1"))
    save([{"n": 3}])
    assert rows_of(scan) == ROWS
    rotated.write_bytes(TEXT[:8])
    with pytest.raises(OSError, match="cut short"):
        list(scan)


def test_a_scan_gives_the_rows_before_drift_and_then_fails(save):
    path = save(DRIFTING)
    batches = iter(jsonreel.scan(path, sample=1))
    assert rows_of(next(batches)) == [{"n": 1}]
    with pytest.raises(jsonreel.DriftError, match=r'sample="all" or types=\{"n"') as caught:
        next(batches)
    assert (caught.value.source, caught.value.line, caught.value.path) == (str(path), 2, "n")
    assert list(batches) == []
    assert rows_of(jsonreel.scan(path, sample="all")) == WIDENED


@pytest.mark.parametrize("wrap", [lambda file: file, lambda file: io.BytesIO(file.read())])
def test_a_file_object_that_shrinks_is_an_error(wrap, save):
    with save(TEXT).open("r+b") as stored:
        scan = jsonreel.scan(file := wrap(stored))
        file.truncate(8)
        with pytest.raises(OSError, match="cut short"):
            list(scan)


def test_a_scan_looks_past_the_default_sample_for_a_column_with_no_value():
    text = b'{"a":null,"b":[]}\n' * 17_000 + b'{"a":"late","b":[1]}\n'
    assert rows_of(jsonreel.scan(text))[-1] == {"a": "late", "b": [1]}
    assert jsonreel.scan(text, sample=5).format.columns["a"] == "null"
    assert jsonreel.scan(Pipe(text)).format.columns["a"] == "null"
    assert len(next(iter(jsonreel.scan(text[:-5])))) == 17_000


def test_a_pipe_cannot_widen():
    with pytest.raises(jsonreel.DriftError):
        read(Pipe(DRIFTING), sample=1)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_threads_and_sample_change_nothing(threads, events, events_path):
    text = events_path.read_bytes() + b'{"late":true}'
    expected = [{**row, "late": None} for row in events]
    expected.append({**dict.fromkeys(events[0]), "late": True})
    assert read(io.BytesIO(text), threads=threads, sample=threads) == expected


def test_columns_rows_and_limit():
    text = b'{"page":1,"data":[{"a":1,"b":2,"c":3},{"a":4,"b":5},{"a":6}]}'
    with pytest.warns(UserWarning, match="rows='/data'"):
        assert "rows='/data'" in repr(jsonreel.read_table(text))
    for reader in (jsonreel.read_table, jsonreel.scan):
        table = pa.table(reader(text, rows="/data", columns=("b", "a"), limit=2))
        assert table.equals(pa.table({"b": [2, 5], "a": [1, 4]}))


def test_an_arrow_schema_skips_other_keys_in_any_framing():
    schema = pa.schema({"n": pa.int8()})
    table = pa.table(jsonreel.read_table([b'[{"n":1,"x":0}]', b'{"n":2}', b""], schema=schema))
    assert table.equals(pa.table({"n": [1, 2]}, schema=schema))


def test_a_format_is_sniffed_printed_saved_and_loaded(save):
    sniffed = jsonreel.sniff(DRIFTING, types={"n": "float32"})
    assert (sniffed.framing, sniffed.rows_sampled) == ("lines", 2)
    assert sniffed.columns == {"n": "float32", "note": "string"}
    assert pa.schema(sniffed) == pa.schema({"n": pa.float32(), "note": pa.string()})
    assert "n     float32  (declared)" in str(sniffed)
    saved = sniffed.to_json()
    for schema in (sniffed, jsonreel.Format.from_json(saved), save(saved.encode("utf-8-sig"))):
        table = jsonreel.read_table(DRIFTING, schema=schema)
        assert (len(table), table.format.columns) == (2, sniffed.columns)


def test_a_format_can_be_sent_to_another_process():
    sent = pickle.loads(pickle.dumps(jsonreel.sniff(TEXT)))
    assert (sent.columns, read(TEXT, schema=sent)) == ({"n": "int64"}, read(TEXT))


def test_each_rejected_line_is_reported_once(tmp_path):
    text, errors, path = b'{"n":1}\n{"n":.5}\n{"n":2}\n[\n', [], tmp_path / "rejects"
    scan = jsonreel.scan(text, rejects=errors.append)
    assert rows_of(scan) == rows_of(scan) == ROWS
    assert [(error.line, error.bad_line) for error in errors] == [(2, b'{"n":.5}'), (4, b"[")]
    path.write_text("from an earlier run")
    assert read(text, rejects=path, sample=1) == ROWS
    assert path.read_bytes() == b'{"n":.5}\n[\n'


def test_rejects_never_overwrite_an_input(save):
    path = save(TEXT)
    with path.open("rb") as file, pa.OSFile(str(path)) as nameless:
        for source in (path, path.with_name("*"), file, nameless):
            with pytest.raises(ValueError, match="is an input"):
                read(source, rejects=path)
    assert path.read_bytes() == TEXT


def test_rejects_never_overwrite_the_saved_format(save):
    path = save(jsonreel.sniff(TEXT).to_json().encode())
    with pytest.raises(ValueError, match="is an input"):
        read(TEXT, schema=path, rejects=path)


def test_rejects_are_untouched_until_every_row_has_been_read(save):
    path, text = save(b"old"), b"oops\n" + TEXT
    for options in ({"threads": "x"}, {"columns": ["m"]}, {"sample": 1}):
        with pytest.raises((TypeError, ValueError)):
            read(Pipe(b"oops\n" + DRIFTING), rejects=path, **options)
    jsonreel.sniff(text, rejects=path)
    scan = jsonreel.scan(text, rejects=path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (b"old", [path.name])
    assert rows_of(scan) == rows_of(scan) == ROWS
    assert path.read_bytes() == b"oops\n"
    read(TEXT, rejects=path)
    assert path.read_bytes() == b""


def test_an_error_has_its_place_and_survives_pickling(save):
    path = save(b'{"a":{"n":1}}\n{"a":{"n":"x"}}\n')
    with pytest.raises(jsonreel.Error) as caught:
        read(path, types={"a.n": "int64"})
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.source, error.path) == ("Type", str(path), "a.n")
    assert (error.line, error.column, error.offset) == (2, 11, 24)
    assert str(error) == f"{path}: {error.message} at line 2, column 11 (byte 24); {error.hint}"


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (b'{"n":1,}', {}, jsonreel.Error, "line 1, column 8"),
        (b"", {}, jsonreel.Error, "no rows"),
        ([], {}, ValueError, "no rows"),
        (lzma.compress(TEXT, lzma.FORMAT_ALONE), {}, jsonreel.Error, "xz -dc"),
        (gzip.compress(TEXT)[:-3], {}, jsonreel.Error, "cut short"),
        ("missing/*.json", {}, FileNotFoundError, "missing"),
        (TEXT.decode(), {}, FileNotFoundError, "give JSON text as bytes"),
        (TEXT, {"rejects": "bad.ndjson.br"}, ValueError, "does not write .br"),
        (TEXT, {"rejects": "missing/bad.ndjson"}, FileNotFoundError, "missing/bad.ndjson"),
        (TEXT, {"schema": "missing.json"}, FileNotFoundError, "missing.json"),
        (io.StringIO("{}"), {}, TypeError, "text mode"),
        (7, {}, TypeError, "not int"),
        ("s3://bucket/key", {}, FileNotFoundError, "fsspec.open"),
        (TEXT, {"threads": -1}, TypeError, "threads takes a count"),
        (TEXT, {"columns": "n"}, TypeError, "columns takes a list"),
        (TEXT, {"rejects": True}, TypeError, "rejects takes a path or a function"),
        (TEXT, {"colums": ["n"]}, TypeError, "unknown option 'colums'"),
        (TEXT, {"columns": ["m"]}, jsonreel.Error, 'no column "m"'),
        (TEXT, {"types": {"n": "whole"}}, jsonreel.Error, "whole"),
        (TEXT, {"types": {"n": int}}, TypeError, "Arrow type"),
        (TEXT, {"schema": {"n": "int8"}}, TypeError, "Arrow schema"),
        (TEXT, {"sample": 0}, jsonreel.Error, "sample size"),
        (TEXT, {"rows": "data"}, jsonreel.Error, "JSON Pointer"),
    ],
)
def test_bad_input_and_options_say_why(source, options, error, message):
    with pytest.raises(error, match=message):
        read(source, **options)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("threads", [1, 2])
def test_what_a_file_raises_comes_through(compress, threads, events_path):
    text = compress(events_path.read_bytes())

    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() + size >= len(text):
                raise ZeroDivisionError("the network is down")
            return super().read(size)

    with pytest.raises(ZeroDivisionError, match="the network is down"):
        read(Failing(text), threads=threads)


def test_what_the_rejects_function_raises_stops_the_read():
    def refuse(error):
        raise LookupError(error.line)

    with pytest.raises(LookupError, match="3"):
        read(TEXT + b"oops\n", rejects=refuse)


@pytest.mark.parametrize("read", [jsonreel.read_table, lambda *a, **k: [*jsonreel.scan(*a, **k)]])
@pytest.mark.parametrize("asked", [{}, {"where": "@.n"}, {"rows": "/n"}])
@pytest.mark.parametrize("is_stated", [False, True])
def test_an_input_of_bad_lines_alone_is_saved_and_fails(read, asked, is_stated, tmp_path):
    text, path = b"{'n': 1}\n{'n': 2}\n", tmp_path / "rejects"
    schema = pa.schema({"n": pa.int64()}) if is_stated else None
    with pytest.raises(jsonreel.Error, match="every line is bad"):
        read(text, schema=schema, rejects=path, **asked)
    assert path.read_bytes() == text


def test_a_read_that_stops_at_a_page_without_rows_leaves_the_old_rejects(tmp_path):
    text, path = b'oops\n{"a":[{"x":1}]}\n{"b":1}\nbad\n', tmp_path / "rejects"
    path.write_text("earlier")
    with pytest.raises(jsonreel.Error) as caught:
        jsonreel.read_table(text, rows="/a", schema=pa.schema({"x": pa.int64()}), rejects=path)
    assert (caught.value.line, path.read_text()) == (3, "earlier")
