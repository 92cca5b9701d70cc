"""1,000 local rows LEFT JOINed to the key table, which makes that table the inner loop."""

import random

from bench import readers
from bench.data import Data
from bench.harness import Row, within
from bench.query import Statement
from bench.readers import DUCKDB

ONE_SCAN = "one scan of its columns"


def _join(name: str, title: str, columns: list[str], wanted: list[tuple[int, ...]]) -> Row:
    setup = [
        f"CREATE TEMP TABLE wanted ({', '.join(f'{column} BIGINT' for column in columns)})",
        f"INSERT INTO wanted VALUES {', '.join('(' + ', '.join(map(str, row)) + ')' for row in wanted)}",
    ]
    condition = " AND ".join(f"lineitem.{column} = wanted.{column}" for column in columns)
    join = Statement(f"SELECT count(*), sum(l_suppkey) FROM wanted LEFT JOIN lineitem ON {condition}", setup)
    scan = Statement(f"SELECT {', '.join(f'sum({column})' for column in [*columns, 'l_suppkey'])} FROM lineitem")
    others = {
        DUCKDB: readers.duck(Data.keyed, join),
        ONE_SCAN: readers.baseline(readers.ours_cold(Data.keyed, scan)),
    }
    return Row(name, title, readers.ours(Data.keyed, join) | others, [within(ONE_SCAN, 3)])


def rows(data: Data) -> list[Row]:
    rng = random.Random(0)
    # Every order key here exists; about one in seven has no second line.
    blocks = round(187_500 * data.scale)
    keys = [(rng.randrange(blocks) * 32 + rng.randint(1, 7), rng.randint(1, 2)) for _ in range(1000)]
    parts = [(rng.randint(1, round(200_000 * data.scale)),) for _ in range(1000)]
    return [
        _join("join-key", "1,000 rows joined on the key", ["l_orderkey", "l_linenumber"], list(keys)),
        _join("join-part", "1,000 rows joined on `l_partkey`", ["l_partkey"], list(parts)),
    ]
