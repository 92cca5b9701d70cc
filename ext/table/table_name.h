/* The name of an existing table, as a function's argument gives it: with or without its schema, and
 * with or without SQL's quotes. A name may itself contain dots and quotes, so the text can have
 * several meanings, and the caller takes the first one that exists. */
#pragma once

#include "ext/host.h"

/* Looks for one meaning, and sets `*found` if it exists. `schema` is NULL if that meaning has none.
 */
typedef paimon_status (*table_finder)(bool *found, const char *schema, const char *name,
                                      void *context, paimon_error *err);

/* Calls `find` with each meaning of `given` until it finds one, and sets `*found` if it has. The
 * meanings that take quotes as part of the name come first. */
paimon_status table_name_find(bool *found, const char *given, table_finder find, void *context,
                              paimon_error *err);
