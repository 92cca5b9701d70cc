/* A private SQLite database for rows that may not fit in memory and must be found again by a key.
 * SQLite keeps it with its other temporary files, and deletes it when it is closed. It is a
 * connection of its own, so it takes no part in the user's transaction. */
#pragma once

#include "ext/host.h"

/* Zero-initialised is closed. */
typedef struct temp_db {
  sqlite3 *db;
  const char *purpose; /* Completes "the temporary file for ..." in messages. */
} temp_db;

/* Opens an empty database that caches up to `cache_mib` MiB of pages, and runs `schema` in it. */
paimon_status temp_db_open(temp_db *out, const char *purpose, int cache_mib, const char *schema,
                           paimon_error *err);
paimon_status temp_db_prepare(sqlite3_stmt **out, const temp_db *t, const char *sql,
                              paimon_error *err);
/* Translates the result code of a call on the database. */
paimon_status temp_db_status(const temp_db *t, int code, paimon_error *err);
void temp_db_close(temp_db *t);
