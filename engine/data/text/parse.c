#include "engine/data/text/parse.h"

#include "engine/base/options/options.h"
#include "engine/data/text/number.h"
#include "engine/data/text/time_fields.h"
#include "engine/data/type/type_text.h"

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
  /* We refuse -2^63 as a double, because integers just out of range round to it too. */
  return fabs(number) < 0x1p63 ? fit_integer(out, type, (int64_t)number, err)
                               : out_of_range(type, err);
}

static paimon_status parse_real(pm_value *out, const paimon_type *type, pm_slice text,
                                paimon_error *err) {
  pm_number number;
  if (pm_number_scan(&number, text)) {
    *out = (pm_value){.real = pm_number_real(&number, type->kind == PAIMON_FLOAT)};
    /* JSON and SQL spell infinity as 9e999. Any other number that overflows is an error. */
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

/* Says which field of a well-formed date or time is impossible. */
static paimon_status no_such_time(const pm_time_fields *time, paimon_error *err) {
  if (time->date.month < 1 || time->date.month > 12) {
    return pm_invalid(err, "there is no month %d", time->date.month);
  }
  if (time->date.day < 1 || time->date.day > pm_days_in_month(time->date.year, time->date.month)) {
    return pm_invalid(err, "that month has no day %d", time->date.day);
  }
  return pm_invalid(err, "there is no time %02d:%02d:%02d", time->hour, time->minute, time->second);
}

/* Paimon rounds a time to the nearest millisecond, whatever its precision. */
static paimon_status time_of_day(pm_value *out, const paimon_type *type, int64_t nanos,
                                 paimon_error *err) {
  const int64_t unit = pm_type_unit_nanos(type);
  *out = (pm_value){.integer = (nanos + unit / 2) / unit};
  return nanos + unit / 2 < PM_NANOS_PER_DAY
             ? PAIMON_OK
             : pm_invalid(err, "it rounds to 24:00:00, which is out of range");
}

static paimon_status parse_temporal(pm_value *out, const paimon_type *type, pm_slice text,
                                    paimon_error *err) {
  enum { LAST_YEAR = 9999999 };
  pm_time_fields time;
  if (!pm_time_scan(&time, text) || time.has_date == (type->kind == PAIMON_TIME) ||
      time.date.year > LAST_YEAR || time.date.year < -LAST_YEAR) {
    return not_temporal(type, err);
  }
  if (!pm_time_exists(&time)) {
    return no_such_time(&time, err);
  }
  if (time.has_zone && type->kind != PAIMON_TIMESTAMP_LTZ) {
    return pm_invalid(err, "%s has no time zone", pm_type_label_of(type).text);
  }
  int64_t nanos = pm_time_nanos(&time);
  if (type->kind == PAIMON_TIME) {
    return time_of_day(out, type, nanos, err);
  }
  const int64_t days = pm_days_of_date(time.date);
  if (type->kind == PAIMON_DATE) {
    return nanos == 0 ? fit_integer(out, type, days, err)
                      : pm_invalid(err, "a DATE has no time of day");
  }
  /* Paimon cuts a timestamp's fraction to the precision. */
  const int64_t unit = pm_type_unit_nanos(type);
  nanos -= nanos % (int64_t)pm_powers_of_ten[9 - type->precision];
  nanos -= PM_NANOS_PER_SECOND * 60 * time.zone_minutes;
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
  return parse_temporal(out, type, text, err);
}
