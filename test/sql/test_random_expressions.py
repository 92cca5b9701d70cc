"""Random expressions over awkward values give the same rows in the engine as in SQLite.

RANDOM_EXPRESSIONS sets how many each seed tries.
"""

import os
import random
import re
import sqlite3

import pytest

from support import native_copy
from support.engine import assert_same_rows, through_rows
from support.extension import scan_stats
from support.writing import create

COLUMNS = {
    "i INT": [0, 1, -1, 2, 5, -7, 2020],
    "g BIGINT": [0, 3, 2**53 + 1, -(2**53), 1_600_000_000],
    "r DOUBLE": [0.0, 0.5, -1.5, 5.0, 2.0**53, 0.1, 1e300, "NaN", "Infinity", 0.49999999999999994],
    "m DECIMAL(10, 2)": ["0", "0.05", "5", "-1.25"],
    "s STRING": ["", "a", "B", " a ", "5", "05", "5.0", "\xe9t\xe9", "2020-02-29", "2020"],
    "d DATE": ["2020-02-29", "2020-12-31", "1969-12-31", "2021-01-03"],
    "ts TIMESTAMP(6)": ["2020-02-29", "2020-02-29 23:59:59.99", "1969-12-31 23:59:58.000001", "2020-03-01 10:20:30"],
    "c TIME(3)": ["00:00:00", "10:20:30.5"],
}

# A capital letter stands for an expression: a Number, Text, Date, Condition or Any. The first line has the leaves.
GRAMMAR = {
    "N": """i; g; r; m; i; m; 0; 1; -2; 5; 0.5; 5.0; 9007199254740993; NULL
        (N + N); (N - N); (N * N); (N / N); (N % N); (- N); (+ N); abs(N); round(N); sign(N); C; iif(C, N, N)
        coalesce(N, N); nullif(N, A); min(N, N); max(N, N, N); CAST(N AS INT); CAST(N AS REAL); length(T); instr(T, T)
        CASE A WHEN A THEN N WHEN A THEN N END; unixepoch(D); (strftime('%j', D) + N); round(N, 1)""",
    "T": """s; s; 'a'; '5'; ''; '2020'; '2020-02'; '2020-02-29'; '2020-02-29 00:00:00'; '10:20:30.50'; c; NULL
        D; D; (T || T); lower(T); upper(T); trim(T); substr(T, 1, 4); substr(T, 1, 10); substr(T, -3, 2); (+ T)
        substr(T, 0, 8); iif(C, T, T); coalesce(T, T); nullif(T, T); max(T, T); CAST(i AS TEXT); CAST(T AS TEXT)
        strftime('%Y-%m', D); strftime('%Y-%m-%d %H:%M', D); strftime('%W', D); time(D); (T COLLATE BINARY)""",
    "D": """d; ts
        date(D); datetime(D); date(D, 'start of month'); datetime(D, '-25 hours'); date(D, 'weekday 1'); (+ D)
        coalesce(D, D); iif(C, D, D); min(D, D); (D COLLATE BINARY); (D COLLATE paimon_time)""",
    "C": """(i > 0); (s = 'a'); (r IS NULL); m
        (N < N); (N = N); (T >= T); (T = T); (D <= T); (D > D); (A = A); (A < A); (A != A); (A IS A); (A IS NOT A)
        (A IS NULL); (N IS TRUE); (NOT C); (C AND C); (C OR C); (A BETWEEN A AND A); (A IN (A, A, A)); (A NOT IN (A))
        (T LIKE '2020-0%'); (T NOT LIKE '%a_'); (T GLOB '2020*'); (A IN (SELECT A FROM @ WHERE C))""",
    "A": """i; s; d; 5; '5'; x'35'
        N; N; T; T; D""",
    "S": """SELECT id, A FROM @; SELECT id FROM @ WHERE C; SELECT A, count(*), sum(C) FROM @ GROUP BY 1
        SELECT min(A), max(A), count(DISTINCT A) FROM @ WHERE C; SELECT id FROM @ ORDER BY (A) DESC, id LIMIT 9
        SELECT sum(iif(C, m, i)), avg(coalesce(m, 0)) FILTER (WHERE C) FROM @ GROUP BY id % 9
        SELECT count(*) FROM (SELECT A AS x, A AS y FROM @) WHERE x < y OR x = '5' OR y IN (5, '2020-02-29 00:00')
        SELECT count(*) FROM (SELECT A AS x, max(A) AS y FROM @ GROUP BY 1) WHERE x = y OR y > '2020-02-29' OR x > '1'
        SELECT count(*), count(y) FROM (SELECT A AS x FROM @) LEFT JOIN (SELECT A AS y FROM @) ON x = y
        SELECT id FROM @ AS o WHERE N > (SELECT max(N) FROM @ WHERE i = o.i AND C)""",
}
RULES = {letter: [rule.strip() for rule in re.split(r"[;\n]", text)] for letter, text in GRAMMAR.items()}
LEAVES = {letter: text.split("\n")[0].split("; ") for letter, text in GRAMMAR.items()}


def expand(chance, letter, depth):
    rule = chance.choice((RULES if depth > 0 else LEAVES)[letter])
    return re.sub(
        r"(?<![\w%])[NTDCA]\b", lambda found: expand(chance, found[0], depth - chance.choice([1, 1, 2])), rule
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_engine_agrees_with_a_native_table(db, tmp_path, seed):
    chance = random.Random(seed)
    create(db, tmp_path / "t", "id INT, " + ", ".join(COLUMNS))
    rows = [(n, *(chance.choice([*values, None]) for values in COLUMNS.values())) for n in range(60)]
    db.execute("BEGIN")
    db.executemany(f"INSERT INTO t VALUES (?{', ?' * len(COLUMNS)})", rows)
    db.execute("COMMIT")
    native_copy(db)
    count = int(os.environ.get("RANDOM_EXPRESSIONS", "500"))
    engine_runs = 0
    for _ in range(count):
        query = expand(chance, "S", 4)
        try:
            cursor = db.execute(query.replace("@", "native"))
            wanted = cursor.fetchall()
        except sqlite3.OperationalError:
            continue  # A number in GROUP BY or ORDER BY is out of range, or abs has overflowed.
        found = through_rows(db, query.replace("@", "t"), len(cursor.description))
        if scan_stats(db)["engine_runs"]:
            engine_runs += 1
            assert_same_rows(found, wanted, query)
    assert engine_runs > count / 3
