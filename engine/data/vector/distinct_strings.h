/* Gathers distinct strings into one small dictionary, so that vectors that come from several
 * sources can share it. A string keeps its code as the dictionary grows. */
#pragma once

#include "engine/base/map.h"
#include "engine/data/vector/vector.h"

/* A dictionary with more strings, or more bytes, is no longer small. */
enum { PM_FEW_STRINGS = 2048, PM_FEW_STRING_BYTES = 256 << 10 };

/* A zeroed struct is empty. */
typedef struct pm_distinct_strings {
  /* NULL while there is no string. Others may retain it: it is then copied before it grows. */
  paimon_vector *dictionary;
  pm_map codes;
} pm_distinct_strings;

/* Gives the code of `value`, which is added if it is new. */
paimon_status pm_distinct_strings_code(uint32_t *out, pm_distinct_strings *strings, pm_slice value,
                                       paimon_error *err);
void pm_distinct_strings_release(pm_distinct_strings *strings);

/* Accepts NULL, which is small. */
static inline bool pm_dictionary_is_small(const paimon_vector *dictionary) {
  return dictionary == NULL ||
         (dictionary->length <= PM_FEW_STRINGS && dictionary->bytes.size <= PM_FEW_STRING_BYTES);
}
