/* Turns key columns into words and back, and joins the index of keys to the aggregates' states. */
#include "engine/exec/group/table.h"

#include "engine/base/os/system.h"
#include "engine/data/vector/strings.h"

enum {
  LEAST_BYTES = 512 << 10,
  MOST_BYTES = 1 << 30, /* The offsets of a vector's strings have 31 bits. */
  /* A batch of groups ends once its strings take this much. */
  BATCH_STRING_BYTES = 1 << 20,
  /* A key column whose distinct strings are this few and small is given out with a dictionary. */
  DICTIONARY_STRINGS = PM_FRAME_ROWS,
  DICTIONARY_BYTES = 128 << 10,
};

paimon_status pm_grouping_init(pm_grouping *out, pm_arena *arena, const pm_exec *exec,
                               const pm_group_plan *plan, paimon_error *err) {
  uint64_t random[2];
  pm_random_bits(random);
  /* The rest of the budget is for the scan, for arrays that are being moved as they grow, for
   * merging the tables, and for the operators that follow. */
  const size_t share = paimon_budget_limit(exec->budget) / 8 * 5 / exec->slots;
  const size_t most_bytes = PM_MIN(PM_MAX(share, (size_t)LEAST_BYTES), (size_t)MOST_BYTES);
  *out = (pm_grouping){.exec = exec,
                       .plan = *plan,
                       .seed = random[0],
                       /* With this top byte, it is neither a string's id nor a likely number. */
                       .null_word = UINT64_C(0x81) << 56 | random[1] >> 8,
                       .least_bytes = PM_MAX(most_bytes / 16, (size_t)LEAST_BYTES),
                       .most_bytes = most_bytes};
  return pm_state_plan_init(&out->states, arena, &out->plan, err);
}

paimon_status pm_group_table_init(pm_group_table *out, const pm_grouping *grouping,
                                  paimon_error *err) {
  const size_t key_count = grouping->plan.key_count;
  *out = (pm_group_table){.grouping = grouping,
                          .keys = {.width = key_count,
                                   .seed = grouping->seed,
                                   .null_word = grouping->null_word,
                                   .most_cells = grouping->most_bytes / 2 / sizeof(uint32_t)},
                          .states = {.plan = &grouping->states}};
  PM_ALLOCATED(out->rows = malloc(sizeof *out->rows));
  if (key_count == 0) {
    memset(out->rows->groups, 0, sizeof out->rows->groups);
    return PAIMON_OK;
  }
  PM_ALLOCATED(out->strings = calloc(key_count, sizeof *out->strings));
  PM_ALLOCATED(out->words = calloc(key_count, sizeof *out->words));
  PM_ALLOCATED(out->word_storage = malloc(key_count * PM_FRAME_ROWS * sizeof *out->word_storage));
  for (size_t k = 0; k < key_count; k++) {
    out->strings[k].seed = grouping->seed;
  }
  return PAIMON_OK;
}

void pm_group_table_clear(pm_group_table *table) {
  for (size_t k = 0; table->strings != NULL && k < table->keys.width; k++) {
    pm_string_ids_release(&table->strings[k]);
  }
  pm_key_index_release(&table->keys);
  pm_states_release(&table->states);
  table->count = 0;
  table->row_count = 0;
}

void pm_group_table_release(pm_group_table *table) {
  pm_group_table_clear(table);
  free(table->strings);
  free((void *)table->words);
  free(table->word_storage);
  free(table->rows);
  *table = (pm_group_table){0};
}

size_t pm_group_table_size(const pm_group_table *table) {
  size_t size = pm_key_index_size(&table->keys) + pm_states_size(&table->states);
  for (size_t k = 0; k < table->keys.width; k++) {
    size += pm_string_ids_size(&table->strings[k]);
  }
  return size;
}

/* ---- Adding ---- */

PM_ALSO_COMPILE_FOR("avx2")
static bool has_either(const uint64_t *words, size_t length, uint64_t first, uint64_t second) {
  uint64_t found = 0;
  for (size_t row = 0; row < length; row++) {
    found |= (words[row] == first ? UINT64_MAX : 0) | (words[row] == second ? UINT64_MAX : 0);
  }
  return found != 0;
}

