/* Values from what people type. All fail with PAIMON_INVALID and the reason alone; the caller
 * names the column and the value. */
#ifndef PAIMON_DATA_PARSE_H
#define PAIMON_DATA_PARSE_H

#include "engine/data/vector.h"

/* A scalar, in any form that docs/sql.md accepts for writing. Bytes are borrowed from `text`.
 * Blank text is NULL in a type that is neither a string nor binary, even if that is NOT NULL. */
paimon_status pm_value_parse(pm_value *out, const paimon_type *type, pm_slice text,
                             paimon_error *err);

/* A number as a boolean or a number of `type`. Other types refuse it. */
paimon_status pm_value_of_integer(pm_value *out, const paimon_type *type, int64_t number,
                                  paimon_error *err);
paimon_status pm_value_of_real(pm_value *out, const paimon_type *type, double number,
                               paimon_error *err);

/* Whether `text` is one of Paimon's words for true or false, in any letter case. */
bool pm_boolean_word(bool *out, pm_slice text);

/* Whether bytes suit a string or binary `type`: not too long, and UTF-8 for a string. */
paimon_status pm_bytes_check(const paimon_type *type, pm_slice bytes, paimon_error *err);
/* The size of the first `*count` characters of UTF-8; lowers `*count` to those that there are. */
size_t pm_utf8_take(pm_slice text, size_t *count);

#endif
