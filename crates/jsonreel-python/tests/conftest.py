import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Saves rows as NDJSON, or bytes as they are, and returns the path."""

    def save(content, name="rows.ndjson"):
        if not isinstance(content, bytes):
            content = "".join(json.dumps(row) + "\n" for row in content).encode()
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return save


@pytest.fixture(scope="session")
def events():
    """Nested rows that fill several batches."""
    return [
        {
            "id": 2**60 + n,
            "ok": n % 3 == 0,
            "score": n / 8 if n % 5 else None,
            "user": {"name": f'Zoë "{n}" 山田 😀', "age": n % 90},
            "tags": ["a", "b\n"][: n % 3],
        }
        for n in range(30_000)
    ]


@pytest.fixture(scope="session")
def events_path(events, tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "events.ndjson"
    path.write_text("".join(json.dumps(row) + "\n" for row in events))
    return path
