/* Builds variants: implements the pm_variant_writer of variant.h. */
#include "engine/base/limits.h"
#include "engine/data/text/number.h"
#include "engine/data/variant/variant.h"

/* Java refuses to read a larger value or larger metadata. */
#define SIZE_LIMIT ((size_t)128 << 20)

typedef struct item {
  pm_slice key;
  size_t id;
  size_t position;
} item;

void pm_variant_put(pm_variant_writer *writer, pm_variant_kind kind, const void *payload,
                    size_t size) {
  pm_buffer_byte(&writer->value, (uint8_t)(kind << 2 | PM_VARIANT_PRIMITIVE));
  pm_buffer_append(&writer->value, payload, size);
}

void pm_variant_put_integer(pm_variant_writer *writer, int64_t value) {
  const unsigned step = value == (int8_t)value    ? 0
                        : value == (int16_t)value ? 1
                        : value == (int32_t)value ? 2
                                                  : 3;
  pm_variant_put(writer, PM_VARIANT_INT8 + step, &value, (size_t)1 << step);
}

void pm_variant_put_decimal(pm_variant_writer *writer, pm_int128 unscaled, int32_t scale) {
  const unsigned step = scale <= 9 && pm_decimal_fits(unscaled, 9)     ? 0
                        : scale <= 18 && pm_decimal_fits(unscaled, 18) ? 1
                                                                       : 2;
  pm_variant_put(writer, PM_VARIANT_DECIMAL4 + step, &scale, 1);
  pm_buffer_append(&writer->value, &unscaled, (size_t)4 << step);
}

void pm_variant_put_bytes(pm_variant_writer *writer, pm_variant_kind kind, pm_slice bytes) {
  if (kind == PM_VARIANT_STRING && bytes.size < 64) {
    pm_buffer_byte(&writer->value, (uint8_t)(bytes.size << 2 | PM_VARIANT_SHORT_STRING));
  } else {
    pm_variant_put(writer, kind, &bytes.size, 4);
  }
  pm_buffer_append(&writer->value, bytes.data, bytes.size);
}

static paimon_status check(const pm_variant_writer *writer, paimon_error *err) {
  if (writer->value.failed || writer->items.failed || writer->key_text.failed ||
      writer->key_ends.failed) {
    return pm_no_memory(err);
  }
  if (writer->value.size > SIZE_LIMIT ||
      writer->key_text.size + writer->key_ends.size + 9 > SIZE_LIMIT) {
    return pm_invalid(err, "a variant may not exceed 128 MiB");
  }
  return PAIMON_OK;
}

/* ---- Containers ---- */

pm_variant_mark pm_variant_begin(const pm_variant_writer *writer) {
  return (pm_variant_mark){writer->value.size, PM_ITEM_COUNT(writer->items, item)};
}

void pm_variant_element(pm_variant_writer *writer) {
  pm_buffer_append(&writer->items, &(item){.position = writer->value.size}, sizeof(item));
}

paimon_status pm_variant_member(pm_variant_writer *writer, pm_slice key, paimon_error *err) {
  size_t id = pm_map_get(&writer->key_ids, key);
  if (id == PM_ABSENT) {
    id = writer->key_ids.count;
    PM_TRY(pm_map_put(&writer->key_ids, key, id, err));
    pm_buffer_append(&writer->key_text, key.data, key.size);
    pm_buffer_append(&writer->key_ends, &writer->key_text.size, sizeof(uint32_t));
  }
  pm_buffer_append(&writer->items, &(item){key, id, writer->value.size}, sizeof(item));
  return check(writer, err);
}

/* Java searches an object's keys in UTF-16 order, in which U+E000 to U+FFFF come last. So this
 * ranks their first UTF-8 bytes, 0xEE and 0xEF, above all other bytes. */
static int key_rank(uint8_t byte) {
  return byte == 0xEE || byte == 0xEF ? byte + 0x100 : byte;
}

static int compare_keys(const void *left, const void *right) {
  const pm_slice a = ((const item *)left)->key;
  const pm_slice b = ((const item *)right)->key;
  for (size_t i = 0; i < PM_MIN(a.size, b.size); i++) {
    if (a.data[i] != b.data[i]) {
      return key_rank(a.data[i]) - key_rank(b.data[i]);
    }
  }
  return PM_ORDER(a.size, b.size);
}

