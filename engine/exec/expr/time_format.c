/* FORMAT_TIME. Most formats show only the day, the hour or the minute, and are cached for each. */
#include "engine/data/text/text.h"
#include "engine/exec/expr/time_units.h"

/* A time of day is formatted as if it were on 2000-01-01. */
enum { DAY_OF_TIMES = 10957 };

typedef struct time_format {
  pm_slice text;
  int64_t finest; /* The nanoseconds of the finest unit that it shows. */
  bool shows_day;
  bool shows_epoch; /* Whether it has %s. */
} time_format;

static paimon_status parse_format(time_format *out, pm_slice text, paimon_error *err) {
  *out = (time_format){.text = text, .finest = PM_NANOS_PER_DAY};
  for (size_t at = 0; at < text.size; at++) {
    const bool is_field = text.data[at] == '%';
    at += is_field;
    const uint8_t letter = at < text.size ? text.data[at] : 0;
    if (letter == 0 || (is_field && strchr("YmdHMSjwWs%", letter) == NULL)) {
      return pm_unsupported(err, "a time format has an unknown field");
    }
    if (is_field) {
      const int64_t unit = letter == 'H'                    ? PM_NANOS_PER_HOUR
                           : letter == 'M'                  ? PM_NANOS_PER_MINUTE
                           : letter == 'S' || letter == 's' ? PM_NANOS_PER_SECOND
                                                            : PM_NANOS_PER_DAY;
      out->finest = PM_MIN(out->finest, unit);
      out->shows_day |= strchr("YmdjwW", letter) != NULL;
      out->shows_epoch |= letter == 's';
    }
  }
  return PAIMON_OK;
}

/* Splits a value into a day and a time of day, and declines it if it has no sure text. */
static paimon_status split(pm_moment *out, const pm_function *function, pm_int128 value,
                           paimon_error *err) {
  const time_format *format = function->state;
  const paimon_type *type = function->step->arguments[0]->type;
  if (type->kind == PAIMON_DATE) {
    *out = (pm_moment){value, 0};
  } else if (type->kind == PAIMON_TIME) {
    *out = pm_moment_in_units(value, pm_time_unit(type));
    if (out->days != 0) {
      return pm_unsupported(err, "a time of day lies outside the day");
    }
    out->days = DAY_OF_TIMES;
  } else {
    *out = pm_moment_of(type, value);
  }
  if (out->days < PM_FIRST_PLAIN_DAY || out->days >= PM_END_OF_PLAIN_DAYS) {
    return pm_unsupported(err, "a year lies outside 0 to 9999");
  }
  if (out->nanos >= PM_NANOS_PER_DAY - PM_ROUNDING_NANOS ||
      (format->shows_epoch &&
       out->nanos % PM_NANOS_PER_SECOND >= PM_NANOS_PER_SECOND - PM_ROUNDING_NANOS)) {
    return pm_unsupported(err, "a time might be rounded up to the next second");
  }
  return PAIMON_OK;
}

static int64_t epoch_seconds(pm_moment moment) {
  return (int64_t)moment.days * PM_SECONDS_PER_DAY + moment.nanos / PM_NANOS_PER_SECOND;
}

static void put_number(pm_buffer *text, uint32_t number, size_t width) {
  uint8_t *digits = pm_buffer_extend(text, width);
  for (size_t i = width; digits != NULL && i > 0; i--) {
    digits[i - 1] = (uint8_t)('0' + number % 10);
    number /= 10;
  }
}

static uint32_t days_since_sunday(pm_moment moment) {
  /* The first day of the year 0 was a Saturday. */
  return (uint32_t)(moment.days - PM_FIRST_PLAIN_DAY + 6) % 7;
}

static uint32_t days_since_new_year(pm_moment moment, pm_date date) {
  return (uint32_t)(moment.days - pm_days_of_date((pm_date){date.year, 1, 1}));
}

static void put_field(pm_buffer *text, uint8_t letter, pm_moment moment, pm_date date) {
  const uint32_t seconds = (uint32_t)(moment.nanos / PM_NANOS_PER_SECOND);
  switch (letter) {
    case 'Y':
      put_number(text, (uint32_t)date.year, 4);
      break;
    case 'm':
      put_number(text, (uint32_t)date.month, 2);
      break;
    case 'd':
      put_number(text, (uint32_t)date.day, 2);
      break;
    case 'H':
      put_number(text, seconds / 3600, 2);
      break;
    case 'M':
      put_number(text, seconds / 60 % 60, 2);
      break;
    case 'S':
      put_number(text, seconds % 60, 2);
      break;
    case 'j':
      put_number(text, days_since_new_year(moment, date) + 1, 3);
      break;
    case 'w':
      put_number(text, days_since_sunday(moment), 1);
      break;
    case 'W': {
      /* Week 1 starts on the year's first Monday. */
      const uint32_t since_monday = (days_since_sunday(moment) + 6) % 7;
      put_number(text, (days_since_new_year(moment, date) + 7 - since_monday) / 7, 2);
      break;
    }
    case 's':
      pm_decimal_print(text, epoch_seconds(moment), 0);
      break;
    default:
      pm_buffer_byte(text, letter);
  }
}

static paimon_status format_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                paimon_error *err) {
  const pm_slice format = ((const time_format *)function->state)->text;
  pm_moment moment;
  PM_TRY(split(&moment, function, arguments[0].integer, err));
  const pm_date date = pm_date_of_days((int64_t)moment.days);
  for (size_t at = 0; at < format.size; at++) {
    if (format.data[at] == '%') {
      put_field(&function->text, format.data[++at], moment, date);
    } else {
      pm_buffer_byte(&function->text, format.data[at]);
    }
  }
  return pm_built_text(out, function, err);
}

/* TO_INTEGER of the format %s. */
static paimon_status seconds_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                 paimon_error *err) {
  pm_moment moment;
  PM_TRY(split(&moment, function, arguments[0].integer, err));
  out->integer = epoch_seconds(moment);
  return PAIMON_OK;
}

paimon_status pm_prepare_time_format(pm_step *step, pm_program *program, paimon_error *err) {
  PM_TRY(pm_need_constants(step, 1, err));
  if (step->arguments[0]->domain != PAIMON_DOMAIN_TIME) {
    return pm_unknown_op(step, err);
  }
  const paimon_type *type = step->arguments[0]->type;
  time_format *format = PM_NEW(&program->arena, time_format, 1);
  PM_ALLOCATED(format);
  PM_TRY(parse_format(format, step->arguments[1]->constant.bytes, err));
  pm_function function = {.for_row = seconds_row, .state = format};
  if (step->op == PAIMON_EXPR_FORMAT_TIME) {
    function.for_row = format_row;
    function.grain = pm_time_grain(type, format->finest);
    function.grain.edge = PM_ROUNDING_NANOS / pm_time_unit(type);
    if (pm_type_is_timestamp(type) && !format->shows_day) {
      function.grain.period = PM_NANOS_PER_DAY / format->finest;
      function.grain.periods = PM_END_OF_PLAIN_DAYS - PM_FIRST_PLAIN_DAY;
      function.grain.first = PM_FIRST_PLAIN_DAY * function.grain.period;
    }
  }
  return pm_prepare_function(step, program, &function, err);
}
