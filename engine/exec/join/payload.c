#include "engine/exec/join/payload.h"

#include "engine/data/kernels/kernels.h"
#include "engine/data/vector/distinct_strings.h"
#include "engine/data/vector/strings.h"

#define NO_CODE UINT32_MAX

static void release_vector(void *vector) {
  pm_release(vector);
}

typedef struct string_coder {
  pm_distinct_strings distinct;
  /* The last frame's own dictionary, and the code of each of its entries, or NO_CODE. */
  const paimon_vector *source;
  uint32_t source_codes[PM_FEW_STRINGS];
} string_coder;

static bool has_few(const string_coder *coder) {
  return pm_dictionary_is_small(coder->distinct.dictionary);
}

/* Gives each row its code, but stops early once there are too many strings. */
static paimon_status code_rows(uint32_t *codes, string_coder *coder, const paimon_vector *strings,
                               paimon_error *err) {
  if (strings->dictionary == NULL || !pm_dictionary_is_small(strings->dictionary)) {
    for (size_t row = 0; row < strings->length && has_few(coder); row++) {
      PM_TRY(
          pm_distinct_strings_code(&codes[row], &coder->distinct, pm_string_at(strings, row), err));
    }
    return PAIMON_OK;
  }
  if (coder->source != strings->dictionary) {
    coder->source = strings->dictionary;
    memset(coder->source_codes, 0xFF, coder->source->length * sizeof *coder->source_codes);
  }
  for (size_t row = 0; row < strings->length; row++) {
    uint32_t *code = &coder->source_codes[PM_VALUES(strings, uint32_t)[row]];
    if (*code == NO_CODE) {
      PM_TRY(pm_distinct_strings_code(code, &coder->distinct, pm_vector_bytes(strings, row), err));
    }
    codes[row] = *code;
  }
  return PAIMON_OK;
}

/* If there are few distinct strings, puts each into the column's dictionary once, so that later
 * operators can work on a small dictionary. Otherwise it leaves the dictionary empty. */
static paimon_status code_distinct(uint32_t *codes, const pm_payload_column *column,
                                   const pm_join_table *table, paimon_error *err) {
  string_coder coder = {0};
  paimon_status status = PAIMON_OK;
  for (size_t f = 0; f < table->frames.count && has_few(&coder); f++) {
    PM_STEP(pm_interrupt_check(&table->exec->interrupt, err));
    PM_STEP(code_rows(codes, &coder, table->frames.items[f]->children[column->variable], err));
    codes += table->frames.items[f]->length;
  }
  const paimon_vector *distinct = coder.distinct.dictionary;
  if (distinct != NULL && has_few(&coder)) {
    PM_STEP(pm_vector_append_range(column->dictionary, distinct, 0, distinct->length, err));
  }

done:
  pm_distinct_strings_release(&coder.distinct);
  return status;
}

static size_t string_bytes(const paimon_vector *strings) {
  if (strings->dictionary == NULL) {
    return pm_vector_offset(strings, strings->length) - pm_vector_offset(strings, 0);
  }
  size_t bytes = 0;
  for (size_t row = 0; row < strings->length; row++) {
    bytes += pm_vector_bytes(strings, row).size;
  }
  return bytes;
}

static paimon_status code_each_row(uint32_t *codes, size_t rows, const pm_payload_column *column,
                                   pm_join_memory *memory, const pm_join_table *table,
                                   paimon_error *err) {
  paimon_vector *dictionary = column->dictionary;
  size_t bytes = 0;
  for (size_t f = 0; f < table->frames.count; f++) {
    bytes += string_bytes(table->frames.items[f]->children[column->variable]);
  }
  PM_TRY(pm_join_memory_reserve(memory, bytes + rows * sizeof(int32_t), err));
  PM_TRY(pm_vector_reserve(dictionary, rows, err));
  if (!pm_buffer_reserve(&dictionary->bytes, bytes)) {
    return pm_no_memory(err);
  }
  for (size_t f = 0; f < table->frames.count; f++) {
    const paimon_vector *strings = table->frames.items[f]->children[column->variable];
    PM_TRY(pm_interrupt_check(&table->exec->interrupt, err));
    PM_TRY(pm_vector_append_range(dictionary, strings, 0, strings->length, err));
  }
  /* A dictionary has no NULLs. The entries of NULL rows stay, as empty strings. */
  free(dictionary->validity);
  dictionary->validity = NULL;
  for (size_t row = 0; row < rows; row++) {
    codes[row] = (uint32_t)row;
  }
  return PAIMON_OK;
}

