"""What every Python suite shares: the built extension, Paimon's types, and comparing rows with Java's."""

from support.extension import (
    EXTENSION,
    FIXTURES,
    ROOT,
    connect,
    fixture_table,
    native_copy,
    open_table,
    quote,
    scan_stats,
)
from support.values import Dump, assert_same_rows, assert_table_matches

__all__ = [
    "EXTENSION",
    "FIXTURES",
    "ROOT",
    "Dump",
    "assert_same_rows",
    "assert_table_matches",
    "connect",
    "fixture_table",
    "native_copy",
    "open_table",
    "quote",
    "scan_stats",
]
