/* Column vectors: Arrow's layout, except that a boolean takes a byte. A batch of rows is a vector
 * of the ROW layout. A vector is built by one owner and then shared (engine/base/object.h); it
 * knows its layout but not its type, so it may outlive any schema.
 *
 * The slot of a NULL holds something harmless: zero, an empty range, or a valid dictionary index.
 * Offsets need not start at 0. */
#pragma once

#include "engine/base/object.h"
#include "engine/data/vector/value.h"

struct paimon_vector {
  pm_object object;
  paimon_layout layout;
  size_t length;
  size_t capacity;   /* Rows that `values` and `validity` have room for. */
  uint8_t *validity; /* NULL if no row is NULL. While building, bits past `length` are set. */
  /* Fixed-width values; `length` + 1 int32 offsets; or, with a dictionary, uint32 indexes. */
  void *values;
  pm_buffer bytes;
  paimon_vector *dictionary; /* BYTES only. It has no NULLs and no dictionary, and is not empty. */
  paimon_vector **children;
  size_t child_count;
  const void *lender; /* The shared object that owns `values` and `bytes`, if this does not. */
};

/* ---- Reading ---- */

#define PM_VALUES(vector, type) ((type *)(vector)->values)

static inline bool pm_vector_is_null(const paimon_vector *vector, size_t row) {
  return vector->validity != NULL && !pm_bit(vector->validity, row);
}

static inline pm_slice pm_vector_bytes(const paimon_vector *vector, size_t row) {
  if (vector->dictionary != NULL) {
    row = PM_VALUES(vector, uint32_t)[row];
    vector = vector->dictionary;
  }
  const int32_t *offsets = vector->values;
  return (pm_slice){vector->bytes.data + offsets[row], (size_t)(offsets[row + 1] - offsets[row])};
}

static inline pm_int128 pm_vector_integer(const paimon_vector *vector, size_t row) {
  switch (vector->layout) {
    case PAIMON_LAYOUT_INT8:
      return PM_VALUES(vector, int8_t)[row];
    case PAIMON_LAYOUT_INT16:
      return PM_VALUES(vector, int16_t)[row];
    case PAIMON_LAYOUT_INT32:
      return PM_VALUES(vector, int32_t)[row];
    case PAIMON_LAYOUT_INT64:
      return PM_VALUES(vector, int64_t)[row];
    default:
      return PM_VALUES(vector, pm_int128)[row];
  }
}

static inline double pm_vector_real(const paimon_vector *vector, size_t row) {
  return vector->layout == PAIMON_LAYOUT_FLOAT ? PM_VALUES(vector, float)[row]
                                               : PM_VALUES(vector, double)[row];
}

/* Where the items of a LIST's row start in its children; they end where the next row's start. */
static inline size_t pm_vector_offset(const paimon_vector *vector, size_t row) {
  return (size_t)PM_VALUES(vector, int32_t)[row];
}

/* A scalar; bytes are borrowed from the vector. */
pm_value pm_vector_get(const paimon_vector *vector, size_t row);
/* Orders two rows of one layout as keys are ordered. Nested values compare item by item. */
int pm_vector_compare(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row);
/* The memory of its rows, not counting a dictionary. */
size_t pm_vector_size(const paimon_vector *vector);

/* ---- Making. The caller releases `*out`. ---- */

/* Empty, with room for `capacity` rows, and with `child_count` children that are still NULL. */
paimon_status pm_vector_new(paimon_vector **out, paimon_layout layout, size_t child_count,
                            size_t capacity, paimon_error *err);
/* Empty, with empty children all the way down: of a type, or of another vector's shape. */
paimon_status pm_vector_of_type(paimon_vector **out, const paimon_type *type, size_t capacity,
                                paimon_error *err);
paimon_status pm_vector_like(paimon_vector **out, const paimon_vector *model, size_t capacity,
                             paimon_error *err);
/* BYTES that index `dictionary`, which it retains. The caller fills `values` and sets `length`. */
paimon_status pm_vector_with_dictionary(paimon_vector **out, const paimon_vector *dictionary,
                                        size_t capacity, paimon_error *err);
/* A batch of `length` rows whose `column_count` columns the caller then sets. */
paimon_status pm_batch_new(paimon_vector **out, size_t column_count, size_t length,
                           paimon_error *err);
/* `count` times `value`, which must be NULL for a nested type. */
paimon_status pm_vector_repeat(paimon_vector **out, const paimon_type *type, pm_value value,
                               size_t count, paimon_error *err);
/* `count` fixed-width values, aligned and padded, in memory of the shared `lender`, which it
 * retains. */
paimon_status pm_vector_borrow(paimon_vector **out, paimon_layout layout, const void *values,
                               size_t count, const void *lender, paimon_error *err);
/* Rows `start` to `start + count`, sharing memory with `from`. */
paimon_status pm_vector_slice(paimon_vector **out, const paimon_vector *from, size_t start,
                              size_t count, paimon_error *err);
/* The listed rows, in any order and with repeats. A dictionary is shared. */
paimon_status pm_vector_take(paimon_vector **out, const paimon_vector *from, const uint32_t *rows,
                             size_t count, paimon_error *err);

/* ---- Appending, to a vector that is not shared and not a slice. After a failure it is only fit
 * to be released. ---- */

/* Makes room for `extra` more rows, which the caller may store itself before raising `length`. */
paimon_status pm_vector_reserve(paimon_vector *vector, size_t extra, paimon_error *err);
/* Makes sure that there is a validity bitmap, in which the caller may then clear bits. */
paimon_status pm_vector_need_validity(paimon_vector *vector, paimon_error *err);

paimon_status pm_vector_append_nulls(paimon_vector *vector, size_t count, paimon_error *err);
/* A scalar, or NULL. An integer is cut to the layout's width. */
paimon_status pm_vector_append(paimon_vector *vector, pm_value value, paimon_error *err);
paimon_status pm_vector_append_bytes(paimon_vector *vector, pm_slice value, paimon_error *err);
/* Ends a row whose content the caller has appended to the children (LIST, ROW) or to `bytes`. */
paimon_status pm_vector_end_row(paimon_vector *vector, paimon_error *err);
/* Rows of a vector of the same shape. The target's dictionary is dropped if the two differ. */
paimon_status pm_vector_append_range(paimon_vector *vector, const paimon_vector *from, size_t start,
                                     size_t count, paimon_error *err);
paimon_status pm_vector_append_rows(paimon_vector *vector, const paimon_vector *from,
                                    const uint32_t *rows, size_t count, paimon_error *err);
/* Keeps the first `length` rows. */
void pm_vector_truncate(paimon_vector *vector, size_t length);
