/* What CREATE VIRTUAL TABLE and attaching a warehouse need, and settings as text.
 * Like all of sys/, it is for ext/ alone: it is not installed or exported, and may change. */
#pragma once

#include "paimonlite/paimon_table.h"

/* Fails with PAIMON_INVALID, naming the first difference, unless `definition` gives the table's
 * columns and keys. */
paimon_status paimon_table_check_definition(const paimon_table *table, const char *definition,
                                            paimon_error *err);

/* Takes back paimon_table_create, leaving at most the empty directory. PAIMON_CONFLICT if the table
 * has had a commit or any other change since. */
paimon_status paimon_table_undo_create(const paimon_table *table, paimon_error *err);

/* Whether `option` may override the table's own, and is not one that the table was made with. */
paimon_status paimon_table_is_override(bool *out, const paimon_table *table, paimon_option option,
                                       paimon_error *err);

/* The directory that holds its schemas and snapshots, which is another for each branch. */
const char *paimon_table_directory(const paimon_table *table);

/* Fails unless a schema may hold the option. An unknown key passes only with `allow_custom`, as it
 * does in paimon_table_create, and only if it is more than two edits from every known one. */
paimon_status paimon_option_check_storable(paimon_option option, bool allow_custom,
                                           paimon_error *err);

/* Fails for a key that names a credential or a server, which only a context may be given. */
paimon_status paimon_option_check_not_storage(const char *key, paimon_error *err);

/* The name of a system table, without the $; NULL past the last. */
const char *paimon_system_table_name(size_t index);

/* paimon_context_set also takes the settings of docs/s3.md, such as "s3.endpoint", and "" unsets
 * one. This copies one into `out`, cut to `size` bytes with its NUL: "" if it is not set, and
 * "(hidden)" if it is a credential. PAIMON_NOT_FOUND if `key` is no such setting. */
paimon_status paimon_context_get_text(char *out, size_t size, paimon_context *context,
                                      const char *key, paimon_error *err);

/* With a "cache" of 0, work in progress still keeps up to 64 MiB. This drops it. */
void paimon_context_trim(paimon_context *context);
