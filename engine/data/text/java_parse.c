#include "engine/data/text/java_parse.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/data/text/calendar.h"
#include "engine/data/text/number.h"
#include "engine/data/text/parse.h"

/* Trims as Java's String.trim does, which removes control characters too. */
static pm_slice java_trim(pm_slice text) {
  while (text.size > 0 && text.data[text.size - 1] <= ' ') {
    text.size--;
  }
  while (text.size > 0 && text.data[0] <= ' ') {
    text = (pm_slice){text.data + 1, text.size - 1};
  }
  return text;
}

/* Moves what comes before the first `separator` to `*head`, and keeps what comes after it. Without
 * one, moves everything and returns false. */
static bool split(pm_slice *head, pm_slice *text, char separator) {
  const uint8_t *found = text->size == 0 ? NULL : memchr(text->data, separator, text->size);
  *head = (pm_slice){text->data, found == NULL ? text->size : (size_t)(found - text->data)};
  *text = found == NULL ? (pm_slice){0} : (pm_slice){found + 1, text->size - head->size - 1};
  return found != NULL;
}

/* ---- Numbers ---- */

/* Any fraction is dropped. Spaces and exponents are not allowed. */
static bool parse_integer(pm_int128 *out, pm_slice text) {
  pm_number number = {.negative = pm_take_minus(&text)};
  const bool empty = text.size == 0;
  bool exact;
  number.whole = pm_take_digits(&text);
  if (pm_take_character(&text, '.')) {
    pm_take_digits(&text);
  }
  return !empty && text.size == 0 && pm_number_round(out, &exact, &number, 0);
}

/* Parses a hex float such as 1.8p3, after its 0x. We give it to strtod without a point, because the
 * character that strtod takes for a point depends on the locale. */
static bool parse_hex_real(double *out, pm_slice text, bool single) {
  uint64_t mantissa = 0;
  int64_t twos = 0;
  bool point = false;
  bool any = false;
  for (; text.size > 0 && (text.data[0] | 0x20) != 'p'; text.data++, text.size--) {
    const int digit = pm_hex_digit(text.data[0]);
    if (digit < 0 && (point || text.data[0] != '.')) {
      return false;
    }
    const bool room = mantissa >> 60 == 0;
    if (digit >= 0) {
      mantissa = room ? mantissa << 4 | (uint64_t)digit : mantissa | (digit != 0);
      twos += 4 * (!room - point);
    }
    point |= digit < 0;
    any |= digit >= 0;
  }
  int64_t exponent;
  if (!any || text.size == 0 ||
      !pm_parse_int64(&exponent, (pm_slice){text.data + 1, text.size - 1})) {
    return false;
  }
  char plain[48];
  snprintf(plain, sizeof plain, "0x%llxp%lld", (unsigned long long)mantissa,
           (long long)(PM_MAX(PM_MIN(exponent, INT32_MAX), INT32_MIN) + twos));
  *out = single ? strtof(plain, NULL) : strtod(plain, NULL);
  return true;
}

static bool parse_real(double *out, pm_slice text, bool single) {
  text = java_trim(text);
  const double sign = pm_take_minus(&text) ? -1 : 1;
  if (pm_slice_is(text, "NaN") || pm_slice_is(text, "Infinity")) {
    *out = text.size == 3 ? NAN : sign * INFINITY;
    return true;
  }
  if (text.size == 0 || text.data[0] == '+' || text.data[0] == '-') {
    return false;
  }
  const int suffix = text.data[text.size - 1] | 0x20;
  text.size -= suffix == 'f' || suffix == 'd';
  pm_number number;
  if (pm_number_scan(&number, text)) {
    *out = pm_number_real(&number, single);
  } else if (text.size < 2 || text.data[0] != '0' || (text.data[1] | 0x20) != 'x' ||
             !parse_hex_real(out, (pm_slice){text.data + 2, text.size - 2}, single)) {
    return false;
  }
  *out *= sign;
  return true;
}

