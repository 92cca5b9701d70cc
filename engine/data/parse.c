#include "engine/data/parse.h"

#include "engine/base/options.h"
#include "engine/data/calendar.h"
#include "engine/data/number.h"
#include "engine/data/type_text.h"

static paimon_status out_of_range(const paimon_type *type, paimon_error *err) {
  return pm_invalid(err, "out of range for %s", pm_type_label_of(type).text);
}

/* ---- Numbers ---- */

static paimon_status not_number(paimon_error *err) {
  return pm_invalid(err, "not a number of the form -1234.5, with no grouping or unit");
}

static paimon_status not_boolean(paimon_error *err) {
  return pm_invalid(err, "not a boolean: expected true, false, 1 or 0");
}

static paimon_status not_whole(const paimon_type *type, paimon_error *err) {
  return type->kind == PAIMON_BOOLEAN ? not_boolean(err) : pm_invalid(err, "not a whole number");
}

static paimon_status takes_no_number(const paimon_type *type, paimon_error *err) {
  return pm_invalid(err, "%s does not take a number", pm_type_label_of(type).text);
}

/* Into a BOOLEAN or an integer type. */
static paimon_status fit_integer(pm_value *out, const paimon_type *type, pm_int128 number,
                                 paimon_error *err) {
  *out = (pm_value){.integer = number};
  if (type->kind == PAIMON_BOOLEAN) {
    return number == 0 || number == 1 ? PAIMON_OK : not_boolean(err);
  }
  const pm_int128 max = pm_layout_max(type->layout);
  return number <= max && number >= ~max ? PAIMON_OK : out_of_range(type, err);
}

paimon_status pm_value_of_integer(pm_value *out, const paimon_type *type, int64_t number,
                                  paimon_error *err) {
  if (type->kind <= PAIMON_BIGINT) {
    return fit_integer(out, type, number, err);
  }
  if (pm_layout_is_real(type->layout)) {
    *out = (pm_value){.real = type->kind == PAIMON_FLOAT ? (double)(float)number : (double)number};
    return PAIMON_OK;
  }
  if (type->kind != PAIMON_DECIMAL) {
    return takes_no_number(type, err);
  }
  *out = (pm_value){0};
  return pm_decimal_rescale(&out->integer, number, 0, type) ? PAIMON_OK : out_of_range(type, err);
}

paimon_status pm_value_of_real(pm_value *out, const paimon_type *type, double number,
                               paimon_error *err) {
  if (pm_layout_is_real(type->layout)) {
    *out = (pm_value){.real = type->kind == PAIMON_FLOAT ? (float)number : number};
    return isinf(out->real) && !isinf(number) ? out_of_range(type, err) : PAIMON_OK;
  }
  if (type->kind == PAIMON_DECIMAL) {
    *out = (pm_value){0};
    return pm_decimal_of_real(&out->integer, number, type) ? PAIMON_OK : out_of_range(type, err);
  }
  if (type->kind > PAIMON_BIGINT) {
    return takes_no_number(type, err);
  }
  if (number != floor(number)) {
    return not_whole(type, err);
  }
  /* -2^63 is also what the integers just below it round to, so it may not be what was typed. */
  return fabs(number) < 0x1p63 ? fit_integer(out, type, (int64_t)number, err)
                               : out_of_range(type, err);
}

static paimon_status parse_real(pm_value *out, const paimon_type *type, pm_slice text,
                                paimon_error *err) {
  pm_number number;
  if (pm_number_scan(&number, text)) {
    *out = (pm_value){.real = pm_number_real(&number, type->kind == PAIMON_FLOAT)};
    /* 9e999 and its like are how JSON and SQL spell infinity. */
    return isinf(out->real) && pm_number_order(&number) != 999 ? out_of_range(type, err)
                                                               : PAIMON_OK;
  }
  const bool negative = pm_take_minus(&text);
  if (pm_same_word(text, "inf") || pm_same_word(text, "infinity")) {
    *out = (pm_value){.real = negative ? -INFINITY : INFINITY};
    return PAIMON_OK;
  }
  *out = (pm_value){.real = NAN};
  return pm_same_word(text, "nan") ? PAIMON_OK : not_number(err);
}

static paimon_status parse_exact(pm_value *out, const paimon_type *type, pm_slice text,
                                 paimon_error *err) {
  pm_number number;
  pm_int128 rounded;
  bool exact;
  if (!pm_number_scan(&number, text)) {
    return type->kind == PAIMON_BOOLEAN ? not_boolean(err) : not_number(err);
  }
  if (!pm_number_round(&rounded, &exact, &number, type->scale)) {
    return out_of_range(type, err);
  }
  if (type->kind != PAIMON_DECIMAL) {
    return exact ? fit_integer(out, type, rounded, err) : not_whole(type, err);
  }
  *out = (pm_value){.integer = rounded};
  return pm_decimal_fits(rounded, type->precision) ? PAIMON_OK : out_of_range(type, err);
}