/* Sets `table->words[k]` to the words of a key column. */
static paimon_status encode_key(pm_group_table *table, size_t k, const paimon_vector *column,
                                paimon_error *err) {
  const paimon_domain domain = table->grouping->plan.keys[k].domain;
  const uint64_t null_word = table->grouping->null_word;
  const size_t length = column->length;
  uint64_t *storage = table->word_storage + k * PM_FRAME_ROWS;
  const uint64_t *words = column->values;
  if (domain == PAIMON_DOMAIN_BYTES) {
    pm_string_ids *ids = &table->strings[k];
    PM_TRY(table->keeps_rows_apart ? pm_string_ids_append(storage, ids, column, err)
                                   : pm_string_ids_find(storage, ids, column, err));
    words = storage;
  } else if (has_either(words, length, null_word,
                        domain == PAIMON_DOMAIN_REAL ? PM_SIGN_BIT : null_word)) {
    return pm_unsupported(err, "a key is -0.0, or the number that was chosen to stand for NULL");
  }
  const uint8_t *validity = column->validity;
  if (validity != NULL) {
    for (size_t row = 0; row < length; row++) {
      const uint64_t has_value = 0 - (uint64_t)pm_bit(validity, row);
      storage[row] = (words[row] & has_value) | (null_word & ~has_value);
    }
    words = storage;
  }
  table->words[k] = words;
  return PAIMON_OK;
}

paimon_status pm_group_table_add_only_group(pm_group_table *table, paimon_error *err) {
  table->count = 1;
  return pm_states_grow(&table->states, 1, err);
}

/* Fills `table->rows` for a frame, or for a batch of partial groups. */
static paimon_status find_groups(pm_group_table *table, const paimon_vector *batch, bool is_frame,
                                 size_t passes, paimon_error *err) {
  const pm_group_plan *plan = &table->grouping->plan;
  table->rows->length = batch->length;
  table->row_count += batch->length;
  if (plan->key_count == 0) {
    PM_TRY(pm_group_table_add_only_group(table, err));
  } else {
    for (size_t k = 0; k < plan->key_count; k++) {
      PM_TRY(encode_key(table, k, batch->children[is_frame ? plan->keys[k].input : k], err));
    }
    uint32_t *groups = table->rows->groups;
    PM_TRY(table->keeps_rows_apart
               ? pm_key_index_append(groups, &table->keys, table->words, batch->length, err)
               : pm_key_index_find(groups, &table->keys, table->words, batch->length, err));
    table->count = table->keys.count;
    PM_TRY(pm_states_grow(&table->states, table->count, err));
  }
  if (plan->aggregate_count > 0) {
    pm_find_segments(table->rows, table->count, passes);
  }
  return PAIMON_OK;
}

paimon_status pm_group_table_add_rows(pm_group_table *table, const paimon_vector *frame,
                                      paimon_error *err) {
  PM_TRY(find_groups(table, frame, true, table->grouping->states.passes, err));
  return pm_states_add_rows(&table->states, table->rows, frame, err);
}

paimon_status pm_group_table_add_distinct(pm_group_table *table, size_t state,
                                          const paimon_vector *frame, paimon_error *err) {
  PM_TRY(find_groups(table, frame, true, 1, err));
  pm_states_add_distinct(&table->states, state, table->rows, frame);
  return PAIMON_OK;
}

paimon_status pm_group_table_import(pm_group_table *table, const paimon_vector *partial,
                                    paimon_error *err) {
  PM_TRY(find_groups(table, partial, false, 1, err));
  return pm_states_import(&table->states, table->rows, partial->children + table->keys.width, err);
}

/* ---- Reading ---- */

static inline uint64_t word_of(const pm_group_table *table, size_t group, size_t k) {
  return PM_ITEMS(table->keys.keys, uint64_t)[group * table->keys.width + k];
}

/* The string in key column k of a group; empty for a NULL. */
static inline pm_slice string_of(const pm_group_table *table, size_t group, size_t k) {
  const uint64_t id = word_of(table, group, k);
  return id == table->keys.null_word ? (pm_slice){0}
                                     : pm_vector_bytes(table->strings[k].strings, id);
}

uint64_t pm_group_table_hash(const pm_group_table *table, size_t group, size_t level) {
  uint64_t hash = pm_hash_mix(table->grouping->seed, level);
  for (size_t k = 0; k < table->keys.width; k++) {
    uint64_t word = word_of(table, group, k);
    if (table->strings[k].strings != NULL && word != table->keys.null_word) {
      word = PM_ITEMS(table->strings[k].hashes, uint32_t)[word];
    } else if (level == 0 && k == 0) {
      /* Neighbouring numbers often arrive together. Keeping them together saves cache misses. */
      word >>= 6;
    }
    hash = pm_hash_mix(hash, word);
  }
  return hash;
}

