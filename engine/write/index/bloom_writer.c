/* Writes a `bloom-filter` index. */
#include "engine/write/index/kinds.h"

paimon_status pm_bloom_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err) {
  pm_index_put32(out, input->hash_count);
  uint8_t *bits = pm_buffer_extend(out, input->filter_bytes);
  PM_ALLOCATED(bits);
  memset(bits, 0, input->filter_bytes);
  for (size_t i = 0; i < PM_ITEM_COUNT(input->items, pm_index_item); i++) {
    const uint64_t hash = (uint64_t)PM_ITEMS(input->items, pm_index_item)[i].integer;
    for (uint32_t probe = 1; probe <= input->hash_count; probe++) {
      const uint64_t bit = pm_bloom_index_bit(hash, probe, (uint64_t)input->filter_bytes * 8);
      bits[bit / 8] |= (uint8_t)(1U << bit % 8);
    }
  }
  return PAIMON_OK;
}