static bool parse_decimal(pm_value *out, const paimon_type *type, pm_slice text) {
  pm_number number;
  bool exact;
  if (!pm_number_scan(&number, text)) {
    return false;
  }
  if (!pm_number_round(&out->integer, &exact, &number, type->scale) ||
      !pm_decimal_fits(out->integer, type->precision)) {
    *out = PM_NULL_VALUE;
  }
  return true;
}

/* ---- Dates and times ---- */

/* Whether the text is an integer. Java reads that as a count of days or of time units. */
static bool is_numeric(pm_slice text) {
  pm_take_character(&text, '-');
  return pm_take_digits(&text).size > 0 && text.size == 0;
}

/* Parses digits with any spaces around them, or gives -1. */
static int64_t part_value(pm_slice text) {
  text = java_trim(text);
  const pm_slice digits = pm_take_digits(&text);
  const int64_t value = pm_digits_value(digits);
  return digits.size > 0 && text.size == 0 && value <= INT32_MAX ? value : -1;
}

/* The month and the day are optional, and whatever follows a space is ignored. */
static bool parse_date(pm_int128 *out, pm_slice text) {
  pm_slice part;
  if (text.size > 0 && text.data[0] != ' ') {
    split(&part, &text, ' ');
    text = part;
  }
  const bool has_month = split(&part, &text, '-');
  const int64_t year = part_value(part);
  const bool has_day = split(&part, &text, '-');
  const int64_t month = has_month ? part_value(part) : 1;
  const int64_t day = has_day ? part_value(text) : 1;
  if (year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 ||
      day > pm_days_in_month(year, (int)month)) {
    return false;
  }
  *out = pm_days_of_date((pm_date){year, (int)month, (int)day});
  return true;
}

/* Converts a fraction of a second. It uses three places, and rounds by the fourth. A character that
 * is not a digit counts as 0. */
static int64_t rounded_millis(pm_slice fraction) {
  int64_t millis = 0;
  for (size_t i = 0; i < 3; i++) {
    const bool digit = i < fraction.size && pm_is_digit(fraction.data[i]);
    millis = millis * 10 + (digit ? fraction.data[i] - '0' : 0);
  }
  return millis + (fraction.size > 3 && fraction.data[3] >= '5');
}

/* Parses H, H:M or H:M:S.F as milliseconds, or gives -1. */
static int64_t clock_millis(pm_slice text, bool with_seconds) {
  pm_slice part;
  const bool has_minutes = split(&part, &text, ':');
  const int64_t hours = part_value(part);
  const bool has_seconds = split(&part, &text, ':');
  const int64_t minutes = has_minutes ? part_value(part) : 0;
  split(&part, &text, '.');
  const int64_t seconds = has_seconds ? part_value(part) : 0;
  if (hours < 0 || minutes < 0 || seconds < 0 || (has_seconds && !with_seconds)) {
    return -1;
  }
  return (hours * 3600 + minutes * 60 + seconds) * 1000 + rounded_millis(java_trim(text));
}

static size_t colon_count(pm_slice text) {
  size_t count = 0;
  for (size_t i = 0; i < text.size; i++) {
    count += text.data[i] == ':';
  }
  return count;
}

/* Like Java, this checks no field's range, and adds a zone offset that should be subtracted. */
static bool parse_time(pm_int128 *out, pm_slice text) {
  pm_slice clock;
  pm_slice zone = text;
  const bool behind = split(&clock, &zone, '-');
  if (!behind) {
    zone = text;
  }
  const bool zoned = behind || split(&clock, &zone, '+');
  const int64_t offset = zoned ? clock_millis(zone, false) : 0;
  const int64_t millis = clock_millis(clock, true);
  *out = (int32_t)(uint32_t)(behind ? millis - offset : millis + offset);
  /* If the time has no seconds, Java mistakes the offset's colon for the time's, and throws. */
  return millis >= 0 && offset >= 0 && (colon_count(zone) == 0 || colon_count(clock) == 2);
}

