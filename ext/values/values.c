#include "ext/values/values.h"

#include <math.h>

#include "paimonlite/sys/rows.h"

form form_of(const paimon_type *type, bool exact_decimals) {
  switch (paimon_type_kind(type)) {
    case PAIMON_BOOLEAN:
    case PAIMON_TINYINT:
    case PAIMON_SMALLINT:
    case PAIMON_INT:
    case PAIMON_BIGINT:
      return FORM_INTEGER;
    case PAIMON_FLOAT:
    case PAIMON_DOUBLE:
      return FORM_REAL;
    case PAIMON_DECIMAL:
      if (exact_decimals) {
        return FORM_EXACT_DECIMAL;
      }
      return paimon_type_scale(type) == 0 ? FORM_WHOLE_DECIMAL : FORM_DECIMAL;
    case PAIMON_CHAR:
    case PAIMON_VARCHAR:
      return FORM_STRING;
    case PAIMON_BINARY:
    case PAIMON_VARBINARY:
    case PAIMON_BLOB:
      return FORM_BLOB;
    case PAIMON_DATE:
    case PAIMON_TIME:
    case PAIMON_TIMESTAMP:
    case PAIMON_TIMESTAMP_LTZ:
      return FORM_TEMPORAL;
    default:
      return FORM_JSON;
  }
}

const char *form_declaration(form shown) {
  switch (shown) {
    case FORM_INTEGER:
      return "INTEGER";
    case FORM_REAL:
    case FORM_DECIMAL:
      return "REAL";
    case FORM_WHOLE_DECIMAL:
      return "NUMERIC";
    case FORM_BLOB:
      return "BLOB";
    default:
      return "TEXT";
  }
}

const char *form_collation(form shown) {
  return shown == FORM_TEMPORAL        ? " COLLATE " TIME_COLLATION
         : shown == FORM_EXACT_DECIMAL ? " COLLATE " DECIMAL_COLLATION
                                       : "";
}

static bool survives_as_double(paimon_int128 stored) {
  const unsigned __int128 magnitude =
      stored < 0 ? -(unsigned __int128)stored : (unsigned __int128)stored;
  const unsigned __int128 beyond_15_digits = magnitude / UINT64_C(1000000000000000);
  unsigned __int128 unit = 1;
  while (unit <= beyond_15_digits) {
    unit *= 10;
  }
  return magnitude % unit == 0;
}

static bool loses_whole_digits(const cell *number, int32_t scale) {
  return number->type == SQLITE_FLOAT && (scale == 0 || fabs(number->real) >= SPARSE_DOUBLES);
}

/* `number` is the stored decimal as cell_of_number gives it. */
static digit_loss loss_as_number(const cell *number, paimon_int128 stored, int32_t scale) {
  if (loses_whole_digits(number, scale)) {
    return LOSES_WHOLE_DIGITS;
  }
  return scale > 0 && !survives_as_double(stored) ? LOSES_FRACTION : LOSES_NOTHING;
}

digit_loss decimal_loss(paimon_int128 stored, int32_t scale) {
  const cell number = cell_of_number(scale, stored);
  return loss_as_number(&number, stored, scale);
}

printed_real print_real(double real) {
  printed_real printed;
  sqlite3_snprintf(sizeof printed.text, printed.text, "%!.*g", DIGITS_OF_A_DOUBLE, real);
  return printed;
}

/* Converting an integer beyond 2^53 to a double may round it. But rounding never carries it past
 * another double, so only a tie needs a closer look, and then `real` is a whole number. */
static int compare_integer_with_real(int64_t integer, double real) {
  if ((double)integer != real) {
    return ORDER((double)integer, real);
  }
  return real >= 0x1p63 ? -1 : ORDER(integer, (int64_t)real);
}

int cell_compare_numbers(const cell *a, const cell *b) {
  if (a->type == b->type) {
    return a->type == SQLITE_INTEGER ? ORDER(a->integer, b->integer) : ORDER(a->real, b->real);
  }
  return a->type == SQLITE_INTEGER ? compare_integer_with_real(a->integer, b->real)
                                   : -compare_integer_with_real(b->integer, a->real);
}

bool decimals_share_double(double real, int32_t scale) {
  return fabs(real) >=
         (scale == 0 ? SPARSE_DOUBLES : paimon_decimal_to_double(DISTINCT_AS_DOUBLES, scale));
}

cell cell_of_value(sqlite3_value *value) {
  cell result = {.type = sqlite3_value_type(value), .bytes = ""};
  if (result.type == SQLITE_INTEGER) {
    result.integer = sqlite3_value_int64(value);
  } else if (result.type == SQLITE_FLOAT) {
    result.real = sqlite3_value_double(value);
  } else if (result.type == SQLITE_TEXT) {
    result.bytes = sqlite3_value_text(value);
    result.size = (size_t)sqlite3_value_bytes(value);
  } else if (result.type == SQLITE_BLOB && (result.size = (size_t)sqlite3_value_bytes(value)) > 0) {
    result.bytes = sqlite3_value_blob(value);
  }
  return result;
}

cell cell_of_number(int32_t scale, paimon_int128 stored) {
  if (scale == 0 && stored == (int64_t)stored) {
    return (cell){.type = SQLITE_INTEGER, .integer = (int64_t)stored};
  }
  return (cell){.type = SQLITE_FLOAT, .real = paimon_decimal_to_double(stored, scale)};
}

