"""The write, sync and upkeep suites pass with their tables on S3. Without --first-cases they take much longer."""

import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.parametrize(
    "suites",
    ["write_create write_functions write_rows write_transactions", "sync", "upkeep"],
    ids=lambda s: s.split()[0],
)
def test_suites(tmp_path, suites):
    files = [f"test/sql/test_{suite}.py" for suite in suites.split()]
    options = ["-q", "--tb=short", "-p", "cloud.on_s3", "--first-cases", f"--basetemp={tmp_path}/run"]
    run = subprocess.run([sys.executable, "-m", "pytest", *options, *files], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
