"""Writes to a table, from one process or from many, with one commit at the end."""

from __future__ import annotations

import ctypes
import warnings
from array import array
from collections.abc import Iterable, Mapping
from contextlib import closing
from ctypes import byref
from dataclasses import dataclass, field
from itertools import cycle, islice

from sqlite_paimon import _arrow, _native
from sqlite_paimon._context import context_for, spelled
from sqlite_paimon._native import Handle, lib

_ANY_BUCKET = -(2**31)
_BATCH_IDENTIFIER = 2**63 - 1


@dataclass(frozen=True)
class Message:
    """Describes the files that one write has made, for a later commit. `data` is the engine's serialized form."""

    data: bytes = field(repr=False)


class WriteJob:
    """Several writes and the one commit that publishes them. Get it from Table.job(), and pickle it to workers."""

    def __init__(self, builder: Handle, settings: Mapping[str, str]) -> None:
        self._builder = builder
        self._settings = settings
        # The handles that failed commits were given. Only they know whether a snapshot may yet be published.
        self._failed: dict[Message, list[Handle]] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (_native.serialized(lib.paimon_write_builder_serialize, self._builder), self._settings)

    @property
    def needs_routing(self) -> bool:
        """Whether rows must go to the writers that route() names. Without buckets, any writer may take any row."""
        return self._selector(1) is not None

    def route(self, data: _arrow.Data, writers: int) -> array[int]:
        """For each row, the number of the writer that must take it, from 0. Every process gives the same answer."""
        selector = self._selector(writers)
        routes = array("i")
        with closing(_arrow.slices(data)) as slices:
            for rows, schema in slices:
                if selector is None:
                    routes.extend(islice(cycle(range(writers)), rows.length))
                    continue
                part = (ctypes.c_int32 * rows.length)()
                _native.call(lib.paimon_write_selector_select, part, None, selector, byref(rows), byref(schema))
                routes.frombytes(bytes(part))
        return routes

    def write(self, data: _arrow.Data, *, share: tuple[int, int] | None = None) -> Message:
        """Writes files for commit() to publish. On failure it leaves none.

        With `share=(writer, writers)`, `data` holds all the rows that route() gave to that writer, and no others.
        """
        if share is None or not self.needs_routing:
            write = _native.make(lib.paimon_write_new, lib.paimon_write_free, self._builder)
        else:
            write = _native.make(lib.paimon_write_new_share, lib.paimon_write_free, self._builder, *_native.part(share))
        with closing(write), closing(_arrow.slices(data)) as slices:
            for rows, schema in slices:
                _native.call(lib.paimon_write_arrow, write, byref(rows), byref(schema), None, _ANY_BUCKET)
            message = Handle(lib.paimon_commit_message_free)
            try:
                _native.call(lib.paimon_write_prepare_commit, byref(message), write)
                return Message(_native.serialized(lib.paimon_commit_message_serialize, message))
            except BaseException:
                lib.paimon_commit_abort(_native.pointers([message]), 1 if message else 0)
                raise

    def commit(self, messages: Iterable[Message]) -> int | None:
        """Publishes the messages as one snapshot, and returns its id; None if they change nothing."""
        messages = list(messages)
        handles = [self._open(message) for message in messages]
        try:
            return self._commit(handles)
        except BaseException:
            for message, handle in zip(messages, handles, strict=True):
                self._failed.setdefault(message, []).append(handle)
            raise

    def _commit(self, handles: list[Handle]) -> int | None:
        with closing(_native.make(lib.paimon_commit_new, lib.paimon_commit_free, self._builder)) as commit:
            lib.paimon_commit_set_interrupt(commit, _native.glue.paimon_python_interrupted, None)
            _native.call(lib.paimon_commit_commit, commit, _BATCH_IDENTIFIER, _native.pointers(handles), len(handles))
            if failure := lib.paimon_commit_compaction_error(commit):
                warnings.warn(f"the commit stands, but compaction failed: {failure.contents}", stacklevel=2)
            return int(lib.paimon_commit_snapshot_id(commit)) or None

    def abort(self, messages: Iterable[Message]) -> None:
        """Removes the files of the messages, except any that were or may yet be published.

        After a failed commit, call it on the job that tried to commit. If that tried more than once, the files stay.
        """
        tries = [self._failed.get(message) or [self._open(message)] for message in messages]
        handles = [first for first, *later in tries if not later]
        lib.paimon_commit_abort(_native.pointers(handles), len(handles))

    def _selector(self, writers: int) -> Handle | None:
        make, free = lib.paimon_write_selector_new_stateless, lib.paimon_write_selector_free
        return _native.make(make, free, self._builder, _native.int32(writers)) or None

    def _open(self, message: Message) -> Handle:
        make, free = lib.paimon_commit_message_deserialize, lib.paimon_commit_message_free
        return _native.restored(make, free, self._builder, message.data)


def new_job(table: Handle, settings: Mapping[str, str], overwrite: bool | Mapping[str, object]) -> WriteJob:
    if not isinstance(overwrite, bool | Mapping):
        raise TypeError(f"overwrite is True, False or a dict of partition values, not {overwrite!r}")
    builder = _native.make(lib.paimon_write_builder_new_batch, lib.paimon_write_builder_free, table)
    if overwrite is not False:
        given = {} if overwrite is True else overwrite
        partition = {name: None if value is None else spelled(value) for name, value in given.items()}
        _native.call(lib.paimon_write_builder_set_overwrite, builder, *_native.options(partition))
    return WriteJob(builder, settings)


def _restore(data: bytes, settings: Mapping[str, str]) -> WriteJob:
    make, free = lib.paimon_write_builder_deserialize, lib.paimon_write_builder_free
    return WriteJob(_native.restored(make, free, context_for(settings), data), settings)
