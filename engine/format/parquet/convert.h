/* From stored values to those of the wanted type. Values and their bounds take the same way, and
 * every conversion keeps order. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/format/parquet/schema.h"

typedef struct pq_conversion {
  const pq_node *node;
  paimon_layout layout;
  /* Integers are multiplied by ten to this power, rounding down. */
  int exponent;
} pq_conversion;

/* Fails if the leaf holds another kind of value than `type`. */
paimon_status pm_pq_conversion(pq_conversion *out, const pq_node *leaf, const paimon_type *type,
                               paimon_error *err);

/* Tells the conversions of one file apart, for the cache. The low bit is left clear. */
static inline uint64_t pq_conversion_key(const pq_conversion *conversion) {
  return (uint64_t)conversion->node->leaf << 32 | (uint64_t)(uint8_t)conversion->exponent << 8 |
         (uint64_t)conversion->layout << 1;
}

/* Whether plain values already have the wanted layout. */
bool pm_pq_is_identity(const pq_conversion *conversion);
/* Converts one plain value, without its length. False if it is malformed or does not fit. */
bool pm_pq_convert_one(pm_value *out, const pq_conversion *conversion, pm_slice plain);
/* Converts `count` plain values of a fixed width; a boolean takes a byte. */
paimon_status pm_pq_convert_fixed(paimon_vector **out, const pq_conversion *conversion,
                                  const uint8_t *plain, size_t count, paimon_error *err);
/* Converts BYTES without NULLs. */
paimon_status pm_pq_convert_bytes(paimon_vector **out, const pq_conversion *conversion,
                                  const paimon_vector *bytes, paimon_error *err);
