"""The data source's options, which Spark passes as text."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

DEFAULT_SPLIT_BYTES = 64 << 20

_NAMES = ["columns", "types", "rows", "sample", "savedFormat", "splitBytes", "timeZone"]


@dataclass(frozen=True)
class Options:
    paths: list[str]
    columns: list[str] | None
    types: dict[str, Any] | None
    rows: str | None
    sample: str | None
    saved_format: str | None
    split_bytes: int
    time_zone: str

    @classmethod
    def parse(cls, options: Mapping[str, str]) -> Self:
        given = {name.lower(): value for name, value in options.items()}
        # Ignoring an option of Spark's own reader, such as a filter on files, would change rows.
        if unknown := given.keys() - {"path", "paths", *map(str.lower, _NAMES)}:
            known = ", ".join(_NAMES)
            raise ValueError(f"jsonreel has no option {min(unknown)!r}; its options are {known}")
        paths = json.loads(given.get("paths", "[]")) + ([given["path"]] if "path" in given else [])
        if not paths:
            raise ValueError("jsonreel needs a path to load")
        split_bytes = given.get("splitbytes", str(DEFAULT_SPLIT_BYTES))
        if not split_bytes.isdecimal() or int(split_bytes) == 0:
            raise ValueError(f"splitBytes must be a positive number of bytes, not {split_bytes!r}")
        return cls(
            paths=paths,
            columns=_names(given["columns"]) if "columns" in given else None,
            types=_json("types", given["types"], '{"day": "date"}') if "types" in given else None,
            rows=given.get("rows"),
            sample=given.get("sample"),
            saved_format=given.get("savedformat"),
            split_bytes=int(split_bytes),
            time_zone=given.get("timezone", "UTC"),
        )


def _names(text: str) -> list[str]:
    if text.startswith("["):
        return list(_json("columns", text, '["id", "day"]'))
    return [name.strip() for name in text.split(",")]


def _json(option: str, text: str, example: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"{option} must be JSON such as {example}, not {text!r}") from error
