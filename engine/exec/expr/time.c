/* Converts dates, times and timestamps: to other units, to and from text, and to and from their
 * stored integers. */
#include "engine/data/text/number.h"
#include "engine/data/text/time_fields.h"
#include "engine/exec/expr/time_units.h"
#include "paimonlite/sys/rows.h"

const paimon_type *paimon_date_type(void) {
  return &pm_type_date;
}

const paimon_type *paimon_timestamp_type(void) {
  static const paimon_type millis = {
      .kind = PAIMON_TIMESTAMP, .layout = PAIMON_LAYOUT_INT64, .nullable = true, .precision = 3};
  return &millis;
}

/* A time and its stored integer have the same vector. */
static paimon_status run_argument(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                  paimon_error *err) {
  return pm_step_run(out, step->arguments[0], rows, err);
}

/* ---- TO_TIME ---- */

static paimon_status convert_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                 paimon_error *err) {
  const pm_step *step = function->step;
  out->integer = pm_floor_divide(arguments[0].integer * pm_time_unit(step->arguments[0]->type),
                                 pm_time_unit(step->type));
  return out->integer == (int64_t)out->integer ? PAIMON_OK
                                               : pm_unsupported(err, "a time needs over 64 bits");
}

static paimon_status convert_vector(bool *is_done, paimon_vector *out, pm_function *function,
                                    paimon_error *err) {
  const int64_t from_unit = pm_time_unit(function->step->arguments[0]->type);
  const int64_t to_unit = pm_time_unit(function->step->type);
  PM_TRY(pm_program_widen(&function->inputs[0], function->program, err));
  const int64_t *from = function->inputs[0]->values;
  int64_t *to = out->values;
  if (from_unit >= to_unit) {
    const int64_t factor = from_unit / to_unit;
    *is_done = function->program->arithmetic->combine[PM_MULTIPLY_INTEGERS](
        to, from, &factor, out->length, PM_SECOND_IS_CONSTANT);
    return PAIMON_OK;
  }
  const pm_divisor divisor = pm_divisor_of((uint64_t)(to_unit / from_unit));
  for (size_t row = 0, count = out->length; row < count; row++) {
    to[row] = pm_divide_down(from[row], divisor);
  }
  *is_done = true;
  return PAIMON_OK;
}

/* ---- TO_TEXT, and SUBSTRING of that ---- */

static paimon_status text_row(pm_value *out, const pm_value *arguments, pm_function *function,
                              paimon_error *err) {
  const pm_step *step = function->step;
  char *text = pm_buffer_extend(&function->text, PAIMON_SCALAR_TEXT_SIZE);
  PM_ALLOCATED(text);
  out->bytes.data = (const uint8_t *)text;
  out->bytes.size = paimon_scalar_text(text, step->arguments[0]->type, arguments[0].integer);
  if (step->op == PAIMON_EXPR_TO_TEXT) {
    return PAIMON_OK;
  }
  const pm_value of_text[] = {*out, arguments[1], arguments[step->argument_count - 1]};
  return pm_substring(out, of_text, function, err);
}

/* The finest unit that a step's part of "YYYY-MM-DD HH:MM:SS" can show. A year with a sign only
 * moves coarser units into that part. */
static int64_t finest_in_text(const pm_step *step) {
  if (step->argument_count < 3 || step->arguments[1]->constant.integer < 0 ||
      step->arguments[0]->type->kind == PAIMON_TIME) {
    return 1;
  }
  const pm_int128 last =
      step->arguments[1]->constant.integer + step->arguments[2]->constant.integer - 1;
  return last <= 11   ? PM_NANOS_PER_DAY
         : last <= 14 ? PM_NANOS_PER_HOUR
         : last <= 17 ? PM_NANOS_PER_MINUTE
                      : 1;
}

/* ---- PARSE_TIME ---- */

/* Whether eight bytes of text are like `form`, in which a 0 stands for any digit. If so, `*pairs`
 * gets in each byte the number that the digit there and the next one make. */
static inline bool scan_word(uint64_t *pairs, uint64_t word, const char *form) {
  const uint64_t ones = UINT64_C(0x0101010101010101);
  const uint64_t expected = pm_load_le64(form);
  /* XOR leaves a digit's value, and 0 for a separator. Adding the limit then sets a byte's top bit
   * if it is larger than that. */
  uint64_t limits = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < 8; i++) {
    limits |= (uint64_t)(form[i] == '0' ? 0x7F - 9 : 0x7F) << 8 * i;
  }
  const uint64_t values = word ^ expected;
  *pairs = values * 10 + (values >> 8);
  return ((values | (values + limits)) & (ones << 7)) == 0;
}

/* This takes fewer forms than pm_time_scan, and is several times faster. It reads into the padding
 * after the text. */