static paimon_status code_strings(pm_payload_column *column, pm_join_memory *memory,
                                  const pm_join_table *table, paimon_error *err) {
  PM_TRY(pm_vector_new(&column->dictionary, PAIMON_LAYOUT_BYTES, 0, 0, err));
  if (!pm_arena_adopt(&memory->arena, column->dictionary, release_vector)) {
    return pm_no_memory(err);
  }
  if (table->rows == 0) {
    return pm_vector_append_bytes(column->dictionary, pm_slice_of(""), err);
  }
  uint32_t *codes = pm_join_memory_array(memory, table->rows, sizeof *codes, err);
  if (codes == NULL) {
    return err->status;
  }
  for (size_t f = 0, start = 0; f < table->frames.count; f++) {
    column->values[f + 1] = codes + start;
    start += table->frames.items[f]->length;
  }
  PM_TRY(code_distinct(codes, column, table, err));
  return column->dictionary->length > 0
             ? pm_join_memory_reserve(memory, pm_vector_size(column->dictionary), err)
             : code_each_row(codes, table->rows, column, memory, table, err);
}

paimon_status pm_payload_column_init(pm_payload_column *out, pm_join_memory *memory,
                                     const pm_join_table *table, pm_payload payload,
                                     paimon_error *err) {
  static const pm_uint128 zero = 0;
  if (!pm_layout_is_fixed(payload.layout) && payload.layout != PAIMON_LAYOUT_BYTES) {
    return pm_unsupported(err, "a join cannot pass on a nested column");
  }
  *out = (pm_payload_column){.variable = payload.variable, .layout = payload.layout};
  PM_ALLOCATED(out->values = PM_NEW(&memory->arena, const void *, table->frames.count + 1));
  PM_ALLOCATED(out->validities = PM_NEW(&memory->arena, const uint8_t *, table->frames.count + 1));
  out->values[0] = &zero;
  out->validities[0] = (const uint8_t *)&zero;
  for (size_t f = 0; f < table->frames.count; f++) {
    const paimon_vector *vector = table->frames.items[f]->children[payload.variable];
    out->values[f + 1] = vector->values;
    out->validities[f + 1] = vector->validity;
    out->has_nulls |= vector->validity != NULL;
  }
  return payload.layout == PAIMON_LAYOUT_BYTES ? code_strings(out, memory, table, err) : PAIMON_OK;
}

#define GATHER(type)                                                                          \
  for (size_t i = 0; i < count; i++) {                                                        \
    ((type *)to)[i] = ((const type *)frames[pm_row_id_frame(ids[i])])[pm_row_id_row(ids[i])]; \
  }

static void gather_values(void *restrict to, const void *const *frames, size_t width,
                          const pm_row_id *ids, size_t count){PM_FOR_WIDTH(width, GATHER)}

paimon_status
    pm_payload_gather(paimon_vector **out, const pm_payload_column *column, const pm_row_id *ids,
                      size_t count, bool may_lack_rows, paimon_error *err) {
  PM_TRY(column->dictionary != NULL ? pm_vector_with_dictionary(out, column->dictionary, count, err)
                                    : pm_vector_new(out, column->layout, 0, count, err));
  paimon_vector *vector = *out;
  gather_values(vector->values, column->values, pm_layout_width(column->layout), ids, count);
  vector->length = count;
  for (size_t i = 0; (column->has_nulls || may_lack_rows) && i < count; i++) {
    const uint8_t *validity = column->validities[pm_row_id_frame(ids[i])];
    if (validity != NULL && !pm_bit(validity, pm_row_id_row(ids[i]))) {
      PM_TRY(pm_vector_need_validity(vector, err));
      pm_bit_clear(vector->validity, i);
    }
  }
  return PAIMON_OK;
}