static size_t width_of(size_t value) {
  return value <= 0xFF ? 1 : value <= 0xFFFF ? 2 : value <= 0xFFFFFF ? 3 : 4;
}

static uint8_t *store(uint8_t *to, size_t value, size_t width) {
  memcpy(to, &value, width);
  return to + width;
}

/* Sorts an object's members and gives the width of their ids. */
static paimon_status order_members(size_t *id_width, item *members, size_t count,
                                   paimon_error *err) {
  *id_width = 1;
  if (count > 1) {
    qsort(members, count, sizeof *members, compare_keys);
  }
  for (size_t i = 0; i < count; i++) {
    const pm_slice key = members[i].key;
    if (i > 0 && members[i].id == members[i - 1].id) {
      return pm_invalid(err, "an object has the key \"%.*s\" twice",
                        (int)PM_MIN(key.size, (size_t)100), key.data);
    }
    *id_width = PM_MAX(*id_width, width_of(members[i].id));
  }
  return PAIMON_OK;
}

paimon_status pm_variant_end(pm_variant_writer *writer, pm_variant_mark mark, pm_variant_kind kind,
                             paimon_error *err) {
  PM_TRY(check(writer, err));
  const size_t count = PM_ITEM_COUNT(writer->items, item) - mark.first_item;
  item *items = count == 0 ? NULL : PM_ITEMS(writer->items, item) + mark.first_item;
  const size_t size = writer->value.size - mark.position;
  const size_t width = width_of(size);
  const size_t large = count > 0xFF;
  size_t id_width = 0;
  size_t header = large << 4 | (width - 1) << 2 | PM_VARIANT_ARRAY_TAG;
  if (kind == PM_VARIANT_OBJECT) {
    PM_TRY(order_members(&id_width, items, count, err));
    header = large << 6 | (id_width - 1) << 4 | (width - 1) << 2 | PM_VARIANT_OBJECT_TAG;
  }
  const size_t header_size = 2 + 3 * large + count * id_width + (count + 1) * width;
  PM_ALLOCATED(pm_buffer_extend(&writer->value, header_size));
  uint8_t *at = writer->value.data + mark.position;
  memmove(at + header_size, at, size);
  at = store(store(at, header, 1), count, 1 + 3 * large);
  for (size_t i = 0; i < count; i++) {
    at = store(at, items[i].id, id_width);
  }
  for (size_t i = 0; i < count; i++) {
    at = store(at, items[i].position - mark.position, width);
  }
  store(at, size, width);
  writer->items.size = mark.first_item * sizeof(item);
  return PAIMON_OK;
}

/* ---- Whole values ---- */

paimon_status pm_variant_put_copy(pm_variant_writer *writer, const pm_variant *value,
                                  pm_variant_walk *walk, int depth, paimon_error *err) {
  PM_TRY(pm_variant_visit(walk, value, depth, err));
  if (value->kind < PM_VARIANT_OBJECT) {
    pm_buffer_append(&writer->value, value->whole.data, value->whole.size);
    return PAIMON_OK;
  }
  const pm_variant_mark mark = pm_variant_begin(writer);
  for (size_t i = 0; i < value->count; i++) {
    if (value->kind == PM_VARIANT_OBJECT) {
      pm_slice key;
      PM_TRY(pm_variant_key(&key, value, i, &walk->keys, err));
      PM_TRY(pm_variant_member(writer, key, err));
    } else {
      pm_variant_element(writer);
    }
    pm_variant child;
    PM_TRY(pm_variant_item(&child, value, i, err));
    PM_TRY(pm_variant_put_copy(writer, &child, walk, depth + 1, err));
  }
  return pm_variant_end(writer, mark, value->kind, err);
}

/* Writes a number as an integer if it fits, else as a decimal if it fits and has no exponent, and
 * else as a double. */
