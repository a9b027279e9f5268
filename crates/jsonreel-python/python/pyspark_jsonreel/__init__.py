"""Spark registers the `DefaultSource` of every installed module whose name starts "pyspark_"."""

from jsonreel.spark import JsonreelDataSource as DefaultSource

__all__ = ["DefaultSource"]