static bool scan_plain_time(pm_time_fields *out, pm_slice text) {
  enum { DATE_END = 10, MINUTE_END = 16, SECOND_END = 19, FRACTION_END = 29 };
  const uint8_t *data = text.data;
  const size_t size = text.size - (text.size > MINUTE_END && data[text.size - 1] == 'Z');
  uint64_t month;
  uint64_t day;
  if (size < DATE_END || !scan_word(&month, pm_load_le64(data), "0000-00-") ||
      !scan_word(&day, pm_load_le64(data + 2), "00-00-00")) {
    return false;
  }
  *out = (pm_time_fields){
      .date = {(uint8_t)month * 100 + (uint8_t)day, (uint8_t)(day >> 24), (uint8_t)(day >> 48)}};
  if (size == DATE_END) {
    return true;
  }
  uint64_t clock = pm_load_le64(data + DATE_END + 1);
  if (size == MINUTE_END) {
    clock = (clock << 24 >> 24) | pm_load_le64("\0\0\0\0\0:00");
  }
  if ((size != MINUTE_END && size < SECOND_END) || size > FRACTION_END ||
      (data[DATE_END] != ' ' && data[DATE_END] != 'T') || !scan_word(&clock, clock, "00:00:00")) {
    return false;
  }
  out->hour = (uint8_t)clock;
  out->minute = (uint8_t)(clock >> 24);
  out->second = (uint8_t)(clock >> 48);
  if (size <= SECOND_END) {
    return true;
  }
  pm_slice rest = {data + SECOND_END + 1, size - SECOND_END - 1};
  const pm_slice fraction = pm_take_digits(&rest);
  out->fraction_nanos = pm_fraction_nanos(fraction);
  return data[SECOND_END] == '.' && fraction.size > 0 && rest.size == 0;
}

static paimon_status parse_row(pm_value *out, const pm_value *arguments, pm_function *function,
                               paimon_error *err) {
  const bool takes_any_fraction = function->step->argument_count > 1 && arguments[1].integer != 0;
  pm_time_fields time;
  if (!scan_plain_time(&time, arguments[0].bytes) || !pm_time_exists(&time)) {
    return pm_unsupported(err, "text is not a plain date or timestamp");
  }
  if (time.fraction_nanos >= PM_NANOS_PER_SECOND - PM_ROUNDING_NANOS && !takes_any_fraction) {
    return pm_unsupported(err, "a time might be rounded up to the next second");
  }
  out->integer =
      pm_days_of_date(time.date) * PM_MILLIS_PER_DAY + pm_time_nanos(&time) / PM_NANOS_PER_MILLI;
  return PAIMON_OK;
}

/* ---- START_OF_MONTH and START_OF_YEAR ---- */

static paimon_status start_row(pm_value *out, const pm_value *arguments, pm_function *function,
                               paimon_error *err) {
  if (arguments[0].integer != (int32_t)arguments[0].integer) {
    return pm_unsupported(err, "a date needs over 32 bits");
  }
  pm_date date = pm_date_of_days((int64_t)arguments[0].integer);
  date.day = 1;
  date.month = function->step->op == PAIMON_EXPR_START_OF_YEAR ? 1 : date.month;
  out->integer = pm_days_of_date(date);
  return PAIMON_OK;
}

paimon_status pm_prepare_time(pm_step *step, pm_program *program, paimon_error *err) {
  const paimon_domain input = step->arguments[0]->domain;
  if (step->op == PAIMON_EXPR_TO_INTEGER ||
      (step->op == PAIMON_EXPR_TO_TIME && input == PAIMON_DOMAIN_INTEGER)) {
    step->run = run_argument;
    return PAIMON_OK;
  }
  PM_TRY(pm_need_constants(step, 1, err));
  if (input != (step->op == PAIMON_EXPR_PARSE_TIME ? PAIMON_DOMAIN_BYTES : PAIMON_DOMAIN_TIME)) {
    return pm_unknown_op(step, err);
  }
  pm_function function = {0};
  switch (step->op) {
    case PAIMON_EXPR_TO_TIME:
      function = (pm_function){.for_row = convert_row, .for_vector = convert_vector};
      break;
    case PAIMON_EXPR_PARSE_TIME:
      function.for_row = parse_row;
      break;
    case PAIMON_EXPR_START_OF_MONTH:
    case PAIMON_EXPR_START_OF_YEAR:
      function = (pm_function){.for_row = start_row, .grain.size = 1};
      break;
    case PAIMON_EXPR_TO_TEXT:
    case PAIMON_EXPR_SUBSTRING:
      PM_TRY(step->op == PAIMON_EXPR_SUBSTRING ? pm_check_substring(step, err) : PAIMON_OK);
      function.for_row = text_row;
      function.grain = pm_time_grain(step->arguments[0]->type, finest_in_text(step));
      break;
    default:
      return pm_unknown_op(step, err);
  }
  return pm_prepare_function(step, program, &function, err);
}
