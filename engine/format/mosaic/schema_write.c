/* Makes the schema of a new Mosaic file, and writes its schema block. */
#include <stdlib.h>

#include "engine/base/limits.h"
#include "engine/data/type/type_text.h"
#include "engine/format/encoding.h"
#include "engine/format/mosaic/names.h"

/* Strings and bytes lose their declared length, as they do in the reference implementation. */
static pm_mosaic_tag tag_of(const paimon_type *type) {
  static const pm_mosaic_tag tags[] = {
      [PAIMON_BOOLEAN] = PM_MOSAIC_BOOLEAN,
      [PAIMON_TINYINT] = PM_MOSAIC_TINYINT,
      [PAIMON_SMALLINT] = PM_MOSAIC_SMALLINT,
      [PAIMON_INT] = PM_MOSAIC_INT,
      [PAIMON_BIGINT] = PM_MOSAIC_BIGINT,
      [PAIMON_FLOAT] = PM_MOSAIC_FLOAT,
      [PAIMON_DOUBLE] = PM_MOSAIC_DOUBLE,
      [PAIMON_DECIMAL] = PM_MOSAIC_DECIMAL,
      [PAIMON_CHAR] = PM_MOSAIC_STRING,
      [PAIMON_VARCHAR] = PM_MOSAIC_STRING,
      [PAIMON_BINARY] = PM_MOSAIC_BYTES,
      [PAIMON_VARBINARY] = PM_MOSAIC_BYTES,
      [PAIMON_DATE] = PM_MOSAIC_DATE,
      [PAIMON_TIME] = PM_MOSAIC_TIME,
      [PAIMON_TIMESTAMP] = PM_MOSAIC_TIMESTAMP,
      [PAIMON_TIMESTAMP_LTZ] = PM_MOSAIC_TIMESTAMP_LTZ,
      [PAIMON_BLOB] = PM_MOSAIC_TAG_COUNT,
      [PAIMON_VARIANT] = PM_MOSAIC_TAG_COUNT,
      [PAIMON_ARRAY] = PM_MOSAIC_ARRAY,
      [PAIMON_VECTOR] = PM_MOSAIC_TAG_COUNT,
      [PAIMON_MAP] = PM_MOSAIC_MAP,
      [PAIMON_MULTISET] = PM_MOSAIC_TAG_COUNT,
      [PAIMON_ROW] = PM_MOSAIC_TAG_COUNT,
  };
  return tags[type->kind];
}

static bool is_storable(const paimon_type *type) {
  if (type->kind == PAIMON_MAP) {
    return !pm_type_is_nested(type->fields[0].type);
  }
  /* Java would write a timestamp of precision 0 in seconds, a unit that Mosaic lacks. */
  return tag_of(type) != PM_MOSAIC_TAG_COUNT &&
         !(pm_type_is_timestamp(type) && type->precision == 0) &&
         !(type->kind == PAIMON_TIME && type->layout != PAIMON_LAYOUT_INT32);
}

static const char *arrow_name(pm_arena *arena, const struct ArrowSchema *arrow,
                              const char *fallback) {
  return arrow == NULL || arrow->name == NULL ? fallback : pm_arena_text(arena, arrow->name);
}

static paimon_status make_type(const pm_mosaic_type **out, pm_arena *arena, const paimon_type *type,
                               const struct ArrowSchema *arrow, paimon_error *err) {
  if (!is_storable(type)) {
    return pm_unsupported(err, "Mosaic files cannot hold %s", pm_type_label_of(type).text);
  }
  pm_mosaic_type *made = PM_NEW(arena, pm_mosaic_type, 1);
  PM_ALLOCATED(*out = made);
  made->type = type;
  if (arrow != NULL && arrow->dictionary != NULL) {
    arrow = arrow->dictionary;
  }
  if (type->kind == PAIMON_TIME && arrow != NULL && strchr("un", arrow->format[2]) != NULL) {
    return pm_unsupported(err, "Mosaic files cannot hold times finer than milliseconds");
  }
  if (type->kind == PAIMON_TIMESTAMP_LTZ) {
    PM_ALLOCATED(made->label =
                     arrow == NULL ? "UTC" : pm_arena_text(arena, arrow->format + strlen("tsu:")));
  } else if (type->kind == PAIMON_MAP) {
    arrow = arrow == NULL ? NULL : arrow->children[0];
    PM_ALLOCATED(made->label = arrow_name(arena, arrow, "entries"));
  }
  for (size_t i = 0; i < type->field_count; i++) {
    const struct ArrowSchema *child = arrow == NULL ? NULL : arrow->children[i];
    const paimon_type *inner = type->fields[i].type;
    if (type->kind == PAIMON_MAP && i == 0) {
      PM_ALLOCATED(inner = pm_type_with_nullable(arena, inner, false));
    }
    PM_ALLOCATED(made->child_names[i] = arrow_name(arena, child, type->fields[i].name));
    PM_TRY(make_type(&made->children[i], arena, inner, child, err));
    made->descendants += 1 + made->children[i]->descendants;
  }
  return PAIMON_OK;
}

