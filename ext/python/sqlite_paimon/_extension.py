"""Finds the native libraries, and loads the extension into a connection."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Protocol

_PACKAGE = Path(__file__).resolve().parent


class Connection(Protocol):
    """A connection of sqlite3, pysqlite3 or APSW."""

    def enable_load_extension(self, enable: bool, /) -> None: ...

    def load_extension(self, path: str, /) -> None: ...


def library_path(name: str) -> str:
    """A wheel has its libraries in the package. A checkout has them in build/, or beside $PAIMON_EXTENSION."""
    if (_PACKAGE / name).exists():
        return str(_PACKAGE / name)
    chosen = os.environ.get("PAIMON_EXTENSION")
    built = (Path(chosen).resolve().parent if chosen else _PACKAGE.parent.parent.parent / "build") / name
    if not built.exists():
        raise FileNotFoundError(f"{name} is neither in {_PACKAGE} nor in {built.parent}; install the wheel or run make")
    return str(built)


def loadable_path() -> str:
    """The absolute path of the extension, for `.load` in the shell or for any other SQLite."""
    return library_path("paimon.so")


def load(connection: Connection) -> None:
    """Loads the extension. Whether the connection may load others stays as it was."""
    if not hasattr(connection, "execute"):
        raise TypeError(f"load() takes a SQLite connection, not {type(connection).__name__}")
    if not hasattr(connection, "enable_load_extension"):
        raise RuntimeError(
            f"the sqlite3 module of this Python ({sys.executable}) was built unable to load extensions. Use the Python"
            " of your distribution (/usr/bin/python3) or of conda-forge; or build one with"
            " --enable-loadable-sqlite-extensions (for pyenv, in PYTHON_CONFIGURE_OPTS); or `pip install apsw` and"
            " pass an apsw.Connection. Reading and writing tables as Arrow works in any Python."
        )
    path = loadable_path()
    try:
        connection.load_extension(path)
        return
    except Exception as error:  # Each driver has its own classes, and most cannot say whether loading is on.
        if "not authorized" not in str(error):
            raise
    connection.enable_load_extension(True)
    try:
        connection.load_extension(path)
    finally:
        connection.enable_load_extension(False)
