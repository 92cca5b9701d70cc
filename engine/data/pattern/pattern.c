/* Compiles patterns, and matches them character by character. */
#include "engine/data/pattern/compiled.h"
#include "engine/data/vector/dictionary_mask.h"

enum { REPLACEMENT_CHARACTER = 0xFFFD, CASE_BIT = 0x20, LONGEST_CHARACTER = 4 };

static bool is_continuation(uint8_t byte) {
  return (byte & 0xC0) == 0x80;
}

static uint8_t peek(pm_slice text) {
  return text.size > 0 ? text.data[0] : 0;
}

static uint8_t take_byte(pm_slice *text) {
  text->size--;
  return *text->data++;
}

/* Removes the first character from `text` and returns it. At the end or at a NUL, it returns 0 and
 * removes nothing. */
static inline uint32_t take_character(pm_slice *text) {
  if (peek(*text) == 0) {
    return 0;
  }
  uint32_t character = take_byte(text);
  if (character < 0xC0) {
    return character;
  }
  /* The first byte's value lies in the bits after its leading ones. */
  for (uint32_t bit = 0x80; (character & bit) != 0; bit >>= 1) {
    character ^= bit;
  }
  while (is_continuation(peek(*text))) {
    character = (character << 6) | (take_byte(text) & 0x3FU);
  }
  const bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
  return character < 0x80 || is_surrogate || character == 0xFFFE || character == 0xFFFF
             ? REPLACEMENT_CHARACTER
             : character;
}

static uint32_t to_lower(uint32_t character) {
  return character >= 'A' && character <= 'Z' ? character | CASE_BIT : character;
}

/* ---- Compiling ---- */

/* Reads a set from just after its opening bracket, into `members`. If the set is never closed, it
 * is left empty, so that nothing matches. */
static pm_pattern_step parse_set(pm_character_range *members, pm_slice *rest) {
  pm_pattern_step set = {.kind = PM_MATCH_SET, .members = members};
  uint32_t character = take_character(rest);
  if (character == '^') {
    set.is_inverted = true;
    character = take_character(rest);
  }
  if (character == ']') {
    members[set.member_count++] = (pm_character_range){']', ']'};
    character = take_character(rest);
  }
  uint32_t range_start = 0;
  for (; character != 0 && character != ']'; character = take_character(rest)) {
    if (character == '-' && range_start != 0 && peek(*rest) != ']' && peek(*rest) != 0) {
      members[set.member_count++] = (pm_character_range){range_start, take_character(rest)};
      range_start = 0;
    } else {
      members[set.member_count++] = (pm_character_range){character, character};
      range_start = character;
    }
  }
  return character == 0 ? (pm_pattern_step){.kind = PM_MATCH_SET} : set;
}

static paimon_status parse_steps(pm_pattern *pattern, pm_arena *arena, const paimon_pattern *source,
                                 paimon_error *err) {
  const bool is_glob = source->syntax == PAIMON_PATTERN_GLOB;
  pm_pattern_step *steps = PM_NEW(arena, pm_pattern_step, source->size);
  pm_character_range *members = PM_NEW(arena, pm_character_range, is_glob ? source->size : 0);
  PM_ALLOCATED(steps);
  PM_ALLOCATED(members);
  pm_slice rest = {source->text, source->size};
  size_t count = 0;
  for (uint32_t character; (character = take_character(&rest)) != 0;) {
    pm_pattern_step step = {.kind = PM_MATCH_CHARACTER};
    if (!is_glob && character == source->escape) {
      character = take_character(&rest);
      /* An empty set matches nothing. */
      step.kind = character == 0 ? PM_MATCH_SET : PM_MATCH_CHARACTER;
    } else if (character == (is_glob ? '*' : '%')) {
      step.kind = PM_MATCH_ANY_MANY;
    } else if (character == (is_glob ? '?' : '_')) {
      step.kind = PM_MATCH_ANY_ONE;
    } else if (is_glob && character == '[') {
      step = parse_set(members, &rest);
      members += step.member_count;
    }
    step.character = pattern->ignores_case ? to_lower(character) : character;
    if (step.kind != PM_MATCH_ANY_MANY || count == 0 ||
        steps[count - 1].kind != PM_MATCH_ANY_MANY) {
      steps[count++] = step;
    }
  }
  pattern->steps = steps;
  pattern->step_count = count;
  return PAIMON_OK;
}

