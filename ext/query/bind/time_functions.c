/* Binds date, time, datetime, strftime, unixepoch and julianday. They take a time column, text in
 * the ISO form, or seconds since 1970, and the modifiers that need no time zone. */
#include "ext/plan/stored_order.h"
#include "ext/query/bind/binder.h"

enum {
  SECONDS_PER_DAY = 86400,
  MILLIS_PER_SECOND = 1000,
  DAY_OF_YEAR_0 = -719528,   /* Days count from 1970. This one, 0000-01-01, was a Saturday. */
  DAY_OF_YEAR_401 = -573065, /* Older versions of SQLite miscount some days before it. */
};

/* A date or timestamp on its way through the modifiers. */
typedef struct moment {
  const paimon_expr *time;
  bool is_first_of_month; /* It is a date, and surely the first day of a month. */
} moment;

static bool is_date(const paimon_expr *time) {
  return time->type != NULL && paimon_type_kind(time->type) == PAIMON_DATE;
}

static const paimon_expr *with_integer(binder *b, paimon_expr_op op, const paimon_expr *integer,
                                       int64_t constant) {
  return node_test(b, op, integer, node_integer(b, constant));
}

static const paimon_expr *stored_as(binder *b, const paimon_expr *time, const paimon_type *type) {
  return node_test(b, PAIMON_EXPR_TO_INTEGER, time_convert(b, time, type), NULL);
}

static const paimon_expr *days_of(binder *b, const paimon_expr *time) {
  return stored_as(b, time, paimon_date_type());
}

/* The time must be plain. Division truncates, so we count from the year 0 to round down. */
static const paimon_expr *seconds_of(binder *b, const paimon_expr *time) {
  if (is_date(time)) {
    return with_integer(b, PAIMON_EXPR_MULTIPLY, days_of(b, time), SECONDS_PER_DAY);
  }
  const int64_t first = (int64_t)DAY_OF_YEAR_0 * SECONDS_PER_DAY;
  const paimon_expr *millis =
      with_integer(b, PAIMON_EXPR_SUBTRACT, stored_as(b, time, paimon_timestamp_type()),
                   first * MILLIS_PER_SECOND);
  return with_integer(b, PAIMON_EXPR_ADD,
                      with_integer(b, PAIMON_EXPR_DIVIDE, millis, MILLIS_PER_SECOND), first);
}

static const paimon_expr *time_of_seconds(binder *b, const paimon_expr *seconds) {
  return time_convert(b, with_integer(b, PAIMON_EXPR_MULTIPLY, seconds, MILLIS_PER_SECOND),
                      paimon_timestamp_type());
}

/* Declines a time on which the calendars of SQLite's versions might not agree. */
static const paimon_expr *require_calendar(binder *b, const paimon_expr *time) {
  const paimon_expr *plain = time_require_plain(b, time);
  return node_of(b, PAIMON_EXPR_REQUIRE, PAIMON_DOMAIN_TIME, plain,
                 with_integer(b, PAIMON_EXPR_GREATER_OR_EQUAL, days_of(b, plain), DAY_OF_YEAR_401));
}

/* ---- Fractions of a millisecond ----
 *
 * SQLite holds a time both as the fields that it parsed and as a count of milliseconds. Its
 * versions differ in whether the last half millisecond of a second is rounded up, so we ask the
 * host. */

static bool is_finer_than_millis(const paimon_expr *time) {
  return time->type != NULL && !is_date(time) && paimon_type_precision(time->type) > 3;
}

/* Evaluates a condition that calls strftime. */
static bool host_says(binder *b, const char *condition) {
  return function_stand_in(b, "strftime", "strftime('%Y',2451545)") &&
         constant_cell(constant_apply(b, condition, value_null())).integer == 1;
}

static bool host_keeps_fields(binder *b) {
  return host_says(b,
                   "strftime('%d %S', '1970-01-31 23:59:59.999999999') = '31 59' AND "
                   "strftime('%d', '1970-01-31 23:59:59.999999999', 'start of day') = '31'");
}

