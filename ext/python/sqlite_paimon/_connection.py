"""A sqlite3 connection that passes each query through paimon_rewrite, so that the engine runs its summaries.

To prepare a statement, every cursor of the sqlite3 module calls its connection as a function. We step in there rather
than in `execute`, so cursors of any class take the fast path, and a statement that is left alone runs no Python code.
"""

from __future__ import annotations

import operator
import sqlite3
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from sqlite_paimon._extension import load

# The arguments of sqlite3.connect after the database, in order.
_ARGUMENTS = ("timeout", "detect_types", "isolation_level", "check_same_thread", "factory", "cached_statements", "uri")
_DEFAULT_CACHED_STATEMENTS = 128

# The result is a blob, so that the connection's text factory does not touch it. The second column shows its encoding.
_REWRITE = "SELECT CAST(nullif(paimon_rewrite(?1), ?1) AS BLOB), CAST('a' AS BLOB)"
_ENCODINGS = {"a".encode(name): name for name in ("utf-8", "utf-16-le", "utf-16-be")}
_DECLARED_TYPES = ("INTEGER", "REAL", "NUMERIC", "TEXT", "BLOB")  # Those that a Paimon table's columns have.


class _Cache(dict[str, Any]):
    """Values by a statement's text. The oldest makes room for a new one."""

    def __init__(self, capacity: int, on_miss: Callable[[str], Any] | None = None) -> None:
        self._capacity, self._on_miss = capacity, on_miss

    def __missing__(self, sql: str) -> Any:
        return self._on_miss and self._on_miss(sql)

    def keep(self, sql: str, value: Any) -> None:
        self[sql] = value
        if len(self) > self._capacity:
            with suppress(KeyError, RuntimeError, StopIteration):  # Another thread may be evicting too.
                del self[next(iter(self))]


class Rewritten(NamedTuple):
    sql: str
    statement: Any


