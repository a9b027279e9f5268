import io

import pyarrow as pa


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
