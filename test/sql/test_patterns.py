"""LIKE and GLOB run inside the engine, and answer as on a native copy."""

import random
import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import EXTENSION, native_copy, open_table, scan_stats
from support.filters import assert_same_answer
from support.writing import create, one, run

PIECES = [b"a", b"b", b"A", b"B", b"ab", b"%", b"_", b"]", b"-", b"^", b"*", "é".encode(), "É".encode()]
ODD_PIECES = [b"\0", b"\x80", b"\xa9", b"\xc3", b"\xc0\x80", b"\xe0\x83\xa9", b"\xed\xa0\x80", b"\xff"]
RARE_CHARACTERS = [character.encode() for character in "\x80©\ufffd\uffff😀"]
WILDCARDS = {"LIKE": [b"%"] * 6 + [b"_"], "GLOB": [b"*"] * 6 + [b"?", b"[", b"[a-", b"[^", b"[ab]", b"[]", b"]"]}


def random_text(rng, pieces, most):
    return b"".join(rng.choices(pieces, k=rng.randint(0, most)))


@pytest.mark.parametrize("use_dictionary", [False, True])
@pytest.mark.parametrize(
    "pieces",
    [PIECES[:5], PIECES + RARE_CHARACTERS, PIECES + RARE_CHARACTERS + ODD_PIECES[1:], PIECES[:3] + ODD_PIECES],
    ids=["ascii", "unicode", "invalid", "nul"],
)
def test_random_patterns(db, tmp_path, pieces, use_dictionary):
    rng = random.Random(len(pieces))
    texts = sorted(random_text(rng, pieces, rng.choice([2, 5, 40])) for _ in range(400))
    column = pa.array([None, *texts], pa.binary()).view(pa.string())
    pq.write_table(
        pa.table({"n": range(len(column)), "s": column}),
        tmp_path / "f.parquet",
        use_dictionary=use_dictionary,
        row_group_size=50,
    )
    open_table(db, tmp_path / "f.parquet")
    native_copy(db)
    for _ in range(300):
        operator = rng.choice(list(WILDCARDS))
        pattern = random_text(rng, rng.sample(pieces, 5) + WILDCARDS[operator][: rng.choice([3, 20])], 5)
        # With a LIMIT, every SQLite leaves a literal pattern to the engine alone.
        query = f"SELECT n FROM {{}} WHERE s {operator} CAST(x'{pattern.hex()}' AS TEXT) LIMIT 1000"
        wanted = db.execute(query.replace(" s ", " +s ").format("native")).fetchall()
        assert db.execute(query.format("t")).fetchall() == wanted, query
        assert scan_stats(db)["rows_returned"] == len(wanted), query


@pytest.fixture
def words(db, tmp_path):
    create(db, tmp_path / "t", "n INT, s STRING, d DATE, 'write-only'=true")
    for n, word in enumerate(["Apple", "apricot", "APPLY", "Mango", "banana", "5%", None]):
        db.execute("INSERT INTO t VALUES (?, ?, ?)", (n, word, f"2026-0{n + 1}-15"))
    native_copy(db)


@pytest.mark.usefixtures("words")
@pytest.mark.parametrize(
    ("condition", "files"), [("s LIKE 'aPpL%'", 2), ("s LIKE 'ap%'", 3), ("s LIKE 'c%'", 0), ("d LIKE '2026-02%'", 1)]
)
def test_a_prefix_skips_files_in_every_letter_case(db, condition, files):
    assert_same_answer(db, f"SELECT * FROM {{}} WHERE {condition}")
    assert scan_stats(db)["files_read"] == files


@pytest.mark.usefixtures("words")
@pytest.mark.parametrize("pattern", ["a%", "", None, 5, 2026.5, b"a%", "2026-0_-15", "%-15", "2026-01-15T%"])
def test_any_value_may_be_the_pattern(db, pattern):
    for column in ("n", "s", "d"):
        for operator in ("LIKE", "GLOB", "NOT LIKE"):
            assert_same_answer(db, f"SELECT n FROM {{}} WHERE {column} {operator} ? LIMIT 9", [pattern])
    for text in ["'5!%' ESCAPE '!'", "NULL", "5", "x'6125'", one(db, "SELECT quote(?)", pattern)]:
        assert_same_answer(db, f"SELECT n FROM {{}} WHERE s LIKE {text} LIMIT 9")


