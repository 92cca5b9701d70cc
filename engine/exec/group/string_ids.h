/* Numbers the distinct strings of a key column from 0, so that grouping sees only integers. */
#pragma once

#include "engine/exec/group/hash_index.h"
#include "engine/exec/operator.h"

/* Initialise it with zeros and a `seed`. */
typedef struct pm_string_ids {
  uint64_t seed;
  paimon_vector *strings; /* Row i is the string with id i. NULL before the first frame. */
  pm_buffer hashes;       /* Of uint32_t: the top half of each string's hash. */
  pm_hash_index index;
  size_t longest; /* The size of the longest string. */

  /* The dictionary of the latest frame, which is retained, and how many rows have used it. */
  const paimon_vector *dictionary;
  size_t dictionary_rows;
  /* For each of its codes, the id plus 1, or 0 if no row has had the code. NULL until enough rows
   * have used the dictionary to pay for this array. */
  uint32_t *code_ids;
} pm_string_ids;

/* Gives the id of each row of `column`, which has at most PM_FRAME_ROWS. A NULL gets any id. */
paimon_status pm_string_ids_find(uint64_t *out, pm_string_ids *ids, const paimon_vector *column,
                                 paimon_error *err);
/* The same, but where that is quicker it gives rows new ids without searching. */
paimon_status pm_string_ids_append(uint64_t *out, pm_string_ids *ids, const paimon_vector *column,
                                   paimon_error *err);
/* The bytes of memory that it takes, or will take with one more frame. */
size_t pm_string_ids_size(const pm_string_ids *ids);
/* Frees everything. It may then be used again. */
void pm_string_ids_release(pm_string_ids *ids);
