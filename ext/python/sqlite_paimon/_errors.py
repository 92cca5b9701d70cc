"""One exception class for each status of the engine."""


class PaimonError(Exception):
    """The base class of the engine's errors. The message names the file or the column, and the cause."""


class InvalidError(PaimonError, ValueError):
    """An argument, an option or a value to be written is wrong."""


class NotFoundError(PaimonError, LookupError):
    """There is no such file, table, snapshot or column."""


class CorruptError(PaimonError):
    """A file or a serialized object breaks its format."""


class UnsupportedError(PaimonError):
    """The table or the request needs a feature that is not supported. The message names it."""


class StorageError(PaimonError, OSError):
    """The file system or the server failed."""


class ExistsError(PaimonError):
    """The table or database is there already."""


class ConflictError(PaimonError):
    """Another commit changed what this one depends on. Nothing was published."""


BY_STATUS: dict[int, type[Exception]] = {
    1: InvalidError,
    2: NotFoundError,
    3: CorruptError,
    4: UnsupportedError,
    5: StorageError,
    6: MemoryError,
    8: ExistsError,
    9: ConflictError,
}
