"""Rewrites the query for a page of a table, so that it starts reading where the page does.

Datasette asks for "the rows after this key" with an OR, which SQLite does not pass on to a virtual table. A query
that is not in the expected form is left as it is, and is then only slower.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from datasette.utils import compound_keys_after_sql, escape_sqlite


def _value(params: Mapping[str, Any], number: int) -> str:
    """A parameter as SQL. Text becomes a literal, since a parameter such as '007' cannot prune a text column."""
    value = params[f"p{number}"]
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) and "\0" not in value else f":p{number}"


class Paging:
    def __init__(self, table: str, keys: Sequence[str], columns: Sequence[str]) -> None:
        self._table: str = escape_sqlite(table)
        self._key_names = list(keys)
        self._keys: list[str] = [escape_sqlite(key) for key in keys]
        self._sortable: list[str] = [escape_sqlite(column) for column in [*columns, "rowid"]]

    def improve(self, sql: str, params: Mapping[str, Any]) -> str:
        ordered, _, limit = sql.rpartition(" limit ")
        by_key = ", ".join(self._keys)
        if not limit.isdecimal():
            return sql
        if ordered.endswith(f" order by {by_key}") and (seeking := self._seek_key(sql, params)):
            return f"{seeking} order by {by_key} limit {limit}"
        for column in self._sortable:
            for direction in ("", " desc"):
                for ties in ("", f", {by_key}"):
                    order = f" order by {column}{direction}{ties}"
                    if ordered.endswith(order):
                        rows = ordered.removesuffix(order)
                        rows = self._seek_sorted(rows, params, direction, limit) if column == self._keys[0] else rows
                        # Later pages break ties by the key, so the first must too.
                        return f"{rows} order by {column}{direction}, {by_key} limit {limit}"
        return sql

    def _seek_key(self, sql: str, params: Mapping[str, Any]) -> str | None:
        """Rewrites the OR as a union of one query for each branch, which can each skip files by their statistics."""
        for first in reversed(range(len(params))):
            before, after_key, rest = sql.rpartition(compound_keys_after_sql(self._key_names, first))
            if after_key and rest.startswith(" order by "):
                values = [_value(params, first + i) for i in range(len(self._keys))]
                equal = [f"{key} = {value} and " for key, value in zip(self._keys, values, strict=True)]
                return " union ".join(
                    f"select * from ({before}({''.join(equal[:i])}{key} > {values[i]}){rest})"
                    for i, key in enumerate(self._keys)
                )
        return None

    def _seek_sorted(self, rows: str, params: Mapping[str, Any], direction: str, limit: str) -> str:
        """For a page that is sorted by the key's first column, adds the bounds that its rows lie within."""
        key = self._keys[0]
        select, source, where = rows.partition(f" from {self._table}")
        conditions = [f"({where.removeprefix(' where ')})"] if where.startswith(" where ") else []
        if not source or (where and not conditions):
            return rows
        sign = "<" if direction else ">"
        last = len(params) - 1
        if re.search(rf"\({re.escape(key)} {sign} :p{last} or .*\({re.escape(key)} = :p{last} and ", where):
            conditions.append(f"{key} {sign}= {_value(params, last)}")
        if direction and len(self._keys) > 1:  # No file is in this order, so the rows of a page are sorted.
            page = f"select {key}{source} where {' and '.join(conditions) or 'true'} order by {key} desc limit {limit}"
            conditions.append(f"{key} >= (select min({key}) from ({page}))")
        return f"{select}{source} where {' and '.join(conditions)}" if conditions else rows
