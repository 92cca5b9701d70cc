/* What the options make of the data files of one level: their format, columns and statistics. */
#pragma once

#include "engine/format/registry.h"
#include "engine/write/files/data_writer.h"

typedef struct pm_file_layout {
  const pm_format *format;
  const char *compression;
  const char *prefix; /* Of file names. */
  const char *suffix;
  int64_t target_bytes;
  int64_t target_rows;

  const paimon_type *columns; /* The file's. */
  size_t *sources;            /* Where a batch has each of them. */
  pm_names write_columns;

  bool *wants_bounds; /* For each column of the schema. */
  int32_t *key_modes;
  pm_columns described; /* The columns that value statistics cover. */
  const paimon_type *described_row;
  int32_t *described_modes;
  pm_names stats_columns;
} pm_file_layout;

paimon_status pm_file_layout_init(pm_file_layout *out, pm_arena *arena,
                                  const pm_data_target *target, paimon_error *err);
