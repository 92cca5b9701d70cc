#include "engine/format/mosaic/names.h"

#include <stdlib.h>

#include "engine/base/limits.h"
#include "engine/format/encoding.h"

enum { FRONT_CODED = 0, PAIR_CODED = 1, SAMPLE_BYTES = 8192, WORD = 16 };

void pm_mosaic_names_release(pm_mosaic_names *names) {
  pm_buffer_release(&names->text);
  pm_buffer_release(&names->ends);
  pm_buffer_release(&names->tokens);
}

static paimon_status expand_rules(pm_mosaic_names *names, paimon_error *err) {
  pm_buffer *text = &names->text;
  for (uint32_t byte = 0; byte < PM_MOSAIC_FIRST_RULE; byte++) {
    pm_buffer_byte(text, (uint8_t)byte);
    names->starts[byte] = byte;
    names->sizes[byte] = byte != 0;
  }
  for (size_t i = 0; i < names->rule_count; i++) {
    const uint8_t *pair = names->rules[i];
    const uint32_t left = names->sizes[pair[0]];
    const uint32_t right = names->sizes[pair[1]];
    if (left == 0 || right == 0 || left + right > PM_MOSAIC_MAX_NAME_BYTES) {
      return pm_corrupt(err, "rule %zu for column names is invalid", i);
    }
    names->starts[PM_MOSAIC_FIRST_RULE + i] = (uint32_t)text->size;
    names->sizes[PM_MOSAIC_FIRST_RULE + i] = left + right;
    uint8_t *to = pm_buffer_extend(text, left + right);
    PM_TRY(pm_buffer_check(text, err));
    memcpy(to, text->data + names->starts[pair[0]], left);
    memcpy(to + left, text->data + names->starts[pair[1]], right);
  }
  return pm_buffer_check(text, err);
}

/* ---- Reading ---- */

paimon_status pm_mosaic_rules_read(pm_mosaic_names *names, pm_input *in, paimon_error *err) {
  const uint8_t encoding = pm_input_byte(in);
  if (encoding != PAIR_CODED) {
    return encoding == FRONT_CODED
               ? PAIMON_OK
               : pm_unsupported(err, "column names have the unknown encoding %d", encoding);
  }
  const uint64_t count = pm_input_varint(in);
  if (count > PM_MOSAIC_MAX_RULES) {
    return pm_corrupt(err, "there are too many rules for column names");
  }
  const pm_slice rules = pm_input_bytes(in, count * 2);
  pm_copy(names->rules, rules.data, rules.size);
  names->has_rules = true;
  names->rule_count = rules.size / 2;
  return expand_rules(names, err);
}

static paimon_status bad_name(paimon_error *err) {
  return pm_corrupt(err, "a column name is malformed");
}

/* Expands `tokens` onto the name at `start` in `out`, and adds their offsets to `names->ends`. */
static paimon_status expand_tokens(pm_buffer *out, size_t start, pm_mosaic_names *names,
                                   pm_slice tokens, paimon_error *err) {
  uint32_t *ends = pm_buffer_extend(&names->ends, tokens.size * sizeof *ends);
  PM_ALLOCATED(ends);
  size_t size = out->size - start;
  for (size_t i = 0; i < tokens.size; i++) {
    size += names->sizes[tokens.data[i]];
    if (names->sizes[tokens.data[i]] == 0 || size > PM_MOSAIC_MAX_NAME_BYTES) {
      return bad_name(err);
    }
    ends[i] = (uint32_t)size;
  }
  uint8_t *to = pm_buffer_extend(out, size - (out->size - start));
  PM_ALLOCATED(to);
  for (size_t i = 0; i < tokens.size; i++) {
    const uint8_t *from = names->text.data + names->starts[tokens.data[i]];
    const size_t part = names->sizes[tokens.data[i]];
    if (part <= WORD) {
      memcpy(to, from, WORD); /* Both buffers are padded. */
    } else {
      memcpy(to, from, part);
    }
    to += part;
  }
  return PAIMON_OK;
}

