"""Apache Paimon tables in SQLite, pyarrow, Polars, DuckDB and Spark."""

from sqlite_paimon._extension import load, loadable_path

__all__ = ["load", "loadable_path"]
