/* Keeps the entries of a growing dictionary, and hands out copies of them. */
#include "engine/exec/expr/dictionary.h"

#include "engine/data/vector/strings.h"

enum { MOST_ENTRIES = 1 << 15, MOST_BYTES = 1 << 20 };

bool pm_dictionary_is_full(const pm_growing_dictionary *dictionary) {
  const paimon_vector *entries = dictionary->entries;
  return entries != NULL && (entries->length > MOST_ENTRIES || entries->bytes.size > MOST_BYTES);
}

paimon_status pm_dictionary_add(pm_growing_dictionary *dictionary, pm_slice text,
                                paimon_error *err) {
  if (dictionary->entries == NULL) {
    PM_TRY(pm_vector_new(&dictionary->entries, PAIMON_LAYOUT_BYTES, 0, 16, err));
  }
  PM_TRY(pm_check_text_size(dictionary->entries->bytes.size + text.size, err));
  return pm_vector_append_bytes(dictionary->entries, text, err);
}

void pm_dictionary_clear(pm_growing_dictionary *dictionary) {
  pm_release(dictionary->entries);
  pm_release(dictionary->copy);
  *dictionary = (pm_growing_dictionary){0};
}

/* The index 0 of a NULL row must be valid, even if all rows are NULL. */
static paimon_status need_entry(pm_growing_dictionary *dictionary, paimon_error *err) {
  return pm_dictionary_count(dictionary) > 0 ? PAIMON_OK
                                             : pm_dictionary_add(dictionary, pm_slice_of(""), err);
}

paimon_status pm_dictionary_decode(const paimon_vector **out, pm_growing_dictionary *dictionary,
                                   const paimon_vector *indexes, pm_program *program,
                                   paimon_error *err) {
  PM_TRY(need_entry(dictionary, err));
  const size_t count = indexes->length;
  paimon_vector *plain;
  PM_TRY(pm_program_vector(&plain, program, PAIMON_LAYOUT_BYTES, count, err));
  *out = plain;
  pm_slice values[PM_STRING_STEP];
  for (size_t done = 0, step, size = 0; done < count; done += step) {
    step = PM_MIN(count - done, (size_t)PM_STRING_STEP);
    for (size_t i = 0; i < step; i++) {
      values[i] = pm_vector_bytes(dictionary->entries, PM_VALUES(indexes, uint32_t)[done + i]);
      values[i].size = pm_vector_is_null(indexes, done + i) ? 0 : values[i].size;
      size += values[i].size;
    }
    PM_TRY(pm_check_text_size(size, err));
    PM_TRY(pm_strings_store(plain, done, values, step, count - done - step, err));
  }
  return pm_inherit_nulls(plain, indexes, err);
}

paimon_status pm_dictionary_attach(const paimon_vector **out, pm_growing_dictionary *dictionary,
                                   paimon_vector *indexes, pm_program *program, paimon_error *err) {
  PM_TRY(need_entry(dictionary, err));
  const size_t count = dictionary->entries->length;
  dictionary->rows_since_copy += indexes->length;
  if (dictionary->copy == NULL || dictionary->copy->length < count) {
    /* Copying at most one entry for each row keeps the cost in proportion to the rows. */
    if (dictionary->rows_since_copy < count) {
      return pm_dictionary_decode(out, dictionary, indexes, program, err);
    }
    pm_release(dictionary->copy);
    dictionary->rows_since_copy = 0;
    PM_TRY(pm_vector_new(&dictionary->copy, PAIMON_LAYOUT_BYTES, 0, count, err));
    PM_TRY(pm_vector_append_range(dictionary->copy, dictionary->entries, 0, count, err));
  }
  indexes->dictionary = pm_retain(dictionary->copy);
  *out = indexes;
  return PAIMON_OK;
}
