"""Builds a small Java program against jars from Maven, runs it, and sends it commands.

A program is a folder with a `pom.xml` and a package `driver`, whose class `Driver` hands its commands to
java/server/Server.java. The folder is on the class path, so it can hold resources too. This needs JDK 17 or later,
and Maven. Class paths and compiled classes are kept under build/java.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from support import ROOT

# These flags make a JVM start sooner and take less processor time, at the price of its top speed.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

_SERVER = Path(__file__).resolve().parent / "java" / "server"
_BUILD = ROOT / "build" / "java"


class JavaError(Exception):
    """Java threw. The message holds the chain of causes, and a note the stack trace."""


class Jvm:
    """One running program. `opens` lists the packages of java.base that its libraries reach into."""

    def __init__(self, program: Path, jars: str, flags: Sequence[str], opens: Sequence[str]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="jvm-")
        command = [
            "java",
            *flags,
            f"-Djava.io.tmpdir={self._scratch.name}",
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opens),
            *("-cp", os.pathsep.join([str(_compile(program, jars)), str(program), jars]), "driver.Driver"),
        ]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=_environment(), encoding="utf-8"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        return self._process.pid

    def close(self) -> None:
        self._process.communicate()
        self._scratch.cleanup()

    def call(self, command: str, **arguments: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps({"command": command, **arguments}, allow_nan=False), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"the JVM ended with status {self._process.wait()} during '{command}'")
        answer = json.loads(line)
        if "error" in answer:
            error = JavaError(answer["error"])
            error.add_note(answer["trace"])
            raise error
        return answer.get("result")


def resolve_jars(program: Path, properties: Mapping[str, str] | None = None) -> str:
    """Returns the class path that the program's pom.xml asks for. `properties` override those in that file."""
    pom = program / "pom.xml"
    overrides = [f"-D{name}={value}" for name, value in (properties or {}).items()]
    listing = _BUILD / f"jars-{_digest(pom.read_text(), *overrides)}"
    with _build_lock():
        if not listing.exists() or not all(Path(jar).exists() for jar in listing.read_text().split(os.pathsep)):
            goal = ["dependency:build-classpath", f"-Dmdep.outputFile={listing}"]
            subprocess.run(["mvn", "-q", "-B", "-f", str(pom), *overrides, *goal], check=True, env=_environment())
        return listing.read_text()


def _compile(program: Path, jars: str) -> Path:
    """Compiles the program unless that is done, and returns the folder of its classes."""
    sources = sorted([*_SERVER.glob("*.java"), *program.glob("driver/*.java")])
    classes = _BUILD / f"classes-{_digest(jars, *(source.read_text() for source in sources))}"
    with _build_lock():
        if not classes.exists():
            partial = _BUILD / "compiling"
            shutil.rmtree(partial, ignore_errors=True)
            command = ["javac", "-proc:none", "-encoding", "UTF-8", "-cp", jars, "-d", str(partial)]
            subprocess.run([*command, *map(str, sources)], check=True, env=_environment())
            partial.rename(classes)
    return classes


@contextlib.contextmanager
def _build_lock() -> Iterator[None]:
    """Keeps test processes that run side by side from building at the same time."""
    _BUILD.mkdir(parents=True, exist_ok=True)
    with (_BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _environment() -> dict[str, str]:
    # A JVM opens non-ASCII paths only in a UTF-8 locale, and cannot run under a preloaded sanitizer.
    return {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"} | {"LC_ALL": "C.UTF-8"}


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
