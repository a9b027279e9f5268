import io
import re
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).resolve().parents[3]


def examples(page):
    """The Python blocks of a page of the manual."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    found = re.findall(r"(?ms)^```python\n(.*?)^```", text)
    assert found
    return found


def rows_of(data):
    table = pa.table(data)
    table.validate(full=True)
    return table.to_pylist()


class Pipe(io.RawIOBase):
    """A file that cannot seek, and gives a few bytes at a time."""

    def __init__(self, content, step=7):
        self.content, self.step = io.BytesIO(content), step

    def read(self, size):
        return self.content.read(min(size, self.step))
