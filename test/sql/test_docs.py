"""The SQL in the manual and in sql/ runs in the sqlite3 shell, and every SQL name has a test and a mention."""

import os
import re
import shutil
import subprocess

import pytest

from compat.names import sql_names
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


def test_the_c_page_teaches_each_installed_header():
    page = (ROOT / "docs" / "c.md").read_text()
    include = ROOT / "engine" / "include"
    headers = list(include.glob("paimonlite/*.h"))
    assert [header.name for header in headers if header.name not in page] == []
    declared = set(re.findall(r"\w+", "".join(header.read_text() for header in headers)))
    assert set(re.findall(r"`((?:paimon|PAIMON)_\w+)`", page)) <= declared

    code = "".join(re.findall(r"^```c\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    program = f"#include <paimonlite/paimon.h>\n#include <stdio.h>\nint main(void) {{\n{code}}}\n"
    compiler = ["cc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", f"-I{include}", "-xc", "-"]
    subprocess.run(compiler, input=program, text=True, check=True)


# How the manual and the tests write a name of each kind.
SPELLINGS = {
    "module": (r"(USING |`){}\(|`(temp|main)\.{}`", r"(USING|FROM) {}\(|(temp|main)\.{}\b"),
    "collation": (r"COLLATE {}\b", r"COLLATE {}\b"),
    "function": (r"`{}\(", r"\b{}\("),
    "option": (r"`{}[`=]|`'{}'=", r"\"{}\":|, {}="),
    "setting": (r"\| (`[^|]*)?`{}`", r"[\"']{}[\"']"),
    "table": (r"`\$?{}`", r"[$\"]{}\b|\b(FROM|UPDATE) {}\b"),
}


def test_every_sql_name_is_documented_and_tested():
    manual = "".join(page.read_text() for page in PAGES)
    tests = "".join(file.read_text() for ending in ("py", "c") for file in ROOT.glob(f"test/*/test_*.{ending}"))
    names = [re.match(r"(\w+) \$?([^(]+)", line).groups() for line in sql_names()]
    assert {kind for kind, _ in names} > set(SPELLINGS)
    missing = [
        f"{kind} {name} is not in {place}"
        for kind, name in names
        for place, text, spelling in zip(
            ("the manual", "a test"), (manual, tests), SPELLINGS.get(kind, ()), strict=False
        )
        if not re.search(spelling.replace("{}", re.escape(name)), text)
    ]
    assert not missing, "\n".join(missing)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"], ids=lambda p: p.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    paths = re.findall(r"`((?:engine|ext|test|sql|\.ci)/[a-z0-9_./]*)`", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []
