"""The SQL in the manual and in sql/ runs in the sqlite3 shell, and every function has a test and a mention."""

import os
import re
import shutil
import subprocess

import pytest

from support import EXTENSION, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return "".join(re.findall(r"^```sql\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


def shell(script, folder):
    environment = os.environ | {"LD_LIBRARY_PATH": str(EXTENSION.parent)}
    done = subprocess.run(
        ["sqlite3", "-bail"], input=script, cwd=folder, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_page_runs(page, tmp_path):
    shutil.copytree(ROOT / "sql" / "warehouse", tmp_path / "warehouse")
    shutil.copytree(ROOT / "sql", tmp_path / "sql")
    assert (
        shell(".load paimon\n" + examples(page) + "SELECT 'the end';\n", tmp_path)
        .rstrip(" │|\n└─┘")
        .endswith("the end")
    )


def test_the_quickstart():
    output = shell((ROOT / "sql" / "quickstart.sql").read_text(), ROOT)
    assert "398" in output
    assert "partitions_skipped" in output


def test_the_replica_recipe(tmp_path):
    script = f".open {tmp_path / 'replica.db'}\n" + (ROOT / "sql" / "replica.sql").read_text()
    first, second = (shell(script, ROOT).splitlines() for _ in range(2))
    assert (first[0], second[0]) == ("398 rows changed", "0 rows changed")
    assert first[1] == second[1]
    assert first[1].endswith("snapshot 4")


def test_the_key_history_recipe():
    lines = shell((ROOT / "sql" / "key_history.sql").read_text(), ROOT).splitlines()
    assert [line.split("|", 1)[1] for line in lines] == ["1|+I||paid", "2|+I|paid|shipped"]


def test_every_function_is_tested_and_documented(db):
    names = {name for (name,) in db.execute("SELECT name FROM pragma_function_list WHERE name GLOB 'paimon_*'")}
    tests = "".join(file.read_text() for file in (ROOT / "test" / "sql").glob("test_*.py"))
    manual = "".join(page.read_text() for page in PAGES)
    assert names
    assert {name for name in names if f"{name}(" not in tests or f"{name}(" not in manual} == set()
