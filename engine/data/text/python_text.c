#include "engine/data/text/python_text.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/data/text/calendar.h"
#include "engine/data/text/java_string.h"
#include "engine/data/text/number.h"
#include "engine/data/text/text.h"

/* Appends the digits with a point after the first, unless there is only one. */
static void print_mantissa(pm_buffer *out, pm_slice digits) {
  pm_buffer_byte(out, digits.data[0]);
  pm_buffer_text(out, digits.size > 1 ? "." : "");
  pm_buffer_append(out, digits.data + 1, digits.size - 1);
}

/* Writes the fewest digits that read back as `value`, which is finite and not negative, and returns
 * their number. `*exponent` is the power of ten of the first. */
static size_t shortest_digits(uint8_t *digits, int *exponent, double value) {
  enum { MOST_DIGITS = 17 };
  char text[64];
  for (int count = 1; count <= MOST_DIGITS; count++) {
    (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
    if (strtod(text, NULL) == value) {
      break;
    }
  }
  /* Take only the digits, since the decimal point's character depends on the locale. */
  size_t count = 0;
  const char *at = text;
  for (; *at != 'e'; at++) {
    if (pm_is_digit(*at)) {
      digits[count++] = (uint8_t)*at;
    }
  }
  *exponent = (int)strtol(at + 1, NULL, 10);
  return count;
}

static void print_real(pm_buffer *out, double value) {
  pm_buffer_text(out, signbit(value) && !isnan(value) ? "-" : "");
  if (!isfinite(value)) {
    pm_buffer_text(out, isnan(value) ? "nan" : "inf");
    return;
  }
  uint8_t digits[32] = {0};
  int exponent;
  const int count = (int)shortest_digits(digits, &exponent, fabs(value));
  if (exponent < -4 || exponent >= 16) {
    print_mantissa(out, (pm_slice){digits, (size_t)count});
    pm_buffer_format(out, "e%+03d", exponent);
    return;
  }
  /* `place` is a power of ten. There is always a digit on either side of the point. */
  for (int place = PM_MAX(exponent, 0); place >= PM_MIN(exponent - count + 1, -1); place--) {
    const int at = exponent - place;
    pm_buffer_byte(out, at >= 0 && at < count ? digits[at] : '0');
    pm_buffer_text(out, place == 0 ? "." : "");
  }
}

/* Python prints a Decimal with an exponent if it is below 0.000001, or a zero of over six
 * places. */
static void print_decimal(pm_buffer *out, pm_int128 unscaled, int32_t scale) {
  pm_buffer whole = {0};
  pm_decimal_print(&whole, unscaled, 0);
  const size_t sign = unscaled < 0;
  const int exponent = (int)(whole.size - sign) - 1 - scale;
  if (whole.failed) {
    out->failed = true;
  } else if (exponent >= -6) {
    pm_decimal_print(out, unscaled, scale);
  } else {
    pm_buffer_append(out, whole.data, sign);
    print_mantissa(out, (pm_slice){whole.data + sign, whole.size - sign});
    pm_buffer_format(out, "E%d", exponent);
  }
  pm_buffer_release(&whole);
}

/* Nanoseconds are printed only if there are any, as pandas does for a Timestamp. */
static void print_time(pm_buffer *out, int64_t nanos) {
  const int seconds = (int)(nanos / PM_NANOS_PER_SECOND);
  const int fraction = (int)(nanos % PM_NANOS_PER_SECOND);
  pm_buffer_format(out, "%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (fraction % 1000 != 0) {
    pm_buffer_format(out, ".%09d", fraction);
  } else if (fraction != 0) {
    pm_buffer_format(out, ".%06d", fraction / 1000);
  }
}

static void print_bytes(pm_buffer *out, pm_slice bytes) {
  const bool has_only_single = bytes.size > 0 && memchr(bytes.data, '\'', bytes.size) != NULL &&
                               memchr(bytes.data, '"', bytes.size) == NULL;
  const uint8_t quote = has_only_single ? '"' : '\'';
  pm_buffer_format(out, "b%c", quote);
  for (size_t i = 0; i < bytes.size; i++) {
    const uint8_t byte = bytes.data[i];
    if (byte == '\t' || byte == '\n' || byte == '\r') {
      pm_buffer_text(out, byte == '\t' ? "\\t" : byte == '\n' ? "\\n" : "\\r");
    } else if (byte < ' ' || byte > '~') {
      pm_buffer_format(out, "\\x%02x", byte);
    } else {
      pm_buffer_text(out, byte == quote || byte == '\\' ? "\\" : "");
      pm_buffer_byte(out, byte);
    }
  }
  pm_buffer_byte(out, quote);
}

void pm_python_str(pm_buffer *out, const paimon_type *type, const pm_value *value) {
  if (value->null) {
    pm_buffer_text(out, "None");
  } else if (pm_type_is_string(type)) {
    pm_buffer_append(out, value->bytes.data, value->bytes.size);
  } else if (type->layout == PAIMON_LAYOUT_BYTES) {
    print_bytes(out, value->bytes);
  } else if (pm_layout_is_real(type->layout)) {
    print_real(out, value->real);
  } else if (type->kind == PAIMON_BOOLEAN) {
    pm_buffer_text(out, value->integer != 0 ? "True" : "False");
  } else if (type->kind == PAIMON_DECIMAL) {
    print_decimal(out, value->integer, type->scale);
  } else if (type->kind == PAIMON_TIME) {
    print_time(out, pm_moment_in_units(value->integer, pm_type_unit_nanos(type)).nanos);
  } else if (pm_type_is_timestamp(type)) {
    const pm_moment moment = pm_moment_of(type, value->integer);
    pm_scalar_print(out, &pm_type_date, moment.days);
    pm_buffer_byte(out, ' ');
    print_time(out, moment.nanos);
    pm_buffer_text(out, type->kind == PAIMON_TIMESTAMP_LTZ ? "+00:00" : "");
  } else {
    pm_scalar_print(out, type, value->integer);
  }
}

bool pm_python_is_blank(pm_slice text) {
  for (size_t at = 0; at < text.size;) {
    const size_t start = at;
    const uint32_t c = pm_next_character(text, &at);
    /* Python also counts the next-line character and the no-break spaces. */
    if (c != 0x85 && c != 0xA0 && c != 0x2007 && c != 0x202F &&
        !pm_java_is_blank((pm_slice){text.data + start, at - start})) {
      return false;
    }
  }
  return true;
}
