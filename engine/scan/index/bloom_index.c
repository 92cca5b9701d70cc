/* Searches a `bloom-filter` index, which has the number of hash functions and then the bits. It
 * does not record NULLs. */
#include <xxhash.h>

#include "engine/scan/index/index.h"

/* A search checks at most this many bits for a key. Skipping the rest only adds false positives. */
enum { MOST_PROBES = 32 };

static uint64_t fold_signed(uint64_t key, unsigned shift) {
  return key ^ (uint64_t)((int64_t)key >> shift);
}

/* Thomas Wang's 64-bit hash, but with right shifts that keep the sign, as Paimon has it. */
static uint64_t mix(uint64_t key) {
  key = fold_signed((key << 21) - key - 1, 24);
  key = fold_signed(key * 265, 14);
  key = fold_signed(key * 21, 28);
  return key + (key << 31);
}

uint64_t pm_bloom_index_hash(paimon_layout layout, const pm_value *value) {
  switch (layout) {
    case PAIMON_LAYOUT_BYTES:
      return XXH64(value->bytes.data, value->bytes.size, 0);
    case PAIMON_LAYOUT_FLOAT:
      return mix((uint64_t)(int32_t)pm_load_le32(&(float){(float)value->real}));
    case PAIMON_LAYOUT_DOUBLE:
      return mix(pm_load_le64(&value->real));
    default:
      return mix((uint64_t)value->integer);
  }
}

static paimon_status may_contain(bool *out, pm_index *index, uint32_t probes, uint64_t hash,
                                 paimon_error *err) {
  const uint64_t bit_count = (index->size - sizeof(uint32_t)) * 8;
  *out = true;
  for (uint32_t i = 1; *out && i <= probes; i++) {
    const uint64_t bit = pm_bloom_index_bit(hash, i, bit_count);
    pm_input in;
    PM_TRY(pm_index_read(&in, index, sizeof(uint32_t) + bit / 8, 1, err));
    *out = pm_bit(in.next, bit % 8);
  }
  return PAIMON_OK;
}

paimon_status pm_bloom_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err) {
  if (keys->null || !pm_leaf_is_points(keys)) {
    return PAIMON_OK;
  }
  if (index->size <= sizeof(uint32_t)) {
    return pm_corrupt(err, "it has no bits");
  }
  pm_input in;
  PM_TRY(pm_index_read(&in, index, 0, sizeof(uint32_t), err));
  const uint32_t functions = pm_input_be32(&in);
  bool found = false;
  for (size_t i = 0; !found && i < keys->interval_count; i++) {
    const uint64_t hash = pm_bloom_index_hash(keys->layout, &keys->intervals[i].low);
    PM_TRY(may_contain(&found, index, PM_MIN(functions, (uint32_t)MOST_PROBES), hash, err));
  }
  index->known_rows = found ? 0 : INT64_MAX;
  return PAIMON_OK;
}