/* The prefix stops before the first character beyond ASCII, because text that is not valid UTF-8
 * has many ways to spell such a character. */
static paimon_status find_prefix(pm_pattern *pattern, pm_arena *arena, paimon_error *err) {
  uint8_t *prefix = PM_NEW(arena, uint8_t, pattern->step_count);
  PM_ALLOCATED(prefix);
  size_t size = 0;
  while (size < pattern->step_count && pattern->steps[size].kind == PM_MATCH_CHARACTER &&
         pattern->steps[size].character < 0x80) {
    prefix[size] = (uint8_t)pattern->steps[size].character;
    size++;
  }
  pattern->prefix = (pm_slice){prefix, size};
  return PAIMON_OK;
}

static pm_segment_reach reach_of(const pm_pattern_step *step) {
  if (step->kind != PM_MATCH_CHARACTER) {
    return step->kind == PM_MATCH_SET       ? PM_REACH_NONE
           : step->kind == PM_MATCH_ANY_ONE ? PM_REACH_ASCII
                                            : PM_REACH_ANY_BYTES;
  }
  if (step->character == REPLACEMENT_CHARACTER || step->character > 0x10FFFF) {
    return PM_REACH_NONE;
  }
  return step->character < 0x80 ? PM_REACH_ANY_BYTES : PM_REACH_UTF8;
}

/* Writes a character as UTF-8, and returns its size. */
static size_t encode(uint8_t *out, uint32_t character) {
  if (character < 0x80) {
    out[0] = (uint8_t)character;
    return 1;
  }
  const size_t size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
  for (size_t i = size - 1; i > 0; i--) {
    out[i] = (uint8_t)(0x80 | (character & 0x3F));
    character >>= 6;
  }
  out[0] = (uint8_t)((0xFF00U >> size) | character);
  return size;
}

static paimon_status make_segments(pm_pattern *pattern, pm_arena *arena, paimon_error *err) {
  enum { SPARE = 8 };
  size_t count = 1;
  for (size_t i = 0; i < pattern->step_count; i++) {
    const pm_segment_reach reach = reach_of(&pattern->steps[i]);
    pattern->reach = PM_MAX(pattern->reach, reach);
    count += pattern->steps[i].kind == PM_MATCH_ANY_MANY;
  }
  if (pattern->reach == PM_REACH_NONE) {
    return PAIMON_OK;
  }
  const size_t room = pattern->step_count * LONGEST_CHARACTER + count * SPARE;
  pm_pattern_segment *segment = PM_NEW(arena, pm_pattern_segment, count);
  uint8_t *bytes = PM_NEW(arena, uint8_t, 2 * room);
  PM_ALLOCATED(segment);
  PM_ALLOCATED(bytes);
  memset(bytes, 0xFF, 2 * room);
  uint8_t *ignored = bytes + room;
  pattern->segments = segment;
  pattern->segment_count = count;
  *segment = (pm_pattern_segment){bytes, ignored, 0};
  for (size_t i = 0, at = 0; i < pattern->step_count; i++) {
    const pm_pattern_step *step = &pattern->steps[i];
    if (step->kind == PM_MATCH_ANY_MANY) {
      at += SPARE;
      *++segment = (pm_pattern_segment){bytes + at, ignored + at, 0};
      continue;
    }
    size_t size = 1;
    if (step->kind == PM_MATCH_CHARACTER) {
      const bool is_letter = step->character >= 'a' && step->character <= 'z';
      size = encode(bytes + at, step->character);
      memset(ignored + at, is_letter && pattern->ignores_case ? CASE_BIT : 0, size);
    }
    at += size;
    segment->size += size;
    pattern->least_size += size;
  }
  return PAIMON_OK;
}

paimon_status pm_pattern_compile(const pm_pattern **out, pm_arena *arena,
                                 const paimon_pattern *source, paimon_error *err) {
  pm_pattern *pattern = PM_NEW(arena, pm_pattern, 1);
  PM_ALLOCATED(*out = pattern);
  pattern->ignores_case = source->syntax == PAIMON_PATTERN_LIKE;
  PM_TRY(parse_steps(pattern, arena, source, err));
  PM_TRY(find_prefix(pattern, arena, err));
  return make_segments(pattern, arena, err);
}

pm_slice pm_pattern_prefix(bool *ignores_case, const pm_pattern *pattern) {
  *ignores_case = pattern->ignores_case;
  return pattern->prefix;
}

