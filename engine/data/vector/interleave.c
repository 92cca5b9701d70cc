#include "engine/data/vector/interleave.h"

#include "engine/data/kernels/kernels.h"
#include "engine/data/vector/strings.h"

#define GATHER(type)                                                                 \
  _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {                       \
    ((type *)values)[i] = PM_VALUES(sources[places[i].source], type)[places[i].row]; \
  }

static paimon_status gather_bytes(paimon_vector *to, const paimon_vector *const *sources,
                                  const pm_place *places, size_t count, paimon_error *err) {
  pm_slice values[PM_STRING_STEP];
  for (size_t done = 0, step; done < count; done += step, places += step) {
    step = PM_MIN(count - done, (size_t)PM_STRING_STEP);
    for (size_t i = 0; i < step; i++) {
      values[i] = pm_string_at(sources[places[i].source], places[i].row);
    }
    PM_TRY(pm_strings_store(to, done, values, step, count - done - step, err));
  }
  return PAIMON_OK;
}

static paimon_status gather_nested(paimon_vector *to, const paimon_vector *const *sources,
                                   const pm_place *places, size_t count, paimon_error *err) {
  for (size_t start = 0, end; start < count; start = end) {
    const pm_place first = places[start];
    for (end = start + 1; end < count && places[end].source == first.source &&
                          places[end].row == first.row + (end - start);
         end++) {
    }
    PM_TRY(pm_vector_append_range(to, sources[first.source], first.row, end - start, err));
  }
  return PAIMON_OK;
}

static paimon_status gather_nulls(paimon_vector *to, const paimon_vector *const *sources,
                                  size_t source_count, const pm_place *places, paimon_error *err) {
  for (size_t i = 0; i < source_count; i++) {
    if (sources[i] != NULL && sources[i]->validity != NULL) {
      PM_TRY(pm_vector_need_validity(to, err));
    }
  }
  for (size_t i = 0; to->validity != NULL && i < to->length; i++) {
    if (pm_vector_is_null(sources[places[i].source], places[i].row)) {
      pm_bit_clear(to->validity, i);
    }
  }
  return PAIMON_OK;
}

static paimon_status gather_scalars(paimon_vector *to, const paimon_vector *const *sources,
                                    size_t source_count, const pm_place *places, size_t count,
                                    paimon_error *err) {
  if (to->layout == PAIMON_LAYOUT_BYTES) {
    PM_TRY(gather_bytes(to, sources, places, count, err));
  } else {
    void *values = to->values;
    const size_t width = pm_layout_width(to->layout);
    PM_FOR_WIDTH(width, GATHER)
  }
  to->length = count;
  return gather_nulls(to, sources, source_count, places, err);
}

paimon_status pm_vector_interleave(paimon_vector **out, const paimon_vector *const *sources,
                                   size_t source_count, const pm_place *places, size_t count,
                                   paimon_error *err) {
  const paimon_vector *model = sources[places[0].source];
  const bool nested = model->layout >= PAIMON_LAYOUT_LIST;
  PM_TRY(nested ? pm_vector_like(out, model, count, err)
                : pm_vector_new(out, model->layout, 0, count, err));
  const paimon_status status =
      nested ? gather_nested(*out, sources, places, count, err)
             : gather_scalars(*out, sources, source_count, places, count, err);
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}

/* ---- Keeping dictionaries ---- */

typedef struct recoded_source {
  const paimon_vector *dictionary; /* Retained. */
  uint32_t *codes;                 /* For each of its entries. */
  const uint32_t *indexes;         /* Those of the source's rows, during one interleaving. */
} recoded_source;

void pm_recoder_release(pm_recoder *recoder) {
  for (size_t i = 0; i < PM_ITEM_COUNT(recoder->sources, recoded_source); i++) {
    pm_release(PM_ITEMS(recoder->sources, recoded_source)[i].dictionary);
    free(PM_ITEMS(recoder->sources, recoded_source)[i].codes);
  }
  pm_buffer_release(&recoder->sources);
  pm_distinct_strings_release(&recoder->common);
}

/* Whether all sources have small dictionaries, and recoding those that are new is less work than
 * copying `count` strings. */
static bool recoding_pays(const pm_recoder *recoder, const paimon_vector *const *sources,
                          size_t source_count, size_t count) {
  enum { FEWEST_ROWS = 64 };
  const recoded_source *known = PM_ITEMS(recoder->sources, recoded_source);
  size_t new_entries = 0;
  for (size_t i = 0; i < source_count; i++) {
    if (sources[i] == NULL) {
      continue;
    }
    const paimon_vector *dictionary = sources[i]->dictionary;
    if (dictionary == NULL || !pm_dictionary_is_small(dictionary)) {
      return false;
    }
    if (i >= PM_ITEM_COUNT(recoder->sources, recoded_source) || known[i].dictionary != dictionary) {
      new_entries += dictionary->length;
    }
  }
  return new_entries == 0 || (count >= FEWEST_ROWS && new_entries <= count);
}

static paimon_status recode(recoded_source *source, pm_distinct_strings *common,
                            const paimon_vector *dictionary, paimon_error *err) {
  pm_release(source->dictionary);
  free(source->codes);
  source->dictionary = NULL;
  PM_ALLOCATED(source->codes = malloc(dictionary->length * sizeof *source->codes));
  for (size_t entry = 0; entry < dictionary->length; entry++) {
    PM_TRY(pm_distinct_strings_code(&source->codes[entry], common,
                                    pm_vector_bytes(dictionary, entry), err));
  }
  source->dictionary = pm_retain(dictionary);
  return PAIMON_OK;
}

paimon_status pm_recoder_interleave(paimon_vector **out, pm_recoder *recoder,
                                    const paimon_vector *const *sources, size_t source_count,
                                    const pm_place *places, size_t count, paimon_error *err) {
  /* The strings of earlier files pile up, so we start afresh once there are too many. */
  if (!pm_dictionary_is_small(recoder->common.dictionary)) {
    pm_recoder_release(recoder);
  }
  if (!recoding_pays(recoder, sources, source_count, count)) {
    return pm_vector_interleave(out, sources, source_count, places, count, err);
  }
  *out = NULL;
  const size_t size = source_count * sizeof(recoded_source);
  pm_buffer_zeros(&recoder->sources, size - PM_MIN(recoder->sources.size, size));
  PM_TRY(pm_buffer_check(&recoder->sources, err));
  recoded_source *recoded = PM_ITEMS(recoder->sources, recoded_source);
  for (size_t i = 0; i < source_count; i++) {
    if (sources[i] != NULL && recoded[i].dictionary != sources[i]->dictionary) {
      PM_TRY(recode(&recoded[i], &recoder->common, sources[i]->dictionary, err));
    }
    recoded[i].indexes = sources[i] != NULL ? sources[i]->values : NULL;
  }
  PM_TRY(pm_vector_with_dictionary(out, recoder->common.dictionary, count, err));
  uint32_t *restrict codes = (*out)->values;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    const recoded_source *source = &recoded[places[i].source];
    codes[i] = source->codes[source->indexes[places[i].row]];
  }
  (*out)->length = count;
  return pm_release_if_failed(out, gather_nulls(*out, sources, source_count, places, err));
}