static int compare_fields(const void *a, const void *b) {
  return strcmp((*(const pm_field *const *)a)->name, (*(const pm_field *const *)b)->name);
}

static paimon_status add_column(pm_mosaic_schema *schema, size_t position, const pm_field *field,
                                const struct ArrowSchema *arrow, paimon_error *err) {
  const pm_slice name = pm_slice_of(field->name);
  if (name.size == 0 || name.size > PM_MOSAIC_MAX_NAME_BYTES ||
      pm_utf8_valid_prefix(name) != name.size || schema->names.size > PM_MAX_METADATA_BYTES) {
    return pm_invalid(err, "its name is empty, too long or not UTF-8");
  }
  if (position > 0 && pm_slice_equal(name, pm_mosaic_name_slice(schema, position - 1))) {
    return pm_invalid(err, "its name occurs twice");
  }
  pm_mosaic_column *column = &schema->columns[position];
  PM_TRY(make_type(&column->type, &schema->arena, field->type, arrow, err));
  pm_buffer_append(&schema->names, name.data, name.size + 1);
  column[1].name = (uint32_t)schema->names.size;
  column[1].descendants_before = column->descendants_before + (uint32_t)column->type->descendants;
  return pm_buffer_check(&schema->names, err);
}

paimon_status pm_mosaic_schema_make(pm_mosaic_schema *out, const paimon_type *row,
                                    const struct ArrowSchema *arrow, size_t bucket_count,
                                    paimon_error *err) {
  const size_t count = out->column_count = row->field_count;
  if (count == 0) {
    return pm_invalid(err, "a Mosaic file needs at least one column");
  }
  out->bucket_count = PM_MIN(bucket_count, count);
  const pm_field **sorted = PM_NEW(&out->arena, const pm_field *, count);
  PM_ALLOCATED(sorted);
  PM_ALLOCATED(out->columns = PM_NEW(&out->arena, pm_mosaic_column, count + 1));
  PM_ALLOCATED(out->original = PM_NEW(&out->arena, uint32_t, count));
  for (size_t i = 0; i < count; i++) {
    sorted[i] = &row->fields[i];
  }
  qsort(sorted, count, sizeof *sorted, compare_fields);
  for (size_t i = 0; i < count; i++) {
    const size_t given = (size_t)(sorted[i] - row->fields);
    out->original[given] = (uint32_t)i;
    PM_TRY(
        pm_within(add_column(out, i, sorted[i], arrow == NULL ? NULL : arrow->children[given], err),
                  err, "column '%s'", sorted[i]->name));
  }
  return PAIMON_OK;
}

static void write_type(pm_buffer *out, const pm_mosaic_type *stored) {
  const paimon_type *type = stored->type;
  pm_buffer_byte(out, (uint8_t)tag_of(type));
  pm_buffer_byte(out, type->nullable);
  if (type->kind == PAIMON_DECIMAL) {
    pm_buffer_varint(out, (uint64_t)type->precision);
    pm_buffer_varint(out, (uint64_t)type->scale);
  } else if (type->kind == PAIMON_TIME) {
    pm_buffer_varint(out, 3);
  } else if (pm_type_is_timestamp(type)) {
    pm_buffer_varint(out, (uint64_t)(type->precision + 2) / 3 * 3);
  }
  if (stored->label != NULL) {
    pm_put_sized(out, pm_slice_of(stored->label));
  }
  for (size_t i = 0; i < type->field_count; i++) {
    pm_put_sized(out, pm_slice_of(stored->child_names[i]));
    write_type(out, stored->children[i]);
  }
}

paimon_status pm_mosaic_schema_write(pm_buffer *out, const pm_mosaic_schema *schema, bool pairs,
                                     paimon_error *err) {
  pm_mosaic_names names = {0};
  pm_buffer_varint(out, schema->column_count);
  pm_buffer_varint(out, schema->bucket_count);
  paimon_status status = pm_mosaic_rules_write(out, &names, schema, pairs, err);
  for (size_t i = 0; status == PAIMON_OK && i < schema->column_count; i++) {
    status = pm_mosaic_name_write(out, &names, schema, i, err);
    write_type(out, schema->columns[i].type);
  }
  pm_mosaic_names_release(&names);
  int64_t previous = 0;
  for (size_t i = 0; i < schema->column_count; i++) {
    pm_buffer_varint(out, pm_zigzag_encode(schema->original[i] - previous));
    previous = schema->original[i];
  }
  return status == PAIMON_OK ? pm_buffer_check(out, err) : status;
}
