"""Each way to install runs the quickstart, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support import EXTENSION, ROOT

BUILD = EXTENSION.parent
FOREIGN = ("LD_LIBRARY_PATH", "PYTHONPATH", "PAIMON_EXTENSION", "MAKEFLAGS", "MFLAGS")
GLIBC = re.compile(r"libc\.so\.\d+|ld-linux.*")

# The quickstart through the Python package; the shell's dot commands are left out.
PYTHON_QUICKSTART = """
import sqlite3, sqlite_paimon

db = sqlite3.connect(":memory:", isolation_level=None)
sqlite_paimon.load(db)
statement = ""
for line in open("sql/quickstart.sql"):
    statement += "" if line.startswith(".") else line
    if sqlite3.complete_statement(statement):
        print(db.execute(statement).fetchall())
        statement = ""
print(sqlite_paimon.loadable_path())
"""


def run(*command, cwd, stdin="", **variables):
    environment = {name: value for name, value in os.environ.items() if name not in FOREIGN}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=cwd, env=environment, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(*arguments):
    run("make", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, cwd=ROOT)


def needed(library):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", library, cwd="/"))


def check_quickstart(output):
    assert "398" in output
    assert "partitions_skipped" in output


def check_shell(folder, libraries):
    check_quickstart(
        run(
            "sqlite3", "-bail", cwd=folder, stdin=(folder / "sql/quickstart.sql").read_text(), LD_LIBRARY_PATH=libraries
        )
    )


def check_pip_install(folder, requirement, **variables):
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    run("env/bin/pip", "install", "--quiet", requirement, cwd=folder, **variables)
    output = run("env/bin/python", "-c", PYTHON_QUICKSTART, cwd=folder)
    check_quickstart(output)
    assert output.splitlines()[-1].startswith(str(folder / "env"))
    installed = run("env/bin/pip", "freeze", cwd=folder).splitlines()
    assert [line.split()[0].replace("_", "-") for line in installed] == ["sqlite-paimon"]


@pytest.fixture
def elsewhere(tmp_path):
    shutil.copytree(ROOT / "sql", tmp_path / "sql")
    return tmp_path


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed as a package manager would: nothing may point back into DESTDIR."""
    scratch = tmp_path_factory.mktemp("install")
    prefix, staged = scratch / "prefix", scratch / "staged"
    make("install", f"DESTDIR={staged}", f"PREFIX={prefix}")
    assert not prefix.exists()
    (staged / prefix.relative_to("/")).rename(prefix)
    assert [path for path in staged.rglob("*") if not path.is_dir()] == []
    return prefix


def test_make_install(prefix, elsewhere):
    check_shell(elsewhere, prefix / "lib")


def test_the_default_prefix(elsewhere):
    make("install", f"DESTDIR={elsewhere}/root")
    check_shell(elsewhere, elsewhere / "root/usr/local/lib")


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_the_c_example(prefix, tmp_path, static):
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * static, "paimonlite"]
    flags = run(*query, cwd=tmp_path, PKG_CONFIG_PATH=prefix / "lib/pkgconfig").split()
    flags = ["-l:libpaimonlite.a" if static and flag == "-lpaimonlite" else flag for flag in flags]
    run("cc", "-std=c11", "-Wall", "-Werror", ROOT / "docs/example.c", *flags, "-o", "example", cwd=tmp_path)
    assert ("libpaimonlite.so.0" in needed(tmp_path / "example")) != static
    output = run("./example", "warehouse", cwd=tmp_path, LD_LIBRARY_PATH=prefix / "lib")
    assert sorted(output.splitlines()) == ["Alice 12", "Emily 18"]
    assert (tmp_path / "warehouse/my_db.db/my_table/snapshot/snapshot-1").exists()


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c99"), ("c++", "-xc++", "-std=c++11")], ids=["c", "c++"])
def test_each_header_stands_alone(prefix, compiler):
    headers = sorted((prefix / "include/paimonlite").glob("*.h"))
    run(*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", *headers, cwd=prefix)
    included = re.findall(r'#include "(.*)"', (prefix / "include/paimonlite/paimon.h").read_text())
    assert sorted([*included, "paimon.h"]) == [header.name for header in headers]


def test_only_declared_names_are_exported(prefix):
    def exported(*arguments):
        return set(run("nm", "--defined-only", "--extern-only", "-j", *arguments, cwd=prefix / "lib").split())

    headers = "".join(header.read_text() for header in (prefix / "include/paimonlite").glob("*.h"))
    declared = set(re.findall(r"^PAIMON_API[^;(]*\b(paimon_\w+)\(", headers, re.MULTILINE))
    assert exported("libpaimonlite.a") == declared
    assert {name.split("@@")[0] for name in exported("-D", "libpaimonlite.so") if "@@" in name} == declared
    assert exported("-D", "paimon.so") == {"sqlite3_paimon_init"}


def test_the_deb(elsewhere):
    make("deb")
    package = max(BUILD.glob("sqlite-paimon_*.deb"), key=os.path.getmtime)
    assert "libzstd1" in run("dpkg-deb", "--field", package, "Depends", cwd=elsewhere)
    run("dpkg-deb", "--extract", package, "root", cwd=elsewhere)
    (module,) = elsewhere.glob("root/usr/lib/*/paimon.so")
    check_shell(elsewhere, module.parent)


def test_dist_needs_only_libc(elsewhere):
    make("dist")
    for name in ("paimon.so", "libpaimonlite.so"):
        assert [library for library in needed(BUILD / "dist" / name) if not GLIBC.fullmatch(library)] == []
    shutil.copy(BUILD / "dist/paimon.so", elsewhere)
    check_shell(elsewhere, elsewhere)
    # These reach every library that it carries.
    suites = [f"test/sql/test_{name}.py" for name in ("fixtures", "avro", "file_indexes")]
    run(sys.executable, "-m", "pytest", "-q", *suites, cwd=ROOT, PAIMON_EXTENSION=elsewhere / "paimon.so")


def test_the_wheel(elsewhere):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT, cwd=elsewhere)
    (wheel,) = elsewhere.glob("*.whl")
    check_pip_install(elsewhere, wheel)
    carried = list(elsewhere.glob("env/lib/*/site-packages/sqlite_paimon/**/*.so"))
    assert carried
    assert [name for library in carried for name in needed(library) if not GLIBC.fullmatch(name)] == []


def test_pip_install_from_git(elsewhere):
    check_pip_install(elsewhere, f"git+file://{ROOT}", CFLAGS="-O0")
