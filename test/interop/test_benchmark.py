"""The benchmark has a Python environment of its own, without pytest, and no other suite runs it."""

import os
import subprocess
from pathlib import Path

RUN = Path(__file__).resolve().parents[1] / "bench/run.py"


def test_the_benchmark_starts_in_its_own_environment():
    result = subprocess.run([os.environ["PYPAIMON_PYTHON"], RUN, "--help"], capture_output=True, text=True, check=False)
    assert "--instructions" in result.stdout, result.stderr
