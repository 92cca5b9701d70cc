"""Turns options and settings into text, and keeps one context of the engine for each set of settings."""

from __future__ import annotations

import datetime as dt
import json
import os
import re
from collections.abc import Mapping
from typing import TypeAlias
from weakref import WeakValueDictionary

from sqlite_paimon import _native
from sqlite_paimon._native import Handle, lib

Location: TypeAlias = "str | os.PathLike[str]"
Options: TypeAlias = Mapping[str, object]

# Tables with equal settings share a cache, for as long as one of them lives.
_contexts: WeakValueDictionary[tuple[tuple[str, str], ...], Handle] = WeakValueDictionary()


def spelled(value: object) -> str:
    """An option's value as Paimon spells it."""
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat(" ") if isinstance(value, dt.datetime) else str(value)


def texts(options: Options | None) -> dict[str, str]:
    """The options with their values as text. Those whose value is None are left out."""
    given = {key: value for key, value in (options or {}).items() if value is not None}
    if isinstance(paths := given.get("allow_paths"), list | tuple):
        given["allow_paths"] = json.dumps([absolute(path) for path in paths])
    return {key: spelled(value) for key, value in given.items()}


def context_for(settings: Mapping[str, str]) -> Handle:
    identity = tuple(sorted(settings.items()))
    context = _contexts.get(identity)
    if context is None:
        context = _native.make(lib.paimon_context_new, lib.paimon_context_free)
        for key, value in identity:
            _native.call(lib.paimon_context_set, context, _native.c_text(key), _native.c_text(value))
        _contexts[identity] = context
    return context


def catalog_settings(location: str, settings: Mapping[str, str]) -> dict[str, str]:
    """Adds a catalog's URL to the settings. A context serves one catalog, and other processes must know which."""
    is_service = lib.paimon_is_catalog_url(_native.c_text(location))
    return {"uri": location, **settings} if is_service else dict(settings)


def absolute(location: Location) -> str:
    """Makes a path absolute, so that it means the same after a chdir and in another process. A URL stays as it is."""
    text = os.fspath(location)
    return text if not text or re.match(r"[A-Za-z][A-Za-z0-9+.-]*:/", text) else os.path.join(os.getcwd(), text)
