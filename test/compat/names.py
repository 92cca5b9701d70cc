"""The names that programs depend on, as the build has them.

    python test/compat/names.py   # writes the lists anew, after a name was added

A line that has been released may never go.
"""

import re
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import EXTENSION, ROOT, connect, fixture_table, open_table, scan_stats

FOLDER = Path(__file__).resolve().parent
TABLE = fixture_table("row_tracking")
FUNCTION_FLAGS = {0x800: "deterministic", 0x80000: "direct-only", 0x200000: "innocuous"}


def c_symbols() -> list[str]:
    found = []
    for library in "paimon.so", "libpaimonlite.so":
        command = ["nm", "--dynamic", "--defined-only", "-j", str(EXTENSION.with_name(library))]
        found += [f"{library} {symbol}" for symbol in sorted(subprocess.check_output(command, text=True).split())]
    return found


def refusal(db: sqlite3.Connection, sql: str) -> str:
    try:
        db.execute(sql)
    except sqlite3.Error as error:
        return str(error)
    raise AssertionError(f"not refused: {sql}")


def added(db: sqlite3.Connection, sql: str) -> list[tuple[str, ...]]:
    """The rows that the query has only once the extension is loaded."""
    plain = sqlite3.connect(":memory:")
    return sorted(set(db.execute(sql)) - set(plain.execute(sql)))


def functions(db: sqlite3.Connection) -> Iterator[str]:
    for name, count, kind, flags in added(db, "SELECT name, narg, type, flags FROM pragma_function_list"):
        # One that counts its arguments itself says which it takes.
        arguments = count if int(count) >= 0 else refusal(db, f"SELECT {name}()").split("(", 1)[1].removesuffix(")")
        traits = [word for flag, word in FUNCTION_FLAGS.items() if int(flags) & flag]
        yield " ".join([f"{name}({arguments})", *(["window"] if kind == "w" else []), *traits])


def options(db: sqlite3.Connection) -> list[str]:
    """Ours; the others are Paimon's."""
    return refusal(db, f"CREATE VIRTUAL TABLE x USING paimon('{TABLE}', zzzzzz=1)").rsplit(": ", 1)[1].split()


def settings(db: sqlite3.Connection) -> list[str]:
    """SQL has no list of them, so the source is searched, and each is then asked for."""
    source = "".join(
        (ROOT / file).read_text()
        for file in (
            "ext/functions/config_function.c",
            "engine/meta/context.c",
            "engine/io/storage_settings.c",
            *map(str, ROOT.glob("engine/io/*/*_schemes.c")),
        )
    )
    found = sorted(set(re.findall(r'(?:strcmp\(key, |#define DISK_PATH |\n    \{(?:\.name = )?)"([\w.-]+)"', source)))
    for name in found:
        db.execute("SELECT paimon_config(?)", (name,))
    return found


def columns(db: sqlite3.Connection, table: str) -> str:
    listed = db.execute("SELECT name || ' ' || iif(hidden, 'HIDDEN', type) FROM pragma_table_xinfo(?)", (table,))
    return ", ".join(column for (column,) in listed)


def tables(db: sqlite3.Connection) -> Iterator[str]:
    """The views of a table's rows show the fixture's own columns too."""
    for name in re.findall(r"\$\w+", refusal(db, f"CREATE VIRTUAL TABLE x USING paimon('{TABLE}$zzzzzz')"))[1:]:
        yield f"{name}({columns(db, open_table(db, f'{TABLE}{name}'))})"
    db.execute("SELECT paimon_sync(?, 'copy')", (open_table(db, TABLE),))
    with TemporaryDirectory() as folder:
        db.executescript(f"""CREATE VIRTUAL TABLE lake USING paimon('{folder}/lake', n INT);
            CREATE TABLE outbox(n); SELECT paimon_ship('outbox', 'lake')""")
    for name in "paimon_sync_state", "paimon_sync_columns", "paimon_ship_state":
        yield f"{name}({columns(db, name)})"


def sql_names() -> list[str]:
    db = connect()
    kinds = {
        "module": [name for (name,) in added(db, "SELECT name FROM pragma_module_list WHERE name NOT GLOB 'pragma_*'")],
        "collation": [name for (name,) in added(db, "SELECT name FROM pragma_collation_list")],
        "function": list(functions(db)),
        "option": options(db),
        "setting": settings(db),
        "counter": list(scan_stats(db)),
        "table": list(tables(db)),
    }
    return [f"{kind} {name}" for kind, names in kinds.items() for name in sorted(names)]


LISTS = {"c_symbols.txt": c_symbols, "sql_names.txt": sql_names}

if __name__ == "__main__":
    for file, make in LISTS.items():
        (FOLDER / file).write_text("".join(f"{line}\n" for line in make()))
