#include "engine/data/variant/variant_get.h"

#include "engine/data/text/cast.h"
#include "engine/data/text/decimal.h"
#include "engine/data/text/number.h"
#include "engine/data/type/type_text.h"
#include "engine/data/variant/variant.h"

/* ---- Paths ---- */

/* Takes one step of a path from the front of `*text`, or returns false if there is none. For an
 * array index, `*key` is empty. */
static bool take_step(pm_slice *key, size_t *index, const char **text) {
  const char *at = *text;
  if (at[0] == '.') {
    *key = (pm_slice){(const uint8_t *)at + 1, strcspn(at + 1, ".[")};
    *text = at + 1 + key->size;
    return key->size > 0;
  }
  if (at[0] != '[') {
    return false;
  }
  if (at[1] == '\'' || at[1] == '"') {
    const char *end = strchr(at + 2, at[1]);
    if (end == NULL || end == at + 2 || end[1] != ']') {
      return false;
    }
    *key = (pm_slice){(const uint8_t *)at + 2, (size_t)(end - at - 2)};
    *text = end + 2;
    return true;
  }
  pm_slice rest = pm_slice_of(at + 1);
  const pm_slice digits = pm_take_digits(&rest);
  *key = (pm_slice){0};
  *index = (size_t)pm_digits_value(digits);
  const bool closed = digits.size > 0 && pm_take_character(&rest, ']');
  *text = (const char *)rest.data;
  return closed;
}

paimon_status pm_variant_path_parse(pm_variant_path *out, pm_arena *arena, const char *text,
                                    paimon_error *err) {
  pm_variant_step *steps = PM_NEW(arena, pm_variant_step, strlen(text) / 2 + 1);
  PM_ALLOCATED(steps);
  *out = (pm_variant_path){.text = text, .steps = steps};
  bool valid = text[0] == '$';
  for (const char *rest = text + valid; valid && *rest != 0; out->step_count++) {
    pm_variant_step *step = &steps[out->step_count];
    pm_slice key;
    valid = take_step(&key, &step->index, &rest);
    if (valid && key.size > 0) {
      PM_ALLOCATED(step->key = pm_arena_copy(arena, key.data, key.size));
    }
  }
  return valid ? PAIMON_OK : pm_invalid(err, "'%s' is no variant path such as $.a[0]['b']", text);
}

/* ---- Values ---- */

typedef struct getter {
  const pm_variant_path *path;
  pm_slice metadata;
  pm_variant_walk walk;
  pm_variant_writer writer;
  pm_buffer text;
  paimon_error *err;
} getter;

static paimon_status find_member(pm_variant *out, bool *found, const getter *g,
                                 const pm_variant *object, const char *name) {
  const pm_slice wanted = pm_slice_of(name);
  *found = false;
  for (size_t i = 0; object->kind == PM_VARIANT_OBJECT && i < object->count; i++) {
    pm_slice key;
    PM_TRY(pm_variant_key(&key, object, i, &g->walk.keys, g->err));
    if (pm_slice_equal(key, wanted)) {
      *found = true;
      return pm_variant_item(out, object, i, g->err);
    }
  }
  return PAIMON_OK;
}

static paimon_status follow(pm_variant *value, bool *found, const getter *g) {
  *found = true;
  for (size_t i = 0; *found && i < g->path->step_count; i++) {
    const pm_variant_step *step = &g->path->steps[i];
    const pm_variant container = *value;
    if (step->key != NULL) {
      PM_TRY(find_member(value, found, g, &container, step->key));
    } else {
      *found = container.kind == PM_VARIANT_ARRAY && step->index < container.count;
      if (*found) {
        PM_TRY(pm_variant_item(value, &container, step->index, g->err));
      }
    }
  }
  return PAIMON_OK;
}

static paimon_status print(getter *g, const pm_variant *value) {
  g->text.size = 0;
  PM_TRY(pm_variant_json(&g->text, value->whole, g->metadata, g->err));
  return pm_buffer_check(&g->text, g->err);
}

static paimon_status uncastable(paimon_vector *out, getter *g, const pm_variant *value,
                                const paimon_type *type) {
  if (g->path->lenient) {
    return pm_vector_append_nulls(out, 1, g->err);
  }
  PM_TRY(print(g, value));
  const pm_slice shown = {g->text.data, PM_MIN(g->text.size, (size_t)100)};
  return pm_invalid(g->err, "%.*s, within %s, cannot be cast to %s",
                    (int)pm_utf8_valid_prefix(shown), (const char *)shown.data, g->path->text,
                    pm_type_label_of(type).text);
}

