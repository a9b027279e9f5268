"""The documentation is there, and its examples run."""

import asyncio
import importlib
import json
import shutil

import pytest
from support import ROOT, examples, rows_of

import jsonreel


@pytest.fixture
def beside_the_data(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


def run_examples(page):
    names = {}
    for example in examples(page):
        exec(example, names)  # noqa: S102
    return names


@pytest.mark.parametrize("page", ["../README.md", "recipes.md"])
def test_the_examples_of_other_pages_run(page, beside_the_data):
    assert run_examples(page)["jsonreel"] is jsonreel


def test_the_examples_of_the_manual_run(beside_the_data, tmp_path):
    features = [{"id": "a", "properties": {"mag": 3}}, {"id": "b", "properties": {"mag": 6.5}}]
    (tmp_path / "big.json").write_text(text := json.dumps({"features": features}))
    names = run_examples("python.md")
    assert rows_of(jsonreel.read_table("events.json.gz")) == rows_of(names["table"])

    async def chunks():
        yield text.encode()

    assert asyncio.run(names["ids"](chunks())) == ["a", "b"]
    assert {event["kind"] for event in names["refunds"]} == {"refund"}


@pytest.mark.parametrize(("name", "needs"), [("jsonreel", "os"), ("jsonreel.spark", "pyspark")])
def test_every_public_item_has_a_docstring(name, needs):
    pytest.importorskip(needs)
    module = importlib.import_module(name)
    for item in (getattr(module, name) for name in module.__all__):
        defined = getattr(item, "__dict__", {}).items()
        members = [m for name, m in defined if name[0] != "_" and not isinstance(m, str | None)]
        for part in (item, *members):
            assert getattr(part, "__func__", part).__doc__, part
