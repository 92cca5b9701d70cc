#include "engine/read/system/table_builder.h"

#include <assert.h>

#include "engine/data/text/java_text.h"
#include "engine/meta/binary_row.h"

void pm_table_builder_note(pm_table_builder *sheet, paimon_status status) {
  if (sheet->status == PAIMON_OK) {
    sheet->status = status;
  }
}

paimon_vector *pm_cell_nested(pm_table_builder *sheet) {
  assert(sheet->column < sheet->batch->child_count);
  return sheet->batch->children[sheet->column++];
}

static void put(pm_table_builder *sheet, pm_value value) {
  paimon_vector *column = pm_cell_nested(sheet);
  if (sheet->status == PAIMON_OK) {
    sheet->status = pm_vector_append(column, value, sheet->err);
  }
}

void pm_cell_null(pm_table_builder *sheet) {
  put(sheet, PM_NULL_VALUE);
}

void pm_cell_integer(pm_table_builder *sheet, int64_t value) {
  put(sheet, (pm_value){.integer = value});
}

void pm_cell_count(pm_table_builder *sheet, int64_t value) {
  put(sheet, (pm_value){.integer = value, .null = value < 0});
}

void pm_cell_string(pm_table_builder *sheet, const char *text) {
  put(sheet, text == NULL ? PM_NULL_VALUE : (pm_value){.bytes = pm_slice_of(text)});
}

void pm_cell_text(pm_table_builder *sheet) {
  pm_table_builder_note(sheet, pm_buffer_check(&sheet->text, sheet->err));
  put(sheet, (pm_value){.bytes = pm_buffer_slice(&sheet->text)});
  sheet->text.size = 0;
}

void pm_cell_member(pm_table_builder *sheet, const pm_json *object, const char *name) {
  int64_t value = 0;
  if (sheet->status == PAIMON_OK) {
    sheet->status = pm_json_integer(&value, object, name, false, sheet->err);
  }
  put(sheet, (pm_value){.integer = value, .null = pm_json_member(object, name) == NULL});
}

pm_value pm_table_builder_field(pm_table_builder *sheet, pm_slice row, size_t index,
                                const paimon_type *type) {
  pm_value value;
  if (pm_row_get_either(&value, row, index, type)) {
    return value;
  }
  if (sheet->status == PAIMON_OK) {
    sheet->status = pm_corrupt(sheet->err, "a manifest of '%s' holds a malformed row of values",
                               sheet->store->path);
  }
  return PM_NULL_VALUE;
}

void pm_cell_partition(pm_table_builder *sheet, pm_slice partition) {
  const paimon_type *row = sheet->store->schema->partition_row;
  pm_buffer_byte(&sheet->text, '{');
  for (size_t i = 0; i < row->field_count; i++) {
    const pm_value value = pm_table_builder_field(sheet, partition, i, row->fields[i].type);
    pm_buffer_text(&sheet->text, i == 0 ? "" : ", ");
    if (value.null) {
      pm_buffer_text(&sheet->text, "null");
    } else {
      pm_java_cast_string(&sheet->text, row->fields[i].type, &value);
    }
  }
  pm_buffer_byte(&sheet->text, '}');
  pm_cell_text(sheet);
}

paimon_status pm_table_builder_end_row(pm_table_builder *sheet) {
  PM_TRY(sheet->status);
  assert(sheet->column == sheet->batch->child_count);
  sheet->column = 0;
  return pm_vector_end_row(sheet->batch, sheet->err);
}

paimon_status pm_table_builder_manifest(const pm_manifest **out, pm_table_builder *sheet,
                                        pm_manifest_kind kind, pm_manifest_name name) {
  pm_manifest *manifest;
  PM_TRY(pm_manifest_load(&manifest, sheet->store, kind, name, sheet->err));
  *out = manifest;
  return pm_hold(&sheet->held, manifest, sheet->err);
}
