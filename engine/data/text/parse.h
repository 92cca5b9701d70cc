/* Values from what people type. All fail with PAIMON_INVALID and the reason alone; the caller
 * names the column and the value. */
#pragma once

#include "engine/data/vector/vector.h"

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
/* Whether a value of the nested `type` may have `count` items: a VECTOR's length is fixed. */
paimon_status pm_item_count_check(const paimon_type *type, size_t count, paimon_error *err);
/* Whether NULL is refused as child `index` of a nested type. Apart from NOT NULL, that holds for
 * keys, for the elements of a VECTOR and for the parts of a variant. */
bool pm_child_is_required(const paimon_type *type, size_t index);

static inline paimon_status pm_null_refused(paimon_error *err) {
  return pm_invalid(err, "NULL where the type is NOT NULL");
}

/* Turns PAIMON_CORRUPT into PAIMON_INVALID, for bytes that came from the caller and not a file. */
static inline paimon_status pm_blame_caller(paimon_status status, paimon_error *err) {
  return status == PAIMON_CORRUPT ? err->status = PAIMON_INVALID : status;
}

bool pm_is_ascii(pm_slice text);
/* The size of the first `*count` characters of UTF-8; lowers `*count` to those that there are. */
size_t pm_utf8_take(pm_slice text, size_t *count);
