#include "engine/read/system/table_builder.h"

#include <assert.h>

#include "engine/data/text/java_text.h"
#include "engine/meta/binary_row.h"

void pm_table_builder_note(pm_table_builder *builder, paimon_status status) {
  if (builder->status == PAIMON_OK) {
    builder->status = status;
  }
}

paimon_vector *pm_cell_nested(pm_table_builder *builder) {
  assert(builder->column < builder->batch->child_count);
  return builder->batch->children[builder->column++];
}

static void put(pm_table_builder *builder, pm_value value) {
  paimon_vector *column = pm_cell_nested(builder);
  if (builder->status == PAIMON_OK) {
    builder->status = pm_vector_append(column, value, builder->err);
  }
}

void pm_cell_null(pm_table_builder *builder) {
  put(builder, PM_NULL_VALUE);
}

void pm_cell_integer(pm_table_builder *builder, int64_t value) {
  put(builder, (pm_value){.integer = value});
}

void pm_cell_count(pm_table_builder *builder, int64_t value) {
  put(builder, (pm_value){.integer = value, .null = value < 0});
}

void pm_cell_string(pm_table_builder *builder, const char *text) {
  put(builder, text == NULL ? PM_NULL_VALUE : (pm_value){.bytes = pm_slice_of(text)});
}

void pm_cell_text(pm_table_builder *builder) {
  pm_table_builder_note(builder, pm_buffer_check(&builder->text, builder->err));
  put(builder, (pm_value){.bytes = pm_buffer_slice(&builder->text)});
  builder->text.size = 0;
}

void pm_cell_json(pm_table_builder *builder, const pm_json *value) {
  pm_json_print(&builder->text, value);
  pm_cell_text(builder);
}

void pm_cell_member(pm_table_builder *builder, const pm_json *object, const char *name) {
  int64_t value = 0;
  if (builder->status == PAIMON_OK) {
    builder->status = pm_json_integer(&value, object, name, false, builder->err);
  }
  put(builder, (pm_value){.integer = value, .null = pm_json_member(object, name) == NULL});
}

pm_value pm_table_builder_field(pm_table_builder *builder, pm_slice row, size_t index,
                                const paimon_type *type) {
  pm_value value;
  if (pm_row_get_either(&value, row, index, type)) {
    return value;
  }
  if (builder->status == PAIMON_OK) {
    builder->status = pm_corrupt(builder->err, "a manifest of '%s' holds a malformed row of values",
                                 builder->store->path);
  }
  return PM_NULL_VALUE;
}

void pm_cell_partition(pm_table_builder *builder, pm_slice partition) {
  const paimon_type *row = builder->store->schema->partition_row;
  pm_buffer_byte(&builder->text, '{');
  for (size_t i = 0; i < row->field_count; i++) {
    const pm_value value = pm_table_builder_field(builder, partition, i, row->fields[i].type);
    pm_buffer_text(&builder->text, i == 0 ? "" : ", ");
    if (value.null) {
      pm_buffer_text(&builder->text, "null");
    } else {
      pm_java_cast_string(&builder->text, row->fields[i].type, &value);
    }
  }
  pm_buffer_byte(&builder->text, '}');
  pm_cell_text(builder);
}

paimon_status pm_table_builder_end_row(pm_table_builder *builder) {
  PM_TRY(builder->status);
  assert(builder->column == builder->batch->child_count);
  builder->column = 0;
  return pm_vector_end_row(builder->batch, builder->err);
}

paimon_status pm_table_builder_manifest(const pm_manifest **out, pm_table_builder *builder,
                                        pm_manifest_kind kind, pm_manifest_name name) {
  pm_manifest *manifest;
  PM_TRY(pm_manifest_load(&manifest, builder->store, kind, name, builder->err));
  *out = manifest;
  return pm_hold(&builder->held, manifest, builder->err);
}
