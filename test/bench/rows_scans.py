"""Scans, filters and lookups on the append table and the key table."""

from bench import readers
from bench.data import Data
from bench.harness import Contestant, Row, faster_than, within
from bench.query import EVERY_COLUMN, Q6, SUM, Query, Statement, by_key
from bench.readers import DUCKDB, FLOOR, JAVA, NATIVE

_FIVE_COLUMNS = ("l_orderkey", "l_partkey", "l_extendedprice", "l_shipdate", "l_shipmode")
_FIVE = Statement(f"SELECT {', '.join(f'count({name})' for name in _FIVE_COLUMNS)} FROM lineitem")


def _on_keyed(query: Query) -> dict[str, Contestant]:
    table = Data.keyed
    return readers.ours(table, query) | {DUCKDB: readers.duck(table, query)} | readers.paimon_peers(table, query)


def _on_append(query: Query) -> dict[str, Contestant]:
    table = Data.append
    engines = {NATIVE: readers.native(query), DUCKDB: readers.duck(table, query)}
    return readers.ours(table, query) | engines | readers.paimon_peers(table, query)


def rows(data: Data) -> list[Row]:
    by_part = Query(["l_extendedprice"], [("l_partkey", "=", round(123_456 * data.scale))])
    lookup = by_key(data.scale)
    filtered = [faster_than(DUCKDB, 1.25), faster_than(NATIVE, 2)]
    return [
        Row(
            "sum-append",
            "`sum(l_partkey)`, append table",
            _on_append(SUM) | {FLOOR: readers.floor(SUM, SUM.columns)},
            [faster_than(NATIVE, 1.3), within(FLOOR, 1.15)],
        ),
        Row(
            "five-append",
            "Five columns fetched, append table",
            readers.ours(Data.append, _FIVE)
            | {NATIVE: readers.native(_FIVE), FLOOR: readers.floor(_FIVE, _FIVE_COLUMNS)},
            [within(FLOOR, 1.15)],
        ),
        Row("q6", "TPC-H Q6", _on_append(Q6), filtered),
        Row("part", "`WHERE l_partkey = ?`", _on_append(by_part), filtered),
        Row("key-append", "One row by key, append table", _on_append(lookup), [faster_than(DUCKDB, 20)]),
        Row("key-keyed", "One row by key, key table", _on_keyed(lookup), [faster_than(DUCKDB, 20)]),
        Row("sum-keyed", "`sum(l_partkey)`, key table", _on_keyed(SUM), [faster_than(JAVA, 2)]),
        Row(
            "all-append",
            "Every column, append table",
            readers.ours(Data.append, EVERY_COLUMN) | {NATIVE: readers.native(EVERY_COLUMN)},
        ),
    ]
