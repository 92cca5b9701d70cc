/* Parses a table's definition: a comma-separated list of columns, PRIMARY KEY (...) and PARTITIONED
 * BY (...). */
#pragma once

#include "engine/data/type/tokens.h"
#include "engine/meta/ddl/draft.h"

/* Parses the definition into the first schema of a table. The options `primary-key` and `partition`
 * may replace those clauses. A BYTES column that `blob-field`, `blob-descriptor-field` or
 * `blob-view-field` names becomes a BLOB. */
paimon_status pm_definition_parse(pm_draft *out, pm_arena *arena, const char *text,
                                  const pm_options *options, paimon_error *err);

/* Fails, naming the first difference, unless `schema` has the definition's columns and keys. Field
 * ids, comments and defaults are ignored. A VARCHAR or DECIMAL without a size matches both our
 * default size and Java's. */
paimon_status pm_definition_match(const char *text, const pm_schema *schema, paimon_error *err);

/* ---- Parsing that alter.h shares with definitions ---- */

/* Parses what follows a column's name: its type, and then NULL, NOT NULL, DEFAULT, COMMENT and
 * PRIMARY KEY in any order. `field->name` must be set. */
paimon_status pm_take_column(pm_field *field, bool *is_key, pm_parser *p);
/* Parses the literal after DEFAULT into the text that a schema stores, or NULL for DEFAULT NULL. */
paimon_status pm_take_default(const char **out, const paimon_type *type, pm_parser *p);
/* Fails unless Java would parse the stored default to the same value of `type` as we do. */
paimon_status pm_default_check(const char *stored, const paimon_type *type, paimon_error *err);
paimon_status pm_take_string(const char **out, pm_parser *p);
/* Parses quoted text, or else everything up to a comma, an unmatched parenthesis or a byte in
 * `stops`. */
paimon_status pm_take_literal(const char **out, pm_parser *p, const char *stops);
