/* Finds the "long numbers" in SQL text, which are those with over 15 significant digits. SQLite
 * rounds an unquoted one as it parses it, and a quoted or bound one when it compares it with a
 * number. We see only the rounded result, so a decimal near a long number may be matched or stored
 * by mistake. */
#pragma once

#include "ext/values/numeric_text.h"

typedef struct long_number {
  double value;  /* The absolute value, since in SQL a sign is an operator. */
  int64_t scale; /* The number of digits that it needs after the point. */
  bool is_text;  /* It is in quotes, or bound as text. */
  /* It is a whole number that a double holds exactly, so only conversion to text can round it. */
  bool is_whole_double;
} long_number;

/* All zeros is an empty list. */
typedef struct long_numbers {
  long_number *items; /* In order of value, after long_numbers_sort. */
  size_t count;
  size_t capacity;
  bool is_incomplete; /* Memory ran out. */
} long_numbers;

/* Whether the digits are a long number, and if so fills `out`. A 64-bit integer never counts. */
bool long_number_of(long_number *out, const numeric_text *digits);
/* The same for the token at `sql`, which may be unquoted or in single quotes. */
bool long_number_at(long_number *out, const char *sql);

/* Adds the long numbers in SQL text to the list. With `only_text`, it adds only the quoted ones. */
void long_numbers_add(long_numbers *list, const char *sql, bool only_text);
/* Call it after the last long_numbers_add. It fails if any of those calls ran out of memory. */
paimon_status long_numbers_sort(long_numbers *list, paimon_error *err);
/* Finds the items that differ from the absolute `value` by at most the fraction `share` of it. Sets
 * `*out` to the first, and returns their count. */
size_t long_numbers_near(const long_number **out, const long_numbers *list, double value,
                         double share);
void long_numbers_release(long_numbers *list);
