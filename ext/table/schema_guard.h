/* Refuses CREATE, DROP and ALTER in an attached warehouse, where they would change only the
 * in-memory schema that lists its tables, and be lost when the connection closes.
 *
 * We cannot use the authorizer or the hooks, which belong to the application, and SQLite tells a
 * virtual table nothing of other objects. But each such statement changes a row of sqlite_schema,
 * and SQLite then evaluates the WHERE clause of any partial index on that table. So the schema gets
 * an index whose clause calls paimon_schema_guard. That function either returns false, which keeps
 * the index empty, or fails the statement with a message of ours. */
#pragma once

#include "ext/connection.h"

paimon_status schema_guard_exists(bool *out, sqlite3 *db, const char *schema, paimon_error *err);

/* Adds the index to a memory schema that has just been attached. SQLite then reads all of the
 * connection's schemas again. */
paimon_status schema_guard_add(sqlite3 *db, const char *schema, paimon_error *err);
