/* Numbers distinct keys from 0, in the order of their arrival. A key is a fixed number of 64-bit
 * words. The index changes its method to suit the keys that it has seen. */
#pragma once

#include "engine/exec/group/hash_index.h"
#include "engine/exec/operator.h"

typedef enum pm_key_method {
  PM_KEYS_ASCENDING, /* The keys have one word and ascend, so only the last can come again. */
  PM_KEYS_DIRECT,    /* The words lie in small ranges, and are coordinates in an array. */
  PM_KEYS_HASHED,
} pm_key_method;

/* The values that one word of a key may have in the direct array: `count` of them, from `first`.
 * Their coordinates start at 1, because 0 is for NULL. */
typedef struct pm_key_range {
  uint64_t first;
  uint64_t count;
} pm_key_range;

/* Initialise the first four members, and zero the rest. */
typedef struct pm_key_index {
  size_t width; /* The words in a key; at least 1. */
  uint64_t seed;
  uint64_t null_word; /* The word that stands for NULL. */
  size_t most_cells;  /* The largest size of the direct array; below 2^32. */

  size_t count;
  pm_buffer keys;     /* Of uint64_t: the words of each key in turn. */
  bool has_descended; /* Whether any row's first word was below that of the row before it. */
  pm_key_method method;
  pm_key_range *ranges; /* One for each word. */
  uint32_t *cells;      /* The direct array. It has each key's number plus 1, and otherwise 0. */
  size_t cell_count;
  pm_hash_index hashed;
  size_t first_hashed; /* Earlier keys are left out of `hashed`, since they cannot come again. */
  uint64_t *hashes;    /* Scratch for one frame. */
} pm_key_index;

/* Gives the numbers of `length` keys, from 1 to PM_FRAME_ROWS, and adds those that are new. Word k
 * of row i is `words[k][i]`. */
paimon_status pm_key_index_find(uint32_t *out, pm_key_index *index, const uint64_t *const *words,
                                size_t length, paimon_error *err);
/* Like pm_key_index_find, but gives every row a new number without searching. Nothing can be found
 * afterwards, until the index has been released. */
paimon_status pm_key_index_append(uint32_t *out, pm_key_index *index, const uint64_t *const *words,
                                  size_t length, paimon_error *err);
/* Gives bounds for the first words of the keys, NULL aside, as signed numbers. Returns false if
 * they are not known without a search. */
bool pm_key_index_bounds(int64_t *low, int64_t *high, const pm_key_index *index);
/* The bytes of memory that it takes, or will take with one more frame. */
size_t pm_key_index_size(const pm_key_index *index);
/* Frees everything. It may then be used again. */
void pm_key_index_release(pm_key_index *index);
