/* Prints values as JSON, which is how SQL shows nested types and variants. */
#include "engine/data/text/java_text.h"
#include "engine/data/text/text.h"
#include "engine/data/variant/variant.h"

static paimon_status print_value(pm_buffer *out, const paimon_vector *vector, size_t row,
                                 const paimon_type *type, paimon_error *err);

static bool is_quoted(const paimon_type *type) {
  return type->kind >= PAIMON_CHAR && type->kind <= PAIMON_BLOB;
}

static void print_scalar(pm_buffer *out, const paimon_type *type, pm_value value) {
  if (pm_type_is_string(type)) {
    pm_json_quote(out, value.bytes);
  } else if (is_quoted(type)) {
    pm_buffer_byte(out, '"');
    if (type->layout == PAIMON_LAYOUT_BYTES) {
      pm_hex_print(out, value.bytes);
    } else {
      pm_scalar_print(out, type, value.integer);
    }
    pm_buffer_byte(out, '"');
  } else if (pm_layout_is_real(type->layout) && !isfinite(value.real)) {
    pm_buffer_text(out, isnan(value.real) ? "null" : value.real < 0 ? "-9e999" : "9e999");
  } else {
    pm_java_to_string(out, type, &value);
  }
}

/* A JSON key must be a string, so any other map key is printed as JSON and then quoted. */
static paimon_status print_key(pm_buffer *out, const paimon_vector *keys, size_t row,
                               const paimon_type *type, paimon_error *err) {
  if (is_quoted(type) && !pm_vector_is_null(keys, row)) {
    return print_value(out, keys, row, type, err);
  }
  if (!pm_type_is_nested(type)) {
    pm_buffer_byte(out, '"');
    PM_TRY(print_value(out, keys, row, type, err));
    pm_buffer_byte(out, '"');
    return PAIMON_OK;
  }
  pm_buffer json = {0};
  paimon_status status;
  PM_STEP(print_value(&json, keys, row, type, err));
  PM_STEP(pm_text_check_size(&json, err));
  pm_json_quote(out, pm_buffer_slice(&json));

done:
  pm_buffer_release(&json);
  return status;
}

static paimon_status print_list(pm_buffer *out, const paimon_vector *vector, size_t row,
                                const paimon_type *type, paimon_error *err) {
  const size_t last = type->field_count - 1;
  const bool keyed = last > 0;
  const size_t start = pm_vector_offset(vector, row);
  pm_buffer_byte(out, keyed ? '{' : '[');
  for (size_t item = start; item < pm_vector_offset(vector, row + 1); item++) {
    pm_buffer_text(out, item > start ? "," : "");
    if (keyed) {
      PM_TRY(print_key(out, vector->children[0], item, type->fields[0].type, err));
      pm_buffer_byte(out, ':');
    }
    PM_TRY(print_value(out, vector->children[last], item, type->fields[last].type, err));
    PM_TRY(pm_text_check_size(out, err));
  }
  pm_buffer_byte(out, keyed ? '}' : ']');
  return PAIMON_OK;
}

static paimon_status print_row(pm_buffer *out, const paimon_vector *vector, size_t row,
                               const paimon_type *type, paimon_error *err) {
  pm_buffer_byte(out, '{');
  for (size_t i = 0; i < type->field_count; i++) {
    pm_buffer_text(out, i > 0 ? "," : "");
    pm_json_quote(out, pm_slice_of(type->fields[i].name));
    pm_buffer_byte(out, ':');
    PM_TRY(print_value(out, vector->children[i], row, type->fields[i].type, err));
  }
  pm_buffer_byte(out, '}');
  return PAIMON_OK;
}

static paimon_status print_value(pm_buffer *out, const paimon_vector *vector, size_t row,
                                 const paimon_type *type, paimon_error *err) {
  if (pm_vector_is_null(vector, row)) {
    pm_buffer_text(out, "null");
    return PAIMON_OK;
  }
  if (type->kind == PAIMON_VARIANT) {
    if (pm_vector_is_null(vector->children[0], row) ||
        pm_vector_is_null(vector->children[1], row)) {
      return pm_corrupt(err, "malformed variant: its value or its metadata is missing");
    }
    return pm_variant_json(out, pm_vector_bytes(vector->children[0], row),
                           pm_vector_bytes(vector->children[1], row), err);
  }
  if (pm_type_is_nested(type)) {
    return (type->kind == PAIMON_ROW ? print_row : print_list)(out, vector, row, type, err);
  }
  print_scalar(out, type, pm_vector_get(vector, row));
  return PAIMON_OK;
}

paimon_status paimon_vector_json(paimon_text *out, const paimon_vector *vector, size_t row,
                                 const paimon_type *type, paimon_error *err) {
  pm_buffer json = pm_text_begin(out);
  return pm_text_end(out, &json, print_value(&json, vector, row, type, err), err);
}
