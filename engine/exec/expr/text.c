/* Functions of text, and conversions between text and integers. */
#include "engine/data/text/text.h"
#include "engine/base/os/system.h"
#include "engine/data/pattern/pattern.h"
#include "engine/data/text/number.h"
#include "engine/data/text/parse.h"
#include "engine/data/vector/strings.h"
#include "engine/exec/expr/function.h"
#include "engine/exec/expr/text_table.h"

/* Whether the text is ASCII with no NUL, so that each byte is a character. It reads whole words,
 * since an argument is always followed by padding. */
static inline bool is_plain(pm_slice text) {
  const uint64_t ones = UINT64_C(0x0101010101010101);
  uint64_t faults = 0;
  size_t at = 0;
  for (; at + 8 <= text.size; at += 8) {
    /* Subtracting 1 sets the top bit of a NUL. */
    const uint64_t word = pm_load_le64(text.data + at);
    faults |= word | (word - ones);
  }
  const uint64_t last = pm_load_le64(text.data + at);
  faults |= (last | (last - ones)) & ((UINT64_C(1) << 8 * (text.size - at)) - 1);
  return (faults & (ones << 7)) == 0;
}

static paimon_status check_characters(pm_slice text, paimon_error *err) {
  if (text.size > 0 &&
      (memchr(text.data, 0, text.size) != NULL || pm_utf8_valid_prefix(text) < text.size)) {
    return pm_unsupported(err, "text has a NUL or is not valid UTF-8");
  }
  return PAIMON_OK;
}

static paimon_status count_characters(size_t *count, pm_slice text, paimon_error *err) {
  *count = text.size;
  if (!is_plain(text)) {
    PM_TRY(check_characters(text, err));
    pm_utf8_take(text, count);
  }
  return PAIMON_OK;
}

/* ---- Positions ---- */

static paimon_status length_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                paimon_error *err) {
  (void)function;
  size_t count;
  PM_TRY(count_characters(&count, arguments[0].bytes, err));
  out->integer = count;
  return PAIMON_OK;
}

/* Plain strings lie side by side, so one check serves them all. */
static paimon_status length_vector(bool *is_done, paimon_vector *out, pm_function *function,
                                   paimon_error *err) {
  (void)err;
  const paimon_vector *input = function->inputs[0];
  const int32_t *offsets = input->values;
  const size_t count = input->length;
  *is_done =
      input->dictionary == NULL &&
      is_plain((pm_slice){input->bytes.data + offsets[0], (size_t)(offsets[count] - offsets[0])});
  int64_t *lengths = out->values;
  for (size_t row = 0, end = *is_done ? count : 0; row < end; row++) {
    lengths[row] = offsets[row + 1] - offsets[row];
  }
  return PAIMON_OK;
}

/* Whether the text has `size` bytes that are plain. Whatever follows does not affect them. */
static inline bool is_plain_up_to(pm_slice text, size_t size) {
  return size <= text.size && is_plain((pm_slice){text.data, size});
}

/* The characters from the one at index `first` on, of which some may lie outside the text. */
static paimon_status take_characters(pm_value *out, pm_slice text, size_t count, pm_int128 first,
                                     pm_int128 length) {
  size_t begin = (size_t)PM_MIN(PM_MAX(first, 0), (pm_int128)count);
  size_t end = (size_t)PM_MIN(PM_MAX(first + length, 0), (pm_int128)count);
  if (count < text.size) {
    begin = pm_utf8_take(text, &begin);
    end = pm_utf8_take(text, &end);
  }
  out->bytes = (pm_slice){text.data + begin, end - begin};
  return PAIMON_OK;
}

paimon_status pm_substring(pm_value *out, const pm_value *arguments, pm_function *function,
                           paimon_error *err) {
  pm_slice text = arguments[0].bytes;
  const pm_int128 start = arguments[1].integer;
  const pm_int128 length = function->step->argument_count > 2 ? arguments[2].integer : INT64_MAX;
  if (start > 0 && is_plain_up_to(text, (size_t)(start - 1 + length))) {
    out->bytes = (pm_slice){text.data + (size_t)(start - 1), (size_t)length};
    return PAIMON_OK;
  }
  size_t count;
  PM_TRY(count_characters(&count, text, err));
  return take_characters(out, text, count, start > 0 ? start - 1 : (pm_int128)count + start,
                         length);
}

