/* The writing half of a file format, which is the `writer` member of its pm_format. */
#pragma once

#include "engine/base/options/option_table.h"
#include "engine/base/pool.h"
#include "engine/data/vector/vector.h"

/* Where a file's bytes go, in order. A writer hands over large pieces. */
typedef struct pm_sink {
  paimon_status (*write)(struct pm_sink *sink, pm_slice bytes, paimon_error *err);
} pm_sink;

/* What to write. All of it outlives the writer. */
typedef struct pm_target {
  pm_sink *sink;
  /* A ROW, with the field ids to record. NOT NULL has been checked. */
  const paimon_type *columns;
  /* As `file.compression` names it: "zstd", "none" and so on. One that the format lacks is refused
   * by name. */
  const char *compression;
  const pm_options *options; /* The table's, for levels and sizes; may be NULL. */
} pm_target;

/* Writes one file, on one thread at a time. */
typedef struct pm_file_writer pm_file_writer;

/* Hears the least and the greatest value that some rows have in a column of the target. */
typedef struct pm_bounds_listener {
  paimon_status (*report)(void *context, size_t column, const pm_slice bounds[2],
                          paimon_error *err);
  void *context;
} pm_bounds_listener;

/* The most threads that encode one file at a time. */
enum { PM_WRITER_SLOTS = 4 };

typedef struct pm_format_writer {
  /* The format's own option for the size of a group, or NULL if it only knows `file.block-size`. */
  const pm_option_id *block_size_option;
  /* Refuses, by name and before it writes a byte, a type that Java refuses in this format. */
  paimon_status (*open)(pm_file_writer **out, const pm_target *target, paimon_error *err);
  /* Adds a batch with the target's columns. It may retain the batch. */
  paimon_status (*write)(pm_file_writer *writer, const paimon_vector *batch, paimon_error *err);
  /* About how large the file would be if it were finished now. */
  uint64_t (*size)(const pm_file_writer *writer);
  /* Writes all that remains, and the footer. */
  paimon_status (*finish)(pm_file_writer *writer, paimon_error *err);
  /* Accepts NULL, and a writer that failed or was never finished. */
  void (*free)(pm_file_writer *writer);
  /* NULL unless the format finds the exact bounds of strings and binary anyway. By the end of
   * `finish`, the listener has heard of all rows of those columns. */
  void (*report_string_bounds)(pm_file_writer *writer, pm_bounds_listener listener);
  /* NULL unless the format can encode on several threads. The file is the same either way. */
  void (*use_pool)(pm_file_writer *writer, pm_pool *pool);
} pm_format_writer;
