"""Counting, grouping and ranking lineitem beside DuckDB, on the append table and the key table.

Groups go through sqlite_paimon.connect(). The top ten and LIKE are plain SQL.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bench import readers, summaries, tpch
from bench.data import Data
from bench.harness import OURS, Contestant, Row, Target, faster_than, once, within
from bench.readers import DUCKDB, NATIVE
from bench.summaries import Summary

_Q1 = Summary(tpch.QUERIES[0])
_REVENUE = "sum(l_extendedprice * (1 - l_discount))"


def _grouped(key: str, results: str, rest: str = "", duck_key: str | None = None) -> Summary:
    sql = "SELECT {}, " + f"{results} FROM lineitem GROUP BY 1 {rest}"
    return Summary(sql.format(key), sql.format(duck_key or key))


def _selected(results: str, rest: str = "") -> Summary:
    return Summary(f"SELECT {results} FROM lineitem {rest}")


@dataclass(frozen=True)
class _Shape:
    ours: Callable[[readers.Table, Summary], Contestant]
    target_on_append: Target
    queries: Mapping[str, tuple[str, Summary]]  # By name, each with its title.


_FEW_GROUPS = {
    "modes": ("7 groups by a string", _grouped("l_shipmode", "count(*), avg(l_quantity), max(l_extendedprice)")),
    "days": ("2,500 groups by a date", _grouped("l_shipdate", f"count(*), {_REVENUE}", "ORDER BY 1")),
    "suppliers": ("10,000 groups by an integer", _grouped("l_suppkey", "count(*), sum(l_extendedprice)")),
    "columns": (
        "1,400 groups by three columns",
        _selected("l_shipmode, l_shipinstruct, l_quantity, count(*), min(l_shipdate)", "GROUP BY 1, 2, 3"),
    ),
    "months": (
        "Groups by `strftime`",
        _grouped("strftime('%Y-%m', l_shipdate)", _REVENUE, duck_key="strftime(l_shipdate, '%Y-%m')"),
    ),
    "case": (
        "Groups by `CASE`",
        _grouped(
            "CASE WHEN l_quantity < 10 THEN 'few' WHEN l_quantity < 40 THEN 'some' ELSE 'many' END",
            "count(*), sum(CASE WHEN l_returnflag = 'R' THEN l_extendedprice ELSE 0 END)",
        ),
    ),
    "remainder": ("Groups by arithmetic", _grouped("l_partkey % 1000", "count(*), sum(l_quantity)")),
    "substr": ("Groups by `substr`", _grouped("substr(l_comment, 1, 2)", "count(*)")),
    "late": (
        "Groups of the rows where `a < b`",
        _selected("l_shipmode, count(*)", "WHERE l_commitdate < l_receiptdate GROUP BY 1"),
    ),
    "whole": ("Sums of the whole table", _selected(f"count(*), sum(l_partkey), avg(l_tax), {_REVENUE}")),
}
_DISTINCT = {
    "suppliers": ("`count(DISTINCT)` of 10,000", _selected("count(DISTINCT l_suppkey)")),
    "parts": ("`count(DISTINCT)` of 200,000", _selected("count(DISTINCT l_partkey)")),
    "orders": ("`count(DISTINCT)` of 1.5 million", _selected("count(DISTINCT l_orderkey)")),
    "grouped": ("`count(DISTINCT)` in 7 groups", _grouped("l_shipmode", "count(DISTINCT l_suppkey), count(*)")),
}
_MANY_GROUPS = {
    # Without the cast, DuckDB's time would be that of making Python's decimals.
    "all": ("200,000 groups, all fetched", _grouped("l_partkey", "count(*), CAST(sum(l_quantity) AS DOUBLE)")),
    "best": ("200,000 groups, the best ten", _grouped("l_partkey", _REVENUE, "ORDER BY 2 DESC LIMIT 10")),
    "pairs": (
        "210,000 groups by three columns, `HAVING`",
        _selected("l_suppkey, l_shipmode, l_returnflag, count(*)", "GROUP BY 1, 2, 3 HAVING count(*) > 60"),
    ),
}
_TOP_TEN = {
    "price": ("Top ten by a decimal", _selected("l_extendedprice, l_quantity", "ORDER BY 1 DESC LIMIT 10")),
    "rows": (
        "Top ten whole rows",
        _selected("*", "ORDER BY l_receiptdate DESC, l_orderkey, l_linenumber LIMIT 10"),
    ),
    "text": ("Top ten by text, filtered", _selected("l_comment", "WHERE l_shipmode = 'AIR' ORDER BY 1 LIMIT 10")),
    "max": ("A lone `max`", _selected("max(l_extendedprice)")),
}
_LIKE = {
    "rare": ("`LIKE '%a%b%'`", _selected("count(*)", "WHERE l_comment LIKE '%special%requests%'")),
    "common": ("`LIKE '%a%'`, with a sum", _selected("sum(l_quantity)", "WHERE l_comment LIKE '%furious%'")),
    "prefix": ("`LIKE 'a%'`", _selected("count(*)", "WHERE l_comment LIKE 'careful%'")),
}

_SHAPES = {
    "q1": _Shape(summaries.fast, faster_than(DUCKDB, 1.25), {"": ("TPC-H Q1", _Q1)}),
    "few": _Shape(summaries.fast, within(DUCKDB, 1), _FEW_GROUPS),
    "distinct": _Shape(summaries.fast, within(DUCKDB, 1), _DISTINCT),
    "many": _Shape(summaries.fast, within(DUCKDB, 2), _MANY_GROUPS),
    "top": _Shape(summaries.plain, within(DUCKDB, 1), _TOP_TEN),
    "like": _Shape(summaries.plain, within(DUCKDB, 1), _LIKE),
}


def rows(_: Data) -> list[Row]:
    found = []
    for table_name, table_title, table in readers.LINEITEM_TABLES:
        is_keyed = table_name == "keyed"
        for shape_name, shape in _SHAPES.items():
            for name, (title, summary) in shape.queries.items():
                duck = summaries.duck(table, summary)
                found.append(
                    Row(
                        "-".join(filter(None, ["summary", shape_name, name, table_name])),
                        f"{title}, {table_title}" + ", plain SQL" * (shape.ours is summaries.plain),
                        {OURS: shape.ours(table, summary), DUCKDB: once(duck) if is_keyed else duck},
                        [faster_than(DUCKDB, 3) if is_keyed else shape.target_on_append],
                    )
                )
    contestants = {OURS: summaries.plain(Data.append, _Q1), NATIVE: summaries.native(_Q1)}
    return [
        *found,
        Row("summary-q1-plain", "TPC-H Q1, append table, plain SQL", contestants, [faster_than(NATIVE, 2.5)]),
    ]
