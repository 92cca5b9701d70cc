/* The numbers of over 15 significant digits in a running statement. SQLite rounds a bare one as it
 * reads the text, and a quoted or bound one when it compares it with a number. We only see the
 * result, so a decimal that lies near one of them may be matched or stored by mistake. */
#pragma once

#include "ext/values/numeric_text.h"

typedef struct long_number {
  double value;         /* Without its sign, which in SQL is an operator. */
  int64_t scale;        /* The digits that it needs behind the point. */
  bool is_text;         /* It is in quotes, or bound as text. */
  bool is_whole_double; /* A double holds it exactly, so only printing it can round it. */
} long_number;

/* Zero-initialised is empty. */
typedef struct long_numbers {
  long_number *items; /* By value. */
  size_t count;
  size_t capacity;
} long_numbers;

/* Whether the digits are such a number. An integer that fits 64 bits is not. */
bool long_number_of(long_number *out, const numeric_text *digits);
/* Whether one is the token at `sql`, bare or in single quotes. */
bool long_number_at(long_number *out, const char *sql);

/* Adds those in SQL text. With `only_text`, it passes over the bare ones. */
paimon_status long_numbers_add(long_numbers *list, const char *sql, bool only_text,
                               paimon_error *err);
/* Call it after the last addition. */
void long_numbers_sort(long_numbers *list);
/* Gives the items that differ from `value` by at most that share of it, and returns their count. */
size_t long_numbers_near(const long_number **out, const long_numbers *list, double value,
                         double share);
void long_numbers_release(long_numbers *list);