static paimon_int128 stored_integer(const paimon_view *view, size_t row) {
  switch (view->layout) {
    case PAIMON_LAYOUT_INT8:
      return ((const int8_t *)view->values)[row];
    case PAIMON_LAYOUT_INT16:
      return ((const int16_t *)view->values)[row];
    case PAIMON_LAYOUT_INT32:
      return ((const int32_t *)view->values)[row];
    case PAIMON_LAYOUT_INT64:
      return ((const int64_t *)view->values)[row];
    default:
      return ((const paimon_int128 *)view->values)[row];
  }
}

static cell real_cell(const paimon_view *view, size_t row) {
  const double real = view->layout == PAIMON_LAYOUT_FLOAT ? ((const float *)view->values)[row]
                                                          : ((const double *)view->values)[row];
  return (cell){.type = isnan(real) ? SQLITE_NULL : SQLITE_FLOAT, .real = real};
}

static cell bytes_cell(int type, const paimon_view *view, size_t row) {
  const int32_t *offsets =
      (const int32_t *)view->values + (view->indexes != NULL ? view->indexes[row] : row);
  return (cell){
      .type = type, .size = (size_t)(offsets[1] - offsets[0]), .bytes = view->bytes + offsets[0]};
}

paimon_literal view_literal(const paimon_view *view, size_t row) {
  if (view->layout != PAIMON_LAYOUT_BYTES) {
    return (paimon_literal){.integer = stored_integer(view, row)};
  }
  const cell value = bytes_cell(SQLITE_BLOB, view, row);
  return (paimon_literal){.bytes = value.bytes, .size = value.size};
}

static cell scalar_text_cell(const paimon_type *type, paimon_int128 stored, cell_room *room) {
  return (cell){.type = SQLITE_TEXT,
                .bytes = room->scalar,
                .size = paimon_scalar_text(room->scalar, type, stored)};
}

static cell decimal_cell(const column_values *column, paimon_int128 stored, cell_room *room) {
  const int32_t scale = paimon_type_scale(column->type);
  if (column->shown == FORM_EXACT_DECIMAL) {
    cell text = scalar_text_cell(column->type, stored, room);
    text.loss = room->finds_every_loss ? decimal_loss(stored, scale) : LOSES_NOTHING;
    return text;
  }
  cell number = cell_of_number(scale, stored);
  if (room->finds_every_loss) {
    number.loss = loss_as_number(&number, stored, scale);
  } else if (loses_whole_digits(&number, scale)) {
    number.loss = LOSES_WHOLE_DIGITS;
  }
  return number;
}

paimon_status cell_read(cell *out, const column_values *column, size_t row, cell_room *room,
                        paimon_error *err) {
  const paimon_view *view = &column->view;
  if (view->length == 0 || view_is_null(view, row)) {
    *out = (cell){.type = SQLITE_NULL};
    return PAIMON_OK;
  }
  switch (column->shown) {
    case FORM_INTEGER:
      *out = (cell){.type = SQLITE_INTEGER, .integer = (int64_t)stored_integer(view, row)};
      break;
    case FORM_REAL:
      *out = real_cell(view, row);
      break;
    case FORM_WHOLE_DECIMAL:
    case FORM_DECIMAL:
    case FORM_EXACT_DECIMAL:
      *out = decimal_cell(column, stored_integer(view, row), room);
      break;
    case FORM_TEMPORAL:
      *out = scalar_text_cell(column->type, stored_integer(view, row), room);
      break;
    case FORM_STRING:
    case FORM_BLOB:
      *out = bytes_cell(column->shown == FORM_BLOB ? SQLITE_BLOB : SQLITE_TEXT, view, row);
      break;
    case FORM_JSON:
      TRY(paimon_vector_json(&room->json, column->vector, row, column->type, err));
      *out = (cell){.type = SQLITE_TEXT, .size = room->json.size, .bytes = room->json.data};
      break;
  }
  return PAIMON_OK;
}

/* If text is given with a length, SQLite reallocates it to add a NUL when it is read as a C string.
 * So we add the NUL to short text ourselves. SQLITE_STATIC would be wrong: max() and min() keep
 * values after their batch is freed. */
static void text_result(sqlite3_context *context, const cell *value) {
  char terminated[256];
  if (value->size < sizeof terminated && memchr(value->bytes, 0, value->size) == NULL) {
    memcpy(terminated, value->bytes, value->size);
    terminated[value->size] = 0;
    sqlite3_result_text(context, terminated, -1, SQLITE_TRANSIENT);
  } else {
    sqlite3_result_text64(context, value->bytes, value->size, SQLITE_TRANSIENT, SQLITE_UTF8);
  }
}

void cell_result(sqlite3_context *context, const cell *value) {
  if (value->type == SQLITE_INTEGER) {
    sqlite3_result_int64(context, value->integer);
  } else if (value->type == SQLITE_FLOAT) {
    sqlite3_result_double(context, value->real);
  } else if (value->type == SQLITE_TEXT) {
    text_result(context, value);
  } else if (value->type == SQLITE_BLOB) {
    sqlite3_result_blob64(context, value->bytes, value->size, SQLITE_TRANSIENT);
  }
}

int cell_bind(sqlite3_stmt *statement, int parameter, const cell *value) {
  switch (value->type) {
    case SQLITE_INTEGER:
      return sqlite3_bind_int64(statement, parameter, value->integer);
    case SQLITE_FLOAT:
      return sqlite3_bind_double(statement, parameter, value->real);
    case SQLITE_TEXT:
      return sqlite3_bind_text64(statement, parameter, value->bytes, value->size, SQLITE_STATIC,
                                 SQLITE_UTF8);
    case SQLITE_BLOB:
      return sqlite3_bind_blob64(statement, parameter, value->bytes, value->size, SQLITE_STATIC);
    default:
      return sqlite3_bind_null(statement, parameter);
  }
}
