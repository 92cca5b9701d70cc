"""A decimal never loses digits before the point, and a write never goes by a rounded one."""

import sqlite3

import pytest

from support import open_table, scan_stats
from support.writing import create, one, rows, run

IDS = ["5", "9223372036854775807", "18446744073709551610", "18446744073709551611"]
AMOUNTS = ["1.000000000000000000", "1.000000000000000001", "2.500000000000000000", "7.123456789012345678"]


def refused(db, sql, *parameters):
    with pytest.raises(sqlite3.DatabaseError, match="decimals=text"):
        db.execute(sql, parameters).fetchall()


@pytest.fixture
def lake(db, tmp_path):
    """`t` and `copy` show numbers; `exact` and `exact_copy` are the same tables as text."""
    for name, twin in ("t", "exact"), ("copy", "exact_copy"):
        path = create(db, tmp_path / name, "k DECIMAL(20, 0) PRIMARY KEY, amount DECIMAL(38, 18), n INT", name)
        open_table(db, path, twin, {"decimals": "text"})
    db.executemany("INSERT INTO t VALUES (?, ?, ?)", zip(IDS, AMOUNTS, range(4), strict=True))


def left(db):
    return [n for (n,) in db.execute("SELECT n FROM t ORDER BY n")]


@pytest.mark.usefixtures("lake")
def test_a_read_rounds_only_behind_the_point(db):
    assert db.execute("SELECT k, amount FROM t WHERE n < 2").fetchall() == [(5, 1.0), (2**63 - 1, 1.0)]
    assert one(db, "SELECT count(*) FROM t WHERE k > 5") == 3
    assert one(db, "SELECT group_concat(n) FROM t WHERE k = '18446744073709551610'") == "2"
    for query in "SELECT k FROM t", "SELECT count(DISTINCT k) FROM t", "SELECT n FROM t WHERE k = 18446744073709551610":
        refused(db, query)
    refused(db, "SELECT n FROM t WHERE k = ?", IDS[2])
    refused(db, "SELECT n FROM exact WHERE k = 18446744073709551610")


@pytest.mark.parametrize("kind", ["DECIMAL(18, 2)", "DECIMAL(38, 2)"])
def test_where_whole_digits_start_to_go(db, tmp_path, kind):
    create(db, tmp_path / "t", f"n INT, d {kind}")
    db.execute("INSERT INTO t VALUES (1, '9007199254740991.00'), (2, '-9007199254740993.00')")
    assert one(db, "SELECT d FROM t WHERE n = 1") == 2**53 - 1
    refused(db, "SELECT d FROM t WHERE n = 2")


@pytest.mark.usefixtures("lake")
@pytest.mark.parametrize("memory", ["256 mb", 1])
def test_a_join_index_hides_no_loss(db, memory):
    run(db, f"SELECT paimon_config('memory', '{memory}'); CREATE TABLE l(n); INSERT INTO l VALUES (0), (0), (0), (1)")
    join = "FROM l CROSS JOIN t ON t.n = l.n"
    assert one(db, f"SELECT sum(amount) {join}") == 4
    refused(db, f"INSERT INTO copy SELECT 1, amount, 0 {join}")
    refused(db, f"SELECT k {join} * 2")


@pytest.mark.usefixtures("lake")
@pytest.mark.parametrize("memory", ["256 mb", 1])
def test_a_read_of_text_decimals_is_alike_wherever_the_join_index_is(db, memory):
    run(db, f"SELECT paimon_config('memory', '{memory}'); CREATE TABLE l(k NUMERIC, n)")
    db.execute("INSERT INTO l VALUES (0, 0), (0, 0), (0, 0), (0, 2)")
    assert one(db, "SELECT max(e.k) FROM l CROSS JOIN exact e ON e.n = l.n AND e.k > l.k") == IDS[2]
    assert scan_stats(db)["join_indexes_spilled"] == int(memory == 1)


@pytest.mark.usefixtures("lake")
@pytest.mark.parametrize("memory", ["256 mb", 1])
def test_a_join_index_that_a_read_has_built_hides_no_loss_from_a_write(db, memory):
    run(db, f"SELECT paimon_config('memory', '{memory}'); CREATE TABLE l(n); INSERT INTO l VALUES (0), (0), (0), (1)")
    query = "SELECT sum(amount) FROM l CROSS JOIN t ON t.n = l.n"
    db.create_function("checked", 0, lambda: refused(db, query))
    db.execute("BEGIN")
    assert one(db, query) == 4
    db.execute("INSERT INTO copy VALUES (1, 1, checked())")
    assert one(db, query) == 4


