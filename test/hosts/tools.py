"""The examples of the manual, and hosts to run them in, installed on first use into $PAIMON_HOSTS_CACHE."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from support import EXTENSION, ROOT

_HERE = Path(__file__).parent
_CACHE = Path(os.environ.get("PAIMON_HOSTS_CACHE", ROOT / "build" / "hosts")).absolute()
_LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def examples(page: str, language: str) -> list[str]:
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert found
    return found


def _installed(name: str, wanted: str, install: Callable[[Path], object]) -> Path:
    """A folder of the cache, which `install` fills anew whenever `wanted` changes."""
    folder = _CACHE / name
    _CACHE.mkdir(parents=True, exist_ok=True)
    with (_CACHE / f"{name}.installed").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() != wanted or not folder.exists():
            stamp.truncate(0)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            stamp.write(wanted)
    return folder


def node_project() -> Path:
    """A folder with node_modules. It builds from source, unoptimised, against the headers of the `node` on PATH."""
    facts = subprocess.check_output(["node", "-p", "process.version + ' ' + process.execPath"], text=True)
    version, program = facts.strip().split(" ", 1)
    assert int(version[1:].split(".")[0]) >= 20, f"better-sqlite3 needs Node 20 or later, and this is {version}"

    def install(folder: Path) -> None:
        folder.mkdir()
        shutil.copy(_HERE / "package.json", folder)
        build = {"npm_config_build_from_source": "true", "npm_config_nodedir": str(Path(program).parents[1])}
        command = ["npm", "install", "--no-audit", "--no-fund", "--no-package-lock"]
        subprocess.run(command, cwd=folder, env=os.environ | build | {"CFLAGS": "-O0", "CXXFLAGS": "-O0"}, check=True)

    return _installed("node", version + (_HERE / "package.json").read_text(), install)


def python_environment(requirements: str) -> Path:
    """A virtual environment with the packages that this file lists."""

    def install(folder: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "-r", _HERE / requirements], check=True)

    return _installed(Path(requirements).stem, (_HERE / requirements).read_text(), install)


def datasette_environment(requirements: str, scratch: Path) -> dict[str, str]:
    """With `datasette` on PATH, and this checkout as its plugin by the entry point that the wheel has."""
    venv = python_environment(requirements)
    points = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["datasette"]
    record = scratch / "sqlite_paimon-0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: sqlite-paimon\nVersion: 0\n")
    (record / "entry_points.txt").write_text("[datasette]\n" + "".join(f"{k} = {v}\n" for k, v in points.items()))
    return os.environ | {
        "PATH": f"{venv / 'bin'}:{os.environ['PATH']}",
        "PYTHONPATH": f"{scratch}:{ROOT / 'ext' / 'python'}",
        "PAIMON_EXTENSION": str(EXTENSION),
    }


class Site:
    def __init__(self, url: str) -> None:
        self.url = url

    def fetch(self, path: str) -> tuple[int, str]:
        try:
            with _LOOPBACK.open(self.url + path, timeout=300) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def text(self, path: str) -> str:
        status, body = self.fetch(path)
        assert status == 200, f"{path}: {status} {body[-600:]}"
        return body

    def json(self, path: str) -> Any:
        return json.loads(self.text(path))


@contextmanager
def serving(arguments: Sequence[object], requirements: str = "requirements.txt") -> Iterator[Site]:
    """Runs `datasette` with these arguments on a free port of loopback."""
    with TemporaryDirectory() as scratch, Path(scratch, "log").open("w") as log:
        command = ["datasette", *map(str, arguments), "--port", "0"]
        server = subprocess.Popen(
            command, env=datasette_environment(requirements, Path(scratch)), stdout=log, stderr=log
        )
        try:
            while not (started := re.search(r"running on (http://127\.0\.0\.1:\d+)", Path(log.name).read_text())):
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(0.05)
            yield Site(started[1])
        finally:
            server.kill()
            server.wait()
