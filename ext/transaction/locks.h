/* SQLite takes the exclusive lock on its files only after xSync. Were that to fail, COMMIT would
 * say "database is locked" of rows that are published, so we take it first. */
#pragma once

#include "ext/host.h"

/* Locks each file with a rollback journal that the transaction writes to, waiting for as long as
 * PRAGMA busy_timeout says. SQLite gives the locks up when the transaction ends. Returns a result
 * code, and describes a failure in `err`. */
int locks_take(sqlite3 *db, paimon_error *err);
