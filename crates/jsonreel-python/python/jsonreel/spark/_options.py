"""The data source's options, which Spark gives as strings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from .._native import Input, Source, filter_keys
from ._listing import Listing, find

_DEFAULT_SPLIT_BYTES = 64 << 20

_NAMES = (
    "columns types where rows keyColumn header fileColumn lenient salvage sample savedFormat "
    "pushFilters splitBytes timeZone basePath recursiveFileLookup"
)
_NO_CATALOG = (
    "Spark tells a Python source neither the path nor the options of a table in its catalog; "
    "use CREATE TEMPORARY VIEW name USING jsonreel OPTIONS (path '...')"
)


@dataclass(frozen=True)
class Options:
    paths: list[str]
    columns: list[str] | None
    types: dict[str, Any] | None
    where: str | None
    rows: str | None
    key_column: str | None
    has_header: bool
    file_column: str | None
    is_lenient: bool
    salvages: bool
    sample: str | None
    saved_format: str | None
    pushes_filters: bool
    split_bytes: int
    time_zone: str | None
    base_path: str | None
    is_recursive: bool

    @classmethod
    def parse(cls, options: Mapping[str, str]) -> Self:
        given = {name.lower(): value for name, value in options.items()}
        if "provider" in given:
            raise ValueError(f"jsonreel cannot CREATE TABLE: {_NO_CATALOG}")
        # Ignoring an option of Spark's own reader, such as a filter on files, would change rows.
        if unknown := given.keys() - {"path", "paths", *_NAMES.lower().split()}:
            known = _NAMES.replace(" ", ", ")
            raise ValueError(f"jsonreel has no option {min(unknown)!r}; its options are {known}")
        paths = json.loads(given.get("paths", "[]")) + ([given["path"]] if "path" in given else [])
        if not paths:
            raise ValueError(f"jsonreel needs a path to load. {_NO_CATALOG}")
        split_bytes = given.get("splitbytes", str(_DEFAULT_SPLIT_BYTES))
        if not split_bytes.isdecimal() or int(split_bytes) == 0:
            raise ValueError(f"splitBytes must be a positive number of bytes, not {split_bytes!r}")

        def is_set(name: str) -> bool:
            if (value := given.get(name.lower(), "false").lower()) not in ("true", "false"):
                raise ValueError(f"{name} must be true or false, not {value!r}")
            return value == "true"

        return cls(
            paths=paths,
            columns=_names(given["columns"]) if "columns" in given else None,
            types=_json("types", given["types"], '{"day": "date"}') if "types" in given else None,
            where=given.get("where"),
            rows=given.get("rows"),
            key_column=given.get("keycolumn"),
            has_header=is_set("header"),
            file_column=given.get("filecolumn"),
            is_lenient=is_set("lenient"),
            salvages=is_set("salvage"),
            sample=given.get("sample"),
            saved_format=given.get("savedformat"),
            pushes_filters=is_set("pushFilters"),
            split_bytes=int(split_bytes),
            time_zone=given.get("timezone"),
            base_path=given.get("basepath"),
            is_recursive=is_set("recursiveFileLookup"),
        )

    def list_files(self) -> Listing:
        listing = find(self.paths, self.base_path, self.is_recursive)
        tested = {key.lower() for key in filter_keys(self.where)} if self.where else set()
        if unseen := [key for key in listing.keys if key.lower() in tested]:
            raise ValueError(f"{unseen[0]!r} comes from folders; test it in Spark, not in where")
        return listing

    def source(self, inputs: list[Input], **others: Any) -> Source:
        """A source with the options that sniffing and reading share."""
        return Source(
            inputs,
            columns=self.columns,
            where=self.where,
            rows=self.rows,
            key_column=self.key_column,
            header=self.has_header,
            file_column=self.file_column,
            lenient=self.is_lenient,
            salvage=self.salvages,
            threads=1,
            earlier_hour=True,
            **others,
        )

    def without(self, keys: list[str]) -> Self:
        """The options for the files' own columns, given the keys of their folders."""
        lowercase = {key.lower() for key in keys}
        if typed := [name for name in self.types or () if name.lower() in lowercase]:
            raise ValueError(f"{typed[0]!r} comes from folders; give its type in a schema")
        own = [name for name in self.columns or () if name.lower() not in lowercase]
        return replace(self, columns=own or None)


def _names(text: str) -> list[str]:
    if text.startswith("["):
        return list(_json("columns", text, '["id", "day"]'))
    return [name.strip() for name in text.split(",")]


def _json(option: str, text: str, example: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"{option} must be JSON such as {example}, not {text!r}") from error
