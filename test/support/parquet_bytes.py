"""Small Parquet files built byte by byte, for the layouts and faults that pyarrow does not write."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

INT32, INT96, DOUBLE, BYTE_ARRAY = 1, 3, 5, 6
REQUIRED, OPTIONAL, REPEATED = 0, 1, 2
UTF8, MAP, MAP_KEY_VALUE, LIST = 0, 1, 2, 3
RLE, BIT_PACKED = 3, 4

# A Thrift struct by field id. Values are integers, bytes, structs and lists of structs.
Struct = Mapping[int, object]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def _thrift(value: object) -> tuple[int, bytes]:
    """The compact protocol's type code and bytes."""
    if isinstance(value, int):
        return 6, varint(value << 1 ^ value >> 63)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        return 9, b"\xfc" + varint(len(value)) + b"".join(_thrift(item)[1] for item in value)
    assert isinstance(value, Mapping)
    fields = [(key, *_thrift(item)) for key, item in sorted(value.items()) if item is not None]
    return 12, b"".join(bytes([kind]) + varint(key << 1) + body for key, kind, body in fields) + b"\0"


def group(name: str, repetition: int, children: int, annotation: int | None = None) -> Struct:
    return {3: repetition, 4: name.encode(), 5: children, 6: annotation}


def leaf(name: str, repetition: int, physical: int = INT32, annotation: int | None = None) -> Struct:
    return {1: physical, 3: repetition, 4: name.encode(), 6: annotation}


def integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def levels(*values: int) -> bytes:
    """Levels of a version 1 page, as runs of one."""
    return struct.pack("<I", 2 * len(values)) + b"".join(bytes([2, value]) for value in values)


@dataclass
class Page:
    count: int
    body: bytes
    level_encoding: int = RLE
    encoding: int = 0
    plain_size: int | None = None


@dataclass
class Chunk:
    pages: Sequence[Page]
    physical: int = INT32
    metadata: Struct = field(default_factory=dict)
    column: Struct = field(default_factory=dict)


def parquet_file(schema: Sequence[Struct], rows: int, *chunks: Chunk, ordered: bool = False) -> bytes:
    """An uncompressed file of one row group and one top-level column, whose elements `schema` lists depth first."""
    out = b"PAR1"
    columns = []
    for chunk in chunks:
        start = len(out)
        for page in chunk.pages:
            details = {1: page.count, 2: page.encoding, 3: page.level_encoding, 4: page.level_encoding}
            out += _thrift({1: 0, 2: page.plain_size or len(page.body), 3: len(page.body), 5: details})[1] + page.body
        count = sum(page.count for page in chunk.pages)
        metadata = {1: chunk.physical, 4: 0, 5: count, 7: len(out) - start, 9: start, **chunk.metadata}
        columns.append({2: start, 3: metadata, **chunk.column})
    orders: list[Struct] | None = [{1: {}} for _ in chunks] if ordered else None
    elements = [group("root", REQUIRED, 1), *schema]
    footer = _thrift({1: 1, 2: elements, 3: rows, 4: [{1: columns, 3: rows}], 7: orders})[1]
    return out + footer + struct.pack("<I", len(footer)) + b"PAR1"