static bool host_truncates_count(binder *b) {
  return host_says(b, "strftime('%s', '1970-01-01 00:00:00.999999999') = '0'");
}

/* The time whose whole seconds are those of SQLite's count. */
static const paimon_expr *as_counted(binder *b, const paimon_expr *time) {
  if (!is_finer_than_millis(time)) {
    return time;
  }
  if (host_truncates_count(b)) {
    return time_convert(b, time, paimon_timestamp_type());
  }
  const bool is_in_nanos = paimon_type_layout(time->type) == PAIMON_LAYOUT_INT128;
  const paimon_expr *half = time_constant(b, time->type, is_in_nanos ? 500000 : 500);
  return node_of(b, PAIMON_EXPR_ADD, PAIMON_DOMAIN_TIME, time, half);
}

/* ---- Modifiers ---- */

static const paimon_expr *add_days(binder *b, const paimon_expr *time, const paimon_expr *days) {
  if (is_date(time)) {
    return time_convert(b, node_test(b, PAIMON_EXPR_ADD, days_of(b, time), days), time->type);
  }
  const paimon_expr *seconds = with_integer(b, PAIMON_EXPR_MULTIPLY, days, SECONDS_PER_DAY);
  return time_of_seconds(b, node_test(b, PAIMON_EXPR_ADD, seconds_of(b, time), seconds));
}

static moment start_of(binder *b, paimon_expr_op op, const paimon_expr *time) {
  const paimon_expr *date = time_convert(b, time, paimon_date_type());
  return (moment){node_of(b, op, PAIMON_DOMAIN_TIME, date, NULL), true};
}

/* Moves on to the next day of that number, where Sunday is 0, unless it is that day already. */
static const paimon_expr *to_weekday(binder *b, const paimon_expr *time, int weekday) {
  const paimon_expr *since_saturday =
      with_integer(b, PAIMON_EXPR_REMAINDER,
                   with_integer(b, PAIMON_EXPR_SUBTRACT, days_of(b, time), DAY_OF_YEAR_0), 7);
  const paimon_expr *ahead =
      node_test(b, PAIMON_EXPR_SUBTRACT, node_integer(b, weekday + 1 + 7), since_saturday);
  return add_days(b, time, with_integer(b, PAIMON_EXPR_REMAINDER, ahead, 7));
}

static bool is_unit(const char *text, const char *unit) {
  const int size = (int)strlen(unit);
  return sqlite3_strnicmp(text, unit, size) == 0 &&
         (text[size] == 0 || sqlite3_stricmp(text + size, "s") == 0);
}

/* Applies a modifier such as '-7 days'. The result has no time if the modifier is of another form.
 * `unrounded` is the time before as_counted.
 */
static moment shift(binder *b, moment m, const paimon_expr *unrounded, const char *modifier) {
  enum { MOST_DIGITS = 6, DAYS_IN_400_YEARS = 146097, MONTHS_IN_400_YEARS = 4800 };
  const char *digits = modifier + (*modifier == '+' || *modifier == '-');
  const size_t digit_count = strspn(digits, "0123456789");
  if (digit_count == 0 || digit_count > MOST_DIGITS || digits[digit_count] != ' ') {
    return (moment){0};
  }
  const int64_t amount = strtoll(modifier, NULL, 10);
  const char *unit = digits + digit_count + 1;
  if (is_unit(unit, "day")) {
    return (moment){add_days(b, m.time, node_integer(b, amount)), false};
  }
  const int months = is_unit(unit, "month") ? 1 : is_unit(unit, "year") ? 12 : 0;
  if (months > 0 && !m.is_first_of_month) {
    /* The day of the month and the time of day stay. A day that the month lacks is in the next. */
    const moment month = start_of(b, PAIMON_EXPR_START_OF_MONTH, unrounded);
    const paimon_expr *days =
        node_test(b, PAIMON_EXPR_SUBTRACT, days_of(b, shift(b, month, month.time, modifier).time),
                  days_of(b, month.time));
    return (moment){add_days(b, m.time, days), false};
  }
  if (months > 0) {
    /* Months of the average length lead from the middle of one month to near that of the other. */
    const int64_t days = 15 + amount * months * DAYS_IN_400_YEARS / MONTHS_IN_400_YEARS;
    const paimon_expr *middle = add_days(b, m.time, node_integer(b, days));
    return start_of(b, PAIMON_EXPR_START_OF_MONTH, time_require_plain(b, middle));
  }
  const int seconds = is_unit(unit, "hour")     ? 3600
                      : is_unit(unit, "minute") ? 60
                                                : is_unit(unit, "second");
  if (seconds == 0) {
    return (moment){0};
  }
  const paimon_expr *sum =
      with_integer(b, PAIMON_EXPR_ADD, seconds_of(b, m.time), amount * seconds);
  return (moment){time_of_seconds(b, sum), false};
}

