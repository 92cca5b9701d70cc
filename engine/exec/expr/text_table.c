/* Keeps the entries of a text table, and hands out copies of them. */
#include "engine/exec/expr/text_table.h"

#include "engine/data/vector/strings.h"

bool pm_text_table_is_full(const pm_text_table *table, const pm_program *program) {
  enum { BYTES_PER_ENTRY = 32 };
  const paimon_vector *entries = table->entries;
  return entries != NULL && (entries->length > program->most_cached ||
                             entries->bytes.size > program->most_cached * BYTES_PER_ENTRY);
}

paimon_status pm_text_table_add(pm_text_table *table, pm_slice text, paimon_error *err) {
  if (table->entries == NULL) {
    PM_TRY(pm_vector_new(&table->entries, PAIMON_LAYOUT_BYTES, 0, 16, err));
  }
  PM_TRY(pm_check_text_size(table->entries->bytes.size + text.size, err));
  return pm_vector_append_bytes(table->entries, text, err);
}

void pm_text_table_clear(pm_text_table *table) {
  pm_release(table->entries);
  pm_release(table->copy);
  *table = (pm_text_table){0};
}

/* The index 0 of a NULL row must be valid, even if all rows are NULL. */
static paimon_status need_entry(pm_text_table *table, paimon_error *err) {
  return pm_text_table_count(table) > 0 ? PAIMON_OK
                                        : pm_text_table_add(table, pm_slice_of(""), err);
}

paimon_status pm_text_table_decode(const paimon_vector **out, pm_text_table *table,
                                   const paimon_vector *indexes, pm_program *program,
                                   paimon_error *err) {
  PM_TRY(need_entry(table, err));
  const size_t count = indexes->length;
  paimon_vector *plain;
  PM_TRY(pm_program_vector(&plain, program, PAIMON_LAYOUT_BYTES, count, err));
  *out = plain;
  pm_slice values[PM_STRING_STEP];
  for (size_t done = 0, step, size = 0; done < count; done += step) {
    step = PM_MIN(count - done, (size_t)PM_STRING_STEP);
    for (size_t i = 0; i < step; i++) {
      values[i] = pm_vector_bytes(table->entries, PM_VALUES(indexes, uint32_t)[done + i]);
      values[i].size = pm_vector_is_null(indexes, done + i) ? 0 : values[i].size;
      size += values[i].size;
    }
    PM_TRY(pm_check_text_size(size, err));
    PM_TRY(pm_strings_store(plain, done, values, step, count - done - step, err));
  }
  return pm_inherit_nulls(plain, indexes, err);
}

paimon_status pm_text_table_attach(const paimon_vector **out, pm_text_table *table,
                                   paimon_vector *indexes, pm_program *program, paimon_error *err) {
  PM_TRY(need_entry(table, err));
  const size_t count = table->entries->length;
  table->rows_since_copy += indexes->length;
  if (table->copy == NULL || table->copy->length < count) {
    /* Copying at most one entry for each row keeps the cost in proportion to the rows. */
    if (table->rows_since_copy < count) {
      return pm_text_table_decode(out, table, indexes, program, err);
    }
    pm_release(table->copy);
    table->rows_since_copy = 0;
    PM_TRY(pm_vector_new(&table->copy, PAIMON_LAYOUT_BYTES, 0, count, err));
    PM_TRY(pm_vector_append_range(table->copy, table->entries, 0, count, err));
  }
  indexes->dictionary = pm_retain(table->copy);
  *out = indexes;
  return PAIMON_OK;
}
