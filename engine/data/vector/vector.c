/* Makes and reads vectors. vector_append.c adds rows to them. */
#include "engine/data/vector/vector.h"
#include "paimonlite/paimon_read.h"

static void vector_clear(void *self) {
  paimon_vector *vector = self;
  if (vector->lender == NULL) {
    free(vector->values);
    pm_buffer_release(&vector->bytes);
  }
  free(vector->validity);
  for (size_t i = 0; i < vector->child_count; i++) {
    pm_release(vector->children[i]);
  }
  pm_release(vector->dictionary);
  pm_release(vector->lender);
}

static paimon_vector *vector_shell(paimon_layout layout, size_t child_count) {
  paimon_vector *vector =
      pm_object_new(sizeof *vector + child_count * sizeof(paimon_vector *), vector_clear);
  if (vector != NULL) {
    vector->layout = layout;
    vector->children = (paimon_vector **)(vector + 1);
    vector->child_count = child_count;
  }
  return vector;
}

/* Puts `vector` into `*out` if `status` is PAIMON_OK, and otherwise frees it. */
static paimon_status finish(paimon_vector **out, paimon_vector *vector, paimon_status status) {
  if (status != PAIMON_OK) {
    pm_release(vector);
    vector = NULL;
  }
  *out = vector;
  return status;
}

paimon_status pm_vector_new(paimon_vector **out, paimon_layout layout, size_t child_count,
                            size_t capacity, paimon_error *err) {
  *out = NULL;
  paimon_vector *vector = vector_shell(layout, child_count);
  PM_ALLOCATED(vector);
  paimon_status status = pm_vector_reserve(vector, PM_MAX(capacity, (size_t)1), err);
  if (status == PAIMON_OK && (layout == PAIMON_LAYOUT_BYTES || layout == PAIMON_LAYOUT_LIST)) {
    PM_VALUES(vector, int32_t)[0] = 0;
  }
  if (status == PAIMON_OK && layout == PAIMON_LAYOUT_BYTES &&
      !pm_buffer_reserve(&vector->bytes, 0)) {
    status = pm_no_memory(err);
  }
  return finish(out, vector, status);
}

paimon_status pm_vector_of_type(paimon_vector **out, const paimon_type *type, size_t capacity,
                                paimon_error *err) {
  paimon_status status = pm_vector_new(out, type->layout, type->field_count, capacity, err);
  for (size_t i = 0; status == PAIMON_OK && i < type->field_count; i++) {
    status = pm_vector_of_type(&(*out)->children[i], type->fields[i].type, capacity, err);
  }
  return finish(out, *out, status);
}

paimon_status pm_vector_like(paimon_vector **out, const paimon_vector *model, size_t capacity,
                             paimon_error *err) {
  if (model->dictionary != NULL) {
    return pm_vector_with_dictionary(out, model->dictionary, capacity, err);
  }
  paimon_status status = pm_vector_new(out, model->layout, model->child_count, capacity, err);
  for (size_t i = 0; status == PAIMON_OK && i < model->child_count; i++) {
    status = pm_vector_like(&(*out)->children[i], model->children[i], capacity, err);
  }
  return finish(out, *out, status);
}

paimon_status pm_vector_with_dictionary(paimon_vector **out, const paimon_vector *dictionary,
                                        size_t capacity, paimon_error *err) {
  *out = NULL;
  paimon_vector *vector = vector_shell(PAIMON_LAYOUT_BYTES, 0);
  PM_ALLOCATED(vector);
  vector->dictionary = pm_retain(dictionary);
  return finish(out, vector, pm_vector_reserve(vector, PM_MAX(capacity, (size_t)1), err));
}

paimon_status pm_batch_new(paimon_vector **out, size_t column_count, size_t length,
                           paimon_error *err) {
  PM_ALLOCATED(*out = vector_shell(PAIMON_LAYOUT_ROW, column_count));
  (*out)->length = (*out)->capacity = length;
  return PAIMON_OK;
}

paimon_status pm_vector_repeat(paimon_vector **out, const paimon_type *type, pm_value value,
                               size_t count, paimon_error *err) {
  paimon_vector *one = NULL;
  paimon_status status;
  *out = NULL;
  if (value.null) {
    PM_STEP(pm_vector_of_type(out, type, count, err));
    PM_STEP(pm_vector_append_nulls(*out, count, err));
    goto done;
  }
  PM_STEP(pm_vector_of_type(&one, type, 1, err));
  PM_STEP(pm_vector_append(one, value, err));
  const size_t width = pm_layout_width(type->layout);
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    PM_STEP(pm_vector_with_dictionary(out, one, count, err));
    memset((*out)->values, 0, count * width);
  } else {
    PM_STEP(pm_vector_of_type(out, type, count, err));
    uint8_t *to = (*out)->values;
    memcpy(to, one->values, width);
    for (size_t filled = 1; filled < count; filled *= 2) {
      memcpy(to + filled * width, to, PM_MIN(filled, count - filled) * width);
    }
  }
  (*out)->length = count;

done:
  pm_release(one);
  return finish(out, *out, status);
}

paimon_status pm_vector_borrow(paimon_vector **out, paimon_layout layout, const void *values,
                               size_t count, const void *lender, paimon_error *err) {
  PM_ALLOCATED(*out = vector_shell(layout, 0));
  (*out)->length = (*out)->capacity = count;
  (*out)->values = (void *)values;
  (*out)->lender = pm_retain(lender);
  return PAIMON_OK;
}

