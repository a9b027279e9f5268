"""`items`, blocking and async."""

import asyncio
import bz2
import gc
import gzip
import http.client
import io
import json
import lzma
import os
import pickle
import socket
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing
from decimal import Decimal

import pyarrow as pa
import pytest
from support import Pipe

import jsonreel

TEXT = '{"n":1}\n{"n":"山田"}\n'.encode()
ROWS = [{"n": 1}, {"n": "山田"}]


async def chunks(text, size):
    for start in range(0, len(text), size):
        yield text[start : start + size]
        yield b""


def fed(text, *arguments, size=5, **options):
    async def gather():
        return [item async for item in jsonreel.items(chunks(text, size), *arguments, **options)]

    return asyncio.run(gather())


def stored(text, *arguments, **options):
    return list(jsonreel.items(text, *arguments, **{"threads": 2, **options}))


def piped(text, *arguments, **options):
    return stored(Pipe(text), *arguments, **options)


WAYS = pytest.mark.parametrize("read", [stored, piped, fed])


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n\r\n").strip(),
        "".join(json.dumps(row, indent=2) for row in ROWS).encode(),
        TEXT.decode().encode("utf-16"),
        gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:]),
        pa.compress(TEXT, "zstd", asbytes=True),
        bz2.compress(TEXT),
        lzma.compress(TEXT),
    ],
    ids=["clean", "windows", "indented", "utf-16", "gzip", "zstd", "bzip2", "xz"],
)
def test_every_kind_of_source_gives_the_same_items(text, save):
    for source in (save(text), text, bytearray(text), io.BytesIO(text), Pipe(text)):
        assert stored(source) == ROWS
    assert stored(part for byte in text for part in (b"", bytes([byte]))) == ROWS
    for size in (1, 2, 7, 1000):
        assert fed(text, size=size) == fed(bytearray(text), size=size) == ROWS


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_large_input_gives_every_match_in_order(threads, events, events_path):
    assert stored(events_path, threads=threads) == events
    text = json.dumps({"features": events, "count": 1}).encode()
    assert stored(text, "$.features[*]", threads=threads) == events
    wanted = [event["id"] for event in events if event["user"]["age"] > 80]
    assert stored(io.BytesIO(text), "$.features[?@.user.age > 80].id", threads=threads) == wanted


def test_large_chunks_are_taken_whole(events, events_path):
    assert fed(gzip.compress(events_path.read_bytes(), 1), size=100_000) == events


@WAYS
def test_queries_and_options(read):
    text = b'{"a": [1.10, NaN]} {"a": [3]}'
    assert repr(read(text, "/a/*", decimal=True)) == repr([Decimal("1.10"), float("nan"), 3])
    assert read(text, "$.b") == read(b"") == []
    assert read(b"[1, /* two */ 2,]", "$[*]", lenient=True) == [1, 2]
    with pytest.raises(jsonreel.Error, match="lenient=True"):
        read(b"[1, /* two */ 2,]", "$[*]")
    with pytest.raises(TypeError, match="unknown option 'limit'"):
        read(text, limit=1)
    with pytest.raises(jsonreel.Error, match="cut short"):
        read(gzip.compress(text)[:-3])
    with pytest.raises(jsonreel.Error, match="1024"):
        read(b"[" * 2000, "$..x")
    with pytest.raises(jsonreel.Error, match=r"set_int_max_str_digits.* at byte 8$"):
        read(b"[1, [2, " + b"9" * 5000 + b"]]", "$[*]")


@WAYS
def test_where_keeps_the_lines_or_matches_that_pass(read):
    assert read(TEXT * 3, where="@.n == 1") == ROWS[:1] * 3
    assert read(b'{"a": [1, 5, "9", 7]}', "$.a[*]", where="@ > 2") == [5, 7]
    with pytest.raises(jsonreel.Error, match=r"^@\.n = 1: .*column 5"):
        read(TEXT, where="@.n = 1")


