/* FORMAT_TIME. Most formats show only the day, the hour or the minute, and are cached for each. */
#include "engine/exec/expr/time_units.h"
#include "paimonlite/sys/rows.h"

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
static inline paimon_status split(pm_moment *out, const pm_function *function, pm_int128 value,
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

/* Each `put` writes at `at` and returns the end of what it wrote. */
static inline char *put_number(char *at, uint32_t number, size_t width) {
#pragma GCC unroll 4
  for (size_t i = width; i > 0; i--) {
    at[i - 1] = (char)('0' + number % 10);
    number /= 10;
  }
  return at + width;
}

static uint32_t days_since_sunday(pm_moment moment) {
  /* The first day of the year 0 was a Saturday. */
  return (uint32_t)(moment.days - PM_FIRST_PLAIN_DAY + 6) % 7;
}

static uint32_t days_since_new_year(pm_moment moment, pm_date date) {
  return (uint32_t)(moment.days - pm_days_of_date((pm_date){date.year, 1, 1}));
}

static inline char *put_field(char *at, uint8_t letter, pm_moment moment, pm_date date) {
  const uint32_t seconds = (uint32_t)(moment.nanos / PM_NANOS_PER_SECOND);
  switch (letter) {
    case 'Y':
      return put_number(at, (uint32_t)date.year, 4);
    case 'm':
      return put_number(at, (uint32_t)date.month, 2);
    case 'd':
      return put_number(at, (uint32_t)date.day, 2);
    case 'H':
      return put_number(at, seconds / 3600, 2);
    case 'M':
      return put_number(at, seconds / 60 % 60, 2);
    case 'S':
      return put_number(at, seconds % 60, 2);
    case 'j':
      return put_number(at, days_since_new_year(moment, date) + 1, 3);
    case 'w':
      return put_number(at, days_since_sunday(moment), 1);
    case 'W': {
      /* Week 1 starts on the year's first Monday. */
      const uint32_t since_monday = (days_since_sunday(moment) + 6) % 7;
      return put_number(at, (days_since_new_year(moment, date) + 7 - since_monday) / 7, 2);
    }
    case 's':
      return at + paimon_scalar_text(at, &pm_type_bigint, epoch_seconds(moment));
    default:
      *at = (char)letter;
      return at + 1;
  }
}

static paimon_status format_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                paimon_error *err) {
  const pm_slice format = ((const time_format *)function->state)->text;
  pm_moment moment;
  PM_TRY(split(&moment, function, arguments[0].integer, err));
  const pm_date date = pm_date_of_days((int64_t)moment.days);
  /* The longest field is %s, whose two characters become up to twelve. */
  char *const text = pm_buffer_extend(&function->text, 6 * format.size + PAIMON_SCALAR_TEXT_SIZE);
  PM_ALLOCATED(text);
  char *end = text;
  for (size_t at = 0; at < format.size; at++) {
    if (format.data[at] == '%') {
      end = put_field(end, format.data[++at], moment, date);
    } else {
      *end++ = (char)format.data[at];
    }
  }
  out->bytes = (pm_slice){(const uint8_t *)text, (size_t)(end - text)};
  return PAIMON_OK;
}

/* TO_INTEGER of the format %s. */
static paimon_status seconds_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                 paimon_error *err) {
  pm_moment moment;
  PM_TRY(split(&moment, function, arguments[0].integer, err));
  out->integer = epoch_seconds(moment);
  return PAIMON_OK;
}

/* Leaves it to seconds_row if any value might be declined. */
static paimon_status seconds_vector(bool *is_done, paimon_vector *out, pm_function *function,
                                    paimon_error *err) {
  const int64_t unit = pm_time_unit(function->step->arguments[0]->type);
  const uint64_t per_second = (uint64_t)(PM_NANOS_PER_SECOND / unit);
  const uint64_t first_rounded = per_second - (uint64_t)(PM_ROUNDING_NANOS / unit);
  const pm_divisor divisor = pm_divisor_of(per_second);
  PM_TRY(pm_program_widen(&function->inputs[0], function->program, err));
  const int64_t *from = function->inputs[0]->values;
  int64_t *to = out->values;
  for (size_t row = 0, count = out->length; row < count; row++) {
    const int64_t seconds = pm_divide_down(from[row], divisor);
    if ((uint64_t)from[row] - (uint64_t)seconds * per_second >= first_rounded ||
        seconds < PM_FIRST_PLAIN_DAY * PM_SECONDS_PER_DAY ||
        seconds >= PM_END_OF_PLAIN_DAYS * PM_SECONDS_PER_DAY) {
      return PAIMON_OK;
    }
    to[row] = seconds;
  }
  *is_done = true;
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
  pm_function function = {.state = format};
  if (step->op == PAIMON_EXPR_TO_INTEGER) {
    function.for_row = seconds_row;
    function.for_vector = pm_type_is_timestamp(type) ? seconds_vector : NULL;
  } else {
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
