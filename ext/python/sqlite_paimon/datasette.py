"""A Datasette plugin that serves a warehouse, read-only. See docs/datasette.md."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import click
from datasette import hookimpl
from datasette.database import Database, QueryInterrupted
from datasette.utils import StartupError, escape_sqlite

from sqlite_paimon import Catalog, PaimonError, connect
from sqlite_paimon._context import absolute, texts
from sqlite_paimon._datasette_connection import Source, VisitorConnection, configure
from sqlite_paimon._datasette_pages import Paging

_Result = TypeVar("_Result")
_REFRESH_SECONDS = 10
_COUNT = re.compile(r"select count\(\*\) from (.*?) ?")
_RECOUNT = re.compile(r"select count\(\*\) from \(select (?!\* from [^(]).*\)", re.DOTALL)

_commanded: dict[str, str] = {}  # What `datasette paimon` adds to the plugin's configuration.


@dataclass
class _Page:
    """A request for a page of a table, which runs several queries."""

    database: PaimonDatabase
    table: str
    has_rows: bool = False
    is_large: bool = False


_page: ContextVar[_Page | None] = ContextVar("page", default=None)


class PaimonDatabase(Database):  # type: ignore[misc]
    """One database of a warehouse. Each of Datasette's threads has a connection of its own to it."""

    def __init__(self, datasette: Any, source: Source) -> None:
        super().__init__(datasette, is_memory=True)
        self._source = source

    def connect(self, write: bool = False) -> sqlite3.Connection:
        connection = connect(":memory:", factory=VisitorConnection, check_same_thread=False, isolation_level=None)
        assert isinstance(connection, VisitorConnection)
        connection.serve(self._source)
        return connection

    async def execute_fn(self, fn: Callable[[Any], _Result]) -> _Result:
        result: _Result = await super().execute_fn(_refreshing(fn))
        return result

    async def _execute_fn(self, fn: Callable[[Any], _Result]) -> _Result:
        """Datasette 1.0 runs queries through this method instead of execute_fn()."""
        result: _Result = await super()._execute_fn(_refreshing(fn))
        return result

    async def execute(self, sql: str, params: Any = None, *arguments: Any, **options: Any) -> Any:
        page = _page.get()
        if page is not None and page.database is self:
            if options.get("truncate") and not page.has_rows:
                page.has_rows = True
                keys = await self.primary_keys(page.table) or ["rowid"]
                sql = Paging(page.table, keys, await self.table_columns(page.table)).improve(sql, params or {})
            elif _RECOUNT.fullmatch(sql):
                # Datasette may count again to suggest facets, and fails the page if that runs out of time.
                with suppress(QueryInterrupted):
                    return await self._suggest(page, sql, params)
                sql, params = "select 0", None
            elif options.get("custom_time_limit") == self._suggestion_limit() and not options.get("truncate"):
                return await self._suggest(page, sql, params)
        if counted := _COUNT.fullmatch(sql):
            for name in await self.table_names():
                if counted[1] in (escape_sqlite(name), f"[{name}]"):
                    sql, params = 'select paimon_count(?) as "count(*)"', [name]
        return await super().execute(sql, params, *arguments, **options)

    def _suggestion_limit(self) -> int:
        return int(self.ds.setting("facet_suggest_time_limit_ms"))

    async def _suggest(self, page: _Page, sql: str, params: Any) -> Any:
        """Runs a query that tries a column as a facet. Once one has run out of time, the rest fail at once."""
        if page.is_large:
            raise QueryInterrupted(sqlite3.OperationalError("interrupted"), sql, params)
        try:
            return await super().execute(sql, params, custom_time_limit=self._suggestion_limit(), log_sql_errors=False)
        except QueryInterrupted:
            page.is_large = True
            raise

    async def table_column_details(self, table: str) -> list[Any]:
        return [column for column in await super().table_column_details(table) if not column.hidden]

    async def table_columns(self, table: str) -> list[str]:
        return [column.name for column in await self.table_column_details(table)]

    async def primary_keys(self, table: str) -> list[str]:
        """Empty if the key has a BLOB, which cannot pass through a URL. Datasette then goes by rowid."""
        keys: list[str] = await self.execute_fn(lambda connection: connection.primary_key(table))
        fit = {column.name for column in await self.table_column_details(table) if column.type != "BLOB"}
        return keys if fit.issuperset(keys) else []

    async def attached_databases(self) -> list[Any]:
        return []


def _refreshing(fn: Callable[[VisitorConnection], _Result]) -> Callable[[VisitorConnection], _Result]:
    def run(connection: VisitorConnection) -> _Result:
        connection.refresh_if_due()
        return fn(connection)

    return run


@hookimpl  # type: ignore[untyped-decorator]
def startup(datasette: Any) -> None:
    config = {**(datasette.plugin_config("sqlite-paimon") or {}), **_commanded}
    if "warehouse" not in config:
        return
    warehouse, settings = absolute(config["warehouse"]), texts(config.get("settings"))
    try:
        with closing(connect(":memory:")) as trial:
            configure(trial, settings)
        names = config.get("databases") or Catalog(warehouse, settings).databases()
    except (PaimonError, RuntimeError, sqlite3.Error) as error:
        raise StartupError(str(error)) from None
    if not names:
        raise StartupError(f"'{warehouse}' has no database: no folder in it is named NAME.db")
    for name in names:
        source = Source(warehouse, name, settings, float(config.get("refresh", _REFRESH_SECONDS)))
        datasette.add_database(PaimonDatabase(datasette, source), name=name)
    if not datasette.files and not datasette.crossdb:
        datasette.remove_database("_memory")  # Datasette adds it so as to have something to show.


@hookimpl  # type: ignore[untyped-decorator]
def asgi_wrapper() -> Callable[[Any], Any]:
    """Clears `_page` for each request, which may inherit the context of the previous one on its connection."""

    def wrap(application: Any) -> Any:
        async def respond(scope: Any, receive: Any, send: Any) -> None:
            outer = _page.set(None)
            try:
                await application(scope, receive, send)
            finally:
                _page.reset(outer)

        return respond

    return wrap


@hookimpl  # type: ignore[untyped-decorator]
def filters_from_request(datasette: Any, database: str, table: str) -> None:
    """Adds no filter. Datasette calls it shortly before it runs the query of a table's page."""
    if isinstance(found := datasette.get_database(database), PaimonDatabase):
        _page.set(_Page(found, table))


@hookimpl  # type: ignore[untyped-decorator]
def register_commands(cli: Any) -> None:
    serve = cli.commands["serve"]

    def run(warehouse: str, **options: Any) -> None:
        _commanded["warehouse"] = warehouse
        try:
            serve.callback(**options)
        except StartupError as error:
            raise click.ClickException(str(error)) from None

    cli.add_command(
        click.Command(
            "paimon",
            callback=run,
            params=[click.Argument(["warehouse"]), *serve.params],
            help="Serve the tables of a Paimon warehouse, read-only. It takes the options of `serve`.",
        )
    )