static pm_int128 signed_number(pm_slice bytes) {
  pm_uint128 number = bytes.size > 0 && bytes.data[bytes.size - 1] >= 0x80 ? ~(pm_uint128)0 : 0;
  pm_copy(&number, bytes.data, PM_MIN(bytes.size, sizeof number));
  return (pm_int128)number;
}

/* Reads a decimal as Java does, without trailing zeros. Returns false if it has too many digits. */
static bool decimal_of(pm_value *out, paimon_type *type, pm_slice payload) {
  enum { MOST_DIGITS = 38 };
  *type = (paimon_type){.kind = PAIMON_DECIMAL,
                        .layout = PAIMON_LAYOUT_INT128,
                        .precision = MOST_DIGITS,
                        .scale = payload.data[0]};
  out->integer = signed_number((pm_slice){payload.data + 1, payload.size - 1});
  for (; type->scale > 0 && out->integer % 10 == 0; type->scale--) {
    out->integer /= 10;
  }
  return type->scale <= MOST_DIGITS && pm_decimal_fits(out->integer, MOST_DIGITS);
}

/* Converts a scalar to a Paimon value and type. Returns false if Paimon has no type for it. */
static bool scalar_of(pm_value *out, paimon_type *type, const pm_variant *value) {
  const pm_variant_kind kind = value->kind;
  *out = (pm_value){.integer = signed_number(value->payload)};
  switch (kind) {
    case PM_VARIANT_TRUE:
    case PM_VARIANT_FALSE:
      *type = pm_type_boolean;
      out->integer = kind == PM_VARIANT_TRUE;
      return true;
    case PM_VARIANT_INT8:
    case PM_VARIANT_INT16:
    case PM_VARIANT_INT32:
    case PM_VARIANT_INT64:
    case PM_VARIANT_DATE:
      *type = kind == PM_VARIANT_DATE ? pm_type_date : pm_type_bigint;
      return true;
    case PM_VARIANT_DOUBLE:
      *type = pm_type_double;
      memcpy(&out->real, value->payload.data, sizeof(double));
      return true;
    case PM_VARIANT_FLOAT: {
      float single;
      memcpy(&single, value->payload.data, sizeof single);
      *type = pm_type_float;
      out->real = single;
      return true;
    }
    case PM_VARIANT_DECIMAL4:
    case PM_VARIANT_DECIMAL8:
    case PM_VARIANT_DECIMAL16:
      return decimal_of(out, type, value->payload);
    case PM_VARIANT_STRING:
    case PM_VARIANT_BINARY:
      *type = kind == PM_VARIANT_STRING ? pm_type_string : pm_type_bytes;
      out->bytes = value->payload;
      return true;
    case PM_VARIANT_INSTANT_MICROS:
    case PM_VARIANT_TIMESTAMP_MICROS:
    case PM_VARIANT_INSTANT_NANOS:
    case PM_VARIANT_TIMESTAMP_NANOS: {
      const bool nanos = kind >= PM_VARIANT_INSTANT_NANOS;
      const bool instant = kind == PM_VARIANT_INSTANT_MICROS || kind == PM_VARIANT_INSTANT_NANOS;
      *type = (paimon_type){.kind = instant ? PAIMON_TIMESTAMP_LTZ : PAIMON_TIMESTAMP,
                            .layout = nanos ? PAIMON_LAYOUT_INT128 : PAIMON_LAYOUT_INT64,
                            .precision = nanos ? 9 : 6};
      return true;
    }
    default:
      return false;
  }
}

static paimon_status append_scalar(paimon_vector *out, getter *g, const pm_variant *value,
                                   const paimon_type *type) {
  pm_value scalar;
  paimon_type own;
  if (scalar_of(&scalar, &own, value) &&
      !(value->kind == PM_VARIANT_BINARY && pm_type_is_string(type))) {
    const paimon_status status = pm_cast_append(out, scalar, &own, type, g->err);
    return status == PAIMON_INVALID ? uncastable(out, g, value, type) : status;
  }
  if (!pm_type_is_string(type)) {
    return uncastable(out, g, value, type);
  }
  PM_TRY(print(g, value));
  const size_t quote = g->text.data[0] == '"';
  return pm_vector_append_bytes(out, (pm_slice){g->text.data + quote, g->text.size - 2 * quote},
                                g->err);
}