class Connection(sqlite3.Connection):
    """What `connect` returns. It has the same methods as any sqlite3.Connection."""

    _paimon_prepare: Any = sqlite3.Connection.__call__
    # These take the place of the sqlite3 module's cache, once _start_rewriting has given the connection its own.
    _paimon_left_alone = _Cache(0)
    _paimon_rewritten = _Cache(0)
    _paimon_rewriters: dict[int, Any] = {}
    _paimon_detect_types = 0
    _paimon_has_authorizer = False
    _paimon_rewriting = threading.local()

    # Both the property and the dictionary's lookup are C code, which keeps a lookup in a loop as fast as it was.
    __call__ = property(operator.attrgetter("_paimon_prepare"))

    def _start_rewriting(self, cached_statements: int, detect_types: int) -> None:
        if self._sees_every_statement():
            self._paimon_left_alone = _Cache(cached_statements, self._prepare_fastest)
            self._paimon_rewritten = _Cache(cached_statements)
            self._paimon_rewriters = {}
            self._paimon_prepare = self._paimon_left_alone.__getitem__
            self._paimon_detect_types = detect_types

    def _sees_every_statement(self) -> bool:
        """If the module keeps a cache of its own, as a factory may tell it to, it would keep stale rewritten texts."""
        seen = []

        def prepare(sql: str) -> Any:
            seen.append(sql)
            return self._prepare_as_written(sql)

        self._paimon_prepare = prepare
        sqlite3.Cursor(self).execute("").execute("")
        del self._paimon_prepare
        return len(seen) == 2

    def _prepare_fastest(self, sql: str) -> Any:
        """Errors are those of the text as it was written.

        A rewritten text depends on the schema and on the connection's functions, so we ask for it on every execution.
        """
        if sql is _REWRITE:
            return self._own_rewriter()
        earlier = self._paimon_rewritten[sql]
        plain = None if earlier else self._prepare_as_written(sql)
        if "select" in sql.lower() and self._may_rewrite() and (faster := self._prepare_rewritten(sql, earlier)):
            self._paimon_rewritten.keep(sql, faster)
            return faster.statement
        plain = plain or self._prepare_as_written(sql)
        self._paimon_left_alone.keep(sql, plain)
        return plain

    def _own_rewriter(self) -> Any:
        """The statement of _REWRITE. It is kept apart, where it cannot be evicted and no user's text can find it.

        Each thread has its own. Since Python 3.12, threads that share a statement can get each other's rows.
        """
        thread = threading.get_ident()
        statement = self._paimon_rewriters.get(thread)
        if statement is None:
            statement = self._paimon_rewriters[thread] = sqlite3.Connection.__call__(self, _REWRITE)
        return statement

    def _prepare_as_written(self, sql: str) -> Any:
        return sqlite3.Connection.__call__(self, sql)

    def _prepare_rewritten(self, sql: str, earlier: Rewritten | None) -> Rewritten | None:
        """Returns None if paimon_rewrite leaves the text alone."""
        self._paimon_rewriting.is_active = True
        try:
            encoded, letter = sqlite3.Cursor(self).execute(_REWRITE, (sql,)).fetchone()
            if encoded is None:
                return None
            faster = encoded.decode(_ENCODINGS[letter])
            if earlier and earlier.sql == faster:
                return earlier
            return Rewritten(faster, sqlite3.Connection.__call__(self, faster))
        except sqlite3.Error as error:  # The longer text may be over one of the connection's limits.
            if str(error) == "interrupted":
                raise
            return None
        finally:
            self._paimon_rewriting.is_active = False

    def _may_rewrite(self) -> bool:
        """An authorizer must see the query's own columns, and a converter their declared types."""
        converts = self._paimon_detect_types & sqlite3.PARSE_DECLTYPES
        return not self._paimon_has_authorizer and not (converts and sqlite3.converters.keys() & _DECLARED_TYPES)

    def _forget_statements(self) -> None:
        self._paimon_rewriters.clear()
        self._paimon_left_alone.clear()
        self._paimon_rewritten.clear()

    def set_authorizer(self, authorizer_callback: Any) -> None:
        super().set_authorizer(authorizer_callback)
        self._paimon_has_authorizer = authorizer_callback is not None
        self._forget_statements()

    def set_trace_callback(self, trace_callback: Callable[[str], object] | None) -> None:
        """The callback sees the statement that runs, rewritten or not, but not the work of rewriting it."""
        if trace_callback is None:
            super().set_trace_callback(None)
            return
        rewriting = self._paimon_rewriting

        def trace(sql: str) -> None:
            if not getattr(rewriting, "is_active", False):
                trace_callback(sql)

        super().set_trace_callback(trace)

    def close(self) -> None:
        super().close()
        self._forget_statements()  # SQLite closes the database only once they are gone.


def _with_fast_path(factory: type[sqlite3.Connection]) -> type[Connection]:
    if issubclass(factory, Connection):
        return factory
    return Connection if factory is sqlite3.Connection else type(factory.__name__, (Connection, factory), {})


def connect(database: Any, *arguments: Any, **options: Any) -> Connection:
    """Takes the arguments of sqlite3.connect. The connection has the extension loaded, and runs summaries fast."""
    positional = dict(zip(_ARGUMENTS, arguments, strict=False))
    if len(positional) < len(arguments) or positional.keys() & options.keys():
        raise TypeError("connect() got too many arguments, or one of them twice")
    options |= positional
    factory = options.pop("factory", Connection)
    if not (isinstance(factory, type) and issubclass(factory, sqlite3.Connection)):
        raise TypeError("connect() needs a subclass of sqlite3.Connection as its factory")
    cached_statements = operator.index(options.get("cached_statements", _DEFAULT_CACHED_STATEMENTS))
    if sys.version_info >= (3, 11):  # Before that, the module's own cache cannot be turned off.
        options["cached_statements"] = 0

    connection: Connection = sqlite3.connect(database, factory=_with_fast_path(factory), **options)
    try:
        load(connection)
        connection._start_rewriting(cached_statements, options.get("detect_types", 0))
    except BaseException:
        connection.close()
        raise
    return connection
