/* Turns what people type into values. The functions fail with PAIMON_INVALID and give only the
 * reason; the caller adds the column and the value to the message. */
#pragma once

#include "engine/data/vector/vector.h"

/* Parses a scalar in any form that docs/writing.md accepts. Bytes are borrowed from `text`. Blank
 * text gives NULL unless the type is a string or binary, even for a NOT NULL type. */
paimon_status pm_value_parse(pm_value *out, const paimon_type *type, pm_slice text,
                             paimon_error *err);

/* These convert a number to a boolean or numeric `type`, and fail for any other type. */
paimon_status pm_value_of_integer(pm_value *out, const paimon_type *type, int64_t number,
                                  paimon_error *err);
paimon_status pm_value_of_real(pm_value *out, const paimon_type *type, double number,
                               paimon_error *err);

/* Whether `text` is one of Paimon's words for true or false, in any letter case. */
bool pm_boolean_word(bool *out, pm_slice text);

/* Fails if the bytes are too long for a string or binary `type`, or are not UTF-8 for a string. */
paimon_status pm_bytes_check(const paimon_type *type, pm_slice bytes, paimon_error *err);
/* Fails if `type` is a VECTOR whose length is not `count`. */
paimon_status pm_item_count_check(const paimon_type *type, size_t count, paimon_error *err);
/* Whether child `index` of a nested type must not be NULL: it is declared NOT NULL, or is a map's
 * key, a VECTOR's element, or a variant's value or metadata. */
bool pm_child_is_required(const paimon_type *type, size_t index);

static inline paimon_status pm_null_refused(paimon_error *err) {
  return pm_invalid(err, "NULL where the type is NOT NULL");
}

/* Turns PAIMON_CORRUPT into PAIMON_INVALID, for bytes that came from the caller and not a file. */
static inline paimon_status pm_blame_caller(paimon_status status, paimon_error *err) {
  return status == PAIMON_CORRUPT ? err->status = PAIMON_INVALID : status;
}

bool pm_is_ascii(pm_slice text);
/* Gives the size in bytes of the first `*count` characters, and lowers `*count` if there are
 * fewer. */
size_t pm_utf8_take(pm_slice text, size_t *count);