/* Takes `separator` and one or two digits, or gives -1. */
static int take_field(pm_slice *text, char separator) {
  const pm_slice digits = pm_take_character(text, separator) ? pm_take_digits(text) : (pm_slice){0};
  return digits.size == 1 || digits.size == 2 ? (int)pm_digits_value(digits) : -1;
}

/* Parses " H:M:S.F", "TH:M:S.F" or "TH:M" as nanoseconds, or gives -1. 24:00:00 is allowed. */
static int64_t clock_nanos(pm_slice text) {
  const bool iso = text.size > 0 && text.data[0] == 'T';
  const int hour = take_field(&text, iso ? 'T' : ' ');
  const int minute = take_field(&text, ':');
  const int second = iso && text.size == 0 ? 0 : take_field(&text, ':');
  const pm_slice fraction = pm_take_character(&text, '.') ? pm_take_digits(&text) : (pm_slice){0};
  const int64_t nanos =
      (hour * 3600 + minute * 60 + second) * PM_NANOS_PER_SECOND + pm_fraction_nanos(fraction);
  const bool valid = hour >= 0 && minute >= 0 && minute < 60 && second >= 0 && second < 60 &&
                     fraction.size <= 9 && text.size == 0 && nanos <= PM_NANOS_PER_DAY;
  return valid ? nanos : -1;
}

/* A day that is past the end of its month, up to 31, becomes the last one. */
static bool parse_timestamp(pm_int128 *out, const paimon_type *type, pm_slice text) {
  const bool extended = pm_take_character(&text, '+');
  const pm_slice digits = pm_take_digits(&text);
  const int64_t year = pm_digits_value(digits);
  const int month = take_field(&text, '-');
  const int day = take_field(&text, '-');
  int64_t nanos = text.size == 0 ? 0 : clock_nanos(text);
  if ((extended ? digits.size <= 4 : digits.size != 4) || year < 1 || year > 999999999 ||
      month < 1 || month > 12 || day < 1 || day > 31 || nanos < 0) {
    return false;
  }
  const int64_t unit = pm_type_unit_nanos(type);
  const int last_day = pm_days_in_month(year, month);
  const pm_int128 days = pm_days_of_date((pm_date){year, month, PM_MIN(day, last_day)});
  nanos -= nanos % (int64_t)pm_powers_of_ten[9 - type->precision];
  *out = days * (PM_NANOS_PER_DAY / unit) + nanos / unit;
  return true;
}

/* Parses a count since 1970, whose unit follows from the precision: 0 is seconds, 3
 * milliseconds. */
static bool parse_epoch(pm_int128 *out, const paimon_type *type, pm_slice text) {
  int64_t count;
  if (!pm_parse_int64(&count, text) || type->precision % 3 != 0) {
    return false;
  }
  *out = type->precision == 0 ? (int64_t)((uint64_t)count * 1000) : count;
  return true;
}

static bool parse_stored_integer(pm_int128 *out, const paimon_type *type, pm_slice text) {
  if (pm_type_is_timestamp(type)) {
    const bool epoch = type->kind == PAIMON_TIMESTAMP && is_numeric(text);
    return (epoch ? parse_epoch : parse_timestamp)(out, type, text);
  }
  if (pm_type_is_integer(type) || is_numeric(text)) {
    return parse_integer(out, text);
  }
  return (type->kind == PAIMON_DATE ? parse_date : parse_time)(out, text);
}

bool pm_java_parse(pm_value *out, const paimon_type *type, pm_slice text) {
  *out = (pm_value){0};
  if (type->kind == PAIMON_BOOLEAN) {
    bool truth = false;
    const bool known = pm_boolean_word(&truth, text);
    out->integer = truth;
    return known;
  }
  if (pm_layout_is_real(type->layout)) {
    return parse_real(&out->real, text, type->kind == PAIMON_FLOAT);
  }
  if (type->kind == PAIMON_DECIMAL) {
    return parse_decimal(out, type, text);
  }
  const pm_int128 max = pm_layout_max(type->layout);
  return parse_stored_integer(&out->integer, type, text) && out->integer <= max &&
         out->integer >= ~max;
}
