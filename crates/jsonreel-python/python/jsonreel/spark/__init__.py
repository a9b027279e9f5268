"""The PySpark data source: `spark.read.format("jsonreel").load(path)`."""

from ._exact import infer
from ._source import JsonreelDataSource

__all__ = ["JsonreelDataSource", "infer"]
