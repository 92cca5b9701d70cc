#include "engine/data/text/text.h"

#include <stdlib.h>

#include "engine/base/options/options.h"
#include "engine/data/text/decimal.h"
#include "engine/data/text/time_fields.h"
#include "paimonlite/paimon_order.h"
#include "paimonlite/sys/rows.h"

#define TEN_PAIRS(tens) \
  tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

/* Each `put` writes at `at` and returns the end of what it wrote. */
static inline char *put_pair(char *at, uint32_t value) {
  static const char pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3")
      TEN_PAIRS("4") TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");
  memcpy(at, pairs + 2 * (size_t)value, 2);
  return at + 2;
}

/* Writes `value` with leading zeros up to `width` digits. The width is at most 39. */
static char *put_digits(char *at, pm_uint128 value, int width) {
  char digits[40];
  char *const end = digits + sizeof digits;
  char *first = end;
  for (; value > UINT64_MAX; value /= 10) {
    *--first = (char)('0' + (int)(value % 10));
  }
  for (uint64_t rest = (uint64_t)value; rest > 0; rest /= 10) {
    *--first = (char)('0' + rest % 10);
  }
  while (end - first < width) {
    *--first = '0';
  }
  memcpy(at, first, (size_t)(end - first));
  return at + (end - first);
}

static char *put_decimal(char *at, pm_int128 unscaled, int32_t scale) {
  if (unscaled < 0) {
    *at++ = '-';
  }
  at = put_digits(at, pm_magnitude(unscaled), scale + 1);
  if (scale > 0) {
    memmove(at - scale + 1, at - scale, (size_t)scale);
    at[-scale] = '.';
    at++;
  }
  return at;
}

static char *put_date(char *at, pm_int128 days) {
  const pm_int128 cycles = days == (int32_t)days ? 0 : days / PM_DAYS_PER_CYCLE;
  const pm_date date = pm_date_of_days((int64_t)(days - cycles * PM_DAYS_PER_CYCLE));
  if (cycles == 0 && date.year >= 0 && date.year <= 9999) {
    at = put_pair(put_pair(at, (uint32_t)date.year / 100), (uint32_t)date.year % 100);
  } else {
    const pm_int128 year = cycles * 400 + date.year;
    *at++ = year < 0 ? '-' : '+';
    at = put_digits(at, pm_magnitude(year), 4);
  }
  *at++ = '-';
  at = put_pair(at, (uint32_t)date.month);
  *at++ = '-';
  return put_pair(at, (uint32_t)date.day);
}

static char *put_clock(char *at, uint64_t nanos) {
  const uint64_t seconds = nanos / PM_NANOS_PER_SECOND;
  const uint32_t fraction = (uint32_t)(nanos % PM_NANOS_PER_SECOND);
  const uint32_t hours = (uint32_t)(seconds / 3600);
  at = hours < 100 ? put_pair(at, hours) : put_digits(at, hours, 2);
  *at++ = ':';
  at = put_pair(at, (uint32_t)(seconds / 60 % 60));
  *at++ = ':';
  at = put_pair(at, (uint32_t)(seconds % 60));
  if (fraction != 0) {
    *at++ = '.';
    at = put_pair(put_pair(at, fraction / 10000000), fraction / 100000 % 100);
    at = put_pair(put_pair(at, fraction / 1000 % 100), fraction / 10 % 100);
    *at++ = (char)('0' + fraction % 10);
    while (at[-1] == '0') {
      at--;
    }
  }
  return at;
}

size_t paimon_scalar_text(char *out, const paimon_type *type, paimon_int128 value) {
  char *at = out;
  if (type->kind == PAIMON_DATE) {
    at = put_date(at, value);
  } else if (pm_type_is_timestamp(type)) {
    const pm_moment moment = pm_moment_of(type, value);
    at = put_date(at, moment.days);
    *at++ = ' ';
    at = put_clock(at, (uint64_t)moment.nanos);
  } else if (type->kind == PAIMON_TIME) {
    /* A stored time may be negative or past 24:00. We show it as it is, without wrapping around. */
    if (value < 0) {
      *at++ = '-';
    }
    at = put_clock(at, (uint64_t)pm_magnitude(value) * (uint64_t)pm_type_unit_nanos(type));
  } else {
    at = put_decimal(at, value, type->scale);
  }
  *at = 0;
  return (size_t)(at - out);
}

/* Writes a day as a key that sorts in order of time. A day of the years 0 to 9999 is simply its
 * date. Earlier days get a prefix that sorts just before any digit, and later days one that sorts
 * just after. Neither prefix is valid UTF-8, so these keys cannot equal any text. */
static char *put_sortable_day(char *at, int64_t days) {
  if (days >= PM_FIRST_PLAIN_DAY && days < PM_END_OF_PLAIN_DAYS) {
    return put_date(at, days);
  }
  *at++ = days < 0 ? '-' : '9';
  *at++ = '\xFF';
  return put_digits(at, (pm_uint128)((pm_int128)days - INT64_MIN), 20);
}

size_t paimon_time_sort_key(char *out, const char *text, size_t size) {
  pm_time_fields time;
  if (!pm_time_scan(&time, pm_trim((pm_slice){(const uint8_t *)text, size})) ||
      !pm_time_exists(&time) || (time.has_zone && !time.has_date)) {
    return 0;
  }
  const pm_moment moment =
      pm_moment_in_units(pm_time_nanos(&time) - PM_NANOS_PER_SECOND * 60 * time.zone_minutes, 1);
  char *at = out;
  if (time.has_date) {
    at = put_sortable_day(at, pm_days_of_date(time.date) + (int64_t)moment.days);
    *at++ = ' ';
  }
  return (size_t)(put_clock(at, (uint64_t)moment.nanos) - out);
}

void pm_decimal_print(pm_buffer *out, pm_int128 unscaled, int32_t scale) {
  char text[PAIMON_SCALAR_TEXT_SIZE];
  pm_buffer_append(out, text, (size_t)(put_decimal(text, unscaled, scale) - text));
}

void pm_scalar_print(pm_buffer *out, const paimon_type *type, pm_int128 value) {
  char text[PAIMON_SCALAR_TEXT_SIZE];
  pm_buffer_append(out, text, paimon_scalar_text(text, type, value));
}

void pm_hex_print(pm_buffer *out, pm_slice bytes) {
  static const char digits[] = "0123456789ABCDEF";
  char *to = pm_buffer_extend(out, 2 * bytes.size);
  for (size_t i = 0; to != NULL && i < bytes.size; i++) {
    to[2 * i] = digits[bytes.data[i] >> 4];
    to[2 * i + 1] = digits[bytes.data[i] & 15];
  }
}

pm_buffer pm_text_begin(paimon_text *text) {
  const pm_buffer buffer = {.data = (uint8_t *)text->data, .capacity = text->capacity};
  *text = (paimon_text){0};
  return buffer;
}

paimon_status pm_text_end(paimon_text *text, pm_buffer *buffer, paimon_status status,
                          paimon_error *err) {
  if (status == PAIMON_OK && pm_buffer_string(buffer) == NULL) {
    status = pm_no_memory(err);
  }
  if (status != PAIMON_OK) {
    pm_buffer_release(buffer);
  }
  *text = (paimon_text){(char *)buffer->data, buffer->size, buffer->capacity};
  *buffer = (pm_buffer){0};
  return status;
}

void paimon_text_free(paimon_text *text) {
  if (text != NULL) {
    free(text->data);
    *text = (paimon_text){0};
  }
}