@pytest.mark.usefixtures("words")
def test_patterns_from_another_table(db):
    run(db, "CREATE TABLE p(n INT, pattern); INSERT INTO p VALUES (0, 'a%'), (2, '%y'), (3, 'a%'), (4, NULL)")
    assert_same_answer(db, "SELECT p.n, x.n FROM p CROSS JOIN {} x ON x.s LIKE p.pattern")
    assert_same_answer(db, "SELECT p.n, x.n FROM p LEFT JOIN {} x ON x.s LIKE p.pattern AND x.n = p.n")
    assert_same_answer(db, "SELECT n, (SELECT n FROM {} WHERE n = p.n AND s LIKE 'ap%' LIMIT 1) FROM p")
    assert_same_answer(db, "SELECT p.n, x.n FROM {} x LEFT JOIN p ON x.s LIKE 'ap%' AND x.n = p.n LIMIT 99")


@pytest.mark.usefixtures("words")
@pytest.mark.parametrize("join", ["LEFT", "RIGHT", "FULL", ""])
@pytest.mark.parametrize("clause", ["AND", "WHERE"])
def test_a_pattern_on_either_side_of_a_join(db, join, clause):
    run(db, "CREATE TABLE p(n INT); INSERT INTO p VALUES (0), (2), (3), (6), (99)")
    patterns = ["A%Y", "A%", "Appl_", "mango", "%y", "_a%", "%", ""]
    conditions = [f"LIKE '{pattern}'" for pattern in patterns]
    conditions += [f"GLOB '{pattern.replace('%', '*').replace('_', '?')}'" for pattern in patterns]
    for condition in conditions:
        for tables in (f"p {join} JOIN {{}} x", f"{{}} x {join} JOIN p"):
            for column in ("x.s", "x.s COLLATE NOCASE"):
                assert_same_answer(db, f"SELECT p.n, x.n FROM {tables} ON x.n = p.n {clause} {column} {condition}")


@pytest.mark.usefixtures("words")
def test_a_prepared_query_follows_case_sensitive_like(db):
    query = "SELECT n FROM {} WHERE s LIKE '%PP%' LIMIT 9"
    for setting, wanted in [("", [0, 2]), ("= ON", [2]), ("= OFF", [0, 2])]:
        db.execute(f"PRAGMA case_sensitive_like {setting}")
        assert [n for (n,) in db.execute(query.format("t"))] == wanted
        assert_same_answer(db, query)


@pytest.mark.usefixtures("words")
@pytest.mark.parametrize("operator", ["like", "glob"])
def test_a_replaced_function_decides(db, operator):
    queries = [f"SELECT count(*) FROM (SELECT 1 FROM t WHERE {column} {operator} '1' LIMIT 9)" for column in "sd"]
    assert [one(db, query) for query in queries] == [0, 0]
    db.create_function(operator, 2, lambda _pattern, _text: True)
    assert [one(db, query) for query in queries] == [7, 7]


@pytest.mark.usefixtures("words")
def test_the_length_limit_holds(db):
    query = "SELECT n FROM t WHERE s LIKE '%mango%' LIMIT 9"
    assert db.execute(query).fetchall() == [(3,)]
    db.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 4)
    for sql, parameters in [(query, ()), (query + "9", ()), ("SELECT n FROM t WHERE s LIKE ?", ["%mango%"])]:
        with pytest.raises(sqlite3.OperationalError, match="pattern too complex"):
            db.execute(sql, parameters).fetchall()


def test_an_older_record_that_matches_stays_hidden(db, tmp_path):
    create(db, tmp_path / "t", "k STRING, s STRING, PRIMARY KEY (k), bucket=1, 'write-only'=true")
    db.execute("INSERT INTO t VALUES ('ka', 'old'), ('kb', 'old'), ('x', 'old')")
    db.execute("INSERT OR REPLACE INTO t VALUES ('ka', 'new')")
    native_copy(db)
    for condition in ("s LIKE 'OL%'", "k LIKE 'K%'", "k LIKE '%a' AND k = 'ka'", "k = 'ka' AND s GLOB '*d'"):
        for _ in range(3):  # Repeated lookups by key take a path of their own.
            assert_same_answer(db, f"SELECT * FROM {{}} WHERE {condition} LIMIT 9")


@pytest.mark.usefixtures("words")
def test_a_utf16_database(tmp_path):
    other = sqlite3.connect(":memory:", isolation_level=None)
    other.execute("PRAGMA encoding='UTF-16le'")
    other.enable_load_extension(True)
    other.load_extension(str(EXTENSION))
    open_table(other, tmp_path / "t")
    native_copy(other)
    for condition in ("s LIKE 'ap%'", "s LIKE '5%'", "s GLOB 'A*y'"):
        assert_same_answer(other, f"SELECT n FROM {{}} WHERE {condition} LIMIT 9")
    other.close()
