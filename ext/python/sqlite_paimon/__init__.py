"""Apache Paimon tables in SQLite, pyarrow, Polars, DuckDB and Spark. See docs/python.md."""

from typing import TYPE_CHECKING, Any

from sqlite_paimon._catalog import Catalog
from sqlite_paimon._errors import (
    ConflictError,
    CorruptError,
    ExistsError,
    InvalidError,
    NotFoundError,
    PaimonError,
    StorageError,
    UnsupportedError,
)
from sqlite_paimon._extension import load, loadable_path
from sqlite_paimon._filter import Filter, col
from sqlite_paimon._read import Read, Split
from sqlite_paimon._table import Table, create_table, open_table
from sqlite_paimon._types import Column
from sqlite_paimon._write import Message, WriteJob

if TYPE_CHECKING:
    from sqlite_paimon._connection import Connection, connect

__all__ = [
    "Catalog",
    "Column",
    "ConflictError",
    "Connection",
    "CorruptError",
    "ExistsError",
    "Filter",
    "InvalidError",
    "Message",
    "NotFoundError",
    "PaimonError",
    "Read",
    "Split",
    "StorageError",
    "Table",
    "UnsupportedError",
    "WriteJob",
    "col",
    "connect",
    "create_table",
    "load",
    "loadable_path",
    "open_table",
]


def __getattr__(name: str) -> Any:
    """Imports sqlite3 only once it is needed, since the rest of the package works in a Python without it."""
    if name not in ("Connection", "connect"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sqlite_paimon import _connection

    return getattr(_connection, name)
