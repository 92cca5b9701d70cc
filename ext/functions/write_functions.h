/* The SQL functions that write; docs/writing.md describes them. */
#pragma once

#include "ext/table/table.h"

void overwrite_function(sqlite3_context *context, int argc, sqlite3_value **argv);
void commit_as_function(sqlite3_context *context, int argc, sqlite3_value **argv);
void alter_function(sqlite3_context *context, int argc, sqlite3_value **argv);

/* Finds or begins the open transaction's writer for the table that `name` gives. */
paimon_status writer_named(struct writer **out, connection *c, const char *function,
                           sqlite3_value *name, paimon_error *err);

/* Opens the latest state of the table that `name` gives, for `function`, which changes it apart
 * from any transaction. Refuses that inside one, and with readonly=true. `despite_damage` is as in
 * paimon_table_settings. */
paimon_status open_for_upkeep(paimon_table **out, connection *c, const char *function,
                              sqlite3_value *name, bool despite_damage, paimon_error *err);
/* Frees that table, and has the next statement see what was done to it. Accepts NULL. */
void close_after_upkeep(paimon_table *opened, connection *c);
