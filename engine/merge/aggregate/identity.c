#include "engine/merge/aggregate/identity.h"

/* Encodes each item as bytes, and gives equal encodings the same number. */
typedef struct encoder {
  pm_buffer text;
  pm_map items;
  pm_map entries; /* Numbers the entries of nested maps. */
} encoder;

/* Gives the number for the bytes of `text` from `start` on, and removes them from `text`. */
static paimon_status number_of(uint32_t *out, encoder *s, pm_map *known, size_t start,
                               paimon_error *err) {
  PM_TRY(pm_buffer_check(&s->text, err));
  const pm_slice text = {s->text.data + start, s->text.size - start};
  size_t number = pm_map_get(known, text);
  if (number == PM_ABSENT) {
    number = known->count + 1;
    PM_TRY(pm_map_put(known, text, number, err));
  }
  s->text.size = start;
  *out = (uint32_t)number;
  return PAIMON_OK;
}

static paimon_status encode(encoder *s, const paimon_vector *vector, size_t row, paimon_error *err);

static paimon_status encode_children(encoder *s, const paimon_vector *vector, size_t row,
                                     paimon_error *err) {
  for (size_t i = 0; i < vector->child_count; i++) {
    PM_TRY(encode(s, vector->children[i], row, err));
  }
  return PAIMON_OK;
}

static int compare_numbers(const void *a, const void *b) {
  return memcmp(a, b, sizeof(uint32_t));
}

/* The entries of a map have no order, so a map is encoded as the sorted numbers of its entries. */
static paimon_status encode_list(encoder *s, const paimon_vector *vector, size_t row,
                                 paimon_error *err) {
  const size_t first = pm_vector_offset(vector, row);
  const size_t count = pm_vector_offset(vector, row + 1) - first;
  const bool map = vector->child_count == 2;
  pm_buffer_varint(&s->text, count);
  const size_t list_start = s->text.size;
  for (size_t i = 0; i < count; i++) {
    const size_t start = s->text.size;
    PM_TRY(encode_children(s, vector, first + i, err));
    if (map) {
      uint32_t number;
      PM_TRY(number_of(&number, s, &s->entries, start, err));
      pm_buffer_append(&s->text, &number, sizeof number);
    }
  }
  PM_TRY(pm_buffer_check(&s->text, err));
  if (map) {
    qsort(s->text.data + list_start, count, sizeof(uint32_t), compare_numbers);
  }
  return PAIMON_OK;
}

static paimon_status encode(encoder *s, const paimon_vector *vector, size_t row,
                            paimon_error *err) {
  pm_buffer_byte(&s->text, pm_vector_is_null(vector, row));
  if (pm_vector_is_null(vector, row)) {
    return PAIMON_OK;
  }
  if (vector->layout >= PAIMON_LAYOUT_LIST) {
    return vector->layout == PAIMON_LAYOUT_LIST ? encode_list(s, vector, row, err)
                                                : encode_children(s, vector, row, err);
  }
  const pm_value value = pm_vector_get(vector, row);
  if (vector->layout == PAIMON_LAYOUT_BYTES) {
    pm_put_sized(&s->text, value.bytes);
  } else if (pm_layout_is_real(vector->layout)) {
    const double real = isnan(value.real) ? NAN : value.real;
    pm_buffer_append(&s->text, &real, sizeof real);
  } else {
    pm_buffer_append(&s->text, &value.integer, pm_layout_width(vector->layout));
  }
  return PAIMON_OK;
}

static paimon_status identify(uint32_t *id, encoder *s, const pm_fold *fold, size_t item,
                              paimon_error *err) {
  const paimon_vector *items = fold->column->children[0];
  const pm_columns *key = &fold->aggregate->nested_key;
  if (key->count == 0) {
    PM_TRY(encode(s, items, item, err));
  }
  for (size_t i = 0; i < key->count; i++) {
    PM_TRY(encode(s, items->children[key->items[i]], item, err));
  }
  return number_of(id, s, &s->items, 0, err);
}

paimon_status pm_identify_items(uint32_t *ids, const pm_fold *fold, size_t first, size_t count,
                                paimon_error *err) {
  encoder s = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < count; i++) {
    status = identify(&ids[i], &s, fold, first + i, err);
  }
  pm_buffer_release(&s.text);
  pm_map_release(&s.items);
  pm_map_release(&s.entries);
  return status;
}
