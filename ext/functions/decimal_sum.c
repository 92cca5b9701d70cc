/* The aggregate paimon_decimal_sum, which adds decimals exactly and returns the sum as text. */
#include "ext/functions/functions.h"
#include "ext/values/numeric_text.h"

/* Each decimal place has its own running total of digits. We carry only to produce a result. */
enum { FRACTION_PLACES = 76, WHOLE_PLACES = 76, CARRY_PLACES = 20 };
enum { PLACES = FRACTION_PLACES + WHOLE_PLACES + CARRY_PLACES };

typedef struct sum {
  int64_t places[PLACES]; /* The least significant place comes first. */
  int64_t scale;          /* The most digits after the point that any value had. */
  int64_t count;          /* The number of values in the sum, which skips NULLs. */
} sum;

/* Adds the value to the sum if `direction` is 1, and takes it out again if that is -1. */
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
  total->scale = MAX(total->scale, scale);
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

/* Writes the digits of `sign` times the sum, the least significant first. Returns false if that
 * product is negative. */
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

const sql_aggregate decimal_sum = {sum_step, sum_inverse, sum_value};