/* This is for positions that are computed. */
static paimon_status any_substring_row(pm_value *out, const pm_value *arguments,
                                       pm_function *function, paimon_error *err) {
  enum { LARGEST = 1 << 29 };
  const bool has_length = function->step->argument_count > 2;
  const pm_int128 start = arguments[1].integer;
  const pm_int128 length = has_length ? arguments[2].integer : INT64_MAX;
  if (start <= -LARGEST || start >= LARGEST ||
      (has_length && (length <= -LARGEST || length >= LARGEST))) {
    return pm_unsupported(err, "a position in text is too large");
  }
  size_t count;
  PM_TRY(count_characters(&count, arguments[0].bytes, err));
  const pm_int128 first = start >= 0 ? start - 1 : (pm_int128)count + start;
  return length >= 0 ? take_characters(out, arguments[0].bytes, count, first, length)
                     : take_characters(out, arguments[0].bytes, count, first + length, -length);
}

/* This is for a start that is positive, and a length. */
static paimon_status substring_vector(bool *is_done, paimon_vector *out, pm_function *function,
                                      paimon_error *err) {
  const paimon_vector *input = function->inputs[0];
  const size_t skipped = (size_t)function->arguments[1].integer - 1;
  const size_t length = (size_t)function->arguments[2].integer;
  pm_slice parts[PM_STRING_STEP];
  for (size_t done = 0, step, size = 0; done < out->length; done += step) {
    step = PM_MIN(out->length - done, (size_t)PM_STRING_STEP);
    for (size_t i = 0; i < step; i++) {
      const pm_slice text = pm_string_at(input, done + i);
      if (is_plain_up_to(text, skipped + length)) {
        parts[i] = (pm_slice){text.data + skipped, length};
      } else if (text.size == 0) {
        parts[i] = text;
      } else {
        pm_value part;
        PM_TRY(pm_function_call(&part, function, done + i, err));
        parts[i] = part.bytes;
      }
      size += parts[i].size;
    }
    PM_TRY(pm_check_text_size(size, err));
    PM_TRY(pm_strings_store(out, done, parts, step, out->length - done - step, err));
  }
  *is_done = true;
  return PAIMON_OK;
}

paimon_status pm_check_substring(const pm_step *step, paimon_error *err) {
  PM_TRY(pm_need_constants(step, 1, err));
  const bool is_valid = step->arguments[1]->constant.integer != 0 &&
                        (step->argument_count < 3 || step->arguments[2]->constant.integer >= 0);
  return is_valid ? PAIMON_OK : pm_unknown_op(step, err);
}

static paimon_status position_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                  paimon_error *err) {
  (void)function;
  const pm_slice text = arguments[0].bytes;
  const pm_slice wanted = arguments[1].bytes;
  const uint8_t *found =
      wanted.size == 0 ? text.data : pm_memmem(text.data, text.size, wanted.data, wanted.size);
  if (found == NULL) {
    out->integer = wanted.size == 0;
    return PAIMON_OK;
  }
  /* A match that starts with a continuation byte may lie inside a character. */
  if (wanted.size > 0 && (wanted.data[0] & 0xC0) == 0x80) {
    return check_characters(wanted, err);
  }
  size_t before;
  PM_TRY(count_characters(&before, (pm_slice){text.data, (size_t)(found - text.data)}, err));
  out->integer = before + 1;
  return PAIMON_OK;
}

/* ---- Changed text ---- */

static void change_case(uint8_t *restrict to, const uint8_t *restrict from, size_t size,
                        const pm_step *step) {
  const uint8_t first = step->op == PAIMON_EXPR_LOWER ? 'A' : 'a';
  for (size_t i = 0; i < size; i++) {
    to[i] = from[i] ^ ((uint8_t)(from[i] - first) < 26 ? 0x20 : 0);
  }
}

static paimon_status case_row(pm_value *out, const pm_value *arguments, pm_function *function,
                              paimon_error *err) {
  const pm_slice text = arguments[0].bytes;
  uint8_t *to = pm_buffer_extend(&function->text, text.size);
  PM_ALLOCATED(to);
  change_case(to, text.data, text.size, function->step);
  return pm_built_text(out, function, err);
}

