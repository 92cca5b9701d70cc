"""The examples of docs/shell.md and docs/node.md, and the extension in the SQLite that better-sqlite3 bundles."""

import json
import os
import re
import shutil
import subprocess

import pytest

from hosts.tools import examples, node_project
from support import EXTENSION, ROOT


@pytest.fixture
def checkout(tmp_path):
    """As much of a built checkout as the examples use."""
    shutil.copytree(ROOT / "sql", tmp_path / "sql")
    (tmp_path / "build").symlink_to(EXTENSION.parent)
    return tmp_path


def run(command, folder, script):
    done = subprocess.run(command, input=script, cwd=folder, capture_output=True, text=True, env=os.environ)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_shell_page(checkout):
    output = run(["sh", "-e"], checkout, "".join(examples("shell.md", "sh")))
    assert output.endswith(examples("shell.md", "text")[-1])
    assert all(shown in output for shown in examples("shell.md", "text"))


@pytest.fixture
def node(checkout):
    (checkout / "node_modules").symlink_to(node_project() / "node_modules")
    return lambda script: run(["node", "--input-type=module"], checkout, script)


def test_the_node_page(node):
    script = "".join(examples("node.md", "js"))
    assert node(script).splitlines() == re.findall(r"console\.log\(.*; // (.*)", script)


def test_node_answers_as_python_does(node, db):
    queries = [
        "SELECT * FROM shop.orders ORDER BY day DESC, id DESC LIMIT 20",
        "SELECT * FROM shop.orders WHERE (day, id) > ('2026-09-28', 1050) ORDER BY day, id",
        "SELECT day, count(*), max(id) FROM shop.orders GROUP BY day ORDER BY day DESC",
        "SELECT DISTINCT day FROM shop.orders ORDER BY day LIMIT 2 OFFSET 1",
        "SELECT id FROM shop.orders(1.0) WHERE id IN (1002, 1003) OR quantity > 4 ORDER BY id",
        "SELECT city, count(*) FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 1",
    ]
    output = node(f"""
        import Database from 'better-sqlite3';
        const db = new Database(':memory:');
        db.loadExtension('build/paimon.so');
        db.exec("SELECT paimon_attach('sql/warehouse')");
        console.log(JSON.stringify({json.dumps(queries)}.map(sql => db.prepare(sql).raw().all())));
    """)
    db.execute("SELECT paimon_attach(?)", (str(ROOT / "sql" / "warehouse"),))
    assert json.loads(output) == [[list(row) for row in db.execute(query)] for query in queries]