@pytest.mark.usefixtures("lake")
@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("k = '18446744073709551610'", [0, 1, 3]),
        ("k > '18446744073709551610'", [0, 1, 2]),
        ("k > 5", [0]),
        ("amount = '1.000000000000000001'", [0, 2, 3]),
        ("amount = 1", [1, 2, 3]),
        ("amount > 1", [0]),
        ("amount > 1.0", [0]),
        ("amount = 2.5", [0, 1, 3]),
    ],
)
@pytest.mark.parametrize("begin", ["", "BEGIN; INSERT INTO copy VALUES (1, 1, 1)"])
def test_a_delete_by_a_literal_is_exact(db, condition, kept, begin):
    run(db, begin)
    db.execute(f"DELETE FROM t WHERE {condition}")
    assert left(db) == kept


@pytest.mark.usefixtures("lake")
@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM t WHERE k = 18446744073709551610",
        "DELETE FROM t WHERE k IN ('18446744073709551610', 1)",
        "DELETE FROM t WHERE amount = 1.000000000000000001",
        "DELETE FROM t WHERE amount IN (2.500000000000000001, 3)",
        "DELETE FROM exact WHERE amount = 1.000000000000000001",
        "DELETE FROM t WHERE n = 0 AND (amount = '1.000000000000000001' OR amount + n = 9)",
        "DELETE FROM t WHERE n = 0 AND NOT (amount < '1.000000000000000001')",
        "DELETE FROM t WHERE n = 0 AND amount NOT IN (1.000000000000000001, 2)",
        "DELETE FROM t WHERE n = 0 AND amount IN ('1.000000000000000001', '2')",
        "DELETE FROM exact WHERE k = 18446744073709551610",
        "DELETE FROM exact WHERE NOT (k >= 18446744073709551611)",
        "DELETE FROM exact WHERE amount IN (SELECT amount FROM copy)",
        "DELETE FROM copy WHERE amount IN (SELECT amount FROM exact)",
        "UPDATE copy SET n = 5 FROM exact WHERE copy.amount = exact.amount",
        "DELETE FROM t WHERE amount + 0 > 1 AND n = 1",
        "DELETE FROM t WHERE n = 0 AND amount < '1.000000000000000001' || ''",
        "UPDATE t SET amount = amount + 1 WHERE n = 1",
        "UPDATE t SET n = 9 FROM copy WHERE t.amount > copy.amount AND t.n = 1",
        "UPDATE exact SET amount = amount + 1 WHERE n = 1",
        "UPDATE exact SET k = k + 1 WHERE n = 2",
        "INSERT INTO copy SELECT n, amount, n FROM t",
        "INSERT INTO copy VALUES (2, (SELECT amount FROM t WHERE n = 1), 0)",
        "INSERT INTO through_trigger SELECT amount FROM t",
        "INSERT INTO copy VALUES (18446744073709551610, 0, 0)",
        "INSERT INTO copy VALUES (2, 1234567890123456.78, 0)",
        "INSERT INTO copy VALUES (2, 0.1 + 0.2, 0)",
        "INSERT INTO copy VALUES (2, 1.000000000000000001, 0)",
    ],
)
@pytest.mark.parametrize("begin", ["", "BEGIN; INSERT INTO copy VALUES (0, 0, 0)"])
def test_a_write_that_would_round_fails(db, statement, begin):
    db.executescript("""INSERT INTO copy VALUES (1, 1, 1); CREATE TABLE through_trigger(v);
        CREATE TRIGGER onward AFTER INSERT ON through_trigger BEGIN INSERT INTO copy VALUES (3, new.v, 0); END""")
    run(db, begin)
    before = rows(db, "exact"), rows(db, "exact_copy")
    refused(db, statement)
    assert (rows(db, "exact"), rows(db, "exact_copy")) == before


@pytest.mark.usefixtures("lake")
def test_a_local_table_takes_rounded_decimals_in_any_transaction(db):
    run(db, "CREATE TABLE l(v); BEGIN; INSERT INTO copy VALUES (1, 1, 1); INSERT INTO l SELECT amount FROM t; COMMIT")
    assert rows(db, "l") == [(float(amount),) for amount in AMOUNTS]