/* Plain strings lie side by side, so one loop changes them all. */
static paimon_status case_vector(bool *is_done, paimon_vector *out, pm_function *function,
                                 paimon_error *err) {
  const paimon_vector *input = function->inputs[0];
  if (input->dictionary != NULL) {
    return PAIMON_OK;
  }
  const int32_t *restrict from = input->values;
  int32_t *restrict offsets = out->values;
  const size_t count = out->length;
  for (size_t row = 1; row <= count; row++) {
    offsets[row] = from[row] - from[0];
  }
  uint8_t *to = pm_buffer_extend(&out->bytes, (size_t)offsets[count]);
  PM_ALLOCATED(to);
  change_case(to, input->bytes.data + from[0], out->bytes.size, function->step);
  *is_done = true;
  return PAIMON_OK;
}

/* The state says for each byte whether it is removed. */
static paimon_status trim_row(pm_value *out, const pm_value *arguments, pm_function *function,
                              paimon_error *err) {
  (void)err;
  const bool *is_removed = function->state;
  pm_slice text = arguments[0].bytes;
  if (function->step->op == PAIMON_EXPR_TRIM_START) {
    while (text.size > 0 && is_removed[text.data[0]]) {
      text = (pm_slice){text.data + 1, text.size - 1};
    }
  } else {
    while (text.size > 0 && is_removed[text.data[text.size - 1]]) {
      text.size--;
    }
  }
  out->bytes = text;
  return PAIMON_OK;
}

static paimon_status prepare_trim(pm_step *step, pm_program *program, paimon_error *err) {
  PM_TRY(pm_need_constants(step, 1, err));
  const pm_slice characters =
      step->argument_count > 1 ? step->arguments[1]->constant.bytes : pm_slice_of(" ");
  bool *is_removed = PM_NEW(&program->arena, bool, UINT8_MAX + 1);
  PM_ALLOCATED(is_removed);
  for (size_t i = 0; i < characters.size; i++) {
    if (characters.data[i] == 0 || characters.data[i] > INT8_MAX) {
      return pm_unsupported(err, "the engine trims only ASCII characters");
    }
    is_removed[characters.data[i]] = true;
  }
  const pm_function function = {.for_row = trim_row, .state = is_removed};
  return pm_prepare_function(step, program, &function, err);
}

static paimon_status replace_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                 paimon_error *err) {
  pm_slice rest = arguments[0].bytes;
  const pm_slice wanted = arguments[1].bytes;
  const pm_slice replacement = arguments[2].bytes;
  size_t at = 0;
  while (at + wanted.size <= rest.size) {
    if (rest.data[at] != wanted.data[0] || memcmp(rest.data + at, wanted.data, wanted.size) != 0) {
      at++;
      continue;
    }
    PM_TRY(pm_check_text_size(function->text.size + rest.size + replacement.size, err));
    pm_buffer_append(&function->text, rest.data, at);
    pm_buffer_append(&function->text, replacement.data, replacement.size);
    rest = (pm_slice){rest.data + at + wanted.size, rest.size - at - wanted.size};
    at = 0;
  }
  if (function->text.size == 0) {
    out->bytes = rest;
    return pm_buffer_check(&function->text, err);
  }
  pm_buffer_append(&function->text, rest.data, rest.size);
  return pm_built_text(out, function, err);
}

static paimon_status concatenate_row(pm_value *out, const pm_value *arguments,
                                     pm_function *function, paimon_error *err) {
  for (size_t i = 0; i < function->step->argument_count; i++) {
    const pm_slice part = arguments[i].bytes;
    PM_TRY(pm_check_text_size(function->text.size + part.size, err));
    pm_buffer_append(&function->text, part.data, part.size);
  }
  return pm_built_text(out, function, err);
}

/* ---- Integers ---- */

static paimon_status digits_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                paimon_error *err) {
  pm_decimal_print(&function->text, arguments[0].integer, 0);
  return pm_built_text(out, function, err);
}

static paimon_status integer_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                 paimon_error *err) {
  (void)function;
  const pm_slice text = arguments[0].bytes;
  const bool has_minus = text.size > 0 && text.data[0] == '-';
  int64_t integer;
  if (text.size - has_minus > 18 || !pm_parse_int64(&integer, text) || text.data[0] == '+') {
    return pm_unsupported(err, "text is not a plain integer");
  }
  out->integer = integer;
  return PAIMON_OK;
}

/* ---- Patterns ---- */

