"""The documentation is there, and its examples run."""

import shutil

from support import ROOT, examples, rows_of

import jsonreel
import jsonreel.spark


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples("python.md"):
        exec(example, names)  # noqa: S102
    assert rows_of(jsonreel.read_table("events.json.gz")) == rows_of(names["table"])


def test_every_public_item_has_a_docstring():
    for module in (jsonreel, jsonreel.spark):
        for item in (getattr(module, name) for name in module.__all__):
            members = [member for name, member in vars(item).items() if name[0] != "_"]
            for part in (item, *members):
                assert getattr(part, "__func__", part).__doc__, part
