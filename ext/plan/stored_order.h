/* Finds the stored integers that are equal to an SQL value, which we call that value's "ties".
 *
 * Integers, decimals, dates and times are stored as integers, and a larger one never has a smaller
 * SQL value. So given the ties, any comparison with the value is a range of stored integers. If
 * there are no ties, the span is empty and lies where they would be. */
#pragma once

#include "ext/values/numeric_text.h"
#include "ext/values/values.h"

typedef struct span {
  paimon_int128 start;
  paimon_int128 end; /* The first integer after the span. */
} span;

/* For an integer or decimal column, compared as the INTEGER or REAL that SQL shows. */
span stored_ties_of_number(const paimon_type *type, const cell *number);
/* For a decimal column, compared by all its digits. */
span stored_ties_of_digits(const paimon_type *type, const numeric_text *digits);
/* For a date or timestamp column, under the collation paimon_time. `key` comes from time_key. */
span stored_ties_of_moment(const paimon_type *type, const cell *key);

/* The stored values that sort the same as text: the years 0 to 9999, or the times of one day. */
span stored_plain_times(const paimon_type *type);
/* The ties within stored_plain_times, compared by the bytes of their text. With `as_prefix`, every
 * value whose text starts with `text` is a tie. */
span stored_ties_of_text(const paimon_type *type, const cell *text, bool as_prefix);
