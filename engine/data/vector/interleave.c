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
  for (size_t i = 0; i < source_count; i++) {
    if (sources[i] != NULL && sources[i]->validity != NULL) {
      PM_TRY(pm_vector_need_validity(to, err));
    }
  }
  for (size_t i = 0; to->validity != NULL && i < count; i++) {
    if (pm_vector_is_null(sources[places[i].source], places[i].row)) {
      pm_bit_clear(to->validity, i);
    }
  }
  return PAIMON_OK;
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