paimon_status pm_mosaic_name_read(pm_buffer *out, size_t previous, pm_mosaic_names *names,
                                  pm_input *in, paimon_error *err) {
  const size_t start = out->size;
  const size_t previous_size = start == 0 ? 0 : start - previous - 1;
  uint64_t shared = pm_input_varint(in);
  const pm_slice suffix = pm_input_bytes(in, pm_input_varint(in));
  if (shared > (names->has_rules ? PM_ITEM_COUNT(names->ends, uint32_t) : previous_size) ||
      suffix.size == 0 || shared + suffix.size > PM_MOSAIC_MAX_NAME_BYTES ||
      start > PM_MAX_METADATA_BYTES) {
    return bad_name(err);
  }
  if (names->has_rules) {
    names->ends.size = shared * sizeof(uint32_t);
    shared = shared == 0 ? 0 : PM_ITEMS(names->ends, uint32_t)[shared - 1];
  }
  PM_ALLOCATED(pm_buffer_extend(out, shared));
  pm_copy(out->data + start, out->data + previous, shared);
  if (names->has_rules) {
    PM_TRY(expand_tokens(out, start, names, suffix, err));
  } else {
    pm_buffer_append(out, suffix.data, suffix.size);
  }
  pm_buffer_byte(out, 0);
  PM_TRY(pm_buffer_check(out, err));

  const pm_slice own = {out->data + start + shared, out->size - 1 - start - shared};
  if (!names->has_rules) {
    /* The shared prefix is valid UTF-8 but may end mid-character, so check from that character. */
    pm_slice tail = own;
    for (bool within = true; within && tail.data > out->data + start; tail.size++) {
      within = (*--tail.data & 0xC0) == 0x80;
    }
    if (memchr(own.data, 0, own.size) != NULL || pm_utf8_valid_prefix(tail) != tail.size) {
      return bad_name(err);
    }
  }
  if (pm_slice_compare((pm_slice){out->data + previous + shared, previous_size - shared}, own) >=
      0) {
    return pm_corrupt(err, "the column '%s' is repeated or out of order", out->data + start);
  }
  return PAIMON_OK;
}

/* ---- Writing ---- */

/* The number of leading bytes that a column's name has in common with the name before it. */
static size_t shared_size(const pm_mosaic_schema *schema, size_t column) {
  if (column == 0) {
    return 0;
  }
  const char *before = pm_mosaic_name(schema, column - 1);
  const char *name = pm_mosaic_name(schema, column);
  size_t size = 0;
  /* Two names always differ, so this stops at the end of the shorter one or before. */
  while (before[size] == name[size]) {
    size++;
  }
  return size;
}

/* Samples evenly spaced names. Each is added without its shared prefix, and followed by a NUL. */
static void take_sample(pm_buffer *sample, const pm_mosaic_schema *schema) {
  const size_t stride = (schema->names.size / (SAMPLE_BYTES * 4)) | 1;
  for (size_t i = 0; i < schema->column_count && sample->size < SAMPLE_BYTES; i += stride) {
    const char *rest = pm_mosaic_name(schema, i) + shared_size(schema, i);
    pm_buffer_append(sample, rest, PM_MIN(strlen(rest), (size_t)SAMPLE_BYTES));
    pm_buffer_byte(sample, 0);
  }
}

/* Finds the most frequent pair of tokens, and returns its count. It leaves `counts` zeroed. */
static size_t commonest_pair(uint8_t pair[2], const pm_buffer *sample, uint16_t *counts) {
  size_t best = 0;
  for (const uint8_t *at = sample->data; at + 1 < sample->data + sample->size; at++) {
    if (at[0] != 0 && at[1] != 0 && ++counts[pm_load_le16(at)] > best) {
      best++;
      memcpy(pair, at, 2);
    }
  }
  for (const uint8_t *at = sample->data; at + 1 < sample->data + sample->size; at++) {
    counts[pm_load_le16(at)] = 0;
  }
  return best;
}

static void replace_pair(pm_buffer *sample, const uint8_t pair[2], uint8_t token) {
  size_t size = 0;
  for (size_t i = 0; i < sample->size; i++) {
    const bool found = sample->data[i] == pair[0] && sample->data[i + 1] == pair[1];
    sample->data[size++] = found ? token : sample->data[i];
    i += found;
  }
  sample->size = size;
}

