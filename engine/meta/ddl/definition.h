/* A table's definition: columns, PRIMARY KEY (...) and PARTITIONED BY (...) between commas. */
#pragma once

#include "engine/data/type/tokens.h"
#include "engine/meta/ddl/draft.h"

/* The first schema of a table. The options `primary-key` and `partition` stand for those clauses,
 * and `blob-field` and its kin make BLOB columns of BYTES ones. */
paimon_status pm_definition_parse(pm_draft *out, pm_arena *arena, const char *text,
                                  const pm_options *options, paimon_error *err);

/* Fails, naming the first difference, unless `schema` has the definition's columns and keys. Field
 * ids, comments and defaults do not count. A table that Java or our first release made from the
 * same words matches too, although a bare VARCHAR or DECIMAL has another size there. */
paimon_status pm_definition_match(const char *text, const pm_schema *schema, paimon_error *err);

/* ---- The parts that changes share with definitions ---- */

/* What follows a column's name, which is in `field`: its type, then NULL, NOT NULL, DEFAULT,
 * COMMENT and PRIMARY KEY in any order. */
paimon_status pm_take_column(pm_field *field, bool *is_key, pm_parser *p);
/* The literal after DEFAULT, as a schema holds it for `type`; NULL for NULL. */
paimon_status pm_take_default(const char **out, const paimon_type *type, pm_parser *p);
/* Fails unless Java and we read the same value of `type` from a default as a schema holds it. */
paimon_status pm_default_check(const char *stored, const paimon_type *type, paimon_error *err);
/* Text in single quotes. */
paimon_status pm_take_string(const char **out, pm_parser *p);
/* Quoted text, or else all up to a comma or an unmatched parenthesis, or a byte of `stops`. */
paimon_status pm_take_literal(const char **out, pm_parser *p, const char *stops);