@pytest.mark.usefixtures("lake")
def test_what_is_not_rounded_is_written(db):
    db.execute("INSERT INTO copy SELECT k, amount * 2, n FROM t WHERE n = 0")
    db.execute("INSERT INTO copy VALUES (6, 9.99, 0), (7, ?, 0), (8, round(0.1 + 0.2, 9), 0)", (0.1 + 0.2,))
    assert [amount.rstrip("0") for _, amount, _ in rows(db, "exact_copy")] == [
        "2.",
        "9.99",
        "0.30000000000000004",
        "0.3",
    ]
    db.execute("DELETE FROM copy")
    db.execute("INSERT INTO copy SELECT * FROM exact")
    assert rows(db, "exact_copy") == rows(db, "exact")


@pytest.mark.usefixtures("lake")
def test_a_parameter_is_not_rounded_where_no_filter_is_pushed(db):
    refused(db, "DELETE FROM t WHERE n = 0 AND NOT (amount < ?)", AMOUNTS[1])
    db.execute("DELETE FROM t WHERE n = 0 AND NOT (amount < ?)", (AMOUNTS[3],))
    assert left(db) == [0, 1, 2, 3]


def test_sixteen_digits_do_not_pass_through_fifteen(db, tmp_path):
    path = create(db, tmp_path / "t", "d DECIMAL(18, 2), s STRING")
    open_table(db, path, "exact", {"decimals": "text"})
    db.execute("INSERT INTO t(d) VALUES (12345678901234.56), (12345678901234.6)")
    refused(db, "UPDATE t SET s = d")
    refused(db, "DELETE FROM exact WHERE d = 12345678901234.56")
    refused(db, "DELETE FROM exact WHERE d = ?", 12345678901234.56)
    db.execute("DELETE FROM t WHERE d = 12345678901234.56")
    assert rows(db, "exact") == [("12345678901234.60", None)]


def test_a_long_number_for_another_column_is_no_obstacle(db, tmp_path):
    create(db, tmp_path / "t", "d DECIMAL(38, 18), x DOUBLE")
    db.execute("CREATE VIEW circle AS SELECT 3.141592653589793")
    db.execute("INSERT INTO t VALUES (9.99, 51.50735091234567), (1, 0.5), (2.5, 0)")
    db.execute("DELETE FROM t WHERE d IN (1, 9.99) AND x < 51.50735091234567")
    assert [d for d, _ in rows(db)] == [2.5, 9.99]


def test_a_long_number_that_a_double_holds_is_not_rounded(db, tmp_path):
    create(db, tmp_path / "t", "id DECIMAL(20, 0)")
    db.execute("INSERT INTO t VALUES (9007199254740992), (9007199254740993)")
    refused(db, "DELETE FROM t WHERE id NOT IN (9007199254740993.0, 1)")
    db.execute("DELETE FROM t WHERE id NOT IN (9007199254740992.0, 1)")
    assert rows(db) == [(9007199254740992,)]


def test_ordinary_amounts_stay_numbers(db, tmp_path):
    create(db, tmp_path / "t", "id DECIMAL(20, 0) PRIMARY KEY, amount DECIMAL(18, 2)")
    db.execute("INSERT INTO t VALUES (9007199254740993, 1234567890123.45), (2, 0.1 + 0.2)")
    db.execute("UPDATE t SET amount = amount * 1.1 WHERE amount < ? AND id = ?", (9.99, "2"))
    assert rows(db) == [(2, 0.33), (9007199254740993, 1234567890123.45)]


@pytest.mark.usefixtures("lake")
def test_text_decimals_compare_as_numbers(db):
    assert [k for (k,) in db.execute("SELECT k FROM exact ORDER BY k DESC")] == IDS[::-1]
    assert db.execute("SELECT max(k), sum(amount > 1), sum(amount = '2.5') FROM exact").fetchone() == (IDS[3], 3, 1)
    for _ in range(3):
        assert one(db, "SELECT n FROM exact WHERE k = ?", IDS[3] + ".0") == 3
    assert scan_stats(db)["direct_lookups"] == 1
    db.execute("DELETE FROM exact WHERE k = ? OR amount IN ('1.000000000000000001', '3')", (IDS[2],))
    assert left(db) == [0, 3]
