"""`loads` gives what `json.loads` gives, or says why it cannot."""

import array
import gc
import json
import mmap
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

import jsonreel

SPACES = st.sampled_from(["", "", " ", "\r\n\t"])
NUMBERS = st.from_regex(
    r"-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,22})?([eE][+-]?[0-9]{1,3})?", fullmatch=True
)
WORDS = st.sampled_from(["null", "true", "false", "NaN", "Infinity", "-Infinity", "-0", "-0.0"])
# Few keys and values, so that they repeat within an object and from one object to the next.
TEXTS = st.sampled_from(["", "a", "b", "é", "abcde", "abXde", "k" * 70]) | st.text()
# Halves of surrogate pairs, and what only looks like one.
TEXTS |= st.text(st.sampled_from("\ud83c\udf19\ufffd\\ud8"), max_size=8)
STRINGS = st.builds(json.dumps, TEXTS, ensure_ascii=st.booleans())


def joined(brackets, parts):
    return st.lists(parts, max_size=6).map(lambda parts: ",".join(parts).join(brackets))


def containers(values):
    spaced = st.tuples(SPACES, values, SPACES).map("".join)
    return joined("[]", spaced) | joined("{}", st.tuples(STRINGS, spaced).map(":".join))


JSON = st.recursive(NUMBERS | WORDS | STRINGS, containers, max_leaves=20)
QUICK = settings(max_examples=200, deadline=None, database=None)


# A `repr` tells 1 from 1.0 and True, and 0.0 from -0.0, shows NaN, and keeps the order of keys.
@QUICK
@given(JSON)
def test_any_text_gives_what_the_standard_library_gives(text):
    for form in (text, text.encode("utf-8", "surrogatepass")):
        assert repr(jsonreel.loads(form)) == repr(json.loads(form))
    assert repr(jsonreel.loads(text, decimal=True)) == repr(json.loads(text, parse_float=Decimal))
    assert repr(jsonreel.loads(text, "$")) == repr([json.loads(text)])
    whole = jsonreel.loads(text, lenient=True)
    with suppress(UnicodeEncodeError):
        assert repr(list(jsonreel.items(text.encode(), lenient=True))) == repr([whole])


@QUICK
@given(JSON, st.integers(0), st.integers(0, 2), st.sampled_from(["", *'",:[]{}\\-.e0N \n\x01é']))
def test_a_damaged_text_is_refused_if_the_standard_library_refuses_it(text, at, lost, added):
    at %= len(text)
    text = text[:at] + added + text[at + lost :]

    def outcome(loads):
        try:
            return repr(loads(text))
        except json.JSONDecodeError:
            return None

    assert outcome(jsonreel.loads) == outcome(json.loads)


@pytest.mark.parametrize(
    "text",
    [
        "[-0, -0.0, -0e0, 1e999, -1e999, 1e-999, NaN, Infinity, -Infinity]",
        f"[{2**63 - 1}, {2**63}, {2**64}, {-(2**63)}, {-(2**63) - 1}, {10**400}]",
        '{"a": 1, "b": 2, "a": null}',
        '[{"a": "x", "b": null}, {"a": null, "b": "x"}, {"a": "y", "b": []}, {"b": 1, "a": "x"}]',
        json.dumps(["ж" * 256, "ж" * 257, "éa", "😀", "\0", "a\0é"], ensure_ascii=False),
        json.dumps([{f"k{n}": {f"k{n % 7}": n, "k": "v"} for n in range(3000)}] * 2),
        (ROOT / "data/sample.json").read_text("utf-8"),
    ],
    ids=["floats", "integers", "repeated", "same keys", "strings", "many keys", "sample"],
)
def test_edge_cases_in_every_form_of_text(text):
    encodings = ["8", "8-sig", "16", "16-le", "16-be", "32", "32-le", "32-be"]
    forms = [text, *(text.encode(f"utf-{name}") for name in encodings)]
    forms += [bytearray(forms[1]), memoryview(forms[1]), array.array("B", forms[3])]
    forms.append(text + " " * (2 << 20))
    for form in forms:
        assert repr(jsonreel.loads(form)) == repr(json.loads(text))