static moment modify(binder *b, moment m, const char *modifier) {
  static const char weekday[] = "weekday ";
  m.time = require_calendar(b, m.time);
  if (sqlite3_stricmp(modifier, "start of day") == 0) {
    return (moment){time_convert(b, m.time, paimon_date_type()), m.is_first_of_month};
  }
  if (sqlite3_stricmp(modifier, "start of month") == 0) {
    return start_of(b, PAIMON_EXPR_START_OF_MONTH, m.time);
  }
  if (sqlite3_stricmp(modifier, "start of year") == 0) {
    return start_of(b, PAIMON_EXPR_START_OF_YEAR, m.time);
  }
  const paimon_expr *unrounded = m.time;
  m.time = as_counted(b, m.time);
  if (sqlite3_strnicmp(modifier, weekday, sizeof weekday - 1) != 0) {
    return shift(b, m, unrounded, modifier);
  }
  const char *day = modifier + sizeof weekday - 1;
  const bool is_valid = day[0] >= '0' && day[0] <= '6' && day[1] == 0;
  return (moment){is_valid ? to_weekday(b, m.time, day[0] - '0') : NULL, false};
}

/* ---- Arguments ---- */

/* Constant text, or `assumed` for a parameter that has no value yet, or else NULL. */
static const char *text_argument(bound_value v, const char *assumed) {
  const cell text = constant_cell(v);
  if (v.is_placeholder) {
    return assumed;
  }
  return text.type == SQLITE_TEXT && strlen(text.bytes) == text.size ? text.bytes : NULL;
}

/* The engine declines the last half millisecond of a second, unless the host would drop it. */
static const paimon_expr *parse_time(binder *b, const paimon_expr *text, bool needs_count) {
  binder_take_risk(b);
  const paimon_expr like = {.domain = PAIMON_DOMAIN_TIME, .type = paimon_timestamp_type()};
  const bool truncates = host_keeps_fields(b) && (!needs_count || host_truncates_count(b));
  const paimon_expr *operands[] = {text, node_integer(b, 1)};
  return node_like(b, PAIMON_EXPR_PARSE_TIME, &like, operands, truncates ? 2 : 1);
}

/* Reads the time value and the modifiers, which are `count` arguments in all. It returns NULL for
 * those that the engine does not take. */
static const paimon_expr *read_moment(binder *b, const bound_value *given, size_t count,
                                      bool needs_count) {
  const bound_value v = given[0];
  const char *first = count > 1 ? text_argument(given[1], NULL) : NULL;
  size_t next = 1;
  moment m = {0};
  if (v.kind == VALUE_INTEGER && first != NULL && sqlite3_stricmp(first, "unixepoch") == 0) {
    m.time = time_of_seconds(b, v.expr);
    next++;
  } else if (v.kind == VALUE_TEXT) {
    m.time = parse_time(b, v.expr, needs_count || count > 1);
  } else if (v.kind == VALUE_TIME && paimon_type_kind(v.expr->type) != PAIMON_TIME &&
             (!is_finer_than_millis(v.expr) || host_keeps_fields(b))) {
    m.time = v.expr;
  }
  for (; next < count && m.time != NULL && !binder_failed(b); next++) {
    const char *modifier = text_argument(given[next], "+0 days");
    m = modifier != NULL ? modify(b, m, modifier) : (moment){0};
  }
  if (m.time == NULL || binder_failed(b)) {
    return NULL;
  }
  return count > 1 ? require_calendar(b, m.time) : m.time;
}

