"""Small files that claim, or inflate to, far more than their size."""

import bz2
import json
import lzma
import struct
import zlib
from collections.abc import Sequence

import cramjam

from support.parquet_bytes import varint

MIB = 1 << 20


def _zigzag(number: int) -> bytes:
    return varint(number << 1)


def _counted(data: bytes) -> bytes:
    return varint(len(data)) + data


def _bzip2_zeros(size: int) -> bytes:
    """One block, repeated bit for bit. The stream has no end."""
    piece, end_of_stream = 16 * MIB, f"{0x177245385090:048b}"
    stream = bz2.compress(bytes(piece))
    bits = "".join(f"{byte:08b}" for byte in stream[4:])
    bits = bits[: bits.rindex(end_of_stream)] * (size // piece)
    return stream[:4] + int(bits + "0" * (-len(bits) % 8), 2).to_bytes((len(bits) + 7) // 8)


def zeros(codec: str, size: int) -> bytes:
    """A block that holds `size` zeros, a multiple of 4 MiB, made without holding them."""
    piece = 4 * MIB
    if codec == "zstd":
        run = (128 << 10 << 3 | 2).to_bytes(3, "little") + b"\0"  # A block of one byte, 128 KiB times over.
        return b"\x28\xb5\x2f\xfd\x00\x58" + run * (size >> 17) + b"\x01\0\0"
    if codec == "deflate":
        packer = zlib.compressobj(wbits=-15)
        return (packer.compress(bytes(piece)) + packer.flush(zlib.Z_FULL_FLUSH)) * (size // piece) + packer.flush()
    if codec == "xz":
        return lzma.compress(bytes(piece), preset=0, check=lzma.CHECK_NONE) * (size // piece)
    if codec == "bzip2":
        return _bzip2_zeros(size)
    if codec == "snappy":
        return varint(size) + b"\xf0\x3f" + bytes(64) + b"\xfe\x01\x00" * (size // 64 - 1)
    if codec == "lzo":
        steps, rest = divmod(size - 35, 255)
        return b"\x12\0\x20" + bytes(steps) + bytes([rest + 1]) + b"\0\0\x11\0\0"
    assert codec == "lz4"
    return bytes(cramjam.lz4.compress_block(bytes(size), store_size=False))


def avro_file(column: object, codec: str, block: bytes) -> bytes:
    """One row of one column."""
    schema = json.dumps({"type": "record", "name": "row", "fields": [{"name": "v", "type": column}]})
    texts = [b"avro.schema", schema.encode(), b"avro.codec", codec.encode()]
    header = b"Obj\x01" + _zigzag(2) + b"".join(_zigzag(len(text)) + text for text in texts) + b"\0" + bytes(16)
    return header + _zigzag(1) + _zigzag(len(block)) + block + bytes(16)


# ---- ORC ----

ORC_CODECS = ["none", "deflate", "snappy", "lzo", "lz4", "zstd"]
ORC_CHUNK = 4 * MIB
ORC_BINARY, ORC_LIST, ORC_STRUCT = 8, 10, 12
ORC_DATA, ORC_LENGTH = 1, 2


def _message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(
        varint(number << 3) + varint(value) if isinstance(value, int) else varint(number << 3 | 2) + _counted(value)
        for number, value in fields
    )


def orc_stored(data: bytes) -> bytes:
    """A chunk that is not compressed."""
    return (len(data) << 1 | 1).to_bytes(3, "little") + data


def orc_zeros(codec: str, size: int) -> bytes:
    chunk = zeros(codec, ORC_CHUNK)
    return ((len(chunk) << 1).to_bytes(3, "little") + chunk) * (size // ORC_CHUNK)


def orc_length(length: int) -> bytes:
    return orc_stored(b"\xff" + varint(length))


def orc_with_footer(codec: str, body: bytes, footer: bytes) -> bytes:
    script = _message((1, len(footer)), (2, ORC_CODECS.index(codec)), (3, ORC_CHUNK), (4, b"\0\x0b"), (8000, b"ORC"))
    return b"ORC" + body + footer + script + bytes([len(script)])


def orc_file(codec: str, kinds: Sequence[int], streams: Sequence[tuple[int, bytes]]) -> bytes:
    """One row of one column, which has the `streams`. Each of `kinds` lies within the one before."""
    data = b"".join(stream for _, stream in streams)
    layout = [(1, _message((1, kind), (2, 1), (3, len(stream)))) for kind, stream in streams]
    tail = orc_stored(_message(*layout, *[(2, _message((1, 0)))] * (len(kinds) + 1)))
    types = [_message((1, ORC_STRUCT), (2, 1), (3, b"v"))]
    types += [_message((1, kind), *([(2, i + 2)] if kind == ORC_LIST else [])) for i, kind in enumerate(kinds)]
    stripe = _message((1, 3), (2, 0), (3, len(data)), (4, len(tail)), (5, 1))
    footer = _message((3, stripe), *((4, kind) for kind in types), (6, 1))
    return orc_with_footer(codec, data + tail, orc_stored(footer))


# ---- Mosaic ----

MOSAIC_BYTES = b"\x0d\x01"


def mosaic_list(item: bytes) -> bytes:
    return b"\x12\x01" + _counted(b"item") + item


def mosaic_file(column: bytes, bucket: bytes, bucket_size: int, schema_size: int | None = None) -> bytes:
    """One row of one column of that type, under zstd. The sizes are what the file claims."""
    schema = b"\x01\x01\x00" + b"\x00" + _counted(b"v") + column
    block = struct.pack(">I", schema_size or len(schema)) + bytes(cramjam.zstd.compress(schema))
    index = b"\x01\x01\x00" + bytes(8) + varint(len(bucket)) + varint(bucket_size) + b"\0"
    trailer = struct.pack(">QQIIBBxx4s", len(bucket) + len(block), len(bucket), 1, 1, 1, 1, b"MOSA")
    return bucket + block + index + trailer
