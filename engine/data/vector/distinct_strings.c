#include "engine/data/vector/distinct_strings.h"

/* Makes sure that there is a dictionary, and that nobody else can see it change. */
static paimon_status own_dictionary(pm_distinct_strings *strings, paimon_error *err) {
  paimon_vector *old = strings->dictionary;
  if (old != NULL && old->object.owners == 1) {
    return PAIMON_OK;
  }
  paimon_status status = pm_vector_new(&strings->dictionary, PAIMON_LAYOUT_BYTES, 0, 0, err);
  if (status == PAIMON_OK && old != NULL) {
    status = pm_vector_append_range(strings->dictionary, old, 0, old->length, err);
  }
  pm_release(old);
  return status;
}

paimon_status pm_distinct_strings_code(uint32_t *out, pm_distinct_strings *strings, pm_slice value,
                                       paimon_error *err) {
  size_t code = pm_map_get(&strings->codes, value);
  if (code == PM_ABSENT) {
    code = strings->codes.count;
    PM_TRY(own_dictionary(strings, err));
    PM_TRY(pm_vector_append_bytes(strings->dictionary, value, err));
    PM_TRY(pm_map_put(&strings->codes, value, code, err));
  }
  *out = (uint32_t)code;
  return PAIMON_OK;
}

void pm_distinct_strings_release(pm_distinct_strings *strings) {
  pm_release(strings->dictionary);
  strings->dictionary = NULL;
  pm_map_release(&strings->codes);
}
