/* Filling a system table cell by cell, row after row. */
#ifndef PAIMON_READ_SYSTEM_SHEET_H
#define PAIMON_READ_SYSTEM_SHEET_H

#include "engine/meta/manifest.h"

/* The first failure of a cell sticks, and pm_sheet_end_row reports it. */
typedef struct pm_sheet {
  const pm_store *store;
  paimon_error *err;
  pm_arena arena; /* These two last until the table is filled. */
  pm_held held;
  pm_buffer text; /* The cell that is being spelled. */
  paimon_vector *batch;
  size_t column;
  paimon_status status;
} pm_sheet;

void pm_cell_null(pm_sheet *sheet);
/* Also a boolean, or a timestamp in milliseconds. */
void pm_cell_integer(pm_sheet *sheet, int64_t value);
/* NULL if negative. */
void pm_cell_count(pm_sheet *sheet, int64_t value);
/* `text` may be NULL. */
void pm_cell_string(pm_sheet *sheet, const char *text);
/* Takes the content of `sheet->text`, and empties it. */
void pm_cell_text(pm_sheet *sheet);
/* An integer member of `object`, or NULL. */
void pm_cell_member(pm_sheet *sheet, const pm_json *object, const char *name);
/* A BinaryRow of the partition columns, as "{2026-01-02, eu}". */
void pm_cell_partition(pm_sheet *sheet, pm_slice partition);
/* The column of the next cell, to which the caller appends one row. */
paimon_vector *pm_cell_nested(pm_sheet *sheet);
/* Keeps `status` if it is the first failure. */
void pm_sheet_note(pm_sheet *sheet, paimon_status status);
paimon_status pm_sheet_end_row(pm_sheet *sheet);

/* Reads a field of a BinaryRow from a manifest; NULL, with a failure noted, if that is damaged. */
pm_value pm_sheet_field(pm_sheet *sheet, pm_slice row, size_t index, const paimon_type *type);
/* The lines of a manifest of any kind, which the sheet keeps. */
paimon_status pm_sheet_manifest(const pm_manifest **out, pm_sheet *sheet, pm_manifest_kind kind,
                                pm_manifest_name name);

/* The tables. */
paimon_status pm_list_snapshots(pm_sheet *sheet);
paimon_status pm_list_tags(pm_sheet *sheet);
paimon_status pm_list_branches(pm_sheet *sheet);
paimon_status pm_list_consumers(pm_sheet *sheet);
paimon_status pm_list_statistics(pm_sheet *sheet);
paimon_status pm_list_schemas(pm_sheet *sheet);
paimon_status pm_list_options(pm_sheet *sheet);
paimon_status pm_list_aggregation_fields(pm_sheet *sheet);
paimon_status pm_list_manifests(pm_sheet *sheet);
paimon_status pm_list_table_indexes(pm_sheet *sheet);
paimon_status pm_list_partitions(pm_sheet *sheet);
paimon_status pm_list_buckets(pm_sheet *sheet);
paimon_status pm_list_files(pm_sheet *sheet);
paimon_status pm_list_file_key_ranges(pm_sheet *sheet);

#endif
