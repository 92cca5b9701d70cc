"""A new user's mistakes: each works, or says what is wrong and what to do. More are in test_opening.py."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import EXTENSION, ROOT, fixture_table, open_table
from support.extension import literal
from support.writing import create, files, one, rows

WAREHOUSE = ROOT / "sql" / "warehouse"
ORDERS = WAREHOUSE / "shop.db" / "orders"


def refused(db, sql, words):
    with pytest.raises(sqlite3.Error, match=re.escape(words)):
        db.execute(sql).fetchall()


def opening(arguments):
    return f"CREATE VIRTUAL TABLE t USING paimon({arguments})"


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("~", 398),
        ("~/", 398),
        ("~/../orders//", 398),
        ("~/../orders$snapshots/", 4),
        (f"file://localhost{ORDERS}", 398),
    ],
)
def test_paths_that_work(db, monkeypatch, path, count):
    monkeypatch.setenv("HOME", str(ORDERS))
    open_table(db, path)
    assert one(db, "SELECT count(*) FROM t") == count


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("shop.db/order", f"did you mean '{ORDERS}'"),
        ("shop.db/ORDERS", f"did you mean '{ORDERS}'"),
        ("shop/orders", f"did you mean '{ORDERS}'"),
        ("shop.db/orders/*/*.parquet", "patterns and variables are not expanded"),
        ("$LAKE/orders", "patterns and variables are not expanded"),
        *(
            (f"shop.db/orders/{part}", f"is a part of the Paimon table '{ORDERS}'")
            for part in ("schema", "snapshot/", "manifest", "day=2026-09-28", "day=2026-09-28/bucket-0/.")
        ),
    ],
)
def test_paths_that_get_advice(db, path, advice):
    refused(db, opening(literal(f"{WAREHOUSE}/{path}")), advice)


def test_files_beside_a_table_are_no_part_of_it(db, tmp_path):
    table = shutil.copytree(WAREHOUSE / "shop.db" / "customers", tmp_path / "t")
    shutil.copytree(table / "bucket-0", tmp_path / "export")
    assert len(rows(db, open_table(db, f"{table}/../export"))) == 60


@pytest.mark.parametrize(("path", "home"), [("~ann/t", "/"), ("~/t", None), ("~", "")])
def test_a_tilde_never_becomes_a_folder(db, tmp_path, monkeypatch, path, home):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HOME", raising=False)
    if home is not None:
        monkeypatch.setenv("HOME", home)
    refused(db, opening(f"'{path}', id INT"), "only ~/ is expanded")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("path={}", "first and alone"),
        ("{}, 'snapshot=2'", "'snapshot=2' is neither an option, as in tag='v1'"),
        ("{}, columns=id, status", "status is neither an option"),
        ("{}, readonly", "readonly is neither an option"),
        ("{}, SNAPSHOT=2", "did you mean 'snapshot'"),
        ("{}, read_only=true", "did you mean 'readonly'"),
        ("{}, version=2", "did you mean 'scan.version'"),
        ("{}, threads=2", "go to paimon_config"),
        ("{}, tag=q3", "$tags lists them"),
        ("{}, branch=dev", "$branches lists them"),
        ("{}, timestamp=1790000000", "a number counts as milliseconds"),
        ("{}, at DATETIME", "unknown type 'DATETIME'; the usual ones are"),
    ],
)
def test_arguments_that_get_advice(db, arguments, advice):
    refused(db, opening(arguments.format(literal(ORDERS))), advice)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (literal(WAREHOUSE / "shop.db"), f"try paimon_attach('{WAREHOUSE}', 'shop')"),
        (literal(ORDERS), f"try paimon_attach('{WAREHOUSE}', 'shop')"),
        (f"{literal(WAREHOUSE)}, 'shop.db'", "name one such as 'shop'"),
    ],
)
def test_attaching_the_wrong_folder(db, arguments, advice):
    refused(db, f"SELECT paimon_attach({arguments})", advice)


def test_a_path_given_to_a_function(db):
    refused(db, f"SELECT paimon_count({literal(ORDERS)})", "give the name of a virtual table, not a path")


def test_a_file_of_another_format(db):
    refused(db, opening(literal(ROOT / "LICENSE")), "not a Parquet, ORC, Avro or Mosaic file")


def test_a_whole_alter_statement(db, tmp_path):
    create(db, tmp_path / "t", "`table` INT")
    refused(db, "SELECT paimon_alter('t', 'ALTER TABLE t ADD x INT')", "leave out ALTER TABLE")
    db.execute("SELECT paimon_alter('t', 'ALTER table TYPE TEXT')")
    assert one(db, "SELECT type FROM pragma_table_info('t')") == "TEXT"


def test_an_expired_snapshot(db, tmp_path):
    table = shutil.copytree(ORDERS, tmp_path / "t")
    open_table(db, table, "old", {"snapshot": 1})
    open_table(db, table)
    db.execute("SELECT paimon_expire('t', 2)")
    for sql in "SELECT * FROM old", "SELECT * FROM t(1)", "SELECT paimon_rollback('t', 1)":
        refused(db, sql, f"snapshot 1 of '{table}' has expired; it has snapshots 3 to 4")


@pytest.fixture
def read_only_table():
    """Not under tmp_path, which only its owner may enter: root has to become another user to be refused."""
    with tempfile.TemporaryDirectory() as folder:
        table = shutil.copytree(ORDERS, Path(folder) / "t")
        subprocess.run(["chmod", "-R", "a=rX", folder], check=True)
        user = os.geteuid()
        os.seteuid(user or 65534)
        yield table
        os.seteuid(user)


def test_a_read_only_disk(db, read_only_table):
    before = files(read_only_table)
    open_table(db, read_only_table)
    for sql in (
        "INSERT INTO t SELECT * FROM t LIMIT 1",
        "DELETE FROM t",
        "SELECT paimon_alter('t', 'ADD x INT')",
        "SELECT paimon_create_tag('t', 'v')",
        "SELECT paimon_consume('t', 'me', 4)",
        "SELECT paimon_compact('t')",
        "SELECT paimon_expire('t', 1)",
        f"CREATE VIRTUAL TABLE u USING paimon('{read_only_table}2', id INT)",
    ):
        with pytest.raises(sqlite3.Error, match=f"cannot [a-z ]+ '{read_only_table}.*': Permission denied"):
            db.execute(sql)
    assert one(db, "SELECT paimon_sync('t', 'copy')") == 398
    assert one(db, "SELECT paimon_check('t')") == "[]"
    assert files(read_only_table) == before


def edit_schema(table, old, new):
    file = table / "schema" / "schema-0"
    file.write_text(file.read_text().replace(old, new))


def test_a_slip_in_a_schema_file_is_located(db, tmp_path):
    table = shutil.copytree(ORDERS, tmp_path / "t")
    edit_schema(table, '"version" : 3,', '"version" : 3')
    with pytest.raises(sqlite3.Error, match="schema-0': not valid JSON: expected ',' .* in line 3"):
        open_table(db, table)


def test_a_schema_file_saved_as_utf16(db, tmp_path):
    file = shutil.copytree(ORDERS, tmp_path / "t") / "schema" / "schema-0"
    file.write_text(file.read_text(), encoding="utf-16")
    refused(db, opening(literal(tmp_path / "t")), "must be saved as UTF-8")


@pytest.mark.parametrize("case", ["codecs_parquet", "codecs_orc"])
def test_a_column_renamed_in_a_schema_file_is_not_null(db, tmp_path, case):
    table = shutil.copytree(fixture_table(case), tmp_path / "t")
    open_table(db, table)
    name = one(db, "SELECT name FROM pragma_table_info('t') WHERE cid = 1")
    edit_schema(table, f'"{name}"', '"edited"')
    open_table(db, table)
    for sql in "SELECT edited FROM t", "SELECT 1 FROM t WHERE edited IS NOT NULL":
        refused(db, sql, f"its column '{name}' is called 'edited' in schema-0")


def imported(db, tmp_path, csv):
    """The rows that the shell's .import leaves, and what it says."""
    table = create(db, tmp_path / "t", "id INT NOT NULL, name TEXT, price DECIMAL(10, 2), day DATE, paid BOOLEAN")
    (tmp_path / "sheet.csv").write_bytes(csv)
    commands = [f".load {EXTENSION}", opening(literal(table)), ".import --csv --skip 1 sheet.csv t"]
    shell = subprocess.run(["sqlite3", ":memory:", *commands], cwd=tmp_path, capture_output=True, check=False)
    return rows(db), shell.stderr.decode()