static paimon_status match_row(pm_value *out, const pm_value *arguments, pm_function *function,
                               paimon_error *err) {
  (void)err;
  out->integer = pm_pattern_matches(function->state, arguments[0].bytes);
  return PAIMON_OK;
}

static paimon_status match_vector(bool *is_done, paimon_vector *out, pm_function *function,
                                  paimon_error *err) {
  (void)err;
  pm_pattern_match(out->values, function->state, function->inputs[0]);
  *is_done = true;
  return PAIMON_OK;
}

static paimon_status read_escape(uint32_t *out, pm_slice text, paimon_error *err) {
  size_t count;
  PM_TRY(count_characters(&count, text, err));
  if (count != 1) {
    return pm_unsupported(err, "an escape is not one character");
  }
  *out = text.size == 1 ? text.data[0] : text.data[0] & (0x7FU >> text.size);
  for (size_t i = 1; i < text.size; i++) {
    *out = *out << 6 | (text.data[i] & 0x3FU);
  }
  /* The matcher reads these two as U+FFFD. */
  *out = *out == 0xFFFE || *out == 0xFFFF ? 0xFFFD : *out;
  return PAIMON_OK;
}

static paimon_status prepare_pattern(pm_step *step, pm_program *program, paimon_error *err) {
  PM_TRY(pm_need_constants(step, 1, err));
  const pm_slice text = step->arguments[1]->constant.bytes;
  paimon_pattern source = {
      .syntax = step->op == PAIMON_EXPR_LIKE ? PAIMON_PATTERN_LIKE : PAIMON_PATTERN_GLOB,
      .text = text.data,
      .size = text.size};
  if (step->argument_count > 2) {
    PM_TRY(read_escape(&source.escape, step->arguments[2]->constant.bytes, err));
  }
  const pm_pattern *pattern;
  PM_TRY(pm_pattern_compile(&pattern, &program->arena, &source, err));
  const pm_function function = {
      .for_row = match_row, .for_vector = match_vector, .state = (void *)pattern};
  return pm_prepare_function(step, program, &function, err);
}

paimon_status pm_prepare_text(pm_step *step, pm_program *program, paimon_error *err) {
  const paimon_domain input =
      step->op == PAIMON_EXPR_TO_TEXT ? PAIMON_DOMAIN_INTEGER : PAIMON_DOMAIN_BYTES;
  const size_t count = step->op == PAIMON_EXPR_SUBSTRING ? 1 : step->argument_count;
  for (size_t i = 0; i < count; i++) {
    if (step->arguments[i]->domain != input) {
      return pm_unknown_op(step, err);
    }
  }
  pm_function function = {0};
  switch (step->op) {
    case PAIMON_EXPR_LIKE:
    case PAIMON_EXPR_GLOB:
      return prepare_pattern(step, program, err);
    case PAIMON_EXPR_TO_INTEGER:
      function.for_row = integer_row;
      break;
    case PAIMON_EXPR_TO_TEXT:
      function = (pm_function){.for_row = digits_row, .grain.size = 1};
      break;
    case PAIMON_EXPR_SUBSTRING:
      if (!pm_has_constant_positions(step)) {
        function.for_row = any_substring_row;
        break;
      }
      PM_TRY(pm_check_substring(step, err));
      function.for_row = pm_substring;
      if (step->argument_count > 2 && step->arguments[1]->constant.integer > 0) {
        function.for_vector = substring_vector;
      }
      break;
    case PAIMON_EXPR_LENGTH:
      function = (pm_function){.for_row = length_row, .for_vector = length_vector};
      break;
    case PAIMON_EXPR_POSITION:
      function.for_row = position_row;
      break;
    case PAIMON_EXPR_LOWER:
    case PAIMON_EXPR_UPPER:
      function = (pm_function){.for_row = case_row, .for_vector = case_vector};
      break;
    case PAIMON_EXPR_TRIM_START:
    case PAIMON_EXPR_TRIM_END:
      return prepare_trim(step, program, err);
    case PAIMON_EXPR_REPLACE:
      if (!pm_step_is_constant(step->arguments[1]) ||
          step->arguments[1]->constant.bytes.size == 0) {
        return pm_unknown_op(step, err);
      }
      function.for_row = replace_row;
      break;
    case PAIMON_EXPR_CONCATENATE:
      function.for_row = concatenate_row;
      break;
    default:
      return pm_unknown_op(step, err);
  }
  return pm_prepare_function(step, program, &function, err);
}