/* ---- Matching ---- */

static bool step_accepts(const pm_pattern *pattern, const pm_pattern_step *step,
                         uint32_t character) {
  if (step->kind == PM_MATCH_CHARACTER) {
    return step->character == (pattern->ignores_case ? to_lower(character) : character);
  }
  bool is_member = step->kind == PM_MATCH_ANY_ONE;
  for (size_t i = 0; !is_member && i < step->member_count; i++) {
    is_member = step->members[i].first <= character && character <= step->members[i].last;
  }
  return is_member != step->is_inverted;
}

/* After a mismatch, only the latest wildcard for any characters needs to take one more. Whatever an
 * earlier one could gain by taking more, the latest can gain too. */
bool pm_pattern_matches(const pm_pattern *pattern, pm_slice text) {
  const pm_pattern_step *step = pattern->steps;
  const pm_pattern_step *end = step + pattern->step_count;
  const pm_pattern_step *retry_step = NULL;
  pm_slice retry_text = text;
  while (true) {
    if (step < end && step->kind == PM_MATCH_ANY_MANY) {
      if (++step == end) {
        return true;
      }
      retry_step = step;
      retry_text = text;
    }
    const uint32_t character = take_character(&text);
    if (character == 0) {
      return step == end;
    }
    if (step < end && step_accepts(pattern, step, character)) {
      step++;
    } else if (retry_step != NULL) {
      take_character(&retry_text);
      text = retry_text;
      step = retry_step;
    } else {
      return false;
    }
  }
}

static bool is_ascii(pm_slice bytes) {
  uint64_t bits = 0;
  size_t at = 0;
  for (; at + 8 <= bytes.size; at += 8) {
    bits |= pm_load_le64(bytes.data + at);
  }
  for (; at < bytes.size; at++) {
    bits |= bytes.data[at];
  }
  return (bits & UINT64_C(0x8080808080808080)) == 0;
}

/* Whether each row is valid UTF-8. `all` holds the bytes of all the rows. */
static bool rows_are_utf8(const paimon_vector *texts, pm_slice all) {
  bool is_valid = pm_utf8_valid_prefix(all) == all.size;
  for (size_t row = 0; is_valid && row < texts->length; row++) {
    is_valid = !is_continuation(peek(pm_vector_bytes(texts, row)));
  }
  return is_valid;
}

static bool suits_segments(const pm_pattern *pattern, const paimon_vector *texts) {
  const int32_t *offsets = texts->values;
  const size_t size = (size_t)(offsets[texts->length] - offsets[0]);
  if (pattern->reach == PM_REACH_NONE || size == 0) {
    return false;
  }
  const pm_slice all = {texts->bytes.data + offsets[0], size};
  return memchr(all.data, 0, all.size) == NULL &&
         (pattern->reach == PM_REACH_ANY_BYTES || is_ascii(all) ||
          (pattern->reach == PM_REACH_UTF8 && rows_are_utf8(texts, all)));
}

static void match_rows(uint8_t *mask, const void *pattern, const paimon_vector *texts) {
  if (texts->dictionary == NULL && suits_segments(pattern, texts)) {
    pm_segments_match(mask, pattern, texts);
    return;
  }
  for (size_t row = 0; row < texts->length; row++) {
    mask[row] = pm_pattern_matches(pattern, pm_vector_bytes(texts, row));
  }
}

/* Copies the strings out of a dictionary that is longer than the vector, so that the segments can
 * search them together. Returns false if memory runs out. */
static bool match_copies(uint8_t *mask, const pm_pattern *pattern, const paimon_vector *texts) {
  paimon_vector *copies = NULL;
  paimon_error ignored;
  const bool is_copied = pm_vector_take(&copies, texts->dictionary, texts->values, texts->length,
                                        &ignored) == PAIMON_OK;
  if (is_copied) {
    match_rows(mask, pattern, copies);
    pm_release(copies);
  }
  return is_copied;
}

void pm_pattern_match(uint8_t *mask, const pm_pattern *pattern, const paimon_vector *texts) {
  if (texts->length == 0 || pm_mask_by_dictionary(mask, texts, match_rows, pattern)) {
    return;
  }
  if (texts->dictionary == NULL || !match_copies(mask, pattern, texts)) {
    match_rows(mask, pattern, texts);
  }
}
