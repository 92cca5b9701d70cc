/* The paths and URLs of tables: making them absolute, and telling whether two mean one table. */
#pragma once

#include "ext/host.h"

/* Makes `given` absolute. A relative path starts from the folder of `database_file`, or from the
 * working directory if that is NULL or empty. Free the result with sqlite3_free. */
paimon_status resolve_location(char **out, const char *given, const char *database_file,
                               paimon_error *err);

/* Returns a copy of `given` with its symbolic links resolved, for the caller to free. The result is
 * NULL if memory has run out. */
char *real_directory(const char *given);
/* Whether two open tables lie in one directory. If memory runs out, it says that they do. */
bool same_directory(const paimon_table *a, const paimon_table *b);
