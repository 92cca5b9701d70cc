/* Resolves a table name that was passed to an SQL function, with or without a schema and SQL's
 * quotes. A name may itself contain dots and quotes, so there can be several ways to read the text:
 * 'a.b' is the table "a.b", or b in schema a. The first reading that names a table wins. */
#pragma once

#include "ext/host.h"

/* Sets `*found` if the table exists. `schema` is NULL for a name without one. */
typedef paimon_status (*table_finder)(bool *found, const char *schema, const char *name,
                                      void *context, paimon_error *err);

/* Calls `find` with each reading of `given` until it finds a table, and sets `*found` if it does.
 * The readings that take quotes as part of the name come first. */
paimon_status table_name_find(bool *found, const char *given, table_finder find, void *context,
                              paimon_error *err);
