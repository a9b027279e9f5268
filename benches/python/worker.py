"""Runs and times jobs for the harness, on as many cores as its one argument says.

Each line of input is `[library, [method, argument, ...], is_check]`. Each line of output has the
`seconds` and, for a check, the `answer`; or else an `error`. An argument that starts with a slash
is a path.
"""

import json
import os
import sys
import time
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

MODULES = {"Command": "programs", "jq": "programs", "Wheel": "library", "Spark": "spark"}
MODULES |= dict.fromkeys(["jsonreel", "json", "orjson", "ijson"], "objects")


@cache
def load(name: str) -> Any:
    """Makes a library when it is first asked for, so that a missing one stops no other."""
    module = MODULES.get(name.split()[0], "peers")
    return getattr(import_module(module), name[0].upper() + name[1:].replace(" ", ""))()


def serve(name: str, job: list[Any], is_check: bool) -> dict[str, Any]:
    answers, library = import_module("answers"), load(name)
    method, *arguments = job
    if not hasattr(library, method):
        raise NotImplementedError
    for leftover in answers.OUT.iterdir():
        leftover.unlink()
    arguments = [Path(word) if str(word).startswith("/") else word for word in arguments]
    started = time.perf_counter()
    result = getattr(library, method)(*arguments)
    reply: dict[str, Any] = {"seconds": time.perf_counter() - started}
    if answers.PEAK.exists():
        reply["mebibytes"] = int(answers.PEAK.read_text()) / 1024
    if is_check:
        reply["answer"] = answers.ANSWERS.get(method, lambda answer: answer)(result)
    return reply


def main() -> None:
    cores = int(sys.argv[1])
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    # Polars and PyArrow read these when they are imported.
    os.environ.update(POLARS_MAX_THREADS=str(cores), OMP_NUM_THREADS=str(cores))
    # What a library prints must not be taken for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        try:
            reply = serve(*json.loads(line))
        except NotImplementedError:
            reply = {"error": "unable"}
        except Exception as error:  # noqa: BLE001 - the report names whatever a library raises
            reply = {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