static paimon_status learn_rules(pm_mosaic_names *names, const pm_mosaic_schema *schema,
                                 paimon_error *err) {
  enum { RULE_COST = 2 };
  pm_buffer *sample = &names->tokens;
  take_sample(sample, schema);
  PM_TRY(pm_buffer_check(sample, err));
  uint16_t *counts = calloc(UINT16_MAX + 1, sizeof *counts);
  PM_ALLOCATED(counts);
  for (size_t i = 0;
       i < PM_MOSAIC_MAX_RULES && commonest_pair(names->rules[i], sample, counts) > RULE_COST;
       i++) {
    replace_pair(sample, names->rules[i], (uint8_t)(PM_MOSAIC_FIRST_RULE + i));
    names->rule_count++;
  }
  free(counts);
  return expand_rules(names, err);
}

static void chain_rules(pm_mosaic_names *names) {
  for (size_t i = 0; i < names->rule_count; i++) {
    const uint8_t token = (uint8_t)(PM_MOSAIC_FIRST_RULE + i);
    uint8_t *link = &names->first_rule[names->text.data[names->starts[token]]];
    while (*link != 0 && names->sizes[*link] > names->sizes[token]) {
      link = &names->next_rule[*link];
    }
    names->next_rule[token] = *link;
    *link = token;
  }
}

paimon_status pm_mosaic_rules_write(pm_buffer *out, pm_mosaic_names *names,
                                    const pm_mosaic_schema *schema, bool pairs, paimon_error *err) {
  uint8_t bits = 0;
  for (size_t i = 0; pairs && i < schema->names.size; i++) {
    bits |= schema->names.data[i];
  }
  if (pairs && bits < PM_MOSAIC_FIRST_RULE) {
    PM_TRY(learn_rules(names, schema, err));
    chain_rules(names);
  }
  names->has_rules = names->rule_count > 0;
  pm_buffer_byte(out, names->has_rules ? PAIR_CODED : FRONT_CODED);
  if (names->has_rules) {
    pm_buffer_varint(out, names->rule_count);
    pm_buffer_append(out, names->rules, names->rule_count * 2);
  }
  return PAIMON_OK;
}

static uint8_t longest_token(const pm_mosaic_names *names, const uint8_t *text, size_t size) {
  for (uint8_t token = names->first_rule[*text]; token != 0; token = names->next_rule[token]) {
    const uint8_t *meaning = names->text.data + names->starts[token];
    if (names->sizes[token] <= size && meaning[1] == text[1] &&
        memcmp(meaning, text, names->sizes[token]) == 0) {
      return token;
    }
  }
  return *text;
}

paimon_status pm_mosaic_name_write(pm_buffer *out, pm_mosaic_names *names,
                                   const pm_mosaic_schema *schema, size_t column,
                                   paimon_error *err) {
  const pm_slice name = pm_mosaic_name_slice(schema, column);
  size_t shared = shared_size(schema, column);
  pm_slice suffix = {name.data + shared, name.size - shared};
  if (names->has_rules) {
    const uint32_t *ends = PM_ITEMS(names->ends, uint32_t);
    size_t kept = PM_ITEM_COUNT(names->ends, uint32_t);
    while (kept > 0 && ends[kept - 1] > shared) {
      kept--;
    }
    names->ends.size = kept * sizeof *ends;
    names->tokens.size = 0;
    for (uint32_t at = kept == 0 ? 0 : ends[kept - 1]; at < name.size;) {
      const uint8_t token = longest_token(names, name.data + at, name.size - at);
      at += names->sizes[token];
      pm_buffer_byte(&names->tokens, token);
      pm_buffer_append(&names->ends, &at, sizeof at);
    }
    shared = kept;
    suffix = pm_buffer_slice(&names->tokens);
  }
  pm_buffer_varint(out, shared);
  pm_put_sized(out, suffix);
  return names->ends.failed || names->tokens.failed ? pm_no_memory(err) : PAIMON_OK;
}
