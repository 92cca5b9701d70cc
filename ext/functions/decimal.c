#include "ext/functions/decimal.h"

#include "ext/values/numeric_text.h"
#include "ext/values/values.h"

/* A sum keeps a counter for each decimal place, and carries only at the end. */
enum { FRACTION_PLACES = 76, WHOLE_PLACES = 76, CARRY_PLACES = 20 };
enum { PLACES = FRACTION_PLACES + WHOLE_PLACES + CARRY_PLACES };

typedef struct sum {
  int64_t places[PLACES]; /* Lowest first. */
  int64_t scale;
  int64_t count;
} sum;

/* Other text comes after the numbers, in the order of its bytes. */
static int collate(void *unused, int a_size, const void *a, int b_size, const void *b) {
  (void)unused;
  numeric_text left;
  numeric_text right;
  const bool a_is_number = numeric_text_parse(&left, a_size > 0 ? a : "", (size_t)a_size);
  const bool b_is_number = numeric_text_parse(&right, b_size > 0 ? b : "", (size_t)b_size);
  if (a_is_number || b_is_number) {
    return a_is_number && b_is_number ? numeric_text_compare(&left, &right)
                                      : b_is_number - a_is_number;
  }
  return cell_compare_bytes(&(cell){.bytes = a, .size = (size_t)a_size},
                            &(cell){.bytes = b, .size = (size_t)b_size});
}

static void accumulate(sqlite3_context *context, sqlite3_value *value, int direction) {
  if (sqlite3_value_type(value) == SQLITE_NULL) {
    return;
  }
  sum *total = sqlite3_aggregate_context(context, sizeof *total);
  const char *text = (const char *)sqlite3_value_text(value);
  if (total == NULL || text == NULL) {
    sqlite3_result_error_nomem(context);
    return;
  }
  numeric_text n;
  if (!numeric_text_parse(&n, text, strlen(text)) || numeric_text_power_at(&n, 0) >= WHOLE_PLACES ||
      numeric_text_power_at(&n, numeric_text_digit_count(&n) - 1) < -FRACTION_PLACES) {
    paimon_error err;
    report_to_function(context,
                       fail(&err, PAIMON_INVALID,
                            "paimon_decimal_sum: '%.80s' is not a number of at most %d digits on "
                            "each side of the point",
                            text, WHOLE_PLACES),
                       &err);
    return;
  }
  for (size_t i = 0; i < numeric_text_digit_count(&n); i++) {
    total->places[FRACTION_PLACES + numeric_text_power_at(&n, i)] +=
        numeric_text_digit_at(&n, i) * (n.negative ? -direction : direction);
  }
  const int64_t scale = -numeric_text_power_at(&n, numeric_text_digit_count(&n) - 1);
  total->scale = scale > total->scale ? scale : total->scale;
  total->count += direction;
}

static void sum_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  accumulate(context, argv[0], 1);
}

static void sum_inverse(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  accumulate(context, argv[0], -1);
}

/* The digits of `sign` times the sum, lowest first; false if that is negative. */
static bool carry(char *digits, const sum *total, int sign) {
  int64_t carried = 0;
  for (size_t i = 0; i < PLACES; i++) {
    carried += sign * total->places[i];
    const int64_t digit = (carried % 10 + 10) % 10;
    digits[i] = (char)('0' + digit);
    carried = (carried - digit) / 10;
  }
  return carried == 0;
}

static void sum_value(sqlite3_context *context) {
  const sum *total = sqlite3_aggregate_context(context, 0);
  if (total == NULL || total->count == 0) {
    return;
  }
  char digits[PLACES];
  char text[PLACES + 2];
  int size = 0;
  if (!carry(digits, total, 1)) {
    carry(digits, total, -1);
    text[size++] = '-';
  }
  int place = PLACES - 1;
  while (place > FRACTION_PLACES && digits[place] == '0') {
    place--;
  }
  for (; place >= FRACTION_PLACES - total->scale; place--) {
    if (place == FRACTION_PLACES - 1) {
      text[size++] = '.';
    }
    text[size++] = digits[place];
  }
  sqlite3_result_text(context, text, size, SQLITE_TRANSIENT);
}

int decimal_install(sqlite3 *db) {
  const int code = sqlite3_create_collation(db, DECIMAL_COLLATION, SQLITE_UTF8, NULL, collate);
  return code != SQLITE_OK ? code
                           : sqlite3_create_window_function(
                                 db, "paimon_decimal_sum", 1,
                                 SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                 sum_step, sum_value, sum_value, sum_inverse, NULL);
}
