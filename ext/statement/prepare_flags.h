/* Finds out which of SQLite's functions prepared a statement. */
#pragma once

#include "ext/host.h"

/* Whether sqlite3_step prepares the statement again after SQLITE_SCHEMA. It does unless the
 * statement comes from the legacy sqlite3_prepare, and then fails. It is false if we cannot tell.
 */
bool statement_is_prepared_again(sqlite3_stmt *statement);
