"""Finds out which files a piece of work opens, on any thread."""

import ctypes
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_IN_OPEN = 0x20
_IN_CLOSE_NOWRITE = 0x10
_EVENT = struct.Struct("iIII")


@contextmanager
def opened_files(*folders: Path) -> Iterator[list[str]]:
    """On leaving, the list has a name for each time that a file directly in one of the folders was opened."""
    library = ctypes.CDLL(None)
    events = library.inotify_init1(os.O_NONBLOCK)
    assert events >= 0
    try:
        for folder in folders:
            # The kernel joins equal events that follow each other, so ask for the closes between them too.
            assert library.inotify_add_watch(events, bytes(folder), _IN_OPEN | _IN_CLOSE_NOWRITE) >= 0
        names: list[str] = []
        yield names
        with suppress(BlockingIOError):
            while True:
                names.extend(_opened_names(os.read(events, 1 << 16)))
    finally:
        os.close(events)


def _opened_names(data: bytes) -> Iterator[str]:
    while data:
        _, mask, _, size = _EVENT.unpack_from(data)
        name = data[_EVENT.size : _EVENT.size + size].rstrip(b"\0").decode()
        if name and mask & _IN_OPEN:
            yield name
        data = data[_EVENT.size + size :]
