/* Checking table definitions and options, and reading settings as text. Like all of sys/, this
 * header is only for ext/: it is not installed, and may change. */
#pragma once

#include "paimonlite/paimon_table.h"

/* Fails with PAIMON_INVALID, and names the first difference, unless `definition` matches the
 * table's columns and keys. */
paimon_status paimon_table_check_definition(const paimon_table *table, const char *definition,
                                            paimon_error *err);

/* Undoes paimon_table_create, leaving at most an empty directory. Fails with PAIMON_CONFLICT if the
 * table has had a commit or any other change since. */
paimon_status paimon_table_undo_create(const paimon_table *table, paimon_error *err);

/* For an option in a CREATE statement that is run on an existing table: tells whether to apply it
 * over the table's stored options. That is so if the engine knows the option, it does not decide
 * how data is stored (as `bucket` does), and the table was not created with that value. */
paimon_status paimon_table_is_override(bool *out, const paimon_table *table, paimon_option option,
                                       paimon_error *err);

/* Returns the directory that holds the table's schemas and snapshots. Each branch has its own. */
const char *paimon_table_directory(const paimon_table *table);

/* Fails unless the option may be stored in a schema. An unknown key is accepted only with
 * `allow_custom`, and only if it is more than two edits from every known key, to catch typos. */
paimon_status paimon_option_check_storable(paimon_option option, bool allow_custom,
                                           paimon_error *err);

/* Fails if `key` names a credential or a server. Those are set on a context, never on a table. */
paimon_status paimon_option_check_not_storage(const char *key, paimon_error *err);

/* Returns the name of a system table, without the $, or NULL if `index` is past the last one. */
const char *paimon_system_table_name(size_t index);

/* Copies the value of a text setting, such as "s3.endpoint", into `out`, cut to `size` bytes with
 * its NUL. The value is "" if it is not set, and "(hidden)" for a credential. Fails with
 * PAIMON_NOT_FOUND if `key` is not a text setting. */
paimon_status paimon_context_get_text(char *out, size_t size, paimon_context *context,
                                      const char *key, paimon_error *err);

/* Call it when a statement ends. Even if the "cache" setting is 0, the context caches up to 64 MiB
 * for the work in progress, and this frees that memory. */
void paimon_context_trim(paimon_context *context);
