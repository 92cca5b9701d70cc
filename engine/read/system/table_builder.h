/* Builds a system table. Each pm_cell_ call fills the next column of the current row. */
#pragma once

#include "engine/read/system/system.h"

/* The cell functions return nothing. pm_table_builder_end_row reports the first that failed. */
struct pm_table_builder {
  const pm_store *store;
  paimon_error *err;
  pm_arena arena; /* This and `held` last until the table is filled. */
  pm_held held;
  pm_buffer text; /* Scratch space in which the text of a cell is put together. */
  paimon_vector *batch;
  size_t column;
  paimon_status status;
};

void pm_cell_null(pm_table_builder *builder);
/* Also serves for a boolean, and for a timestamp in milliseconds. */
void pm_cell_integer(pm_table_builder *builder, int64_t value);
/* Adds NULL if `value` is negative. */
void pm_cell_count(pm_table_builder *builder, int64_t value);
/* Adds NULL if `text` is NULL. */
void pm_cell_string(pm_table_builder *builder, const char *text);
/* Adds the content of `builder->text`, and empties that. */
void pm_cell_text(pm_table_builder *builder);
/* Adds a JSON tree as text, without spaces. */
void pm_cell_json(pm_table_builder *builder, const pm_json *value);
/* Adds an integer member of `object`, or NULL if that is absent. */
void pm_cell_member(pm_table_builder *builder, const pm_json *object, const char *name);
/* Adds a BinaryRow of the partition columns as text, such as "{2026-01-02, eu}". */
void pm_cell_partition(pm_table_builder *builder, pm_slice partition);
/* Returns the vector of the next column. The caller appends one value to it. */
paimon_vector *pm_cell_nested(pm_table_builder *builder);
/* Keeps `status` if it is the first failure. */
void pm_table_builder_note(pm_table_builder *builder, paimon_status status);
paimon_status pm_table_builder_end_row(pm_table_builder *builder);

/* Reads a field of a BinaryRow from a manifest. If it is damaged, notes a failure and gives
 * NULL. */
pm_value pm_table_builder_field(pm_table_builder *builder, pm_slice row, size_t index,
                                const paimon_type *type);
/* Loads a manifest of any kind. The builder keeps it until the table is filled. */
paimon_status pm_table_builder_manifest(const pm_manifest **out, pm_table_builder *builder,
                                        pm_manifest_kind kind, pm_manifest_name name);
