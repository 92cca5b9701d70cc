/* Checks the SELECT of a paimon_query table, and works out its columns. Free each text that these
 * functions give with sqlite3_free. */
#pragma once

#include "ext/connection.h"

/* Takes the arguments of CREATE VIRTUAL TABLE, and gives the SELECT without a final semicolon. */
paimon_status definition_parse(char **out, int count, const char *const *texts, paimon_error *err);

/* Gives the CREATE TABLE statement that declares the results of `sql` as the schema now has them.
 * It fails if `sql` does not prepare, or calls a function that a view in `schema` could not. */
paimon_status definition_declare(char **out, connection *c, const char *schema, const char *sql,
                                 paimon_error *err);