paimon_status pm_vector_slice(paimon_vector **out, const paimon_vector *from, size_t start,
                              size_t count, paimon_error *err) {
  if (start == 0 && count == from->length) {
    *out = pm_retain(from);
    return PAIMON_OK;
  }
  paimon_vector *slice = *out = vector_shell(from->layout, from->child_count);
  PM_ALLOCATED(slice);
  slice->length = slice->capacity = count;
  slice->dictionary = pm_retain(from->dictionary);
  if (from->layout != PAIMON_LAYOUT_ROW) {
    slice->lender = pm_retain(from->lender != NULL ? from->lender : from);
    slice->values = (uint8_t *)from->values + start * pm_layout_width(from->layout);
    slice->bytes = from->bytes;
  }
  paimon_status status = from->validity == NULL ? PAIMON_OK : pm_vector_need_validity(slice, err);
  if (slice->validity != NULL) {
    pm_bits_copy(slice->validity, 0, from->validity, start, count);
  }
  for (size_t i = 0; status == PAIMON_OK && i < from->child_count; i++) {
    if (from->layout == PAIMON_LAYOUT_LIST) {
      slice->children[i] = pm_retain(from->children[i]);
    } else {
      status = pm_vector_slice(&slice->children[i], from->children[i], start, count, err);
    }
  }
  return finish(out, slice, status);
}

paimon_status pm_vector_take(paimon_vector **out, const paimon_vector *from, const uint32_t *rows,
                             size_t count, paimon_error *err) {
  PM_TRY(pm_vector_like(out, from, count, err));
  return finish(out, *out, pm_vector_append_rows(*out, from, rows, count, err));
}

pm_value pm_vector_get(const paimon_vector *vector, size_t row) {
  if (pm_vector_is_null(vector, row)) {
    return PM_NULL_VALUE;
  }
  if (pm_layout_is_integer(vector->layout)) {
    return (pm_value){.integer = pm_vector_integer(vector, row)};
  }
  return vector->layout == PAIMON_LAYOUT_BYTES ? (pm_value){.bytes = pm_vector_bytes(vector, row)}
                                               : (pm_value){.real = pm_vector_real(vector, row)};
}

static int compare_children(const paimon_vector *a, size_t a_row, const paimon_vector *b,
                            size_t b_row) {
  int order = 0;
  for (size_t i = 0; order == 0 && i < a->child_count; i++) {
    order = pm_vector_compare(a->children[i], a_row, b->children[i], b_row);
  }
  return order;
}

static int compare_lists(const paimon_vector *a, size_t a_row, const paimon_vector *b,
                         size_t b_row) {
  const size_t a_start = pm_vector_offset(a, a_row);
  const size_t b_start = pm_vector_offset(b, b_row);
  const size_t a_count = pm_vector_offset(a, a_row + 1) - a_start;
  const size_t b_count = pm_vector_offset(b, b_row + 1) - b_start;
  for (size_t i = 0; i < PM_MIN(a_count, b_count); i++) {
    const int order = compare_children(a, a_start + i, b, b_start + i);
    if (order != 0) {
      return order;
    }
  }
  return PM_ORDER(a_count, b_count);
}

int pm_vector_compare(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row) {
  const bool a_null = pm_vector_is_null(a, a_row);
  const bool b_null = pm_vector_is_null(b, b_row);
  if (a_null || b_null) {
    return b_null - a_null;
  }
  switch (a->layout) {
    case PAIMON_LAYOUT_FLOAT:
    case PAIMON_LAYOUT_DOUBLE:
      return pm_real_compare(pm_vector_real(a, a_row), pm_vector_real(b, b_row));
    case PAIMON_LAYOUT_BYTES:
      return pm_slice_compare(pm_vector_bytes(a, a_row), pm_vector_bytes(b, b_row));
    case PAIMON_LAYOUT_LIST:
      return compare_lists(a, a_row, b, b_row);
    case PAIMON_LAYOUT_ROW:
      return compare_children(a, a_row, b, b_row);
    default: {
      const pm_int128 left = pm_vector_integer(a, a_row);
      const pm_int128 right = pm_vector_integer(b, b_row);
      return PM_ORDER(left, right);
    }
  }
}

size_t pm_vector_size(const paimon_vector *vector) {
  size_t size = sizeof *vector + vector->capacity * pm_layout_width(vector->layout);
  if (vector->validity != NULL) {
    size += vector->capacity / 8;
  }
  if (vector->lender == NULL) {
    size += vector->bytes.capacity;
  } else if (vector->layout == PAIMON_LAYOUT_BYTES && vector->dictionary == NULL) {
    size += pm_vector_offset(vector, vector->length) - pm_vector_offset(vector, 0);
  }
  for (size_t i = 0; i < vector->child_count; i++) {
    size += pm_vector_size(vector->children[i]);
  }
  return size;
}

paimon_view paimon_vector_view(const paimon_vector *vector) {
  const paimon_vector *entries = vector->dictionary != NULL ? vector->dictionary : vector;
  return (paimon_view){.layout = vector->layout,
                       .length = vector->length,
                       .validity = vector->validity,
                       .values = entries->values,
                       .bytes = entries->bytes.data,
                       .indexes = vector->dictionary != NULL ? vector->values : NULL};
}

const paimon_vector *paimon_vector_child(const paimon_vector *vector, size_t index) {
  return vector->children[index];
}

void paimon_vector_free(paimon_vector *vector) {
  pm_release(vector);
}
