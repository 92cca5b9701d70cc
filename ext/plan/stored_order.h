/* The SQL value of a number or a time rises with its stored integer. So a comparison with a value
 * of any type comes down to the stored integers that are equal to that value: its ties. If there
 * are none, the span is empty and lies where they would be. */
#pragma once

#include "ext/values/numeric_text.h"
#include "ext/values/values.h"

typedef struct span {
  paimon_int128 start;
  paimon_int128 end; /* Excluded. */
} span;

/* Of an integer or a decimal, as SQLite's numbers show it. */
span stored_ties_of_number(const paimon_type *type, const cell *number);
/* Of a decimal, by all its digits. */
span stored_ties_of_digits(const paimon_type *type, const numeric_text *digits);
/* Of a date or a timestamp, under paimon_time; `key` is from time_key. */
span stored_ties_of_moment(const paimon_type *type, const cell *key);

/* The dates and times whose text is in order by its bytes: those with no sign, within one day. */
span stored_plain_times(const paimon_type *type);
/* Among those, by the bytes of their text. With `as_prefix`, all that start with `text` tie. */
span stored_ties_of_text(const paimon_type *type, const cell *text, bool as_prefix);
