/* Takes SQLite's file locks before we publish a snapshot in xSync. SQLite would take its exclusive
 * lock only afterwards, and COMMIT could then say "database is locked" with the rows published. */
#pragma once

#include "ext/host.h"

/* Locks each file that the transaction writes to, unless it is in WAL mode. It waits for as long as
 * PRAGMA busy_timeout says. SQLite releases the locks when the transaction ends. Returns SQLite's
 * result code, and describes a failure in `err`. */
int locks_take(sqlite3 *db, paimon_error *err);
