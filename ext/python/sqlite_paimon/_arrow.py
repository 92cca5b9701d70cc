"""Exports and imports Arrow data through the Arrow PyCapsule interface, without copying it."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from typing import Protocol, TypeAlias, TypeVar

from sqlite_paimon._errors import PaimonError, UnsupportedError
from sqlite_paimon._native import glue, python


class StreamSource(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class BatchSource(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class SchemaSource(Protocol):
    def __arrow_c_schema__(self) -> object: ...


Data: TypeAlias = StreamSource | BatchSource | Iterable[StreamSource | BatchSource]

_Release = CFUNCTYPE(None, c_void_p)


class Schema(ctypes.Structure):
    pass


Schema._fields_ = (
    ("format", c_char_p),
    ("name", c_char_p),
    ("metadata", c_void_p),
    ("flags", c_int64),
    ("n_children", c_int64),
    ("children", POINTER(POINTER(Schema))),
    ("dictionary", POINTER(Schema)),
    ("release", _Release),
    ("private_data", c_void_p),
)


class Array(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
        *((name, c_void_p) for name in ("buffers", "children", "dictionary")),
        ("release", _Release),
        ("private_data", c_void_p),
    )


class Stream(ctypes.Structure):
    _fields_ = (
        ("get_schema", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        ("release", _Release),
        ("private_data", c_void_p),
    )


_Struct = TypeVar("_Struct", Array, Schema)


def _content(capsule: object, name: bytes) -> int:
    """The capsule's pointer, valid while the capsule lives. Anything but a capsule of that name raises ValueError."""
    return int(python.PyCapsule_GetPointer(capsule, name))


# ---- Exporting ----


def schema_capsule(fill: Callable[[int], None]) -> object:
    capsule = glue.paimon_python_schema_capsule()
    fill(_content(capsule, b"arrow_schema"))
    return capsule


def stream_capsule(fill: Callable[[int], None]) -> object:
    capsule = glue.paimon_python_stream_capsule()
    fill(_content(capsule, b"arrow_array_stream"))
    return capsule


# ---- Importing. We use the structs in place, so their capsules still own them. ----

# The engine copies a whole slice at a time, and Python notices Ctrl-C only between two slices.
_SLICE_ROWS = 65536


def slices(data: Data) -> Generator[tuple[Array, Schema], None, None]:
    """Yields the rows as slices of struct arrays. Each slice is valid only until the next one is asked for."""
    for array, schema in _arrays(data):
        for start in range(0, max(array.length, 1), _SLICE_ROWS):
            rows = Array.from_buffer_copy(array)
            rows.offset += start
            rows.length = min(_SLICE_ROWS, array.length - start)
            rows.null_count = array.null_count and -1
            yield rows, schema


def _arrays(data: object, nested: bool = False) -> Iterator[tuple[Array, Schema]]:
    if hasattr(data, "__arrow_c_array__"):
        capsules = data.__arrow_c_array__()
        array = Array.from_address(_content(capsules[1], b"arrow_array"))
        schema = Schema.from_address(_content(capsules[0], b"arrow_schema"))
        if not array.release or not schema.release:
            raise ValueError("the Arrow array has been consumed already")
        yield array, schema
    elif hasattr(data, "__arrow_c_stream__"):
        with _opened(data.__arrow_c_stream__()) as (stream, schema):
            while True:
                with _owned(Array()) as array:
                    _check(stream, stream.get_next(byref(stream), byref(array)))
                    if not array.release:
                        return
                    yield array, schema
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes | dict) and not nested:
        for item in data:
            yield from _arrays(item, nested=True)
    else:
        raise TypeError(
            f"{type(data).__name__} is not Arrow data: pass a table of pyarrow, Polars or DuckDB, or whatever else has"
            " __arrow_c_stream__ or __arrow_c_array__"
        )


@contextmanager
def _owned(struct: _Struct) -> Iterator[_Struct]:
    try:
        yield struct
    finally:
        if struct.release:
            struct.release(byref(struct))


@contextmanager
def _opened(capsule: object) -> Iterator[tuple[Stream, Schema]]:
    stream = Stream.from_address(_content(capsule, b"arrow_array_stream"))
    if not stream.release:
        raise ValueError("the Arrow stream has been consumed already")
    with _owned(Schema()) as schema:
        _check(stream, stream.get_schema(byref(stream), byref(schema)))
        yield stream, schema


def _check(stream: Stream, code: int) -> None:
    if code != 0:
        reason = stream.get_last_error(byref(stream)) or b"error %d" % code
        raise PaimonError(f"the Arrow stream failed: {reason.decode(errors='replace')}")


# ---- Arrow schemas as column definitions ----

_NULLABLE = 2
_TYPES = {
    "BOOLEAN": ("b",),
    "TINYINT": ("c",),
    "SMALLINT": ("s", "C"),
    "INT": ("i", "S"),
    "BIGINT": ("l", "I"),
    "DECIMAL(20, 0)": ("L",),
    "FLOAT": ("e", "f"),
    "DOUBLE": ("g",),
    "STRING": ("u", "U", "vu"),
    "BYTES": ("z", "Z", "vz", "w"),
    "DATE": ("tdD", "tdm"),
    "TIME(0)": ("tts",),
    "TIME(3)": ("ttm", "ttu", "ttn"),
}
_BY_FORMAT = {code: name for name, codes in _TYPES.items() for code in codes}
_DIGITS = {"tss": 0, "tsm": 3, "tsu": 6, "tsn": 9}


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def definition(source: SchemaSource | StreamSource) -> str:
    """The columns of an Arrow schema, or of a table that has one, in Paimon's SQL."""
    if hasattr(source, "__arrow_c_schema__"):
        capsule = source.__arrow_c_schema__()
        return _columns(Schema.from_address(_content(capsule, b"arrow_schema")))
    if not hasattr(source, "__arrow_c_stream__"):
        raise TypeError(f"columns are given as text or as an Arrow schema, not as {type(source).__name__}")
    with _opened(source.__arrow_c_stream__()) as (_, schema):
        return _columns(schema)


def _columns(schema: Schema) -> str:
    if not schema.release or schema.format != b"+s":
        raise TypeError("the Arrow schema is not that of a table")
    return ", ".join(f"{quoted(_name(child))} {_field_type(child)}" for child in _children(schema))


def _name(schema: Schema) -> str:
    return str((schema.name or b"").decode())


def _children(schema: Schema) -> list[Schema]:
    return [schema.children[i].contents for i in range(schema.n_children)]


def _field_type(schema: Schema) -> str:
    return _type(schema, _name(schema)) + ("" if schema.flags & _NULLABLE else " NOT NULL")


def _type(schema: Schema, name: str) -> str:
    if schema.dictionary:
        return _type(schema.dictionary.contents, name)
    code, _, detail = schema.format.decode().partition(":")
    if code in _BY_FORMAT:
        return _BY_FORMAT[code]
    if code in _DIGITS:
        return f"TIMESTAMP({_DIGITS[code]})" + (" WITH LOCAL TIME ZONE" if detail else "")
    if code == "d":
        return f"DECIMAL({', '.join(detail.split(',')[:2])})"
    if code in ("+l", "+L", "+vl", "+vL", "+w"):
        return f"ARRAY<{_field_type(_children(schema)[0])}>"
    if code == "+m":
        return f"MAP<{', '.join(map(_field_type, _children(_children(schema)[0])))}>"
    if code == "+s":
        return f"ROW<{_columns(schema)}>"
    raise UnsupportedError(f"field '{name}': Paimon has no type for the Arrow format '{schema.format.decode()}'")