bool pm_boolean_word(bool *out, pm_slice text) {
  static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
  for (size_t i = 0; i < PM_COUNT(words); i++) {
    if (pm_same_word(text, words[i])) {
      *out = i % 2 == 1;
      return true;
    }
  }
  return false;
}

/* ---- Dates and times ---- */

static paimon_status not_temporal(const paimon_type *type, paimon_error *err) {
  return pm_invalid(err, "not %s",
                    type->kind == PAIMON_DATE   ? "a date of the form YYYY-MM-DD"
                    : type->kind == PAIMON_TIME ? "a time of the form HH:MM:SS"
                                                : "a timestamp of the form YYYY-MM-DD HH:MM:SS");
}

/* A run of `least` to `most` digits, or -1. */
static int take_field(pm_slice *text, size_t least, size_t most) {
  const pm_slice digits = pm_take_digits(text);
  return digits.size >= least && digits.size <= most ? (int)pm_digits_value(digits) : -1;
}

static int take_field_after(pm_slice *text, char separator, size_t least) {
  return pm_take_character(text, separator) ? take_field(text, least, 2) : -1;
}

static paimon_status take_date(int64_t *days, const paimon_type *type, pm_slice *text,
                               paimon_error *err) {
  const size_t size = text->size;
  const bool negative = pm_take_minus(text);
  const int year = take_field(text, 4, text->size < size ? 7 : 4);
  const int month = take_field_after(text, '-', 1);
  const int day = take_field_after(text, '-', 1);
  if (year < 0 || month < 0 || day < 0) {
    return not_temporal(type, err);
  }
  if (month < 1 || month > 12) {
    return pm_invalid(err, "there is no month %d", month);
  }
  if (day < 1 || day > pm_days_in_month(year, month)) {
    return pm_invalid(err, "that month has no day %d", day);
  }
  *days = pm_days_of_date((pm_date){negative ? -year : year, month, day});
  return PAIMON_OK;
}

static paimon_status take_clock(int64_t *nanos, const paimon_type *type, pm_slice *text,
                                paimon_error *err) {
  const int hour = take_field(text, 1, 2);
  const int minute = take_field_after(text, ':', 2);
  int second = 0;
  pm_slice fraction = pm_slice_of("0");
  if (pm_take_character(text, ':')) {
    second = take_field(text, 2, 2);
    if (pm_take_character(text, '.')) {
      fraction = pm_take_digits(text);
    }
  }
  if (hour < 0 || minute < 0 || second < 0 || fraction.size == 0) {
    return not_temporal(type, err);
  }
  if (hour > 23 || minute > 59 || second > 59) {
    return pm_invalid(err, "there is no time %02d:%02d:%02d", hour, minute, second);
  }
  *nanos = (hour * 3600 + minute * 60 + second) * PM_NANOS_PER_SECOND + pm_fraction_nanos(fraction);
  return PAIMON_OK;
}

/* Whether all of `text` is Z, UTC, ±HH, ±HHMM or ±HH:MM. Gives the minutes ahead of UTC. */
static bool scan_zone(int *minutes, pm_slice text) {
  *minutes = 0;
  if (pm_same_word(text, "Z") || pm_same_word(text, "UTC")) {
    return true;
  }
  const size_t size = text.size;
  const int sign = pm_take_minus(&text) ? -1 : 1;
  if (text.size == size) {
    return false;
  }
  const pm_slice digits = pm_take_digits(&text);
  const int number = digits.size <= 4 ? (int)pm_digits_value(digits) : 0;
  const int hour = digits.size == 4 ? number / 100 : number;
  const int minute = digits.size == 4 ? number % 100
                     : text.size > 0  ? take_field_after(&text, ':', 2)
                                      : 0;
  *minutes = sign * (hour * 60 + minute);
  return (digits.size == 2 || digits.size == 4) && text.size == 0 && minute >= 0 && minute < 60 &&
         hour * 60 + minute <= 18 * 60;
}

/* What follows the time of day: nothing, or a zone where the type has one. */
static paimon_status parse_zone(int *minutes, const paimon_type *type, pm_slice text,
                                paimon_error *err) {
  *minutes = 0;
  if (text.size == 0) {
    return PAIMON_OK;
  }
  if (!scan_zone(minutes, pm_trim(text))) {
    return not_temporal(type, err);
  }
  return type->kind == PAIMON_TIMESTAMP_LTZ
             ? PAIMON_OK
             : pm_invalid(err, "%s has no time zone", pm_type_label_of(type).text);
}

