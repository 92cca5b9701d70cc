/* Parses the schema block of a Mosaic file. */
#include "engine/base/limits.h"
#include "engine/data/text/decimal.h"
#include "engine/format/mosaic/names.h"

typedef struct parser {
  pm_input in;
  pm_arena *arena;
  /* The types without parameters, indexed by tag and nullability. All columns share them. */
  const pm_mosaic_type *plain[PM_MOSAIC_TAG_COUNT][2];
  paimon_error *err;
} parser;

void pm_mosaic_schema_release(pm_mosaic_schema *schema) {
  pm_arena_release(&schema->arena);
  pm_buffer_release(&schema->names);
}

size_t pm_mosaic_find(const pm_mosaic_schema *schema, const char *name) {
  for (size_t low = 0, high = schema->column_count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    const int order = strcmp(name, pm_mosaic_name(schema, middle));
    if (order == 0) {
      return middle;
    }
    if (order < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return PM_ABSENT;
}

static paimon_status parse_text(const char **out, parser *p) {
  paimon_error *err = p->err;
  const pm_slice text = pm_input_bytes(&p->in, pm_input_varint(&p->in));
  if (pm_utf8_valid_prefix(text) != text.size) {
    return pm_corrupt(err, "a name in its type is not UTF-8");
  }
  PM_ALLOCATED(*out = pm_arena_copy(p->arena, text.data, text.size));
  return PAIMON_OK;
}

static paimon_status parse_type(const pm_mosaic_type **out, parser *p, size_t depth);

static paimon_status parse_list(pm_mosaic_type *list, parser *p, bool map, size_t depth) {
  if (depth == PM_MAX_DEPTH) {
    return pm_unsupported(p->err, "its type nests too deeply");
  }
  if (map) {
    PM_TRY(parse_text(&list->label, p));
  }
  for (size_t i = 0; i < (map ? 2 : 1); i++) {
    PM_TRY(parse_text(&list->child_names[i], p));
    PM_TRY(parse_type(&list->children[i], p, depth + 1));
    list->descendants += 1 + list->children[i]->descendants;
  }
  list->type = map ? pm_type_map(p->arena, list->children[0]->type, list->children[1]->type)
                   : pm_type_array(p->arena, list->children[0]->type);
  return PAIMON_OK;
}

static paimon_status parse_parameters(pm_mosaic_type *out, parser *p, pm_mosaic_tag tag) {
  static const paimon_kind kinds[PM_MOSAIC_TAG_COUNT] = {
      [PM_MOSAIC_CHAR] = PAIMON_CHAR,           [PM_MOSAIC_VARCHAR] = PAIMON_VARCHAR,
      [PM_MOSAIC_BINARY] = PAIMON_BINARY,       [PM_MOSAIC_VARBINARY] = PAIMON_VARBINARY,
      [PM_MOSAIC_DECIMAL] = PAIMON_DECIMAL,     [PM_MOSAIC_TIME] = PAIMON_TIME,
      [PM_MOSAIC_TIMESTAMP] = PAIMON_TIMESTAMP, [PM_MOSAIC_TIMESTAMP_LTZ] = PAIMON_TIMESTAMP_LTZ};
  const uint64_t precision = pm_input_varint(&p->in);
  const uint64_t scale = tag == PM_MOSAIC_DECIMAL ? pm_input_varint(&p->in) : 0;
  const uint64_t most = tag < PM_MOSAIC_DECIMAL    ? INT32_MAX
                        : tag == PM_MOSAIC_DECIMAL ? PM_MAX_DIGITS
                                                   : 9;
  if (precision > most || (precision == 0 && tag == PM_MOSAIC_DECIMAL)) {
    return pm_corrupt(p->err, "its length or precision is out of range");
  }
  if (scale > precision) {
    return pm_unsupported(p->err, "a decimal's scale must lie between 0 and its precision");
  }
  out->type = pm_type_scalar(p->arena, kinds[tag], (int32_t)precision, (int32_t)scale);
  return tag == PM_MOSAIC_TIMESTAMP_LTZ ? parse_text(&out->label, p) : PAIMON_OK;
}

static paimon_status parse_type(const pm_mosaic_type **out, parser *p, size_t depth) {
  static const paimon_type *const plain[PM_MOSAIC_TAG_COUNT] = {
      &pm_type_boolean,
      &pm_type_tinyint,
      &pm_type_smallint,
      &pm_type_int,
      &pm_type_bigint,
      &pm_type_float,
      &pm_type_double,
      &pm_type_date,
      [PM_MOSAIC_STRING] = &pm_type_string,
      [PM_MOSAIC_BYTES] = &pm_type_bytes};
  paimon_error *err = p->err;
  const uint8_t tag = pm_input_byte(&p->in);
  const bool nullable = pm_input_byte(&p->in) != 0;
  if (tag >= PM_MOSAIC_TAG_COUNT) {
    return pm_unsupported(err, "it has the unknown type %d", tag);
  }
  if ((*out = p->plain[tag][nullable]) != NULL) {
    return PAIMON_OK;
  }
  pm_mosaic_type *type = PM_NEW(p->arena, pm_mosaic_type, 1);
  PM_ALLOCATED(*out = type);
  if ((type->type = plain[tag]) != NULL) {
    p->plain[tag][nullable] = type;
  } else if (tag >= PM_MOSAIC_ARRAY) {
    PM_TRY(parse_list(type, p, tag == PM_MOSAIC_MAP, depth));
  } else {
    PM_TRY(parse_parameters(type, p, tag));
  }
  PM_ALLOCATED(type->type = pm_type_with_nullable(p->arena, type->type, nullable));
  return PAIMON_OK;
}

static paimon_status parse_columns(pm_mosaic_schema *schema, parser *p, pm_mosaic_names *names) {
  paimon_error *err = p->err;
  PM_TRY(pm_mosaic_rules_read(names, &p->in, err));
  for (size_t i = 0; i < schema->column_count; i++) {
    pm_mosaic_column *column = &schema->columns[i];
    PM_TRY(pm_mosaic_name_read(&schema->names, i == 0 ? 0 : column[-1].name, names, &p->in, err));
    const paimon_status status = parse_type(&column->type, p, 0);
    if (status != PAIMON_OK) {
      return pm_within(status, err, "column '%s'", pm_mosaic_name(schema, i));
    }
    column[1].name = (uint32_t)schema->names.size;
    column[1].descendants_before = column->descendants_before + (uint32_t)column->type->descendants;
  }
  return p->in.failed ? pm_corrupt(err, "it is cut short") : PAIMON_OK;
}

/* Reads the original order of the columns. The earliest Mosaic files do not record it. */
static paimon_status parse_order(pm_mosaic_schema *schema, parser *p) {
  paimon_error *err = p->err;
  const bool listed = p->in.left > 0;
  uint8_t *seen = PM_NEW(p->arena, uint8_t, schema->column_count);
  PM_ALLOCATED(seen);
  PM_ALLOCATED(schema->original = PM_NEW(p->arena, uint32_t, schema->column_count));
  uint64_t column = 0;
  for (size_t i = 0; i < schema->column_count; i++) {
    column = listed ? column + (uint64_t)pm_input_zigzag(&p->in) : i;
    if (p->in.failed || column >= schema->column_count || seen[column]++ != 0) {
      return pm_corrupt(err, "the order of the columns is invalid");
    }
    schema->original[i] = (uint32_t)column;
  }
  return PAIMON_OK;
}

paimon_status pm_mosaic_schema_parse(pm_mosaic_schema *out, pm_slice block, paimon_error *err) {
  enum { LEAST_COLUMN_BYTES = 5, USUAL_NAME_BYTES = 96 };
  parser p = {.in = pm_input_of(block), .arena = &out->arena, .err = err};
  out->column_count = pm_input_varint(&p.in);
  out->bucket_count = pm_input_varint(&p.in);
  if (out->column_count > p.in.left / LEAST_COLUMN_BYTES || out->bucket_count == 0 ||
      out->bucket_count > PM_MAX(out->column_count, (size_t)1)) {
    return pm_corrupt(err, "%zu columns in %zu buckets are impossible", out->column_count,
                      out->bucket_count);
  }
  PM_ALLOCATED(out->columns = PM_NEW(p.arena, pm_mosaic_column, out->column_count + 1));
  pm_buffer_reserve(&out->names,
                    PM_MIN(out->column_count * USUAL_NAME_BYTES, PM_MAX_METADATA_BYTES));
  pm_mosaic_names names = {0};
  const paimon_status status = parse_columns(out, &p, &names);
  pm_mosaic_names_release(&names);
  return status == PAIMON_OK ? parse_order(out, &p) : status;
}