size_t pm_group_table_batch_length(const pm_group_table *table, const uint32_t *groups,
                                   size_t count) {
  count = PM_MIN(count, (size_t)PM_FRAME_ROWS);
  size_t longest = table->states.longest * table->states.plan->count;
  for (size_t k = 0; k < table->keys.width; k++) {
    longest += table->strings[k].longest;
  }
  if (longest * count <= BATCH_STRING_BYTES) {
    return count;
  }
  size_t length = 0;
  for (size_t bytes = 0; length < count && bytes < BATCH_STRING_BYTES; length++) {
    bytes += pm_states_string_size(&table->states, groups[length]);
    for (size_t k = 0; k < table->keys.width; k++) {
      bytes += table->strings[k].strings != NULL ? string_of(table, groups[length], k).size : 0;
    }
  }
  return length;
}

static paimon_status decode_strings(paimon_vector **out, const pm_group_table *table, size_t k,
                                    const uint32_t *groups, size_t count, paimon_error *err) {
  const paimon_vector *strings = table->strings[k].strings;
  if (strings->length <= DICTIONARY_STRINGS && strings->bytes.size <= DICTIONARY_BYTES) {
    PM_TRY(pm_vector_with_dictionary(out, strings, count, err));
    for (size_t i = 0; i < count; i++) {
      const uint64_t id = word_of(table, groups[i], k);
      PM_VALUES(*out, uint32_t)[i] = id == table->keys.null_word ? 0 : (uint32_t)id;
    }
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_BYTES, 0, count, err));
  pm_slice values[PM_STRING_STEP];
  for (size_t done = 0, step; done < count; done += step) {
    step = PM_MIN(count - done, (size_t)PM_STRING_STEP);
    for (size_t i = 0; i < step; i++) {
      values[i] = string_of(table, groups[done + i], k);
      __builtin_prefetch(values[i].data);
    }
    PM_TRY(pm_strings_store(*out, done, values, step, count - done - step, err));
  }
  return PAIMON_OK;
}

/* Makes key column k of the listed groups. The caller releases `*out`, even after a failure. */
static paimon_status decode_key(paimon_vector **out, const pm_group_table *table, size_t k,
                                const uint32_t *groups, size_t count, paimon_error *err) {
  const paimon_domain domain = table->grouping->plan.keys[k].domain;
  const uint64_t null_word = table->keys.null_word;
  const uint64_t *words = PM_ITEMS(table->keys.keys, uint64_t) + k;
  const size_t width = table->keys.width;
  if (domain == PAIMON_DOMAIN_BYTES) {
    PM_TRY(decode_strings(out, table, k, groups, count, err));
  } else {
    const bool is_real = domain == PAIMON_DOMAIN_REAL;
    PM_TRY(pm_vector_new(out, is_real ? PAIMON_LAYOUT_DOUBLE : PAIMON_LAYOUT_INT64, 0, count, err));
    uint64_t *values = (*out)->values;
    for (size_t i = 0; i < count; i++) {
      const uint64_t word = words[groups[i] * width];
      values[i] = word == null_word ? 0 : word;
    }
  }
  (*out)->length = count;
  for (size_t i = 0; i < count; i++) {
    if (words[groups[i] * width] == null_word) {
      PM_TRY(pm_vector_need_validity(*out, err));
      pm_bit_clear((*out)->validity, i);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_group_table_export(paimon_vector **out, const pm_group_table *table,
                                    const uint32_t *groups, size_t count, paimon_error *err) {
  const size_t key_count = table->keys.width;
  paimon_status status;
  PM_TRY(pm_batch_new(out, key_count + table->states.plan->count, count, err));
  for (size_t k = 0; k < key_count; k++) {
    PM_STEP(decode_key(&(*out)->children[k], table, k, groups, count, err));
  }
  PM_STEP(pm_states_export((*out)->children + key_count, &table->states, groups, count, err));

done:
  return pm_release_if_failed(out, status);
}

paimon_status pm_group_table_finish(paimon_vector **out, const pm_group_table *table,
                                    const uint32_t *groups, size_t count, paimon_error *err) {
  const pm_group_plan *plan = &table->grouping->plan;
  paimon_status status;
  PM_TRY(pm_batch_new(out, table->grouping->exec->width, count, err));
  for (size_t k = 0; k < plan->key_count; k++) {
    PM_STEP(decode_key(&(*out)->children[plan->keys[k].output], table, k, groups, count, err));
  }
  PM_STEP(pm_states_finish(*out, &table->states, groups, err));

done:
  return pm_release_if_failed(out, status);
}
