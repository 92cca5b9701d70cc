/* Encodes and decodes Paimon's BinaryRow. Manifests hold partitions, keys and statistics in this
 * form, and buckets are computed from its hash.
 *
 * A row has a big-endian 4-byte field count, a header (a byte for the row kind and a null bit for
 * each field, padded to 8 bytes), an 8-byte slot for each field, and then variable-length data. A
 * slot holds a number, a string of up to 7 bytes, or the place of a longer value in that data. */
#pragma once

#include "engine/data/vector/value.h"

enum { PM_ROW_PREFIX = 4 };

/* Returns 0 if the bytes are too short to be a row. */
size_t pm_row_field_count(pm_slice row);

/* Reads one scalar field, whose bytes are borrowed from `row`. Returns false if that is
 * malformed. */
bool pm_row_get(pm_value *out, pm_slice row, size_t index, const paimon_type *type);
paimon_status pm_row_decode(pm_value *out, pm_slice row, const paimon_type *columns,
                            paimon_error *err);

/* Up to version 1.4, pypaimon wrote timestamps finer than milliseconds, and decimals of more than
 * 18 digits, as plain 64-bit numbers. We call that the short form. pm_row_get treats it as
 * malformed, since such a timestamp has lost its microseconds and is shifted by the writer's time
 * zone. */
bool pm_type_has_short_form(const paimon_type *type);
bool pm_row_has_short_form(pm_slice row, const paimon_type *columns);
/* Like pm_row_get, but also reads the short form. That is inexact, so never skip files by it. */
bool pm_row_get_either(pm_value *out, pm_slice row, size_t index, const paimon_type *type);

/* Orders two decoded rows of type `columns`, as keys are ordered. */
static inline int pm_values_compare(const paimon_type *columns, const pm_value *a,
                                    const pm_value *b) {
  int order = 0;
  for (size_t i = 0; order == 0 && i < columns->field_count; i++) {
    order = pm_value_compare(columns->fields[i].type->layout, &a[i], &b[i]);
  }
  return order;
}

/* Appends the bytes that Java writes for these values, one for each field of `columns`. A nested
 * field must be NULL. */
void pm_row_encode(pm_buffer *out, const paimon_type *columns, const pm_value *values);

/* Java's hashCode of a well-formed row. */
int32_t pm_row_hash(pm_slice row);