/* Paimon rounds a time to the nearest millisecond, whatever its precision. */
static paimon_status parse_time(pm_value *out, const paimon_type *type, pm_slice text,
                                paimon_error *err) {
  const int64_t unit = pm_type_unit_nanos(type);
  int64_t nanos;
  int minutes;
  PM_TRY(take_clock(&nanos, type, &text, err));
  PM_TRY(parse_zone(&minutes, type, text, err));
  *out = (pm_value){.integer = (nanos + unit / 2) / unit};
  return nanos + unit / 2 < PM_NANOS_PER_DAY
             ? PAIMON_OK
             : pm_invalid(err, "it rounds to 24:00:00, which is out of range");
}

/* Paimon cuts a timestamp's fraction to the precision. */
static paimon_status parse_dated(pm_value *out, const paimon_type *type, pm_slice text,
                                 paimon_error *err) {
  int64_t days = 0;
  int64_t nanos = 0;
  int minutes = 0;
  PM_TRY(take_date(&days, type, &text, err));
  if (pm_take_character(&text, ' ') || pm_take_character(&text, 'T') ||
      pm_take_character(&text, 't')) {
    PM_TRY(take_clock(&nanos, type, &text, err));
    PM_TRY(parse_zone(&minutes, type, text, err));
  } else if (text.size > 0) {
    return not_temporal(type, err);
  }
  if (type->kind == PAIMON_DATE) {
    return nanos == 0 ? fit_integer(out, type, days, err)
                      : pm_invalid(err, "a DATE has no time of day");
  }
  const int64_t unit = pm_type_unit_nanos(type);
  nanos -= nanos % (int64_t)pm_powers_of_ten[9 - type->precision];
  nanos -= PM_NANOS_PER_SECOND * 60 * minutes;
  return fit_integer(out, type, (pm_int128)days * (PM_NANOS_PER_DAY / unit) + nanos / unit, err);
}

/* ---- Strings and binary ---- */

size_t pm_utf8_take(pm_slice text, size_t *count) {
  size_t found = 0;
  size_t size = 0;
  for (; size < text.size; size++) {
    if ((text.data[size] & 0xC0) != 0x80) {
      if (found == *count) {
        break;
      }
      found++;
    }
  }
  *count = found;
  return size;
}

bool pm_is_ascii(pm_slice text) {
  uint8_t bits = 0;
  for (size_t i = 0; i < text.size; i++) {
    bits |= text.data[i];
  }
  return bits < 0x80;
}

paimon_status pm_bytes_check(const paimon_type *type, pm_slice bytes, paimon_error *err) {
  const bool string = pm_type_is_string(type);
  size_t length = bytes.size;
  if (string && !pm_is_ascii(bytes)) {
    const size_t valid = pm_utf8_valid_prefix(bytes);
    if (valid < bytes.size) {
      return pm_invalid(err, "not valid UTF-8 at byte %zu", valid);
    }
    if (length > (size_t)type->precision) {
      pm_utf8_take(bytes, &length);
    }
  }
  if (type->kind != PAIMON_BLOB && length > (size_t)type->precision) {
    return pm_invalid(err, "too long for %s: %zu %s", pm_type_label_of(type).text, length,
                      string ? "characters" : "bytes");
  }
  return PAIMON_OK;
}

/* ---- Any value ---- */

paimon_status pm_item_count_check(const paimon_type *type, size_t count, paimon_error *err) {
  if (type->kind == PAIMON_VECTOR && count != (size_t)type->precision) {
    return pm_invalid(err, "%s needs %d elements, not %zu", pm_type_label_of(type).text,
                      type->precision, count);
  }
  return PAIMON_OK;
}

bool pm_child_is_required(const paimon_type *type, size_t index) {
  const bool is_key = index == 0 && (type->kind == PAIMON_MAP || type->kind == PAIMON_MULTISET);
  return !type->fields[index].type->nullable || is_key || type->kind == PAIMON_VECTOR ||
         type->kind == PAIMON_VARIANT;
}

paimon_status pm_value_parse(pm_value *out, const paimon_type *type, pm_slice text,
                             paimon_error *err) {
  *out = PM_NULL_VALUE;
  if (pm_type_is_nested(type)) {
    return pm_invalid(err, "%s is not a scalar type", pm_type_label_of(type).text);
  }
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    *out = (pm_value){.bytes = text};
    return pm_bytes_check(type, text, err);
  }
  text = pm_trim(text);
  if (text.size == 0) {
    return PAIMON_OK;
  }
  bool truth;
  if (type->kind == PAIMON_BOOLEAN && pm_boolean_word(&truth, text)) {
    *out = (pm_value){.integer = truth};
    return PAIMON_OK;
  }
  if (type->kind <= PAIMON_DECIMAL) {
    return (pm_layout_is_real(type->layout) ? parse_real : parse_exact)(out, type, text, err);
  }
  return (type->kind == PAIMON_TIME ? parse_time : parse_dated)(out, type, text, err);
}