def test_a_csv_as_a_spreadsheet_saves_it(db, tmp_path):
    csv = '\ufeffid,name,price,day,paid\r\n1,Zoë,1.2345E+03,2026-01-02,TRUE\r\n2,"Li, ""J""\nJr",,,FALSE\r\n'
    assert imported(db, tmp_path, csv.encode()) == (
        [(1, "Zoë", 1234.5, "2026-01-02", 1), (2, 'Li, "J"\nJr', None, None, 0)],
        "",
    )


def test_a_csv_line_that_is_refused_names_the_column_and_the_cause(db, tmp_path):
    lines = {
        b'2,a,"1,234.50",,': "column 'price' of 't' cannot take '1,234.50': not a number",
        b"3,a,#DIV/0!,,": "column 'price' of 't' cannot take '#DIV/0!': not a number",
        b"4,a,1,01/02/2026,": "column 'day' of 't' cannot take '01/02/2026': not a date of the form YYYY-MM-DD",
        b"5,Zo\xeb,1,,": "not valid UTF-8",
        b"6;a;1;;": "column 'id' of 't' cannot take '6;a;1;;': not a number",
        b",,,,": "column 'id' of 't' cannot take '': NULL where the type is NOT NULL",
    }
    kept, said = imported(db, tmp_path, b"\n".join([b"header", b"1,a,1,,", *lines]))
    assert kept == [(1, "a", 1.0, None, None)]
    for number, words in enumerate(lines.values(), 3):
        assert re.search(f"sheet.csv:{number}: .*{re.escape(words)}", said)


def test_the_engine_gives_no_sql_advice(db):
    """The C library and the Python package show these messages too. SQL wording belongs in ext/module.c."""
    functions = [name for (name,) in db.execute("SELECT name FROM pragma_function_list WHERE name GLOB 'paimon_*'")]
    clauses = ["OR IGNORE", "OR ROLLBACK", "OR REPLACE", "CREATE VIRTUAL", "PRAGMA", "WHERE", "decimals=", "snapshot="]
    sql = re.compile(rf"\b(?:{'|'.join(functions)})\b|\b(?:{'|'.join(clauses)})")
    token = re.compile(r"""/\*.*?\*/|'(?:\\.|[^'\\])'|((?:"(?:\\.|[^"\\])*"\s*)+)""", re.DOTALL)
    messages = [
        (path.name, re.sub(r'"\s+"', "", string))
        for path in (ROOT / "engine").rglob("*.[ch]")
        for string in token.findall(path.read_text("utf-8"))
    ]
    assert ("advice.c", '"compact the table"') in messages
    assert [(name, text) for name, text in messages if sql.search(text)] == []
