/* A vector holds the values of one column for a batch of rows, laid out as in Arrow except that a
 * boolean takes a byte. A whole batch is a vector of the ROW layout. One owner builds a vector, and
 * may then share it (engine/base/object.h). It records its physical layout, such as INT32, but has
 * no pointer to its type, such as DATE, so it may outlive any schema.
 *
 * A NULL row still has a value that is safe to read: zero, an empty range, or a valid dictionary
 * index. Offsets need not start at 0. */
#pragma once

#include "engine/base/object.h"
#include "engine/data/vector/value.h"

struct paimon_vector {
  pm_object object;
  paimon_layout layout;
  size_t length;
  size_t capacity;   /* Rows that `values` and `validity` have room for. */
  uint8_t *validity; /* NULL if no row is NULL. While building, bits past `length` are set. */
  /* Holds fixed-width values, or `length` + 1 int32 offsets, or uint32 indexes into
   * `dictionary`. */
  void *values;
  pm_buffer bytes;
  /* Only for BYTES. A dictionary is never empty, and has no NULLs and no dictionary of its own. */
  paimon_vector *dictionary;
  paimon_vector **children;
  size_t child_count;
  const void *lender; /* If not NULL, the shared object that owns `values` and `bytes`. */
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

/* Gives a row's scalar value. Its bytes are borrowed from the vector. */
pm_value pm_vector_get(const paimon_vector *vector, size_t row);
/* Orders two rows of one layout as keys are ordered. Nested values compare item by item. */
int pm_vector_compare(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row);
/* The bytes of memory that the vector and its children take, not counting a dictionary. */
size_t pm_vector_size(const paimon_vector *vector);

/* ---- Making. The caller releases `*out`. ---- */

/* Makes an empty vector with room for `capacity` rows. The caller sets its children. */
paimon_status pm_vector_new(paimon_vector **out, paimon_layout layout, size_t child_count,
                            size_t capacity, paimon_error *err);
/* These make an empty vector with all its children, shaped like a type or like another vector. */
paimon_status pm_vector_of_type(paimon_vector **out, const paimon_type *type, size_t capacity,
                                paimon_error *err);
paimon_status pm_vector_like(paimon_vector **out, const paimon_vector *model, size_t capacity,
                             paimon_error *err);
/* Makes a BYTES vector that retains `dictionary`. The caller fills `values` and sets `length`. */
paimon_status pm_vector_with_dictionary(paimon_vector **out, const paimon_vector *dictionary,
                                        size_t capacity, paimon_error *err);
/* Makes a batch of `length` rows. The caller then sets its `column_count` columns. */
paimon_status pm_batch_new(paimon_vector **out, size_t column_count, size_t length,
                           paimon_error *err);
/* Makes a vector with `value` in all `count` rows. If `type` is nested, `value` must be NULL. */
paimon_status pm_vector_repeat(paimon_vector **out, const paimon_type *type, pm_value value,
                               size_t count, paimon_error *err);
/* Wraps `count` fixed-width values without copying them. They must be aligned, be followed by
 * PM_PADDING bytes, and belong to the shared object `lender`, which the vector retains. */
paimon_status pm_vector_borrow(paimon_vector **out, paimon_layout layout, const void *values,
                               size_t count, const void *lender, paimon_error *err);
/* Gives the `count` rows from `start` on, sharing memory with `from`. */
paimon_status pm_vector_slice(paimon_vector **out, const paimon_vector *from, size_t start,
                              size_t count, paimon_error *err);
/* Copies the listed rows, which may be in any order and repeat. A dictionary is shared. */
paimon_status pm_vector_take(paimon_vector **out, const paimon_vector *from, const uint32_t *rows,
                             size_t count, paimon_error *err);

/* ---- Appending. The vector must not be shared or a slice. After a failure, the caller can only
 * release it. ---- */

/* Makes room for `extra` more rows, which the caller may store itself before raising `length`. */
paimon_status pm_vector_reserve(paimon_vector *vector, size_t extra, paimon_error *err);
/* Makes sure that there is a validity bitmap, in which the caller may then clear bits. */
paimon_status pm_vector_need_validity(paimon_vector *vector, paimon_error *err);

paimon_status pm_vector_append_nulls(paimon_vector *vector, size_t count, paimon_error *err);
/* Appends a scalar or a NULL. An integer is cut to the layout's width. */
paimon_status pm_vector_append(paimon_vector *vector, pm_value value, paimon_error *err);
paimon_status pm_vector_append_bytes(paimon_vector *vector, pm_slice value, paimon_error *err);
/* Ends a row whose content the caller has appended to the children (LIST, ROW) or to `bytes`. */
paimon_status pm_vector_end_row(paimon_vector *vector, paimon_error *err);
/* These append rows of a vector with the same layout and children. If the two have different
 * dictionaries, the target is first turned into plain strings. */
paimon_status pm_vector_append_range(paimon_vector *vector, const paimon_vector *from, size_t start,
                                     size_t count, paimon_error *err);
paimon_status pm_vector_append_rows(paimon_vector *vector, const paimon_vector *from,
                                    const uint32_t *rows, size_t count, paimon_error *err);
void pm_vector_truncate(paimon_vector *vector, size_t length);
