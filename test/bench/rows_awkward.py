"""Queries that the fast path cannot help much, and must not slow down: beside the same text as plain SQL."""

from bench import readers, summaries
from bench.data import Data
from bench.harness import OURS, Row, within
from bench.summaries import Summary

_PLAIN = "plain SQL"


def _counted(groups: str) -> Summary:
    """Counting the groups in SQL keeps Python's cost for each row out of the time."""
    return Summary(f"SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM lineitem GROUP BY {groups})")


def _late_filters() -> list[tuple[str, str, readers.Table, Summary]]:
    """Plain SQL in which the engine could sort, but SQLite would then reject most rows."""
    rare = "FROM lineitem WHERE l_partkey % 1000 = 0"
    queries = [
        ("few-groups", "Few groups", f"SELECT l_returnflag, count(*) {rare} GROUP BY 1"),
        (
            "many-groups",
            "Groups by a column of many values",
            "SELECT l_partkey, count(*) FROM lineitem WHERE l_orderkey % 1000 = 0 GROUP BY 1",
        ),
        ("max", "`max`", "SELECT max(l_partkey) FROM lineitem WHERE 1000 % l_partkey = 0"),
        (
            "top",
            "The top ten",
            "SELECT l_extendedprice FROM lineitem WHERE l_partkey < l_linenumber ORDER BY 1 DESC LIMIT 10",
        ),
        (
            "join",
            "Groups of a join",
            "SELECT l_partkey, count(*) FROM lineitem CROSS JOIN (SELECT 7 AS n UNION SELECT 33) "
            "ON n = l_suppkey + 1 GROUP BY 1",
        ),
    ]
    return [
        (f"late-{name}", f"{title}, in plain SQL with a filter that few rows pass", Data.append, Summary(sql))
        for name, title, sql in queries
    ]


def rows(data: Data) -> list[Row]:
    last_order = round(6_000_000 * data.scale)
    orders = [(order,) for order in range(1, last_order, 32 * 97)][:500]
    late_overflow = 2**63 // (last_order * 99 // 100)
    queries: list[tuple[str, str, readers.Table, Summary]] = [
        ("unique", "A group for each row", Data.append, _counted("l_orderkey, l_linenumber")),
        ("unique-key", "A group for each key", Data.keyed, _counted("l_orderkey, l_linenumber")),
        ("unique-text", "Nearly unique groups of text", Data.append, _counted("l_comment")),
        (
            "unique-partial",
            "Few groups by a function that only SQLite has, of nearly unique values",
            Data.append,
            _counted("unicode(l_comment)"),
        ),
        (
            "unique-filter",
            "A filter that only SQLite has, on nearly unique values",
            Data.append,
            Summary("SELECT sum(l_quantity) FROM lineitem WHERE (l_orderkey & l_partkey) = 0"),
        ),
        (
            "overflow",
            "An overflow in the last rows, which the engine declines",
            Data.append,
            Summary(f"SELECT max(l_orderkey * {late_overflow}) FROM lineitem"),
        ),
        (
            "odd-parameter",
            "A blob as a parameter",
            Data.append,
            Summary("SELECT count(*) FROM lineitem WHERE l_quantity + 1 < ?", parameters=[(b"1",)]),
        ),
        (
            "concat",
            "`group_concat`",
            Data.append,
            Summary("SELECT length(group_concat(l_linestatus)) FROM lineitem GROUP BY l_returnflag"),
        ),
        (
            "lookups",
            "500 rows by key",
            Data.keyed,
            Summary("SELECT * FROM lineitem WHERE l_orderkey = ? AND l_linenumber = 1", parameters=orders),
        ),
        (
            "lookups-summed",
            "500 sums by the start of the key",
            Data.keyed,
            Summary("SELECT count(*), sum(l_quantity) FROM lineitem WHERE l_orderkey = ?", parameters=orders),
        ),
        (
            "limit-groups",
            "The first ten groups by the key",
            Data.keyed,
            Summary("SELECT l_orderkey, sum(l_quantity) FROM lineitem GROUP BY 1 LIMIT 10"),
        ),
        (
            "limit-distinct",
            "The first three distinct values",
            Data.append,
            Summary("SELECT DISTINCT l_shipmode FROM lineitem LIMIT 3"),
        ),
        (
            "limit-rows",
            "A count of the first rows that match",
            Data.append,
            Summary("SELECT count(*) FROM (SELECT * FROM lineitem WHERE l_commitdate < l_receiptdate LIMIT 10001)"),
        ),
        ("last-key", "The largest key", Data.keyed, Summary("SELECT max(l_orderkey) FROM lineitem")),
    ]
    return [
        Row(
            f"awkward-{name}",
            title,
            {OURS: way(table, summary), _PLAIN: summaries.plain_in_earlier_build(table, summary)},
            [within(_PLAIN, 1.1)],
        )
        for way, listed in ((summaries.fast, queries), (summaries.plain, _late_filters()))
        for name, title, table, summary in listed
    ]
