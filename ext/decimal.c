#include "ext/decimal.h"

#include "ext/numeric_text.h"

/* A sum keeps a counter for each decimal place, and carries only at the end. */
enum { FRACTION_PLACES = 76, WHOLE_PLACES = 76, CARRY_PLACES = 20 };
enum { PLACES = FRACTION_PLACES + WHOLE_PLACES + CARRY_PLACES };

typedef struct sum {
  int64_t places[PLACES]; /* Lowest first. */
  int64_t scale;
  int64_t count;
} sum;

static size_t digit_count(const numeric_text *n) {
  return n->whole_size + n->fraction_size;
}

/* The digits as written, highest first; zeros follow the last. */
static int digit_at(const numeric_text *n, size_t i) {
  return i >= digit_count(n)
             ? 0
             : (i < n->whole_size ? n->whole[i] : n->fraction[i - n->whole_size]) - '0';
}

static int64_t power_at(const numeric_text *n, size_t i) {
  return (int64_t)n->whole_size - 1 - (int64_t)i + n->exponent;
}

static size_t leading_zeros(const numeric_text *n) {
  size_t count = 0;
  while (count < digit_count(n) && digit_at(n, count) == 0) {
    count++;
  }
  return count;
}

static int sign_of(const numeric_text *n) {
  return leading_zeros(n) == digit_count(n) ? 0 : n->negative ? -1 : 1;
}

static int compare_numbers(const numeric_text *a, const numeric_text *b) {
  const int sign = sign_of(a);
  if (sign != sign_of(b) || sign == 0) {
    return sign - sign_of(b);
  }
  size_t i = leading_zeros(a);
  size_t j = leading_zeros(b);
  if (power_at(a, i) != power_at(b, j)) {
    return power_at(a, i) > power_at(b, j) ? sign : -sign;
  }
  for (; i < digit_count(a) || j < digit_count(b); i++, j++) {
    if (digit_at(a, i) != digit_at(b, j)) {
      return sign * (digit_at(a, i) - digit_at(b, j));
    }
  }
  return 0;
}

/* Other text comes after the numbers, in the order of its bytes. */
static int collate(void *unused, int a_size, const void *a, int b_size, const void *b) {
  (void)unused;
  numeric_text left;
  numeric_text right;
  const bool a_is_number = numeric_text_parse(&left, a_size > 0 ? a : "", (size_t)a_size);
  const bool b_is_number = numeric_text_parse(&right, b_size > 0 ? b : "", (size_t)b_size);
  if (a_is_number || b_is_number) {
    return a_is_number && b_is_number ? compare_numbers(&left, &right) : b_is_number - a_is_number;
  }
  const int common = a_size < b_size ? a_size : b_size;
  const int order = common == 0 ? 0 : memcmp(a, b, (size_t)common);
  return order != 0 ? order : a_size - b_size;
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
  if (!numeric_text_parse(&n, text, strlen(text)) || power_at(&n, 0) >= WHOLE_PLACES ||
      power_at(&n, digit_count(&n) - 1) < -FRACTION_PLACES) {
    paimon_error err;
    report_to_function(context,
                       fail(&err, PAIMON_INVALID,
                            "paimon_decimal_sum: '%.80s' is not a number of at most %d digits on "
                            "each side of the point",
                            text, WHOLE_PLACES),
                       &err);
    return;
  }
  for (size_t i = 0; i < digit_count(&n); i++) {
    total->places[FRACTION_PLACES + power_at(&n, i)] +=
        digit_at(&n, i) * (n.negative ? -direction : direction);
  }
  const int64_t scale = -power_at(&n, digit_count(&n) - 1);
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
  const int code = sqlite3_create_collation(db, "paimon_decimal", SQLITE_UTF8, NULL, collate);
  return code != SQLITE_OK ? code
                           : sqlite3_create_window_function(
                                 db, "paimon_decimal_sum", 1,
                                 SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                 sum_step, sum_value, sum_value, sum_inverse, NULL);
}