static void put_number(pm_variant_writer *writer, pm_slice text) {
  int64_t integer;
  if (pm_parse_int64(&integer, text)) {
    pm_variant_put_integer(writer, integer);
    return;
  }
  pm_number number;
  pm_int128 unscaled;
  bool exact;
  pm_number_scan(&number, text);
  if (!number.has_exponent && number.fraction.size <= PM_MAX_DIGITS &&
      pm_number_round(&unscaled, &exact, &number, (int32_t)number.fraction.size)) {
    pm_variant_put_decimal(writer, unscaled, (int32_t)number.fraction.size);
  } else {
    const double real = pm_number_real(&number, false);
    pm_variant_put(writer, PM_VARIANT_DOUBLE, &real, sizeof real);
  }
}

static paimon_status put_json_container(pm_variant_writer *writer, const pm_json_value *json,
                                        int depth, paimon_error *err) {
  const bool object = json->kind == PM_JSON_OBJECT;
  const pm_variant_mark mark = pm_variant_begin(writer);
  for (const pm_json_value *child = json->first; child != NULL; child = child->next) {
    if (object) {
      PM_TRY(pm_variant_member(writer, child->name, err));
    } else {
      pm_variant_element(writer);
    }
    PM_TRY(pm_variant_put_json(writer, child, depth + 1, err));
  }
  return pm_variant_end(writer, mark, object ? PM_VARIANT_OBJECT : PM_VARIANT_ARRAY, err);
}

paimon_status pm_variant_put_json(pm_variant_writer *writer, const pm_json_value *json, int depth,
                                  paimon_error *err) {
  if (depth > PM_MAX_DEPTH) {
    return pm_invalid(err, "a variant may not be nested more than %d deep", PM_MAX_DEPTH);
  }
  switch (json->kind) {
    case PM_JSON_NULL:
      pm_variant_put(writer, PM_VARIANT_NULL, NULL, 0);
      return PAIMON_OK;
    case PM_JSON_BOOLEAN:
      pm_variant_put(writer, json->text.data[0] == 't' ? PM_VARIANT_TRUE : PM_VARIANT_FALSE, NULL,
                     0);
      return PAIMON_OK;
    case PM_JSON_NUMBER:
      put_number(writer, json->text);
      return PAIMON_OK;
    case PM_JSON_STRING:
      pm_variant_put_bytes(writer, PM_VARIANT_STRING, json->text);
      return PAIMON_OK;
    default:
      return put_json_container(writer, json, depth, err);
  }
}

static void write_metadata(pm_buffer *out, const pm_variant_writer *writer) {
  const size_t count = PM_ITEM_COUNT(writer->key_ends, uint32_t);
  const size_t width = width_of(PM_MAX(count, writer->key_text.size));
  pm_buffer_byte(out, (uint8_t)((width - 1) << 6 | 1));
  pm_buffer_append(out, &count, width);
  pm_buffer_zeros(out, width);
  for (size_t i = 0; i < count; i++) {
    pm_buffer_append(out, &PM_ITEMS(writer->key_ends, uint32_t)[i], width);
  }
  pm_buffer_append(out, writer->key_text.data, writer->key_text.size);
}

paimon_status pm_variant_finish(pm_variant_writer *writer, paimon_vector *vector,
                                paimon_error *err) {
  PM_TRY(check(writer, err));
  PM_TRY(pm_vector_append_bytes(vector->children[0], pm_buffer_slice(&writer->value), err));
  write_metadata(&vector->children[1]->bytes, writer);
  PM_TRY(pm_vector_end_row(vector->children[1], err));
  return pm_vector_end_row(vector, err);
}

void pm_variant_reset(pm_variant_writer *writer) {
  pm_buffer *const buffers[] = {&writer->value, &writer->items, &writer->key_text,
                                &writer->key_ends};
  for (size_t i = 0; i < PM_COUNT(buffers); i++) {
    buffers[i]->size = 0;
    buffers[i]->failed = false;
  }
  pm_map_release(&writer->key_ids);
}

void pm_variant_writer_release(pm_variant_writer *writer) {
  pm_buffer_release(&writer->value);
  pm_buffer_release(&writer->items);
  pm_buffer_release(&writer->key_text);
  pm_buffer_release(&writer->key_ends);
  pm_map_release(&writer->key_ids);
}