/* ---- Results ---- */

/* Notes that `v` is the first `size` characters of the time's text, if the text has that many. */
static bound_value as_prefix(bound_value v, const paimon_expr *time, size_t size) {
  if (size > 0 && (!is_date(time) || size <= strlen("2000-01-01"))) {
    v.prefix_of = time;
    v.prefix_size = size;
  }
  return v;
}

/* Whether the format may have a field that SQLite works out from its count of milliseconds. */
static bool counts_days(const char *format) {
  return strpbrk(format, "jwWs") != NULL;
}

static bound_value epoch_seconds(binder *b, const paimon_expr *time) {
  return value_of(VALUE_INTEGER, seconds_of(b, require_calendar(b, as_counted(b, time))));
}

static const paimon_expr *with_real(binder *b, paimon_expr_op op, const paimon_expr *real,
                                    double constant) {
  return node_of(b, op, PAIMON_DOMAIN_REAL, real, node_real(b, constant));
}

static const paimon_expr *real_of(binder *b, const paimon_expr *integer) {
  return value_to_real(b, value_of(VALUE_INTEGER, integer));
}

/* SQLite's count of milliseconds, from 1970, for a timestamp in microseconds. It rounds the seconds
 * of the minute as a real, so the same steps are needed to settle a tie as it does. */
static const paimon_expr *round_to_millis(binder *b, const paimon_expr *time) {
  enum { MICROS_PER_SECOND = 1000000 };
  const int64_t first = (int64_t)DAY_OF_YEAR_0 * SECONDS_PER_DAY;
  const paimon_expr *micros =
      with_integer(b, PAIMON_EXPR_SUBTRACT, node_test(b, PAIMON_EXPR_TO_INTEGER, time, NULL),
                   first * MICROS_PER_SECOND);
  const paimon_expr *seconds = with_integer(b, PAIMON_EXPR_DIVIDE, micros, MICROS_PER_SECOND);
  const paimon_expr *of_minute = with_integer(b, PAIMON_EXPR_REMAINDER, seconds, 60);
  const paimon_expr *fraction =
      with_real(b, PAIMON_EXPR_DIVIDE,
                real_of(b, with_integer(b, PAIMON_EXPR_REMAINDER, micros, MICROS_PER_SECOND)), 1e6);
  if (host_truncates_count(b)) {
    const paimon_expr *most = node_real(b, 0.999);
    fraction = node_if(b, node_test(b, PAIMON_EXPR_GREATER, fraction, most), most, fraction);
  }
  const paimon_expr *exact =
      node_of(b, PAIMON_EXPR_ADD, PAIMON_DOMAIN_REAL, real_of(b, of_minute), fraction);
  const paimon_expr *rounded =
      with_real(b, PAIMON_EXPR_ADD, with_real(b, PAIMON_EXPR_MULTIPLY, exact, 1000), 0.5);
  const paimon_expr *minute = with_integer(
      b, PAIMON_EXPR_ADD, node_test(b, PAIMON_EXPR_SUBTRACT, seconds, of_minute), first);
  return node_test(b, PAIMON_EXPR_ADD,
                   with_integer(b, PAIMON_EXPR_MULTIPLY, minute, MILLIS_PER_SECOND),
                   node_test(b, PAIMON_EXPR_TO_INTEGER, rounded, NULL));
}

