/* Works out from the table's options the format, names, columns and statistics of new data
 * files. */
#pragma once

#include "engine/format/registry.h"
#include "engine/write/files/data_writer.h"

typedef struct pm_file_layout {
  const pm_format *format;
  const char *compression;
  const char *prefix; /* File names start with this and end with `suffix`. */
  const char *suffix;
  int64_t target_bytes;
  int64_t target_rows;

  const paimon_type *columns; /* The columns in the file, including key and system columns. */
  size_t *sources;            /* For each, its position in a batch given to the data writer. */
  pm_names write_columns;

  bool *wants_bounds;   /* For each column of the schema, whether its bounds are needed. */
  int32_t *key_modes;   /* The statistics mode of each key column. */
  pm_columns described; /* The columns that value statistics cover. */
  const paimon_type *described_row;
  int32_t *described_modes;
  pm_names stats_columns;
} pm_file_layout;

paimon_status pm_file_layout_init(pm_file_layout *out, pm_arena *arena,
                                  const pm_data_target *target, paimon_error *err);
