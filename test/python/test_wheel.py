"""What the build backend packs, and what it says when it cannot build."""

import subprocess
import sys
import tarfile
import zipfile

import pytest

import build_backend
import support


def test_an_installed_wheel_needs_no_checkout(tmp_path):
    wheel = tmp_path / build_backend.pack_wheel(tmp_path, support.EXTENSION.parent)
    assert "-py3-none-linux_" in wheel.name  # These libraries need the system's, so it is no manylinux wheel.
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (archive.read(name).decode() for name in archive.namelist() if name.endswith("/METADATA"))
        assert "sqlite_paimon/py.typed" in archive.namelist()
    assert all("extra ==" in line for line in metadata.splitlines() if line.startswith("Requires-Dist"))
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--target", tmp_path / "site", wheel]
    subprocess.run(install, check=True)
    script = """
import sqlite3, sys
sys.path.insert(0, "site")
import sqlite_paimon as paimon
db = sqlite3.connect(":memory:")
paimon.load(db)
copy = paimon.create_table("copy", source := paimon.open_table(sys.argv[1]))
copy.write(source)
db.execute("CREATE VIRTUAL TABLE t USING paimon('copy')")
print(paimon.loadable_path(), *db.execute("SELECT count(*), paimon_version() FROM t").fetchone())
"""
    command = [sys.executable, "-I", "-c", script, support.ROOT / "sql" / "warehouse" / "shop.db" / "orders"]
    output = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert output.split() == [str(tmp_path / "site/sqlite_paimon/paimon.so"), "398", wheel.name.split("-")[1]]


def test_the_source_archive_has_all_that_make_needs(tmp_path):
    name = build_backend.build_sdist(str(tmp_path))
    with tarfile.open(tmp_path / name) as archive:
        assert any(member.endswith("/PKG-INFO") for member in archive.getnames())
    subprocess.run(["tar", "xf", name], cwd=tmp_path, check=True)
    subprocess.run(["make", "-n", "dist"], cwd=tmp_path / name.removesuffix(".tar.gz"), check=True, capture_output=True)


def test_missing_build_packages_are_named(monkeypatch, tmp_path):
    build_backend.check_build_packages()
    (tmp_path / "lz4.h").write_text("#error as good as absent\n")
    monkeypatch.setenv("CPPFLAGS", f"-I{tmp_path}")
    with pytest.raises(SystemExit, match="apt-get install liblz4-dev\n"):
        build_backend.build_wheel(str(tmp_path))
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(SystemExit, match="apt-get install gcc libc6-dev"):
        build_backend.build_wheel(str(tmp_path))
