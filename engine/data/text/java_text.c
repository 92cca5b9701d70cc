#include "engine/data/text/java_text.h"

#include "engine/data/text/calendar.h"
#include "engine/data/text/text.h"

/* Prints a point and a fraction of a second. Trailing zeros are dropped, down to `least` digits. */
static void print_fraction(pm_buffer *out, int64_t nanos, int least) {
  int digits = 9;
  for (; digits > least && nanos % 10 == 0; digits--) {
    nanos /= 10;
  }
  if (digits > 0) {
    pm_buffer_format(out, ".%0*d", digits, (int)nanos);
  }
}

static void print_clock(pm_buffer *out, int64_t nanos, bool with_seconds) {
  const int seconds = (int)(nanos / PM_NANOS_PER_SECOND);
  pm_buffer_format(out, "%02d:%02d", seconds / 3600 % 100, seconds / 60 % 60);
  if (with_seconds) {
    pm_buffer_format(out, ":%02d", seconds % 60);
  }
}

/* Prints as Java's LocalDateTime.toString does. */
static void print_iso(pm_buffer *out, pm_moment moment) {
  const int64_t fraction = moment.nanos % PM_NANOS_PER_SECOND;
  pm_scalar_print(out, &pm_type_date, moment.days);
  pm_buffer_byte(out, 'T');
  print_clock(out, moment.nanos, moment.nanos % (60 * PM_NANOS_PER_SECOND) != 0);
  if (fraction != 0) {
    print_fraction(out, fraction, fraction % 1000000 == 0 ? 3 : fraction % 1000 == 0 ? 6 : 9);
  }
}

void pm_java_to_string(pm_buffer *out, const paimon_type *type, const pm_value *value) {
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    pm_buffer_append(out, value->bytes.data, value->bytes.size);
  } else if (pm_layout_is_real(type->layout)) {
    char text[PM_REAL_TEXT_SIZE];
    pm_buffer_append(out, text, pm_java_real_text(text, value->real, type->kind == PAIMON_FLOAT));
  } else if (type->kind == PAIMON_BOOLEAN) {
    pm_buffer_text(out, value->integer != 0 ? "true" : "false");
  } else if (pm_type_is_timestamp(type)) {
    print_iso(out, pm_moment_of(type, value->integer));
  } else {
    pm_decimal_print(out, value->integer, type->scale);
  }
}

/* Java Paimon prints only the last four digits of the year. It adds each digit to '0', so a
 * negative year comes out as punctuation. We do the same. */
static void print_cast_date(pm_buffer *out, pm_int128 days) {
  const pm_date date = pm_date_of_days((int64_t)(days % (INT64_C(1) << 60)));
  for (int place = 1000; place > 0; place /= 10) {
    pm_buffer_byte(out, (uint8_t)('0' + date.year / place % 10));
  }
  pm_buffer_format(out, "-%02d-%02d", date.month, date.day);
}

/* The fraction is cut to the precision. Trailing zeros are dropped, but one digit always stays. */
static void print_cast_time(pm_buffer *out, const paimon_type *type, pm_int128 value) {
  int64_t nanos = (int64_t)value * pm_type_unit_nanos(type);
  if (nanos < 0) {
    nanos = pm_moment_in_units(nanos, 1).nanos;
  }
  print_clock(out, nanos, true);
  if (type->precision > 0) {
    const size_t end = out->size + 1 + (size_t)type->precision;
    print_fraction(out, nanos % PM_NANOS_PER_SECOND, 1);
    out->size = PM_MIN(out->size, end);
  }
}

void pm_java_cast_string(pm_buffer *out, const paimon_type *type, const pm_value *value) {
  if (type->kind == PAIMON_DATE) {
    print_cast_date(out, value->integer);
  } else if (type->kind == PAIMON_TIME) {
    print_cast_time(out, type, value->integer);
  } else if (pm_type_is_timestamp(type)) {
    const pm_moment moment = pm_moment_of(type, value->integer);
    print_cast_date(out, moment.days);
    pm_buffer_byte(out, ' ');
    print_clock(out, moment.nanos, true);
    print_fraction(out, moment.nanos % PM_NANOS_PER_SECOND, type->precision);
  } else {
    pm_java_to_string(out, type, value);
  }
}
