"""Calls libpaimonlite through ctypes, which releases the GIL for every call. Libraries are loaded on first use."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Mapping, Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint32, c_void_p, py_object
from typing import Any

from sqlite_paimon._errors import BY_STATUS, PaimonError
from sqlite_paimon._extension import library_path


class Error(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", ctypes.c_char * 1020))

    def __str__(self) -> str:
        return str(self.message.decode(errors="replace"))


class Literal(ctypes.Structure):
    _fields_ = (
        ("integer", ctypes.c_uint8 * 16),
        ("real", ctypes.c_double),
        ("bytes", c_char_p),
        ("size", c_size_t),
        ("padding", ctypes.c_uint8 * 8),  # The 128-bit integer makes the size a multiple of 16.
    )


class _Buffer(ctypes.Structure):
    """The C struct paimon_text. Its first two fields also serve as a paimon_bytes."""

    _fields_ = (("data", c_void_p), ("size", c_size_t), ("capacity", c_size_t))


_P, _N = c_void_p, c_size_t

# The functions that return a status, each with its arguments before `err`.
_FALLIBLE: dict[str, tuple[Any, ...]] = {
    "catalog_create_database": (_P, _P, c_uint32),
    "catalog_create_table": (_P, _P, _P, _P, _P, _N, c_uint32),
    "catalog_drop_database": (_P, _P, c_uint32),
    "catalog_drop_table": (_P, _P, _P, c_uint32),
    "catalog_get_table": (_P, _P, _P, _P, _P, _N),
    "catalog_list_databases": (_P, _P),
    "catalog_list_tables": (_P, _P, _P),
    "catalog_open": (_P, _P, _P),
    "commit_commit": (_P, c_int64, _P, _N),
    "commit_message_deserialize": (_P, _P, _P, _N),
    "commit_message_serialize": (_P, _P),
    "commit_new": (_P, _P),
    "context_new": (_P,),
    "context_set": (_P, _P, _P),
    "count_rows": (_P, _P, _P, _N),
    "predicate_and": (_P, _P, _N),
    "predicate_new": (_P, _P, _N, c_int, _P, _N),
    "predicate_or": (_P, _P, _N),
    "read_builder_deserialize": (_P, _P, _P, _N),
    "read_builder_new": (_P, _P),
    "read_builder_serialize": (_P, _P),
    "read_builder_set_field_names": (_P, _P, _N),
    "read_builder_set_shard": (_P, c_int32, c_int32),
    "reader_export": (_P, _P),
    "reader_open": (_P, _P, _P, _N),
    "scan_plan": (_P, _P),
    "split_deserialize": (_P, _P, _P, _N),
    "split_serialize": (_P, _P),
    "table_create": (_P, _P, _P, _P, _N),
    "table_deserialize": (_P, _P, _P, _N),
    "table_open": (_P, _P, _P, _P, _N),
    "table_serialize": (_P, _P),
    "type_export": (_P, _P),
    "type_text": (_P, _P),
    "write_arrow": (_P, _P, _P, _P, c_int32),
    "write_builder_deserialize": (_P, _P, _P, _N),
    "write_builder_new_batch": (_P, _P),
    "write_builder_serialize": (_P, _P),
    "write_builder_set_overwrite": (_P, _P, _N),
    "write_new": (_P, _P),
    "write_new_share": (_P, _P, c_int32, c_int32),
    "write_prepare_commit": (_P, _P),
    "write_selector_new_stateless": (_P, _P, c_int32),
    "write_selector_select": (_P, _P, _P, _P, _P),
}
_FREED = (
    *("bytes", "catalog", "commit", "commit_message", "context", "names", "predicate", "read_builder", "reader"),
    *("scan", "table", "text", "write", "write_builder", "write_selector"),
)
# The other functions, each with its result type and then its arguments.
_PLAIN: dict[str, tuple[Any, ...]] = {
    "commit_abort": (None, _P, _N),
    "commit_compaction_error": (POINTER(Error), _P),
    "commit_set_interrupt": (None, _P, _P, _P),
    "commit_snapshot_id": (c_int64, _P),
    "is_catalog_url": (c_bool, _P),
    "names_at": (c_char_p, _P, _N),
    "names_count": (_N, _P),
    "read_builder_counter": (c_int64, _P, c_int),
    "read_builder_read_type": (_P, _P),
    "read_builder_set_filter": (None, _P, _P),
    "read_builder_set_interrupt": (None, _P, _P, _P),
    "scan_splits": (_N, _P, _P),
    "split_stored_rows": (c_int64, _P),
    "table_key": (_N, _P, c_int, _P),
    "table_snapshot_id": (c_int64, _P),
    "table_type": (_P, _P),
    "type_field_count": (_N, _P),
    "type_field_name": (c_char_p, _P, _N),
    "type_field_type": (_P, _P, _N),
    "type_kind": (c_int, _P),
    "type_layout": (c_int, _P),
    "type_nullable": (c_bool, _P),
    "type_precision": (c_int32, _P),
    "type_scale": (c_int32, _P),
}
SIGNATURES = {
    **{f"paimon_{name}": (c_int, *arguments, _P) for name, arguments in _FALLIBLE.items()},
    **{f"paimon_{noun}_free": (None, _P) for noun in _FREED},
    **{f"paimon_{name}": signature for name, signature in _PLAIN.items()},
}


class _Library:
    def __init__(self, load: Callable[[], ctypes.CDLL], signatures: Mapping[str, tuple[Any, ...]]) -> None:
        self._load = load
        self._signatures = signatures

    def __getattr__(self, name: str) -> Any:
        if name not in self._signatures:
            raise AttributeError(name)
        function = self._load()[name]
        function.restype, function.argtypes = self._signatures[name][0], self._signatures[name][1:]
        setattr(self, name, function)
        return function


lib = _Library(lambda: ctypes.CDLL(library_path("libpaimonlite.so")), SIGNATURES)
# The functions of glue.c, which are called with the GIL held.
glue = _Library(
    lambda: ctypes.PyDLL(library_path("paimon-python.so")),
    {
        "paimon_python_interrupted": (c_bool, _P),
        "paimon_python_schema_capsule": (py_object,),
        "paimon_python_stream_capsule": (py_object,),
    },
)
python = _Library(lambda: ctypes.pythonapi, {"PyCapsule_GetPointer": (_P, py_object, c_char_p)})


class Handle(c_void_p):
    """An owned pointer. It needs no global to free itself, so it can do so while the interpreter shuts down."""

    def __init__(self, free: Callable[[int], None]) -> None:
        self._free = free

    def close(self) -> None:
        pointer, self.value = self.value, None
        if pointer:
            self._free(pointer)

    __del__ = close


def call(function: Any, *arguments: object) -> None:
    error = Error()
    if status := function(*arguments, byref(error)):
        raise BY_STATUS.get(status, PaimonError)(str(error))


def make(function: Any, free: Any, *arguments: object) -> Handle:
    handle = Handle(free)
    call(function, byref(handle), *arguments)
    return handle


def _taken(function: Any, free: Any, source: object) -> bytes:
    buffer = _Buffer()
    try:
        call(function, byref(buffer), source)
        return ctypes.string_at(buffer.data, buffer.size)
    finally:
        free(byref(buffer))


def text(function: Any, source: object) -> bytes:
    return _taken(function, lib.paimon_text_free, source)


def serialized(function: Any, source: object) -> bytes:
    return _taken(function, lib.paimon_bytes_free, source)


def restored(function: Any, free: Any, owner: Handle, data: bytes) -> Handle:
    if not isinstance(data, bytes):
        raise TypeError(f"a serialized object is bytes, not {type(data).__name__}")
    return make(function, free, owner, data, len(data))


# ---- Arguments. ctypes would silently cut a string at a NUL, and an integer to its width. ----


def c_text(value: str) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"expected a str, not {type(value).__name__}")
    if "\0" in value:
        raise ValueError("embedded null character")
    return value.encode(errors="surrogateescape")


def c_texts(values: Sequence[str | None]) -> object:
    return (c_char_p * len(values))(*(None if value is None else c_text(value) for value in values))


def options(pairs: Mapping[str, str | None]) -> tuple[object, int]:
    """An array of paimon_option, and its length."""
    return c_texts([part for key, value in pairs.items() for part in (str(key), value)]), len(pairs)


def pointers(handles: Sequence[Handle]) -> object:
    """An array of the handles' pointers. It is valid only while the caller keeps the handles."""
    return (c_void_p * len(handles))(*(handle.value for handle in handles))


def int32(number: int) -> int:
    if not -(2**31) <= operator.index(number) < 2**31:
        raise OverflowError(f"{number} does not fit 32 bits")
    return operator.index(number)


def part(index_and_count: tuple[int, int]) -> tuple[int, int]:
    index, count = index_and_count
    return int32(index), int32(count)
