/* Takes SQLite's file locks before we publish a snapshot. SQLite itself takes the exclusive lock
 * only after xSync. If that failed, COMMIT would say "database is locked" although the rows are
 * published. */
#pragma once

#include "ext/host.h"

/* Locks each file that the transaction writes to, unless it is in WAL mode. It waits for as long as
 * PRAGMA busy_timeout says. SQLite releases the locks when the transaction ends. Returns SQLite's
 * result code, and describes a failure in `err`. */
int locks_take(sqlite3 *db, paimon_error *err);
