"""JSON and NDJSON as Arrow tables, fast and with no silent loss.

Tables and scans speak Arrow's PyCapsule interface, so `pyarrow.table(...)`,
`polars.DataFrame(...)` and DuckDB take them without a copy.
"""

from ._native import VERSION, Batch, DriftError, Error, Format, Scan, Table
from ._reading import Options, read_table, scan, sniff
from ._writing import write

__version__ = VERSION

__all__ = [
    "Batch",
    "DriftError",
    "Error",
    "Format",
    "Options",
    "Scan",
    "Table",
    "read_table",
    "scan",
    "sniff",
    "write",
]
