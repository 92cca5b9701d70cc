#include "ext/statement/long_numbers.h"

#include <math.h>

#include "ext/statement/sql_text.h"
#include "ext/values/values.h"

bool long_number_of(long_number *out, const numeric_text *digits) {
  size_t first = ABSENT;
  size_t last = 0;
  for (size_t i = 0; i < numeric_text_digit_count(digits); i++) {
    if (numeric_text_digit_at(digits, i) != 0) {
      first = MIN(first, i);
      last = i;
    }
  }
  if (first == ABSENT || last - first < DIGITS_OF_A_DOUBLE) {
    return false;
  }
  bool exact;
  const paimon_int128 whole = numeric_text_floor(&exact, digits, 0);
  *out = (long_number){.value = numeric_text_magnitude(digits),
                       .scale = -numeric_text_power_at(digits, last),
                       .is_whole_double = exact && (paimon_int128)(double)whole == whole};
  return !digits->is_integer || whole != (int64_t)whole;
}

/* The length of the unquoted number at `sql`, including any exponent. */
static size_t numeral_length(const char *sql) {
  size_t length = strspn(sql, "0123456789.");
  if (length > 0 && (sql[length] | 0x20) == 'e') {
    length += sql[length + 1] == '+' || sql[length + 1] == '-' ? 2 : 1;
    length += strspn(sql + length, "0123456789");
  }
  return length;
}

bool long_number_at(long_number *out, const char *sql) {
  const bool is_text = *sql == '\'';
  const char *start = is_text ? sql + 1 : sql;
  const size_t length = is_text ? strcspn(start, "'") : numeral_length(start);
  numeric_text digits;
  if (length <= DIGITS_OF_A_DOUBLE || !numeric_text_parse(&digits, start, length) ||
      !long_number_of(out, &digits)) {
    return false;
  }
  out->is_text = is_text;
  return true;
}

void long_numbers_add(long_numbers *list, const char *sql, bool only_text) {
  for (sql = sql_skip_blanks(sql); *sql != 0;) {
    long_number found;
    if (long_number_at(&found, sql) && (found.is_text || !only_text)) {
      if (list->count == list->capacity) {
        long_number *grown = realloc(list->items, (2 * list->count + 1) * sizeof *grown);
        if (grown == NULL) {
          list->is_incomplete = true;
          return;
        }
        list->items = grown;
        list->capacity = 2 * list->count + 1;
      }
      list->items[list->count++] = found;
    }
    const size_t numeral = numeral_length(sql);
    sql = numeral > 0 ? sql_skip_blanks(sql + numeral) : sql_next_token(sql);
  }
}

static int by_value(const void *a, const void *b) {
  return ORDER(((const long_number *)a)->value, ((const long_number *)b)->value);
}

paimon_status long_numbers_sort(long_numbers *list, paimon_error *err) {
  if (list->count > 1) {
    qsort(list->items, list->count, sizeof *list->items, by_value);
  }
  return list->is_incomplete ? no_memory(err) : PAIMON_OK;
}

size_t long_numbers_near(const long_number **out, const long_numbers *list, double value,
                         double share) {
  const double magnitude = fabs(value);
  size_t start = 0;
  for (size_t end = list->count; start < end;) {
    const size_t middle = start + (end - start) / 2;
    if (list->items[middle].value < magnitude * (1 - share)) {
      start = middle + 1;
    } else {
      end = middle;
    }
  }
  size_t count = 0;
  while (start + count < list->count &&
         list->items[start + count].value <= magnitude * (1 + share)) {
    count++;
  }
  *out = count > 0 ? &list->items[start] : NULL;
  return count;
}

void long_numbers_release(long_numbers *list) {
  free(list->items);
  *list = (long_numbers){0};
}
