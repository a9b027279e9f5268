"""Libraries that make Python objects. A job frees them within its time, and returns a function that
makes them again, for the answer."""

import json
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

from answers import PEAK

Again = Callable[[], Iterable[Any]]

_SETS: dict[str, list[bytes]] = {}


def timed(work: Again) -> Again:
    deque(work(), maxlen=0)
    return work


class Json:
    """The standard library. Others differ in their module."""

    def __init__(self) -> None:
        self.module = import_module(type(self).__name__.lower())

    def version(self) -> str:
        return getattr(self.module, "__version__", "") + f" on CPython {sys.version.split()[0]}"

    def keep(self, name: str, texts: list[str]) -> None:
        _SETS[name] = [text.encode() for text in texts]

    def loads(self, name: str) -> Again:
        return timed(lambda: map(self.module.loads, _SETS[name]))

    def loads_fields(self, name: str, rows: list[str] | None, keys: list[str]) -> Again:
        """Some fields of each text, or of each element of the array that `rows` leads to."""

        def of_rows(value: Any) -> list[Any]:
            for key in rows or ():
                value = value[key]
            return [row[key] for row in value for key in keys]

        lookups = itemgetter(*keys) if rows is None else of_rows
        return timed(lambda: map(lookups, map(self.module.loads, _SETS[name])))

    def items(self, source: Path) -> Again:
        if source.suffix == ".json":
            raise NotImplementedError
        return timed(lambda: self.lines(source))

    def lines(self, source: Path) -> Iterator[Any]:
        with source.open("rb") as file:
            yield from map(self.module.loads, file)


class Orjson(Json):
    pass


class Ijson:
    def __init__(self) -> None:
        self.module = import_module("ijson")
        self.backend = self.module.get_backend("yajl2_c")

    def version(self) -> str:
        return str(self.module.__version__)

    def items(self, source: Path) -> Again:
        def work() -> Iterator[Any]:
            prefix = "item" if source.suffix == ".json" else ""
            with source.open("rb") as file:
                yield from self.backend.items(file, prefix, multiple_values=True, use_float=True)

        return timed(work)


class Jsonreel(Json):
    def loads_fields(self, name: str, rows: list[str] | None, keys: list[str]) -> Again:
        way = "" if rows is None else "".join(f".{key}" for key in rows) + "[*]"
        query = f"${way}{json.dumps(keys)}"
        return timed(lambda: map(self.module.loads, _SETS[name], repeat(query)))

    def items(self, source: Path) -> Again:
        query = "$[*]" if source.suffix == ".json" else "$"
        return timed(lambda: self.module.items(source, query))

    def count_piped(self, lines: Path, size: int) -> bool:
        """Whether every row of an array of that size arrives, in a process whose peak is taken."""
        script = "import jsonreel; print(sum(1 for _ in jsonreel.items('/dev/stdin', '$[*]')))"
        command = ["time", "-f", "%M", "-o", str(PEAK), sys.executable, "-c", script]
        rows = lines.read_bytes().splitlines()
        unit = b",".join(rows) + b","
        copies = size // len(unit) + 1
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            assert child.stdin
            child.stdin.writelines([b"[", *[unit] * copies])
            printed, _ = child.communicate(b"0]")
        return int(printed) == copies * len(rows) + 1