static paimon_status append_value(paimon_vector *out, getter *g, const pm_variant *value,
                                  const paimon_type *type, int depth);

static paimon_status append_fields(paimon_vector *out, getter *g, const pm_variant *object,
                                   const paimon_type *type, int depth) {
  for (size_t i = 0; i < type->field_count; i++) {
    pm_variant member;
    bool found;
    PM_TRY(find_member(&member, &found, g, object, type->fields[i].name));
    PM_TRY(found ? append_value(out->children[i], g, &member, type->fields[i].type, depth + 1)
                 : pm_vector_append_nulls(out->children[i], 1, g->err));
  }
  return PAIMON_OK;
}

/* Appends the items of an array, or the members of an object as a map's entries. */
static paimon_status append_items(paimon_vector *out, getter *g, const pm_variant *container,
                                  const paimon_type *type, int depth) {
  const size_t last = type->field_count - 1;
  for (size_t i = 0; i < container->count; i++) {
    pm_variant item;
    if (type->kind == PAIMON_MAP) {
      pm_slice key;
      PM_TRY(pm_variant_key(&key, container, i, &g->walk.keys, g->err));
      PM_TRY(pm_vector_append_bytes(out->children[0], key, g->err));
    }
    PM_TRY(pm_variant_item(&item, container, i, g->err));
    PM_TRY(append_value(out->children[last], g, &item, type->fields[last].type, depth + 1));
  }
  return PAIMON_OK;
}

static paimon_status append_value(paimon_vector *out, getter *g, const pm_variant *value,
                                  const paimon_type *type, int depth) {
  if (type->kind == PAIMON_VARIANT) {
    pm_variant_reset(&g->writer);
    paimon_status status = pm_variant_put_copy(&g->writer, value, &g->walk, depth, g->err);
    if (status == PAIMON_OK) {
      status = pm_variant_finish(&g->writer, out, g->err);
    }
    /* The value came from a file, so if pm_variant_writer refuses it, the file is damaged. */
    return status == PAIMON_INVALID ? g->err->status = PAIMON_CORRUPT : status;
  }
  PM_TRY(pm_variant_visit(&g->walk, value, depth, g->err));
  if (value->kind == PM_VARIANT_NULL) {
    return pm_vector_append_nulls(out, 1, g->err);
  }
  if (!pm_type_is_nested(type)) {
    return append_scalar(out, g, value, type);
  }
  if (value->kind != (type->kind == PAIMON_ARRAY ? PM_VARIANT_ARRAY : PM_VARIANT_OBJECT)) {
    return uncastable(out, g, value, type);
  }
  PM_TRY((type->kind == PAIMON_ROW ? append_fields : append_items)(out, g, value, type, depth));
  return pm_vector_end_row(out, g->err);
}

static paimon_status append_row(paimon_vector *out, getter *g, const paimon_vector *variants,
                                size_t row, const paimon_type *type) {
  pm_variant value;
  const pm_slice bytes = pm_vector_bytes(variants->children[0], row);
  g->metadata = pm_vector_bytes(variants->children[1], row);
  /* A NOT NULL variant inside a ROW that is NULL has no bytes. */
  bool found = !pm_vector_is_null(variants, row) && bytes.size + g->metadata.size > 0;
  if (found) {
    g->walk.bytes_left = bytes.size;
    PM_TRY(pm_variant_keys_open(&g->walk.keys, g->metadata, g->err));
    PM_TRY(pm_variant_open(&value, bytes, g->err));
    PM_TRY(follow(&value, &found, g));
  }
  return found ? append_value(out, g, &value, type, 0) : pm_vector_append_nulls(out, 1, g->err);
}

paimon_status pm_variant_get(paimon_vector **out, const paimon_vector *variants,
                             const pm_variant_path *path, const paimon_type *type,
                             paimon_error *err) {
  getter g = {.path = path, .err = err};
  paimon_status status = pm_vector_of_type(out, type, variants->length, err);
  for (size_t row = 0; status == PAIMON_OK && row < variants->length; row++) {
    status = append_row(*out, &g, variants, row, type);
  }
  pm_variant_writer_release(&g.writer);
  pm_buffer_release(&g.text);
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}
