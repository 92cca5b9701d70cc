/* Writes a `bloom-filter` index: the number of hash functions, and then the bits. */
#include "engine/write/index/kinds.h"

static paimon_status allocate_filter(pm_index_input *input, paimon_error *err) {
  if (input->filter == NULL) {
    PM_ALLOCATED(input->filter = calloc(input->filter_bytes, 1));
  }
  return PAIMON_OK;
}

paimon_status pm_bloom_index_add(pm_index_input *input, uint64_t hash, paimon_error *err) {
  PM_TRY(allocate_filter(input, err));
  for (uint32_t probe = 1; probe <= input->hash_count; probe++) {
    const uint64_t bit = pm_bloom_index_bit(hash, probe, (uint64_t)input->filter_bytes * 8);
    input->filter[bit / 8] |= (uint8_t)(1U << bit % 8);
  }
  return PAIMON_OK;
}

paimon_status pm_bloom_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err) {
  PM_TRY(allocate_filter(input, err));
  pm_index_put32(out, input->hash_count);
  pm_buffer_append(out, input->filter, input->filter_bytes);
  return PAIMON_OK;
}
