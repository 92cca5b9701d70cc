/* Converts stored values to the wanted type. The bounds in statistics are converted in the same
 * way, and stay valid because every conversion keeps the order of values. */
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

/* A number that identifies the conversion within its file, for cache keys. Its low bit is 0. */
static inline uint64_t pq_conversion_key(const pq_conversion *conversion) {
  return (uint64_t)conversion->node->leaf << 32 | (uint64_t)(uint8_t)conversion->exponent << 8 |
         (uint64_t)conversion->layout << 1;
}

/* Whether PLAIN values in the file are, byte for byte, the values that the vector needs. */
bool pm_pq_is_identity(const pq_conversion *conversion);
/* Converts one PLAIN value, without its length prefix. False if it is malformed or does not fit. */
bool pm_pq_convert_one(pm_value *out, const pq_conversion *conversion, pm_slice plain);
/* Converts `count` plain values of a fixed width; a boolean takes a byte. */
paimon_status pm_pq_convert_fixed(paimon_vector **out, const pq_conversion *conversion,
                                  const uint8_t *plain, size_t count, paimon_error *err);
/* Converts a vector of the BYTES layout that has no NULLs. */
paimon_status pm_pq_convert_bytes(paimon_vector **out, const pq_conversion *conversion,
                                  const paimon_vector *bytes, paimon_error *err);
