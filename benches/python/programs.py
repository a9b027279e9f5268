"""The `jsonreel` command and jq. Their times include starting the process."""

import json
import os
import subprocess
from pathlib import Path

from answers import OUT, PEAK


def launch(*command: object) -> Path:
    """Runs a command, and returns the file that has what it printed."""
    with (path := OUT / "printed").open("wb") as file:
        subprocess.run(list(map(str, command)), check=True, stdin=subprocess.DEVNULL, stdout=file)
    return path


class Command:
    def __init__(self) -> None:
        self.program = os.environ.get("JSONREEL_COMMAND", "jsonreel")

    def run(self, *words: object) -> None:
        launch(self.program, *words)

    def peak(self, *words: object) -> None:
        """A child's own peak would start from ours, so GNU time stands between."""
        launch("time", "-f", "%M", "-o", PEAK, self.program, *words)

    def peak_of_convert(self, source: Path) -> None:
        self.peak("convert", source, OUT / "table.parquet")

    def digest(self, *words: object) -> Path:
        """What it prints is compared byte for byte."""
        return launch(self.program, *words)

    def to_parquet(self, source: Path, options: list[str]) -> Path:
        self.run("convert", source, target := OUT / "table.parquet", *options)
        return target

    def validate(self, source: Path) -> None:
        self.run("validate", "--quiet", source)

    def minify(self, source: Path) -> Path:
        return launch(self.program, "minify", source)

    def pretty(self, source: Path) -> Path:
        return launch(self.program, "pretty", source)

    def get(self, source: Path, key: str) -> Path:
        return launch(self.program, "get", "/*" * (source.suffix == ".json") + f"/{key}", source)

    def pick(self, source: Path, test: str, fields: list[str]) -> Path:
        return launch(self.program, "get", "--where", f"@{test}", "-c", ",".join(fields), source)

    def query(self, source: Path, test: str, fields: list[str]) -> Path:
        return launch(self.program, "get", f"$[?@{test}].{fields[-1]}", source)

    def count(self, source: Path) -> int:
        return int(launch(self.program, "count", source).read_text())

    def schema(self, source: Path) -> list[str]:
        saved = json.loads(launch(self.program, "schema", source, "-o", "-").read_bytes())
        return [column["name"] for column in saved["columns"]]

    def head(self, source: Path, *options: str) -> tuple[str, int]:
        names, _, _, *rows = self.digest("head", source, *options).read_text().splitlines()
        return names.split()[0], len(rows)

    def convert(self, source: Path, ending: str) -> Path:
        options = ["--compression", "zstd"] if ending == "zstd.parquet" else []
        self.run("convert", source, target := OUT / f"table.{ending}", *options)
        return target


class Jq:
    def version(self) -> str:
        return launch("jq", "--version").read_text().strip().removeprefix("jq-")

    def validate(self, source: Path) -> None:
        launch("jq", "empty", source)

    def minify(self, source: Path) -> Path:
        return launch("jq", "-c", ".", source)

    def pretty(self, source: Path) -> Path:
        return launch("jq", ".", source)

    def get(self, source: Path, key: str) -> Path:
        return launch(
            "jq", "-c", ".[] | " * (source.suffix == ".json") + f".[{json.dumps(key)}]", source
        )

    def pick(self, source: Path, test: str, fields: list[str]) -> Path:
        members = ", ".join(f'"{field}": .{field}' for field in fields)
        rows = ".[] | " * (source.suffix == ".json")
        return launch("jq", "-c", f"{rows}select({test}) | {{{members}}}", source)

    def query(self, source: Path, test: str, fields: list[str]) -> Path:
        return launch("jq", "-c", f".[] | select({test}) | .{fields[-1]}", source)

    def count(self, source: Path) -> int:
        words = ["length"] if source.suffix == ".json" else ["-n", "reduce inputs as $_ (0; . + 1)"]
        return int(launch("jq", *words, source).read_text())

    def schema(self, source: Path) -> list[str]:
        program = "reduce inputs as $row ({}; . + $row) | keys[]"
        return launch("jq", "-nr", program, source).read_text().splitlines()

    def head(self, source: Path, *_: str) -> tuple[str, int]:
        rows = launch("jq", "-nc", "limit(10; inputs)", source).read_text().splitlines()
        return next(iter(json.loads(rows[0]))), len(rows)

    def convert(self, source: Path, ending: str) -> Path:
        words = {(".ndjson", "json"): ["-cs", "."], (".json", "ndjson"): ["-c", ".[]"]}
        if (source.suffix, ending) not in words:
            raise NotImplementedError
        return launch("jq", *words[source.suffix, ending], source).rename(OUT / f"table.{ending}")
