/* Reduces the keys of a row to one 64-bit word, so that a join indexes only words. Integer keys are
 * packed into the word if their ranges allow. Other keys are hashed with a random seed, so that no
 * data can be prepared to collide. */
#pragma once

#include "engine/exec/group/hash_index.h"
#include "engine/exec/operator.h"

/* The frames that a collector (engine/exec/source.h) has kept. */
typedef struct pm_frames {
  paimon_vector *const *items;
  size_t count;
} pm_frames;

/* The values of an integer key lie from `least` to `least` + `span`. */
typedef struct pm_key_range {
  int64_t least;
  uint64_t span;
} pm_key_range;

typedef struct pm_key_coding {
  bool is_exact;        /* Whether rows with equal words always have equal keys. */
  pm_key_range *ranges; /* If it is exact: one for each key. */
  pm_key_range words;   /* The words of the frames that the coding was made for. */
  uint64_t seed;
} pm_key_coding;

uint64_t pm_hash_of_bytes(pm_slice bytes, uint64_t seed);

/* Finds the range of an INT64 variable. Returns false if it has no value that is not NULL. */
bool pm_key_range_of(pm_key_range *out, pm_frames frames, size_t variable);

/* Chooses a coding for the keys of `frames`, which are not empty. It lives in `arena`. */
paimon_status pm_key_coding_init(pm_key_coding *out, pm_arena *arena, pm_frames frames,
                                 pm_variables keys, paimon_error *err);

/* Returns the word of each row of a frame from either side of the join. The words are in `scratch`,
 * which has room for PM_FRAME_ROWS, or in the frame. A row with a NULL key gets an arbitrary one.
 */
const uint64_t *pm_key_words(uint64_t *scratch, const pm_key_coding *coding,
                             const paimon_vector *frame, pm_variables keys);

/* Stores 0 in `numbers` for each row that has a NULL key, and returns whether there is any. */
bool pm_clear_null_keys(uint32_t *numbers, const paimon_vector *frame, pm_variables keys);

/* Whether two values of a key are equal. Neither is NULL. */
bool pm_keys_are_equal(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row);
