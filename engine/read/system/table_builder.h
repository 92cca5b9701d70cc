/* Filling a system table cell by cell, row after row. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* The first failure of a cell sticks, and pm_table_builder_end_row reports it. */
typedef struct pm_table_builder {
  const pm_store *store;
  paimon_error *err;
  pm_arena arena; /* These two last until the table is filled. */
  pm_held held;
  pm_buffer text; /* The cell that is being spelled. */
  paimon_vector *batch;
  size_t column;
  paimon_status status;
} pm_table_builder;

void pm_cell_null(pm_table_builder *sheet);
/* Also a boolean, or a timestamp in milliseconds. */
void pm_cell_integer(pm_table_builder *sheet, int64_t value);
/* NULL if negative. */
void pm_cell_count(pm_table_builder *sheet, int64_t value);
/* `text` may be NULL. */
void pm_cell_string(pm_table_builder *sheet, const char *text);
/* Takes the content of `sheet->text`, and empties it. */
void pm_cell_text(pm_table_builder *sheet);
/* An integer member of `object`, or NULL. */
void pm_cell_member(pm_table_builder *sheet, const pm_json *object, const char *name);
/* A BinaryRow of the partition columns, as "{2026-01-02, eu}". */
void pm_cell_partition(pm_table_builder *sheet, pm_slice partition);
/* The column of the next cell, to which the caller appends one row. */
paimon_vector *pm_cell_nested(pm_table_builder *sheet);
/* Keeps `status` if it is the first failure. */
void pm_table_builder_note(pm_table_builder *sheet, paimon_status status);
paimon_status pm_table_builder_end_row(pm_table_builder *sheet);

/* Reads a field of a BinaryRow from a manifest; NULL, with a failure noted, if that is damaged. */
pm_value pm_table_builder_field(pm_table_builder *sheet, pm_slice row, size_t index,
                                const paimon_type *type);
/* The lines of a manifest of any kind, which the sheet keeps. */
paimon_status pm_table_builder_manifest(const pm_manifest **out, pm_table_builder *sheet,
                                        pm_manifest_kind kind, pm_manifest_name name);

/* The tables. */
paimon_status pm_list_snapshots(pm_table_builder *sheet);
paimon_status pm_list_tags(pm_table_builder *sheet);
paimon_status pm_list_branches(pm_table_builder *sheet);
paimon_status pm_list_consumers(pm_table_builder *sheet);
paimon_status pm_list_statistics(pm_table_builder *sheet);
paimon_status pm_list_schemas(pm_table_builder *sheet);
paimon_status pm_list_options(pm_table_builder *sheet);
paimon_status pm_list_aggregation_fields(pm_table_builder *sheet);
paimon_status pm_list_manifests(pm_table_builder *sheet);
paimon_status pm_list_table_indexes(pm_table_builder *sheet);
paimon_status pm_list_partitions(pm_table_builder *sheet);
paimon_status pm_list_buckets(pm_table_builder *sheet);
paimon_status pm_list_files(pm_table_builder *sheet);
paimon_status pm_list_file_key_ranges(pm_table_builder *sheet);
