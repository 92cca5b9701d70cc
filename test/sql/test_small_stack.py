"""Very deep and very long SQL, on a thread with a small stack. A process of its own runs it, since it may crash."""

import os
import subprocess
import sys

import pytest

from support import ROOT
from support.writing import create

# AddressSanitizer makes every frame several times as large.
STACK_BYTES = (1024 if "libasan" in os.environ.get("LD_PRELOAD", "") else 256) * 1024
SCRIPT = f"""
import concurrent.futures, sys, threading, support

def compare():
    db = support.connect()
    support.open_table(db, sys.argv[1])
    for sql in sys.stdin:
        if sql.startswith("CREATE"):
            db.execute(sql)
            continue
        wanted = db.execute(sql).fetchall()
        (rewritten,) = db.execute("SELECT paimon_rewrite(?)", [sql]).fetchone()
        assert db.execute(rewritten).fetchall() == wanted, sql
        assert db.execute("SELECT v1 FROM paimon_rows(?, 'v1')", [sql]).fetchall() == wanted, sql

threading.stack_size({STACK_BYTES})
concurrent.futures.ThreadPoolExecutor().submit(compare).result()
"""


@pytest.fixture
def compare(db, tmp_path):
    path = create(db, tmp_path / "t", "id BIGINT, k INT, day STRING")
    db.execute("INSERT INTO t VALUES (1, 1, '2020-01-01'), (2, 1, '2020-01-02'), (3, 2, NULL)")

    def run(statements):
        command = [sys.executable, "-c", SCRIPT, path]
        subprocess.run(command, input="\n".join(statements), text=True, cwd=ROOT / "test", check=True, timeout=300)

    return run


def chain(select, length):
    """Each common table expression is `select`, with the one before it in place of @."""
    links = (f"c{i + 1} AS ({select.replace('@', f'c{i}')})" for i in range(length))
    return f"WITH c0 AS (SELECT * FROM t), {', '.join(links)} SELECT sum(id) FROM c{length}"


@pytest.mark.parametrize(
    "select",
    [
        "SELECT sum(id) AS id, k FROM @ GROUP BY k",
        "SELECT id FROM t WHERE id IN (SELECT id FROM @)",
        "SELECT max(id) AS id FROM t WHERE id <= (SELECT max(id) FROM @)",
    ],
)
def test_nested_selects(compare, select):
    compare(chain(select, length) for length in (8, 17, 48))


def test_expressions_that_are_deep_only_together(compare):
    compare(chain(f"SELECT id{' + k' * height} AS id, k FROM @", 5) for height in (24, 95))


def test_long_expressions(compare):
    compare(
        f"SELECT sum(id{term * count}) FROM t" for term in (" + k", " || k", " LIKE 1") for count in (120, 190, 400)
    )


def test_long_lists(compare):
    numbers = range(1, 400)
    compare(
        [
            f"SELECT count(*) FROM t WHERE {' OR '.join(f'id + k = {i}' for i in numbers)}",
            f"SELECT count(*) FROM t WHERE id + 1 IN ({', '.join(map(str, range(3, 20_000)))})",
            f"SELECT sum(CASE {' '.join(f'WHEN id = {i} THEN {i}' for i in numbers)} END) FROM t",
            " UNION ALL ".join(f"SELECT sum(id + {i}) FROM t" for i in numbers),
            f"SELECT count(*) FROM t {' '.join(f'JOIN t t{i} USING (id)' for i in range(60))}",
        ]
    )


def test_nested_query_tables(compare):
    statements = [f"CREATE VIRTUAL TABLE q0 USING paimon_query('{chain('SELECT sum(id) AS id FROM @', 17)}')"]
    for i in range(14):
        statements.append(f"CREATE VIRTUAL TABLE q{i + 1} USING paimon_query('SELECT * FROM q{i}')")
    compare([*statements, "SELECT * FROM q14"])
