"""The limit for scans: the time that zstd alone needs for the pages that a scan must decompress."""

import ctypes
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow.parquet as pq

from bench import readers
from bench.data import COLUMNS, KEY, Data
from bench.harness import Bench, Contestant, Row, Sample, timed
from bench.query import Q6, SUM

ZSTD = "zstd alone, one thread"
_MAGIC = b"\x28\xb5\x2f\xfd"
_LARGEST_PAGE = 64 << 20


def _library() -> ctypes.CDLL:
    """The one that the extension uses."""
    zstd = ctypes.CDLL("libzstd.so.1")
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    zstd.ZSTD_createDCtx.restype = pointer
    zstd.ZSTD_freeDCtx.argtypes = [pointer]
    zstd.ZSTD_findFrameCompressedSize.argtypes = [pointer, size]
    zstd.ZSTD_decompressDCtx.argtypes = [pointer, pointer, size, pointer, size]
    zstd.ZSTD_findFrameCompressedSize.restype = zstd.ZSTD_decompressDCtx.restype = ctypes.c_ssize_t
    return zstd


def _chunks(table: Path, columns: Sequence[str]) -> Iterator[bytes]:
    for file in table.glob("bucket-*/*.parquet"):
        content, metadata = file.read_bytes(), pq.read_metadata(file)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                if chunk.path_in_schema in columns:
                    start = chunk.dictionary_page_offset or chunk.data_page_offset
                    yield content[start : start + chunk.total_compressed_size]


def _frames(zstd: ctypes.CDLL, chunk: bytes) -> Iterator[bytes]:
    """Each page is a short header and one frame."""
    end = 0
    while (start := chunk.find(_MAGIC, end)) >= 0:
        size = zstd.ZSTD_findFrameCompressedSize(chunk[start:], len(chunk) - start)
        if size < 0:
            raise ValueError("a page header looks like a frame")
        end = start + size
        yield chunk[start:end]


def _decompressing(table: readers.Table, columns: Sequence[str]) -> Contestant:
    def measure(bench: Bench) -> Sample:
        zstd = _library()
        frames = [frame for chunk in _chunks(table(bench.data), columns) for frame in _frames(zstd, chunk)]
        context, page = zstd.ZSTD_createDCtx(), ctypes.create_string_buffer(_LARGEST_PAGE)

        def decompress() -> None:
            if min(zstd.ZSTD_decompressDCtx(context, page, len(page), frame, len(frame)) for frame in frames) < 0:
                raise ValueError("a page does not decompress")

        best = bench.best(lambda: timed(decompress))
        zstd.ZSTD_freeDCtx(context)
        return best

    return measure


def rows(_: Data) -> list[Row]:
    merging = [*KEY, "_VALUE_KIND"]
    scans: dict[str, tuple[str, readers.Table, Sequence[str]]] = {
        "one": ("`l_partkey`, append table", Data.append, SUM.columns),
        "q6": ("Q6's columns, append table", Data.append, Q6.columns),
        "all": ("all columns, append table", Data.append, COLUMNS.names),
        "keyed-one": ("`l_partkey` and the key, key table", Data.keyed, [*merging, *SUM.columns]),
        "keyed-all": ("all columns, key table", Data.keyed, [*merging, *COLUMNS.names]),
    }
    return [
        Row(f"zstd-{name}", f"The pages of {title}", {ZSTD: _decompressing(table, columns)})
        for name, (title, table, columns) in scans.items()
    ]