def test_half_a_surrogate_pair_is_kept_unless_reading_is_lenient():
    text = r'{"\ud83c": 1, "\udf19": [2.50, "\\ud83c \ud83c\ud83c\udf19"], "a": "' + '\udf19"}'
    expected = {"\ud83c": 1} | {"\udf19": [2.5, "\\ud83c \ud83c🌙"], "a": "\udf19"}
    for form in (text, *(text.encode(name, "surrogatepass") for name in ("utf-8", "utf-16"))):
        assert jsonreel.loads(form) == json.loads(form) == expected
    assert jsonreel.loads(text, "$.*") == list(expected.values())
    assert repr(jsonreel.loads(text, "$.*[0]", decimal=True)) == "[Decimal('2.50')]"
    assert jsonreel.loads(text, "$.a", lenient=True) == ["\ufffd"]


def test_results_share_nothing_that_can_change():
    first = jsonreel.loads('{"a": "x", "b": null, "c": []}')
    first["c"].append(1)
    first.update(a="changed", b="changed", d="added")
    assert jsonreel.loads('{"a": "x", "b": null, "c": []}') == {"a": "x", "b": None, "c": []}


def test_a_query_gives_a_list_of_its_matches():
    text = '{"id": 7, "user": {"name": "Ada"}, "tags": [{"n": 1}, {"n": 2.50}]}'
    assert jsonreel.loads(text, "$['id', 'user']") == [7, {"name": "Ada"}]
    assert jsonreel.loads(text, "/user/name") == ["Ada"]
    assert jsonreel.loads(text, "$.tags[-1, 5, 'n', 0, 0]") == [{"n": 2.5}, {"n": 1}, {"n": 1}]
    assert jsonreel.loads(text, "$.missing") == jsonreel.loads(text, "$.id.x['a', 'b']") == []
    assert jsonreel.loads(text, "$..n") == jsonreel.loads(text, "$.tags[0, 1].n") == [1, 2.5]
    assert repr(jsonreel.loads(text, "$.tags[?@.n > 1].n", decimal=True)) == "[Decimal('2.50')]"
    numbers = json.dumps(list(range(600)))
    assert [jsonreel.loads(numbers, f"$[{n}]") for n in range(600)] == [[n] for n in range(600)]
    with pytest.raises(json.JSONDecodeError):
        jsonreel.loads('{"id": 7, "rest": [1,]}', "$.id")
    with pytest.raises(jsonreel.Error, match=r"^\$\.tags\[: .* column 8") as caught:
        jsonreel.loads(text, "$.tags[")
    assert not isinstance(caught.value, json.JSONDecodeError)
    with pytest.warns(UserWarning, match="regular expression|I-Regexp"):
        assert jsonreel.loads('["1"]', r"$[?match(@, '\\d')]") == []


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig", "utf-16"])
def test_an_error_counts_characters_and_survives_pickling(encoding):
    text = '["山田 😀",\n "é" 1]'
    form = text.encode(encoding) if encoding else text
    with pytest.raises(json.JSONDecodeError) as theirs:
        json.loads(form)
    with pytest.raises(jsonreel.Error) as ours:
        jsonreel.loads(form)
    error, expected = pickle.loads(pickle.dumps(ours.value)), theirs.value
    assert (type(error), error.kind, error.doc) == (jsonreel.JSONDecodeError, "Syntax", text)
    assert (error.pos, error.lineno, error.colno) == (expected.pos, expected.lineno, expected.colno)
    assert str(error) == f"{error.msg}: line 2 column 6 (char 14)"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty|end"),
        (r'["\ud83c", 1,]', r"lenient=True.*\(char 13\)"),
        ('["\ud83c", x]', r"\(char 6\)"),
        ("\ufeff{}", "byte order mark"),
        (b'["caf\xe9"]', "convert it to UTF-8"),
        ("[1]".encode("utf-16")[:-1], "utf-16"),
        ("[1,]", "lenient=True"),
        ("{}\n{}", "jsonreel.items"),
        ("[" * 1025 + "]" * 1025, "1024"),
        ('{"a":' * 1_000_000, "1024"),
        ("[" + "9" * 5000 + "]", "set_int_max_str_digits"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_refusal_names_its_reason(text, reason):
    with pytest.raises(jsonreel.JSONDecodeError, match=reason):
        jsonreel.loads(text)
    assert gc.isenabled()


def test_lenient_reads_what_its_hints_promise():
    text = r'{"a": ["\ud83c", 1,], /* note */ "b": NaN,} // end'
    assert repr(jsonreel.loads(text, lenient=True)) == "{'a': ['\ufffd', 1], 'b': nan}"


def test_a_huge_integer_obeys_python_s_limit_on_digits():
    limit, text = sys.get_int_max_str_digits(), "[0, 1" + "0" * 20_000 + "]"
    with pytest.raises(jsonreel.JSONDecodeError) as caught:
        jsonreel.loads(text)
    assert (caught.value.kind, caught.value.pos) == ("Limit", 4)
    assert jsonreel.loads(text, "$[0]") == [0]
    try:
        sys.set_int_max_str_digits(0)
        assert jsonreel.loads(text) == [0, 10**20_000]
    finally:
        sys.set_int_max_str_digits(limit)


def test_the_deepest_text_is_read_on_a_thread():
    with ThreadPoolExecutor() as pool:
        value = pool.submit(jsonreel.loads, '[{"a":' * 512 + "1" + "}]" * 512).result()
    for _ in range(512):
        value = value[0]["a"]
    assert value == 1


def test_only_text_is_taken():
    with pytest.raises(TypeError, match="not int"):
        jsonreel.loads(5)


def test_a_buffer_that_changes_meanwhile_gives_one_of_its_texts():
    buffer = mmap.mmap(-1, 4 << 20)
    buffer[:] = b'"' + b"a" * (len(buffer) - 2) + b'"'
    is_done = threading.Event()

    def change():
        while not is_done.is_set():
            for byte in b"\xffa":
                buffer[1] = byte

    with ThreadPoolExecutor() as pool:
        pool.submit(change)
        outcomes = [pool.submit(jsonreel.loads, buffer) for _ in range(8)]
        errors = [outcome.exception() for outcome in outcomes]
        is_done.set()
    for outcome, error in zip(outcomes, errors, strict=True):
        assert "UTF-8" in error.msg if error else set(outcome.result()) == {"a"}


def test_a_collector_that_is_off_stays_off():
    gc.disable()
    try:
        jsonreel.loads("[[]]")
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_nothing_leaks_from_results_or_failures():
    good = '{"a": ["word", 1000, 2.5, 99999999999999999999, {"é": "ж", "é": null}], "b": true'
    texts = [good + "}", good + ",}", good + ', "c": [[], ' + "9" * 5000 + "]}"]
    texts.append(good + r', "c": "\ud83c"}')

    def work():
        for text in texts * 150:
            for query in (None, "$.*"):
                try:
                    jsonreel.loads(text, query, decimal=query is None)
                    list(jsonreel.items(text.encode(), query or "$"))
                except jsonreel.Error:
                    pass
        gc.collect()
        # Python's cache of attributes holds on to names for a long time.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return tracemalloc.get_traced_memory()[0], sys.getrefcount(None)

    tracemalloc.start()
    before, after = work(), work()
    tracemalloc.stop()
    assert after[0] - before[0] < 5_000
    assert abs(after[1] - before[1]) < 100