def test_an_iterator_gives_the_chunks_of_one_text_or_else_sources(save):
    assert stored(iter([b"1", bytearray(b"2 3")])) == [12, 3]
    assert stored(save(TEXT).parent.glob("*.ndjson")) == ROWS
    assert stored(iter([])) == []
    with pytest.raises(TypeError, match="is bytes, not str"):
        stored(iter([b"1", "2"]))


def test_several_files_and_a_fault_after_the_items_before_it(save, tmp_path):
    save(b"// settings\n[0,]", "a.jsonc")
    path = save(TEXT + b'{"n":oops}\n' + TEXT, "b.ndjson")
    found = jsonreel.items(tmp_path)
    assert [next(found) for _ in range(3)] == [[0], *ROWS]
    with pytest.raises(jsonreel.Error, match=r"b\.ndjson: .* at line 3, column 6") as caught:
        next(found)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.source, error.offset) == ("Syntax", str(path), len(TEXT) + 5)
    assert list(found) == []


@WAYS
def test_bad_lines_are_skipped_and_reported(read, tmp_path):
    text, errors, path = b'{"n":\n' + TEXT + b"oops\n" + TEXT, [], tmp_path / "rejects"
    assert read(text, rejects=errors.append) == read(text, rejects=path) == ROWS * 2
    assert [(error.line, error.bad_line) for error in errors] == [(1, b'{"n":'), (4, b"oops")]
    assert path.read_bytes() == b'{"n":\noops\n'
    assert read(b"[{}]\n[\n[{}]\n", rejects=path) == [[{}], [{}]]


@WAYS
def test_an_input_of_bad_lines_alone_is_saved_and_fails(read, tmp_path):
    text, path = b"{'n': 1}\n{'n': 2}\n", tmp_path / "rejects"
    with pytest.raises(jsonreel.Error, match="every line is bad") as caught:
        read(text, rejects=path)
    assert (caught.value.kind, path.read_bytes()) == ("NoRows", text)
    assert read(b"\n", rejects=path) == []


@WAYS
@pytest.mark.parametrize("asked", [{"query": "$.absent"}, {"where": "@.absent"}])
def test_no_match_is_told_from_no_good_line(read, asked, tmp_path):
    bad, path = b"{'n': 1} is long enough for threads to share out\n" * 9000, tmp_path / "rejects"
    with pytest.raises(jsonreel.Error, match="every line is bad"):
        read(bad, **asked, rejects=path)
    assert path.read_bytes() == bad
    assert read(bad + b'{"n": 1}\n' + bad, **asked, rejects=path) == []


@WAYS
def test_rejects_skip_no_line_of_one_indented_document(read):
    for value in ({"a": ROWS}, ROWS):
        assert read(json.dumps(value, indent=1).encode(), rejects=pytest.fail) == [value]


@WAYS
def test_no_scrap_of_an_indented_value_among_lines_is_an_item(read):
    indented, errors = json.dumps({"a": [1, 2], "b": [{}]}, indent=1).encode() + b"\n", []
    assert read(TEXT + indented + b"3\n" + TEXT, rejects=errors.append) == [*ROWS, 3, *ROWS]
    assert [error.bad_line.strip() for error in errors] == [
        *map(bytes.strip, indented.splitlines())
    ]


@pytest.mark.parametrize("read", [stored, piped])
def test_rejects_are_advised_only_where_they_help(read):
    for text in (b"ready\n" + TEXT, TEXT + b"oops\n"):
        with pytest.raises(jsonreel.Error, match="rejects="):
            read(text)
        assert read(text, rejects=id) == ROWS
    with pytest.raises(jsonreel.Error) as caught:
        read(b"[\n1,\noops\n]")
    assert "rejects" not in str(caught.value)


def test_a_loop_that_was_interrupted_does_not_seem_to_have_ended():
    def interrupted():
        yield TEXT
        raise KeyboardInterrupt

    found = jsonreel.items(interrupted())
    with pytest.raises(KeyboardInterrupt):
        list(found)
    with pytest.raises(RuntimeError, match="interrupted"):
        next(found)