static bound_value julian_day(binder *b, const bound_call *call, const paimon_expr *time) {
  const int64_t millis_before_1970 = INT64_C(210866760000000);
  const paimon_expr *checked = require_calendar(b, time);
  if (is_date(time)) {
    return value_of(VALUE_REAL,
                    with_real(b, PAIMON_EXPR_ADD, real_of(b, days_of(b, checked)), 2440587.5));
  }
  /* Modifiers drop the fraction of a second, as does parsing any digits after the third. */
  const bound_value given = call->arguments[0];
  if (given.kind == VALUE_TEXT) {
    const paimon_expr *without_zone =
        node_of(b, PAIMON_EXPR_TRIM_END, PAIMON_DOMAIN_BYTES, given.expr, node_bytes(b, "Z", 1));
    const paimon_expr *is_short = with_integer(b, PAIMON_EXPR_LESS_OR_EQUAL,
                                               node_test(b, PAIMON_EXPR_LENGTH, without_zone, NULL),
                                               strlen("2000-01-01 00:00:00.000"));
    checked = node_of(b, PAIMON_EXPR_REQUIRE, PAIMON_DOMAIN_TIME, checked, is_short);
  }
  if ((call->count > 1 && given.kind != VALUE_INTEGER) ||
      paimon_type_layout(time->type) == PAIMON_LAYOUT_INT128 ||
      !host_says(b, "strftime('%f', '1970-01-01 00:00:01.0016', '+0 days') = '01.002'")) {
    return binder_decline_expr(b, call->expr);
  }
  const paimon_expr *millis = is_finer_than_millis(time)
                                  ? round_to_millis(b, checked)
                                  : stored_as(b, checked, paimon_timestamp_type());
  const paimon_expr *count = with_integer(b, PAIMON_EXPR_ADD, millis, millis_before_1970);
  return value_of(VALUE_REAL, with_real(b, PAIMON_EXPR_DIVIDE, real_of(b, count),
                                        (double)SECONDS_PER_DAY * MILLIS_PER_SECOND));
}

static bound_value format_time(binder *b, const bound_call *call, const paimon_expr *time,
                               const char *format) {
  static const char whole[] = "%Y-%m-%d %H:%M:%S";
  if (strcmp(format, "%s") == 0) {
    bound_value digits = value_of(VALUE_TEXT, value_to_text(b, epoch_seconds(b, time)));
    digits.is_numeral = true;
    return digits;
  }
  for (const char *at = strchr(format, '%'); at != NULL; at = strchr(at + 2, '%')) {
    if (at[1] == 0 || strchr("YmdHMSjwWs%", at[1]) == NULL) {
      return binder_decline_expr(b, call->expr);
    }
  }
  const size_t size = strlen(format);
  if (size == 0) {
    return binder_decline_expr(b, call->expr); /* Some versions give NULL, and some give ''. */
  }
  const paimon_expr *checked = counts_days(format) ? require_calendar(b, time) : time;
  bound_value v = value_of(VALUE_TEXT, node_of(b, PAIMON_EXPR_FORMAT_TIME, PAIMON_DOMAIN_BYTES,
                                               checked, node_bytes(b, format, size)));
  v.is_numeral = size == 2 && format[0] == '%' && format[1] != '%';
  /* Each field has as many characters as its code, but for the two more of the year. */
  return strncmp(format, whole, size) == 0 ? as_prefix(v, time, size + 2) : v;
}

bound_value bind_time_function(binder *b, const bound_call *call) {
  const size_t first = call->variant == TIME_STRFTIME;
  const char *format = first > 0 ? text_argument(call->arguments[0], "%Y") : "%H:%M:%S";
  if (call->arguments[first].kind == VALUE_NULL) {
    return value_null();
  }
  const bool needs_count =
      call->variant == TIME_UNIXEPOCH || (format != NULL && counts_days(format));
  const paimon_expr *time =
      read_moment(b, call->arguments + first, call->count - first, needs_count);
  if (time == NULL || format == NULL) {
    return binder_decline_expr(b, call->expr);
  }
  switch (call->variant) {
    case TIME_DATE: {
      const paimon_expr *date = time_convert(b, time_require_plain(b, time), paimon_date_type());
      return as_prefix(value_of(VALUE_TIME, date), time, strlen("2000-01-01"));
    }
    case TIME_DATETIME: {
      const paimon_expr *whole = time_of_seconds(b, seconds_of(b, time_require_plain(b, time)));
      return as_prefix(value_of(VALUE_TIME, whole), time, strlen("2000-01-01 00:00:00"));
    }
    case TIME_UNIXEPOCH:
      return epoch_seconds(b, time);
    case TIME_JULIANDAY:
      return julian_day(b, call, time);
    default:
      return format_time(b, call, time, format);
  }
}
