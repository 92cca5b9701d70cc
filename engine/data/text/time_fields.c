#include "engine/data/text/time_fields.h"

#include "engine/base/options/options.h"
#include "engine/data/text/number.h"

/* The most digits that the year of a stored timestamp can have. */
enum { MOST_YEAR_DIGITS = 12 };

/* Takes a run of `least` to `most` digits, or gives -1. */
static int64_t take_field(pm_slice *text, size_t least, size_t most) {
  const pm_slice digits = pm_take_digits(text);
  return digits.size >= least && digits.size <= most ? (int64_t)pm_digits_value(digits) : -1;
}

static int take_field_after(pm_slice *text, char separator, size_t least) {
  return pm_take_character(text, separator) ? (int)take_field(text, least, 2) : -1;
}

static bool take_date(pm_time_fields *out, pm_slice *text) {
  const size_t size = text->size;
  const bool negative = pm_take_minus(text);
  const int64_t year = take_field(text, 4, text->size < size ? MOST_YEAR_DIGITS : 4);
  out->date.year = negative ? -year : year;
  out->date.month = take_field_after(text, '-', 1);
  out->date.day = take_field_after(text, '-', 1);
  return year >= 0 && out->date.month >= 0 && out->date.day >= 0;
}

static bool take_clock(pm_time_fields *out, pm_slice *text) {
  out->hour = (int)take_field(text, 1, 2);
  out->minute = take_field_after(text, ':', 2);
  if (pm_take_character(text, ':')) {
    out->second = (int)take_field(text, 2, 2);
    if (pm_take_character(text, '.')) {
      const pm_slice fraction = pm_take_digits(text);
      out->fraction_nanos = fraction.size > 0 ? pm_fraction_nanos(fraction) : -1;
    }
  }
  return out->hour >= 0 && out->minute >= 0 && out->second >= 0 && out->fraction_nanos >= 0;
}

/* Go prints the zone's name after the offset, as in "+0100 CET" or "+0545 +0545", and then perhaps
 * a monotonic clock reading, as in " m=+0.25". Neither changes the time, so we skip them. */
static bool is_go_suffix(pm_slice text) {
  if (!pm_take_character(&text, ' ')) {
    return false;
  }
  size_t letters = 0;
  while (letters < text.size && (text.data[letters] | 0x20U) - 'a' < 26) {
    letters++;
  }
  text = (pm_slice){text.data + letters, text.size - letters};
  pm_take_minus(&text);
  if (pm_take_digits(&text).size + letters < 2) {
    return false;
  }
  pm_number seconds;
  return text.size == 0 || (text.size > 3 && pm_same_word((pm_slice){text.data, 3}, " m=") &&
                            pm_number_scan(&seconds, (pm_slice){text.data + 3, text.size - 3}));
}

/* Whether all of `text` is Z, UTC, ±HH, ±HHMM or ±HH:MM. */
static bool scan_zone(pm_time_fields *out, pm_slice text) {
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
  out->zone_minutes = sign * (hour * 60 + minute);
  return (digits.size == 2 || digits.size == 4) && minute >= 0 && minute < 60 &&
         hour * 60 + minute <= 18 * 60 &&
         (text.size == 0 || (digits.size == 4 && is_go_suffix(text)));
}

bool pm_time_scan(pm_time_fields *out, pm_slice text) {
  *out = (pm_time_fields){.date = {1970, 1, 1}};
  out->has_date = text.size < 3 || (text.data[1] != ':' && text.data[2] != ':');
  if (out->has_date) {
    if (!take_date(out, &text)) {
      return false;
    }
    if (!pm_take_character(&text, ' ') && !pm_take_character(&text, 'T') &&
        !pm_take_character(&text, 't')) {
      return text.size == 0;
    }
  }
  if (!take_clock(out, &text)) {
    return false;
  }
  out->has_zone = text.size > 0;
  return !out->has_zone || scan_zone(out, pm_trim(text));
}

bool pm_time_exists(const pm_time_fields *time) {
  const pm_date date = time->date;
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= pm_days_in_month(date.year, date.month) && time->hour <= 23 &&
         time->minute <= 59 && time->second <= 59;
}