def test_a_loop_can_be_closed_and_is_collected_in_a_cycle(events_path):
    class Job:
        def __init__(self):
            self.found = jsonreel.items(events_path, threads=2, rejects=self.note)
            next(self.found)

        def note(self, error): ...

    with closing(Job().found) as found:
        assert next(found)["id"] == 2**60 + 1
    assert list(found) == []
    job = weakref.ref(Job())
    gc.collect()
    assert job() is None


def test_a_loop_that_stops_early_lets_go_of_everything(save, events_path):
    def resources():
        return [len(os.listdir(f"/proc/self/{kind}")) for kind in ("fd", "task")]

    if not os.path.exists("/proc/self/task"):
        pytest.skip("it counts threads as Linux shows them")
    rejects, path = save(b"old", "rejects"), save(b"oops\n" + events_path.read_bytes())
    before = resources()
    for _ in range(10):
        found = jsonreel.items(path, threads=4, rejects=rejects)
        assert len([next(found) for _ in range(5000)]) == 5000
        del found
    # A thread that has been joined may be listed for a moment longer.
    assert all(now <= then + 3 for now, then in zip(resources(), before, strict=True))
    assert (rejects.read_bytes(), len(os.listdir(path.parent))) == (b"old", 2)
    with pytest.raises(ValueError, match="is an input"):
        jsonreel.items(path, rejects=path)


@pytest.mark.parametrize("kind", ["buffered", "raw", "http"])
@pytest.mark.parametrize(("start", "query"), [(b"", "$"), (b'{"data": [', "$.data[*]")])
def test_a_live_source_delivers_each_item_when_it_has_arrived(kind, start, query):
    ours, theirs = socket.socketpair()
    with ThreadPoolExecutor() as pool, ours, theirs:
        if kind == "http":
            theirs.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            (source := http.client.HTTPResponse(ours)).begin()
        else:
            source = ours.makefile("rb", 0 if kind == "raw" else None)
        found = jsonreel.items(source, query)
        for n, before in enumerate([start, *[b"," if start else b"\n"] * 2]):
            theirs.sendall(before + b'{"n":%d}' % n)
            assert pool.submit(next, found).result(timeout=60) == {"n": n}


def test_an_async_source_is_not_asked_for_more_before_an_item_is_delivered():
    log = []

    async def source():
        for chunk in (b'[{"n":1},{"n"', b":2}", b"]"):
            log.append(chunk)
            yield chunk
        raise ConnectionResetError

    async def consume():
        async for item in jsonreel.items(source(), "$[*]"):
            log.append(item)

    with pytest.raises(ConnectionResetError):
        asyncio.run(consume())
    assert log == [b'[{"n":1},{"n"', {"n": 1}, b":2}", {"n": 2}, b"]"]


def test_an_async_stream_is_read_past_a_timeout_and_a_long_line():
    async def consume():
        stream = asyncio.StreamReader()
        async with aclosing(jsonreel.items(stream, "$[*]")) as found:
            stream.feed_data(b"[1")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(found), 0.01)
            stream.feed_data(b"2" + b",0" * 50_000 + b"]")
            stream.feed_eof()
            return [item async for item in found]

    assert asyncio.run(consume()) == [12] + [0] * 50_000


def test_a_generator_that_a_timeout_has_ended_is_not_taken_for_a_whole_input():
    async def slow():
        yield await asyncio.sleep(600, TEXT)

    async def consume():
        found = jsonreel.items(slow())
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(found), 0.01)
        await anext(found)

    with pytest.raises(RuntimeError, match="a timeout"):
        asyncio.run(consume())


def test_what_a_file_or_the_rejects_function_raises_comes_through():
    class Failing(io.BytesIO):
        def read(self, size):
            return super().read(size) or 1 / 0

    with pytest.raises(ZeroDivisionError):
        stored(Failing(TEXT))
    with pytest.raises(ZeroDivisionError):
        stored(TEXT + b"oops\n", rejects=lambda _: 1 / 0)
